"""The documents of jobs. They are computed when first asked for, and again for hosts with new pages."""

import json
import sqlite3
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager
from itertools import chain, groupby, islice
from statistics import fmean
from typing import NamedTuple

from tucuxi_scrapy.documents.grouping import group
from tucuxi_scrapy.documents.signs import SIGNS_VERSION, Signs, no_signs, pack_signs, read_signs, unpack_signs
from tucuxi_scrapy.job.columns import Row
from tucuxi_scrapy.job.database import StoredPage
from tucuxi_scrapy.job.derived import open_derived
from tucuxi_scrapy.job.reader import Job, Jobs
from tucuxi_scrapy.utils.processes import Pool
from tucuxi_scrapy.utils.terminal import tracked
from tucuxi_scrapy.web.urls.normalising import host_of

VERSION = 2  # raise it with SIGNS_VERSION
# A grouping is of one list of jobs, and is kept with the first. `grouped` has the last page id of each.
SCHEMA = """
CREATE TABLE signs (page INTEGER PRIMARY KEY, host TEXT NOT NULL, signs BLOB NOT NULL);
CREATE INDEX signs_by_host ON signs (host);
CREATE TABLE groupings (id INTEGER PRIMARY KEY, jobs TEXT NOT NULL UNIQUE, grouped TEXT NOT NULL);
CREATE TABLE members (
    grouping INT, url TEXT, entry TEXT NOT NULL, title TEXT, place INT NOT NULL, PRIMARY KEY (grouping, url)
) WITHOUT ROWID;
CREATE INDEX reading_order ON members (grouping, entry, place)
"""
BATCH = 20  # pages in a task

_SignsRow = tuple[int, str, bytes]


class _SignsSource(NamedTuple):
    page: StoredPage
    stored_signs: bytes | None
    html: str | None

    def packed_signs(self) -> bytes:
        if self.stored_signs:
            return self.stored_signs
        url = self.page.url
        return pack_signs(no_signs(url, self.page.title) if self.html is None else read_signs(url, self.html))


def documents(jobs: Jobs) -> list[Row]:
    """Rows of `url`, `title`, `pages` and, for scored jobs, `score`: the best first, then the longest."""
    scores = jobs.scores()
    rows = []
    with _grouping(jobs) as (db, grouping):
        query = "SELECT entry, title, url FROM members WHERE grouping = ? ORDER BY entry, place"
        for (_, title), members in groupby(db.execute(query, [grouping]), lambda member: member[:2]):
            # Another reader may have grouped pages that came after these jobs were opened.
            if pages := [url for _, _, url in members if url in scores]:
                rows.append({"url": pages[0], "title": title, "pages": pages})
    if jobs.scored:
        for row in rows:
            known = [score for url in row["pages"] if (score := scores[url]) is not None]
            row["score"] = fmean(known) if known else None
    return sorted(rows, key=lambda row: (-(row.get("score") or 0), -len(row["pages"])))


def entry_of(jobs: Jobs, urls: Iterable[str]) -> dict[str, tuple[str, str | None]]:
    """The entry page and the title of each page's document. URLs that are no pages are left out."""
    query = "SELECT entry, title FROM members WHERE grouping = ? AND url = ?"
    with _grouping(jobs) as (db, grouping):
        return {url: row for url in urls if (row := db.execute(query, [grouping, url]).fetchone())}


@contextmanager
def _grouping(jobs: Jobs) -> Iterator[tuple[sqlite3.Connection, int]]:
    """A database whose `members` are up to date for the grouping with this id."""
    last_ids = [job.last_page_id() for job in jobs.jobs]
    jobs.require_content()
    name = json.dumps([_identity(job) for job in jobs.jobs[1:]])
    with ExitStack() as stack:
        dbs = [
            stack.enter_context(closing(open_derived(job, "documents", SCHEMA, VERSION))) for job in jobs.jobs
        ]
        db = dbs[0]
        query = "SELECT id, grouped FROM groupings WHERE jobs = ?"
        row = db.execute(query, [name]).fetchone()
        if not row or any(last > done for last, done in zip(last_ids, json.loads(row[1]), strict=True)):
            for job, job_db in zip(jobs.jobs, dbs, strict=True):
                _read_new_pages(job, job_db)
            db.execute("BEGIN IMMEDIATE")
            db.execute("INSERT OR IGNORE INTO groupings VALUES (NULL, ?, ?)", [name, str([0] * len(dbs))])
            row = db.execute(query, [name]).fetchone()
            _regroup(jobs, dbs, row[0], json.loads(row[1]))
            db.execute("COMMIT")
        yield db, row[0]


def _identity(job: Job) -> object:
    """Tells a job from a later one in the same folder."""
    first = next(job.stored_pages(), None)
    return str(job.folder.resolve()), first and (first.url, first.fetched_at)


def _last_read(db: sqlite3.Connection) -> int:
    return int(db.execute("SELECT coalesce(max(page), 0) FROM signs").fetchone()[0])


def _regroup(jobs: Jobs, dbs: list[sqlite3.Connection], grouping: int, grouped: list[int]) -> None:
    last_ids = [_last_read(db) for db in dbs]
    hosts = {
        host
        for db, done in zip(dbs, grouped, strict=True)
        for (host,) in db.execute("SELECT host FROM signs WHERE page > ?", [done])
    }
    redirects, replaced = jobs.redirects(), [job.history.replaced_pages() for job in jobs.jobs]
    for host in tracked(sorted(hosts), "Grouping pages", len(hosts)):
        pages: dict[str, Signs] = {}
        for db, left_out in zip(dbs, replaced, strict=True):
            for page, packed in db.execute(
                "SELECT page, signs FROM signs WHERE host = ? ORDER BY page", [host]
            ):
                if page not in left_out:
                    signs = unpack_signs(packed)
                    pages.setdefault(signs.url, signs)
        members = (
            (grouping, page.url, document[0].url, document[0].title, place)
            for document in group(list(pages.values()), redirects)
            for place, page in enumerate(document)
        )
        dbs[0].executemany("REPLACE INTO members VALUES (?, ?, ?, ?, ?)", members)
    dbs[0].execute("UPDATE groupings SET grouped = ? WHERE id = ?", [json.dumps(last_ids), grouping])


def _read_new_pages(job: Job, db: sqlite3.Connection) -> None:
    done = _last_read(db)
    pages = tracked(job.stored_pages(done), "Reading pages", job.last_page_id() - done)
    for rows in _signs_of(job, iter(pages)):
        db.execute("BEGIN IMMEDIATE")
        db.executemany("INSERT OR IGNORE INTO signs VALUES (?, ?, ?)", rows)
        db.execute("COMMIT")


def _signs_of(job: Job, pages: Iterator[StoredPage]) -> Iterator[list[_SignsRow]]:
    """Batches, in the pages' order. Processes start only at the first page whose signs were not stored."""
    sources = (_source_of(job, page) for page in pages)
    batches = iter(lambda: list(islice(sources, BATCH)), [])
    for batch in batches:
        if any(source.html for source in batch):
            with Pool(_reader) as pool:
                yield from pool.map(chain([batch], batches))
        else:
            yield _read(batch)


def _source_of(job: Job, page: StoredPage) -> _SignsSource:
    packed = job.signs(page.id, SIGNS_VERSION)
    return _SignsSource(page, packed, None if packed else job.html(page.id))


def _reader() -> Callable[[list[_SignsSource]], list[_SignsRow]]:
    return _read


def _read(sources: list[_SignsSource]) -> list[_SignsRow]:
    return [(source.page.id, host_of(source.page.url), source.packed_signs()) for source in sources]
