"""A job takes a new version of its wrapper, and reads its stored pages again with it."""

import json
import logging
from pathlib import Path

from tucuxi_scrapy.errors import InputError
from tucuxi_scrapy.job.columns import Row
from tucuxi_scrapy.job.database import Database
from tucuxi_scrapy.job.writer import JobWriter
from tucuxi_scrapy.wrappers.page import PageMarkup
from tucuxi_scrapy.wrappers.records import WRAPPER_FACT, ExtractedRecords, Record, read_wrapper
from tucuxi_scrapy.wrappers.wrapper import Wrapper

logger = logging.getLogger(__name__)

_TRIED_PAGES = 20


def inherited_wrapper(job: Database, file: Path | None) -> Wrapper:
    """The job's copy, unless its file now holds a version that loses no column."""
    copy = Wrapper.from_json(json.dumps(job.fact("wrapper")), "The job's wrapper")
    try:
        newer = read_wrapper(str(file)) if file else copy
    except InputError as error:
        logger.warning("The job keeps its wrapper: %s", error)
        return copy
    if newer == copy:
        return copy
    if not _can_replace(job, newer):
        loss = "would lose its records; name a new job to use that"
    elif dropped := [name for name in copy.fields if name not in newer.fields]:
        loss = f"lacks {', '.join(dropped)}; give -a wrapper=FILE to use it all the same"
    else:
        return newer
    logger.warning("The job keeps its wrapper, as the changed %s %s.", file and file.name, loss)
    return copy


def take_wrapper(job: JobWriter, wrapper: Wrapper) -> None:
    """Before anything is fetched, so that a refresh does not take the new readings for changes."""
    data, fields = json.loads(wrapper.to_json()), job.fact("fields")
    if job.fact("wrapper", data) == data:
        return
    if not _can_replace(job, wrapper):
        raise InputError(
            f"{job.folder} was started with a different wrapper, and this one would lose its records; "
            "give a new version of that wrapper, or name a new job."
        )
    logger.warning("The wrapper has changed, so the stored pages are read again.")
    held = set(job.held_urls())
    for url, page in job.record_sources():
        rows = job.history.records_of(url) or []
        if html := job.held_html(url) if url in held else job.html(page) if page else None:
            extraction = wrapper.read(PageMarkup(url, html))
            # The rows of a page that is held already have yet to reach the feeds.
            loses_values = any(_has_value(row, fields) for row in rows) and not extraction.records
            is_held = url in held or extraction.needs_repair or loses_values
            ExtractedRecords.of(url, extraction, [*wrapper.fields], html if is_held else None).store(job, url)
        elif rows:
            job.add_records(url, [_with_new_fields(row, wrapper, fields) for row in rows])
    if asks := job.fact("asks"):
        job.set_fact("repairs", [*job.fact("repairs", []), ["a new wrapper was given", asks[0][1]]])
    facts = {"wrapper": data, "fields": wrapper.fields, WRAPPER_FACT: wrapper.to_json(), "asks": []}
    for name, value in facts.items():
        job.set_fact(name, value)


def _can_replace(job: Database, wrapper: Wrapper) -> bool:
    """It must read the pages that gave values. Without them, it must have all the job's columns."""
    fields = job.fact("fields")
    urls = {row["_url"] for row in job.released_records() if _has_value(row, fields)}
    latest = sorted((page, url) for url, page in job.record_sources() if page and url in urls)[-_TRIED_PAGES:]
    if pages := [PageMarkup(url, html) for page, url in latest if (html := job.html(page))]:
        return any(wrapper.read(page).records for page in pages)
    return not urls or fields.items() <= wrapper.fields.items()


def _has_value(row: Row, fields: dict[str, bool]) -> bool:
    return any(map(row.get, fields))


def _with_new_fields(row: Row, wrapper: Wrapper, earlier: dict[str, bool]) -> Record:
    unread = [name for name, is_many in wrapper.fields.items() if earlier.get(name) != is_many]
    values = {name: None if name in unread else row.get(name) for name in wrapper.fields}
    doubts = [*row["_doubts"], *(f"{name}: not read, as the job did not keep the page" for name in unread)]
    return Record({"_url": row["_url"]} | values | {"_doubts": doubts})
