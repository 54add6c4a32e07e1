"""The queries that both the writer and the readers of a job can make."""

import json
import sqlite3
import zlib
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, Literal, NamedTuple, Self

from tucuxi_scrapy.job.columns import Row
from tucuxi_scrapy.job.features import FinalScore, PageFeatures, ScoreParts
from tucuxi_scrapy.job.history import REFRESH_FACT, JobHistory, Refresh
from tucuxi_scrapy.job.migrations import has_table
from tucuxi_scrapy.job.runs import JobRuns
from tucuxi_scrapy.job.suspects import JobSuspects
from tucuxi_scrapy.utils.compact import batched
from tucuxi_scrapy.web.http.content import Content

PRIVATE_FACT = "private"
IS_RELEVANT = "coalesce(relevant, iif(kind = 'listing' AND score NOT NULL, 0, score >= :threshold))"
LAST_PAGE_ID = """max((SELECT ifnull(max(id), 0) FROM pages),
    (SELECT ifnull(max(old_page), 0) FROM changes WHERE old_page NOT NULL))"""

SeedKind = Literal["given", "dropped", "moved"]
"""Seeds, those that a later list left out, or a worker's copy of the frontier's log of moved seeds."""


class StoredPage(NamedTuple):
    id: int  # grows with each page that is added
    url: str
    status: int
    title: str | None
    content_type: str | None
    language: str | None
    depth: int
    fetched_at: str
    parent: str | None
    kind: str | None
    score: float | None
    relevant: bool | None


class Database:
    def __init__(self, folder: Path, db: sqlite3.Connection) -> None:
        self.folder = folder
        self._db = db
        self._bodies = db  # reads `contents` and `signs`, whose rows never change
        self.history, self.suspects, self.runs = JobHistory(db), JobSuspects(db), JobRuns(db)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._db.close()
        self._bodies.close()

    def fact(self, name: str, default: Any = None) -> Any:
        """Something that holds for the whole job, such as its profile or thesaurus."""
        stored = self._value("SELECT value FROM facts WHERE name = ?", name)
        return default if stored is None else json.loads(stored)

    @property
    def name(self) -> str:
        return self.folder.resolve().name

    @property
    def threshold(self) -> float | None:
        """None for a job without scores."""
        threshold: float | None = self.fact("threshold")
        return threshold

    @property
    def is_private(self) -> bool:
        """Whether any of its runs was signed in. Releases up to 0.2.0 tell only by their latest set-up."""
        run, arguments = self.fact("run", {}), self.fact("arguments", {})
        given = [*run.get("settings", ()), *(name for name, value in arguments.items() if value)]
        has_files = any(name.lower().endswith(("cookies_file", "headers_file")) for name in given)
        return bool(self.fact(PRIVATE_FACT) or run.get("has_logins") or has_files)

    def keeps_body(self, page: int) -> bool:
        return bool(self._bodies.execute("SELECT 1 FROM contents WHERE page = ?", [page]).fetchone())

    def latest_refresh(self) -> Refresh | None:
        stored = self.fact(REFRESH_FACT)
        return Refresh(**stored) if stored else None

    def links_of(self, url: str) -> list[str]:
        packed = self._value("SELECT targets FROM links WHERE source = ?", url)
        return unpack_urls(packed) if packed else []

    def last_links_row(self) -> int:
        return int(self._value("SELECT ifnull(max(rowid), 0) FROM links"))

    def links_row_after(self, row: int, last: int) -> tuple[int, str, list[str]] | None:
        """The next row's number, source and targets, unless it is past `last`."""
        query = "SELECT rowid, source, targets FROM links WHERE rowid > ? AND rowid <= ? ORDER BY 1 LIMIT 1"
        found = self._db.execute(query, [row, last]).fetchone()
        return (found[0], found[1], unpack_urls(found[2])) if found else None

    def queued_depth(self, url: str) -> int | None:
        """None for a worker, whose frontier is elsewhere."""
        is_own = has_table(self._db, "frontier")
        return self._value("SELECT depth FROM frontier WHERE key = ?", url) if is_own else None

    def unfinished_refresh(self) -> Refresh | None:
        return latest if (latest := self.latest_refresh()) and not latest.is_over else None

    def seed_batches(self, kind: SeedKind = "given") -> Iterator[list[str]]:
        query = "SELECT urls FROM seeds WHERE kind = ? ORDER BY number"
        return (urls.split("\n") for (urls,) in self._db.execute(query, [kind]))

    def count_pages(self) -> int:
        # count(*) would read a whole index every second of a crawl.
        return self.last_page_id() - self.count_replaced_pages()

    def count_replaced_pages(self) -> int:
        return int(self._value("SELECT count(*) FROM changes WHERE old_page NOT NULL"))

    def last_page_id(self) -> int:
        """The id of a version that was replaced is not used again."""
        return int(self._value(f"SELECT {LAST_PAGE_ID}"))

    def count_relevant(self) -> int | None:
        if self.threshold is None:
            return None
        # In three parts, so that each reads an index alone.
        query = """SELECT (SELECT count(*) FROM pages WHERE score >= ?1)
            + (SELECT total(relevant - ifnull(score >= ?1, 0)) FROM pages WHERE relevant IS NOT NULL)
            - (SELECT count(*) FROM pages INDEXED BY unjudged_listings
                WHERE score >= ?1 AND kind = 'listing' AND relevant IS NULL)"""
        return int(self._value(query, self.threshold))

    def failure(self, url: str) -> str | None:
        reason: str | None = self._value("SELECT reason FROM failures WHERE url = ?", url)
        return reason

    def failed_urls(self, reason: str, count: int) -> Iterator[list[str]]:
        """Those with this reason among each `count` failures. The job may be written between batches."""
        query = "SELECT url FROM failures WHERE rowid > ?1 AND rowid <= ?1 + ?2 AND reason = ?3"
        for start in range(0, self._value("SELECT ifnull(max(rowid), 0) FROM failures"), count):
            yield [url for (url,) in self._db.execute(query, [start, count, reason])]

    def count_failures(self) -> dict[str, int]:
        """By kind, the commonest first."""
        query = "SELECT kind, count FROM failure_kinds WHERE count ORDER BY count DESC, kind"
        return dict(self._db.execute(query))

    def count_pages_without_content(self) -> int:
        return int(self._value("SELECT count(*) FROM pages WHERE id NOT IN (SELECT page FROM contents)"))

    def page(self, url: str) -> StoredPage | None:
        return next(self._pages("url = :url", url=url), None)

    def concepts_of(self, page: int) -> list[str]:
        return list(json.loads(self._value("SELECT concepts FROM pages WHERE id = ?", page) or "[]"))

    def was_rendered(self, url: str) -> bool:
        return bool(self._value("SELECT json_extract(extra, '$.rendered') FROM pages WHERE url = ?", url))

    def was_truncated(self, url: str) -> bool:
        return bool(self._value("SELECT json_extract(extra, '$.truncated') FROM pages WHERE url = ?", url))

    def has_page(self, url: str) -> bool:
        return bool(self._value("SELECT 1 FROM pages WHERE url = ?", url))

    def redirect_target(self, source: str) -> str | None:
        target: str | None = self._value("SELECT target FROM redirects WHERE source = ?", source)
        return target

    def stored_pages(self, after: int = 0) -> Iterator[StoredPage]:
        """The pages whose id is above `after`, in the order in which they were fetched."""
        return self._pages("id > :after ORDER BY id", after=after)

    def pages_with_content(self, after: int = 0) -> Iterator[tuple[StoredPage, Content]]:
        return ((page, content) for page in self.stored_pages(after) if (content := self.content(page.id)))

    def content(self, page: int) -> Content | None:
        """What was kept of the page with this id."""
        query = "SELECT headers, encoding, body, is_html FROM contents WHERE page = ?"
        if (row := self._bodies.execute(query, [page]).fetchone()) is None:
            return None
        return Content(row[0], row[1], zlib.decompress(row[2]), bool(row[3]))

    def html(self, page: int) -> str | None:
        """The text of the page with this id, if it is HTML and was kept."""
        is_html = self._bodies.execute("SELECT 1 FROM contents WHERE page = ? AND is_html", [page]).fetchone()
        return content.text if is_html and (content := self.content(page)) else None

    def signs(self, page: int, version: int) -> bytes | None:
        """The packed grouping signs of the page with this id, if the crawl took them in this version."""
        query = "SELECT signs FROM signs WHERE page = ? AND version = ?"
        return row[0] if (row := self._bodies.execute(query, [page, version]).fetchone()) else None

    def features(self, url: str) -> PageFeatures | None:
        """Of a page whose measure used the model."""
        packed = self._value("SELECT packed FROM features JOIN pages ON page = id WHERE url = ?", url)
        return PageFeatures.unpack(packed) if packed else None

    def has_features(self) -> bool:
        return bool(self._value("SELECT 1 FROM features"))

    def readable_pages_without_features(self) -> list[StoredPage]:
        has_none = "id NOT IN (SELECT page FROM features)"
        return list(self._pages(f"{has_none} AND id IN (SELECT page FROM contents) ORDER BY id"))

    def latest_features(self, count: int = -1) -> dict[str, PageFeatures]:
        """By URL; of all pages, unless there is a count."""
        query = "SELECT url, packed FROM features JOIN pages ON page = id ORDER BY page DESC LIMIT ?"
        return {url: PageFeatures.unpack(packed) for url, packed in self._db.execute(query, [count])}

    def score_parts(self, url: str | None = None) -> dict[str, ScoreParts]:
        """By URL; of one page, or of all."""
        query = (
            "SELECT url, by_neighbours, by_judgements, neighbours FROM score_parts JOIN pages ON page = id"
        )
        rows = self._db.execute(f"{query} WHERE url = ?", [url]) if url else self._db.execute(query)
        return {url: ScoreParts(near, judged, tuple(urls.split())) for url, near, judged, urls in rows}

    def set_final_scores(
        self, scores: Iterable[tuple[str, FinalScore]], verdicts: Mapping[str, bool | None]
    ) -> None:
        """Both are by URL. With a verdict of None the threshold decides again. A pipeline's score stays."""
        is_overruled = "ifnull((SELECT is_overruled FROM features WHERE page = id), 1)"
        for batch in batched(scores):
            self._db.executemany(
                f"UPDATE pages SET score = ?2 WHERE url = ?1 AND score IS NOT ?2 AND NOT {is_overruled}",
                [(url, final.score) for url, final in batch],
            )
            self._db.executemany(
                "REPLACE INTO score_parts SELECT id, ?2, ?3, ?4 FROM pages WHERE url = ?1",
                [(url, *parts[:2], " ".join(parts.neighbours)) for url, (_, parts) in batch],
            )
        self._db.executemany(
            f"""UPDATE pages SET relevant = ?2, score = iif(?2 ISNULL OR {is_overruled}, score, ?2)
            WHERE url = ?1""",
            verdicts.items(),
        )

    def scores(self, count: int = -1) -> dict[str, float]:
        """By URL; of all pages, or of so many of the latest."""
        query = "SELECT url, score FROM pages WHERE +score IS NOT NULL ORDER BY id DESC LIMIT ?"
        return dict(self._db.execute(query, [count]))

    def languages_matched_by_labels(self) -> set[str]:
        """The languages of the pages that were scored without a wordnet."""
        query = "SELECT DISTINCT language FROM pages WHERE matched_by IN ('labels', 'embedding')"
        return {language for (language,) in self._db.execute(query)}

    def items(self) -> Iterator[str]:
        """A spider's own items, as they were given to `add_items`."""
        return (item for (item,) in self._db.execute("SELECT item FROM items ORDER BY rowid"))

    def released_records(self) -> Iterator[Row]:
        """The records of the pages that are not held for a repair."""
        for (rows,) in self._db.execute("SELECT rows FROM records WHERE held IS NULL ORDER BY rowid"):
            yield from json.loads(rows)

    def record_sources(self) -> list[tuple[str, int | None]]:
        """The URL of each page and of all else that gave records, with the page's id."""
        query = """SELECT url, id FROM pages
            UNION ALL SELECT url, NULL FROM records WHERE url NOT IN (SELECT url FROM pages)"""
        return self._db.execute(query).fetchall()

    def held_urls(self) -> list[str]:
        return [url for (url,) in self._db.execute("SELECT url FROM records WHERE held IS NOT NULL")]

    def held_html(self, url: str) -> str:
        return zlib.decompress(self._value("SELECT held FROM records WHERE url = ?", url)).decode()

    def pages_with_records(self, count: int) -> list[tuple[str, str]]:
        """The URL and HTML of the latest pages that gave records and are not held."""
        query = """SELECT id, url FROM records JOIN pages USING (url)
            WHERE held IS NULL AND rows != '[]' ORDER BY records.rowid DESC LIMIT ?"""
        found = self._db.execute(query, [count]).fetchall()
        return [(url, content.text) for page, url in found if (content := self.content(page))]

    def _pages(self, condition: str, **values: object) -> Iterator[StoredPage]:
        query = f"SELECT {', '.join(StoredPage._fields[:-1])}, {IS_RELEVANT} FROM pages WHERE {condition}"
        for *columns, relevant in self._db.execute(query, {"threshold": self.threshold, **values}):
            yield StoredPage._make([*columns, None if relevant is None else bool(relevant)])

    def _value(self, query: str, *values: object) -> Any:
        """The first column of the first row, or None."""
        row = self._db.execute(query, values).fetchone()
        return row and row[0]


def pack_urls(urls: list[str]) -> bytes:
    return zlib.compress("\n".join(urls).encode(), 1)


def unpack_urls(packed: bytes) -> list[str]:
    return zlib.decompress(packed).decode().split()
