"""The rows of the table `changes`."""

from collections.abc import Iterator
from difflib import unified_diff
from itertools import islice
from typing import Any, NamedTuple

from tucuxi_scrapy.job.columns import Row
from tucuxi_scrapy.job.history import PageChange
from tucuxi_scrapy.job.reader import Job
from tucuxi_scrapy.refreshing.content import ContentLine, content_lines
from tucuxi_scrapy.web.html import parse_html

MAX_COMPARED_LINES = 10_000

COLUMNS = dict.fromkeys(("url", "change", "seen_at", "title", "difference"), str) | {"fields": list[str]}


class FieldChange(NamedTuple):
    name: str  # in a list of records, after the record's first value
    old: Any
    new: Any


def row_of(job: Job, change: PageChange) -> Row:
    old, new = (
        [line.text for line in compared_lines(change.url, job.html(page) if page else None)]
        for page in (change.old_page, change.new_page)
    )
    hunks = islice(unified_diff(old, new, n=0, lineterm=""), 2, None) if old and new else ()
    return change._asdict() | {
        "difference": "\n".join(f"{line[0]} {line[1:]}" for line in hunks if line[0] != "@") or None,
        "fields": [f"{name}: {was or 'none'} → {now or 'none'}" for name, was, now in changed_fields(change)],
    }


def compared_lines(url: str, html: str | None) -> list[ContentLine]:
    return content_lines(parse_html(url, html))[:MAX_COMPARED_LINES] if html else []


def changed_fields(change: PageChange) -> Iterator[FieldChange]:
    """The records of a list are matched by their first field."""
    if change.change != "changed":
        return
    old, new = change.old_records or [], change.new_records or []

    def by_name(records: list[dict[str, Any]]) -> dict[str, dict[str, Any]]:
        own = [{name: value for name, value in each.items() if name[0] != "_"} for each in records]
        return {"" if len(old) == len(new) == 1 else f"{next(iter(each.values()))}: ": each for each in own}

    before, after = by_name(old), by_name(new)
    for name in dict.fromkeys([*before, *after]):
        was, now = before.get(name, {}), after.get(name, {})
        for field in dict.fromkeys([*was, *now]):
            if was.get(field) != now.get(field):
                yield FieldChange(f"{name}{field}", was.get(field), now.get(field))
