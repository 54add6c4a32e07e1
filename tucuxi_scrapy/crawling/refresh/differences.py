"""What went and came between two versions of a page: for people to read, and as rows of `changes`."""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher
from typing import Any, NamedTuple

from tucuxi_scrapy.crawling.refresh.content import ContentLine, content_lines
from tucuxi_scrapy.job.columns import Row
from tucuxi_scrapy.job.history import PageChange
from tucuxi_scrapy.job.reader import Job
from tucuxi_scrapy.web.html.page import parse_html

MAX_COMPARED_WORDS = 400  # of a paragraph, as the time grows with their square
LEAST_LIKENESS = 0.5  # of two paragraphs, from which one counts as the other's rewording

_words = re.compile(r"\s+|\S+\s*").findall

MAX_COMPARED_LINES = 10_000  # from the first that differs

COLUMNS = dict.fromkeys(("url", "change", "seen_at", "title", "difference"), str) | {"fields": list[str]}


class MarkedLine(NamedTuple):
    is_added: bool  # or else removed
    pieces: list[tuple[str, bool]]  # text, and whether it is among the words that differ
    is_code: bool


def marked_lines(old: list[ContentLine], new: list[ContentLine]) -> Iterator[MarkedLine]:
    for removed, added in _replacements(old, new):
        for before, after in zip(removed, added, strict=False):
            yield from _pair(before, after)
        yield from (_unmarked(False, line) for line in removed[len(added) :])
        yield from (_unmarked(True, line) for line in added[len(removed) :])


def _replacements(
    old: list[ContentLine], new: list[ContentLine]
) -> Iterator[tuple[list[ContentLine], list[ContentLine]]]:
    """The runs of lines that went, each with those that came in its place."""
    pairs = enumerate(zip(old, new, strict=False))
    first = next((n for n, (was, now) in pairs if was.compared != now.compared), min(len(old), len(new)))
    old, new = (lines[first : first + MAX_COMPARED_LINES] for lines in (old, new))
    matcher = SequenceMatcher(None, [line.compared for line in old], [line.compared for line in new])
    for kind, start, end, new_start, new_end in matcher.get_opcodes():
        if kind != "equal":
            removed, added = old[start:end], new[new_start:new_end]
            yield _with_details(removed, added), _with_details(added, removed)


def _with_details(lines: list[ContentLine], others: list[ContentLine]) -> list[ContentLine]:
    """Adds to each text the targets and values that the others lack, or all if its words are no news."""
    known, texts = {detail for line in others for detail in line.details}, {line.text for line in others}
    shown = []
    for line in lines:
        details = [detail for detail in line.details if detail not in known]
        if not details and (not line.text or line.text in texts):
            details = [*line.details]
        shown.append(line._replace(text=" ".join(filter(None, (line.text, *details)))))
    return shown


def _unmarked(is_added: bool, line: ContentLine) -> MarkedLine:
    return MarkedLine(is_added, [(line.text, False)], line.is_code)


def _pair(before: ContentLine, after: ContentLine) -> tuple[MarkedLine, MarkedLine]:
    old, new = _words(before.text), _words(after.text)
    matcher = SequenceMatcher(None, [word.strip() for word in old], [word.strip() for word in new])
    if max(len(old), len(new)) > MAX_COMPARED_WORDS or matcher.ratio() < LEAST_LIKENESS:
        return _unmarked(False, before), _unmarked(True, after)
    steps = matcher.get_opcodes()
    removed = [("".join(old[a:b]), kind != "equal") for kind, a, b, _, _ in steps if a < b]
    added = [("".join(new[a:b]), kind != "equal") for kind, _, _, a, b in steps if a < b]
    return MarkedLine(False, removed, before.is_code), MarkedLine(True, added, after.is_code)


class FieldChange(NamedTuple):
    name: str  # in a list of records, after the record's first value
    old: Any
    new: Any


def row_of(job: Job, change: PageChange) -> Row:
    old, new = (
        compared_lines(change.url, job.html(page) if page else None)
        for page in (change.old_page, change.new_page)
    )
    difference = [
        f"{sign} {line.text}"
        for replacement in (_replacements(old, new) if old and new else ())
        for sign, lines in zip("-+", replacement, strict=True)
        for line in lines
    ]
    return change._asdict() | {
        "difference": "\n".join(difference) or None,
        "fields": [f"{name}: {was or 'none'} → {now or 'none'}" for name, was, now in changed_fields(change)],
    }


def compared_lines(url: str, html: str | None) -> list[ContentLine]:
    return content_lines(parse_html(url, html)) if html else []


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
