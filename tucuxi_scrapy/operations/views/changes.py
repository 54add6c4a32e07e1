"""What refreshes have found, as people read it: a screen of changes, and a page's earlier versions."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from tucuxi_scrapy.crawling.refresh.differences import (
    FieldChange,
    MarkedLine,
    changed_fields,
    compared_lines,
    marked_lines,
)
from tucuxi_scrapy.errors import InputError
from tucuxi_scrapy.job.history import ChangeFilter, PageChange
from tucuxi_scrapy.job.reader import Job
from tucuxi_scrapy.operations.views.reading import TextExcerpt, excerpt_of
from tucuxi_scrapy.tables.browsing import ResultPage, TableOptions
from tucuxi_scrapy.texts.store import TextStore

MAX_COMPARED_CHARACTERS = 2_000_000  # of HTML, for one screen


class Difference(NamedTuple):
    lines: list[MarkedLine] | None  # None unless both versions are HTML that was kept
    fields: list[FieldChange]


class Version(NamedTuple):
    url: str
    fetched_at: str
    difference: Difference | None  # from the version before
    is_current: bool
    excerpt: TextExcerpt | None  # None if its content was not kept


def find_changes(job: Job, options: TableOptions, wanted: ChangeFilter) -> ResultPage:
    """Each row also has a `difference`, which is None if there is none or the screen had no room for it.

    A page that is gone has `moved_to`, if its URL redirects.
    """
    found = job.history.find_changes(options, wanted)
    changes = (PageChange(**row) for row in found.rows)
    rows = [
        row | {"difference": difference, "moved_to": row["change"] == "gone" and job.redirect_end(row["url"])}
        for row, difference in zip(found.rows, _differences(job, changes), strict=True)
    ]
    return found._replace(rows=rows)


def page_history(job: Job, url: str, start: int) -> ResultPage:
    """The latest first. It has no rows for a page that no refresh has found new, changed or gone."""
    return find_changes(job, TableOptions(start=start), ChangeFilter(url=url))


def read_version(job: Job, url: str, version: int, start: int = 0) -> Version:
    """`version` is the id that the page had. Its text is given from the character `start` on."""
    brought, replaced = job.history.changes_around(url, version)
    if not (fetched_at := brought.seen_at if brought else replaced and replaced.old_fetched_at):
        raise InputError(f"{url[:200]} has no such version; choose one from its history.")
    difference = None
    if brought and brought.change == "changed":
        difference = _difference(brought, _html_of(job, brought))
    excerpt = None
    if job.keeps_body(version) and (text := TextStore(job).get(version)):
        excerpt = excerpt_of(text.paragraphs, start)
    return Version(url, fetched_at, difference, not replaced, excerpt)


def _differences(job: Job, changes: Iterable[PageChange]) -> Iterator[Difference | None]:
    room = MAX_COMPARED_CHARACTERS
    for change in changes:
        if change.change != "changed" or (size := sum(map(len, versions := _html_of(job, change)))) > room:
            yield None
        else:
            room -= size
            yield _difference(change, versions)


def _html_of(job: Job, change: PageChange) -> list[str]:
    """Before and after; empty where there is none."""
    return [(page and job.html(page)) or "" for page in (change.old_page, change.new_page)]


def _difference(change: PageChange, versions: list[str]) -> Difference:
    lines = None
    if all(versions):
        lines = list(marked_lines(*(compared_lines(change.url, html) for html in versions)))
    return Difference(lines, list(changed_fields(change)))
