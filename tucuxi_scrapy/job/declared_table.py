"""The table `data`: what a job's pages declare, as it stands or flattened by type."""

import json
import logging
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any

from tucuxi_scrapy.errors import InputError
from tucuxi_scrapy.job.columns import Row
from tucuxi_scrapy.job.reader import Jobs
from tucuxi_scrapy.tables.cells import Table, as_text
from tucuxi_scrapy.utils.processes import Pool
from tucuxi_scrapy.web.html.declared import (
    MAX_DEPTH,
    MAX_VALUES,
    Thing,
    declared_things,
    flattened,
    things_within,
)

MAX_SECONDS = 30  # for a page
MAX_COLUMNS = 1000
_NAMED_TYPES = 20  # in a message

_Declared = tuple[list[Thing], int]  # with the number of scripts and items that were skipped

logger = logging.getLogger(__name__)


def declared_table(jobs: Jobs, of_type: str | None, keeps: Callable[[str], bool] = bool) -> Table:
    """With a type, only its things, and a column for each property."""
    rows = declared_rows((page for page in jobs.html_pages() if keeps(page[0])), for_flattening=bool(of_type))
    if of_type:
        return flat_table(rows, of_type)
    return Table({"url": str, "format": str, "type": str, "data": dict}, rows)


def declared_rows(pages: Iterable[tuple[str, str]], *, for_flattening: bool) -> Iterator[Row]:
    """For flattening, numbers stay as they are written: version 1.10 is not 1.1."""
    with Pool[tuple[str, str], _Declared](partial(_reader, for_flattening), timeout=MAX_SECONDS) as pool:
        for (url, _), future in pool.stream(pages):
            if error := future.exception():
                logger.warning("Left out what %s declares: %s.", url, error)
                continue
            things, skipped = future.result()
            if skipped:
                limits = f"{MAX_DEPTH} levels or {MAX_VALUES:,} values"
                logger.warning("Left out part of what %s declares: it has over %s.", url, limits)
            yield from ({"url": url} | thing._asdict() for thing in things)


def _reader(numbers_as_text: bool) -> Callable[[tuple[str, str]], _Declared]:
    def read(page: tuple[str, str]) -> _Declared:
        skipped: list[None] = []
        things = declared_things(*page, numbers_as_text=numbers_as_text, on_skip=lambda: skipped.append(None))
        return things, len(skipped)

    return read


def _entry(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False) if isinstance(value, list) else as_text(value)


def with_nested(rows: Iterable[Row]) -> Iterator[Row]:
    """Each row, and one for each thing with a type inside it."""
    for row in rows:
        things = things_within(Thing(row["format"], row["type"], row["data"]))
        yield from (row | thing._asdict() for thing in things)


def flat_table(rows: Iterable[Row], of_type: str) -> Table:
    names = {name: name for name in ("_url", "_format")}  # as first spelled, since SQL ignores letter case
    types: set[str] = set()
    found: list[dict[str, list[str]]] = []
    for row in with_nested(rows):
        types.update(own := (row["type"] or "").split())
        if of_type.strip().lower() not in map(str.lower, own):
            continue
        try:
            properties = flattened(row["data"])
        except ValueError as error:
            logger.warning("Left out part of what %s declares: %s.", row["url"], error)
            continue
        found.append(cells := {"_url": [row["url"]], "_format": [row["format"]]})
        for path, values in properties.items():
            if path and not path.endswith(("@type", "@context")):
                path = f"data.{path}" if path.lower() in ("_url", "_format") else path
                cells.setdefault(names.setdefault(path.lower(), path), []).extend(map(_entry, values))
        if len(names) > MAX_COLUMNS:
            raise InputError(f"{of_type} has over {MAX_COLUMNS:,} properties; read `data` without a type.")
    if types and not found:
        choices = ", ".join(sorted(types)[:_NAMED_TYPES])
        raise InputError(f"No page declares the type {of_type!r}; use one of {choices}.")
    many = {name for cells in found for name, values in cells.items() if len(values) > 1}
    columns: dict[str, Any] = {name: list[str] if name in many else str for name in names.values()}
    return Table(
        columns,
        ({name: each if name in many else each[0] for name, each in cells.items()} for cells in found),
    )
