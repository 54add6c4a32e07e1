"""The table `chunks`: all of them, or what an index must add and remove to catch up with the job."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from typing import Any

from tucuxi_scrapy.documents.store import entry_of
from tucuxi_scrapy.job.columns import Row
from tucuxi_scrapy.job.database import StoredPage
from tucuxi_scrapy.job.reader import Job, Jobs
from tucuxi_scrapy.operations.export.selection import PageSelection
from tucuxi_scrapy.tables.cells import Table
from tucuxi_scrapy.texts.chunks import CHUNK_SIZE, by_id, chunks_of
from tucuxi_scrapy.texts.model import PageText
from tucuxi_scrapy.texts.store import TextStore, page_texts
from tucuxi_scrapy.utils.compact import batched
from tucuxi_scrapy.utils.processes import cores
from tucuxi_scrapy.web.html.page import parse_html
from tucuxi_scrapy.web.urls.normalising import with_anchor

Version = tuple[Job, StoredPage]

_EMBEDDED_AT_ONCE = 64
_without_addresses = re.compile(r"(?<=\])\([^()\s]*\)").sub


def chunk_table(selection: PageSelection) -> Table:
    options, chunker = selection.options, _Chunker(selection)
    columns: dict[str, Any] = {"url": str, "headings": list[str], "markdown": str}
    columns |= dict.fromkeys(("anchor", "page_url", "title", "document", "document_title"), str)
    columns |= {"score": float} if selection.jobs.scored else {}
    columns |= dict.fromkeys(("id", "date", "language"), str)
    columns |= {"change": str} if options.since else {}
    rows = _changed_rows(selection, chunker) if options.since else _all_rows(selection, chunker)
    if options.vectors:
        return Table(columns | {"vector": list[float]}, _with_vectors(rows))
    return Table(columns, rows)


class _Chunker:
    def __init__(self, selection: PageSelection) -> None:
        self._jobs, self._options = selection.jobs, selection.options

    def chunk_rows(self, text: PageText) -> dict[str, Row]:
        """By id, with the columns that follow from the page alone."""
        size = self._options.chunk_tokens or self._options.chunk_size or CHUNK_SIZE
        chunks = chunks_of(text.paragraphs, size, self._options.overlap, self._length)
        of_page = {"page_url": text.url, "title": text.title, "date": text.date, "language": text.language}
        return {
            key: of_page
            | chunk._asdict()
            | {"id": key, "url": with_anchor(text.url, chunk.anchor), "anchor": chunk.anchor or None}
            for key, chunk in by_id(text.url, chunks).items()
        }

    def place_of(self, url: str, title: str | None) -> Row:
        """The columns that depend on the job's other pages too."""
        document, document_title = self._entries.get(url, (url, title))
        return {"document": document, "document_title": document_title, "score": self._scores[url]}

    @cached_property
    def _scores(self) -> dict[str, float | None]:
        return self._jobs.scores()

    @cached_property
    def _entries(self) -> dict[str, tuple[str, str | None]]:
        return entry_of(self._jobs, self._scores)

    @cached_property
    def _length(self) -> Callable[[str], int]:
        if not self._options.chunk_tokens:
            return len
        from tucuxi_scrapy.embedding.loading import load_model

        tokenize = load_model().table.tokenize
        return lambda text: len(tokenize(text))


def _all_rows(selection: PageSelection, chunker: _Chunker) -> Iterator[Row]:
    for text in page_texts(selection.jobs, selection.keeps):
        place = chunker.place_of(text.url, text.title)
        yield from (row | place for row in chunker.chunk_rows(text).values())


def _changed_rows(selection: PageSelection, chunker: _Chunker) -> Iterator[Row]:
    """Right for an index made at any moment since the date, whichever version of a page it holds."""
    jobs, options = selection.jobs, selection.options
    versions, once_missing = _versions_since(jobs, options.since)
    stores = {job: TextStore(job) for job in jobs.jobs}
    for job, store in stores.items():
        store.update(page for found in versions.values() for owner, page in found if owner is job)

    def chunk_rows(job: Job, page: StoredPage) -> dict[str, Row]:
        text = stores[job].get(page.id)
        return chunker.chunk_rows(text._replace(title=page.title or _title_of(job, page))) if text else {}

    for url, found in versions.items():
        held = {version: chunk_rows(*version) for version in found}
        latest = jobs.find_page(url)
        current = held[latest] if latest and selection.matches(url) else {}
        for key in dict.fromkeys(key for rows in held.values() for key in rows if key not in current):
            yield {"change": "remove", "id": key, "page_url": url}
        # An earlier text may have been left out as a copy, or as not relevant.
        has_new_text = any(rows != current for rows in held.values())
        may_be_missing = url in once_missing or (has_new_text and (options.relevant or options.distinct))
        for key, row in current.items():
            if may_be_missing or any(rows.get(key) != row for rows in held.values()):
                yield row | chunker.place_of(url, row["title"]) | {"change": "add"}


def _versions_since(jobs: Jobs, since: str) -> tuple[dict[str, list[Version]], set[str]]:
    """What each changed URL has held since then, and the URLs that held nothing for some of that time."""
    versions, once_missing = defaultdict[str, list[Version]](list), set[str]()
    for job in jobs.jobs:
        successors = set[int | None]()
        for change in job.history.changes(since, with_unlisted=True):
            found = versions[change.url]
            old = job.version_by_id(change.old_page) if change.old_page else None
            found += [(job, old)] if old else []
            if not (old and change.new_page) or (old.fetched_at >= since and old.id not in successors):
                once_missing.add(change.url)
            successors.add(change.new_page)
        # A crawl that merely goes on notes no changes.
        once_missing.update(
            p.url for p in job.stored_pages() if p.fetched_at >= since and p.id not in successors
        )
    for url in sorted({*versions, *once_missing}):
        versions[url] += [(job, page) for job in jobs.jobs if (page := job.page(url))]
    return versions, once_missing


def _title_of(job: Job, page: StoredPage) -> str | None:
    """The job keeps only the body of a version that was replaced."""
    html = None if job.page_by_id(page.id) else job.html(page.id)
    return parse_html(page.url, html).title if html else None


def _with_vectors(rows: Iterator[Row]) -> Iterator[Row]:
    from tucuxi_scrapy.embedding.loading import load_model

    model = load_model()

    def with_vector(row: Row) -> Row:
        if "markdown" not in row:
            return row
        text = "\n".join([*row["headings"], _without_addresses("", row["markdown"])])
        return row | {"vector": [round(number, 6) for number in model.embed_whole(text).tolist()]}

    with ThreadPoolExecutor(cores()) as pool:
        for batch in batched(rows, _EMBEDDED_AT_ONCE):
            yield from pool.map(with_vector, batch)
