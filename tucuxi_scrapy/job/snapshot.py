"""Reads one job, whether it has ended, is running or was killed."""

import json
import sqlite3
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, Literal, NamedTuple

from isal.isal_zlib import decompress

from tucuxi_scrapy.errors import InputError
from tucuxi_scrapy.frontier.base import State
from tucuxi_scrapy.job.columns import EXTRA_FACT, PAGE_COLUMNS, SCORE_COLUMNS, Row
from tucuxi_scrapy.job.connections import connect_to_read, copy_to_temporary, is_being_written
from tucuxi_scrapy.job.database import IS_RELEVANT, Database, StoredPage
from tucuxi_scrapy.job.features import FinalScore
from tucuxi_scrapy.job.history import NOT_REFRESHED
from tucuxi_scrapy.job.migrations import has_table
from tucuxi_scrapy.job.page_search import ALL_PAGES, PageFilter, find_pages
from tucuxi_scrapy.tables.browsing import ResultPage, Selection, TableOptions, result_page, search_condition
from tucuxi_scrapy.web.http.headers import Directives

UrlTable = Literal["pages", "links", "records", "redirects", "failures"]
_KEYS = {"pages": "url", "links": "source", "records": "url", "redirects": "source", "failures": "url"}
_IS_LISTED_FAILURE = "(instr(reason, ?) = 1 OR url NOT IN (SELECT url FROM pages))"
_ORIGIN = "substr(url, 1, 7 + instr(substr(url, 9), '/'))"
_READ_AT_LENGTH = (
    "facts pages features score_parts changes links records items redirects failures failure_kinds"
)


class FrontierEntry(NamedTuple):
    state: int  # a `frontier.base.State`
    attempts: int
    parent: str | None
    depth: int


class FrontierView:
    """Empty for a worker's job, whose frontier is in Redis."""

    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db

    def entry(self, url: str) -> FrontierEntry | None:
        rows = self._rows("SELECT state, attempts, parent, depth FROM frontier WHERE key = ?", url)
        return FrontierEntry(*rows[0]) if rows else None

    def parents_of_non_pages(self) -> Iterator[tuple[str, str | None]]:
        """Each answered URL that gave no page, such as a redirect, with the one where it was found."""
        if has_table(self._db, "frontier"):
            query = """SELECT coalesce(url, key), parent FROM frontier
                WHERE state IN (?, ?) AND coalesce(url, key) NOT IN (SELECT url FROM pages)"""
            yield from self._db.execute(query, [State.FETCHED, State.NO_PAGE])

    def next_visit(self, host: str) -> tuple[float, str] | None:
        """When the host may be visited, in seconds since the epoch, and why not before."""
        return next(iter(self._rows("SELECT ready_at, why FROM hosts WHERE name = ?", host)), None)

    def log(self, name: str) -> list[str]:
        query = "SELECT entry FROM journals WHERE name = ? ORDER BY number"
        return [entry for (entry,) in self._rows(query, name)]

    def best_waiting(self, count: int) -> list[str]:
        hosts = "SELECT name, favour FROM hosts WHERE best IS NOT NULL ORDER BY best + favour DESC LIMIT ?"
        links = """SELECT priority + ?, coalesce(url, key) FROM frontier
            WHERE host = ? AND state = 0 ORDER BY priority DESC, arrival LIMIT ?"""
        best = [
            row
            for host, host_priority in self._rows(hosts, count)
            for row in self._rows(links, host_priority, host, count)
        ]
        return [url for _, url in sorted(best, key=lambda row: -row[0])[:count]]

    def _rows(self, query: str, *values: object) -> list[Any]:
        return self._db.execute(query, values).fetchall() if has_table(self._db, "frontier") else []


class Job(Database):
    """One job, as it stood when it was opened."""

    def __init__(self, folder: Path) -> None:
        super().__init__(folder, connect_to_read(folder))
        self._db.execute("BEGIN")
        self.last_page_id()  # the first read fixes what the transaction sees
        self.frontier = FrontierView(self._db)

    def revision(self) -> object:
        """Differs once the job has changed: rescoring, a repair and each second of a crawl set a fact."""
        return self.last_page_id(), hash(tuple(self._db.execute("SELECT * FROM facts")))

    def link_revision(self) -> list[object]:
        """Plain data that differs once pages, links or redirects have changed, and is quick to read."""
        query = """SELECT (SELECT max(rowid) FROM links), (SELECT max(rowid) FROM changes),
            (SELECT count(*) FROM redirects)"""
        return [self.last_page_id(), self.latest_refresh(), *self._db.execute(query).fetchone()]

    def release_log(self) -> None:
        """For a reader that may take long, before it begins. Until then a crawl's log can only grow.

        A running job's results are read from a temporary copy from now on, so they stay as they stood.
        """
        if self._bodies is self._db and is_being_written(self.folder):
            copy_to_temporary(self._db, _READ_AT_LENGTH.split())
            self._db.commit()
            # On the first connection, one half-read table would keep hold of whatever else is read.
            self._bodies = connect_to_read(self.folder)

    def show_scores(
        self, scores: Iterable[tuple[str, FinalScore]], verdicts: Mapping[str, bool | None]
    ) -> None:
        """From now on it reads as if it had these. Temporary tables hide its own, which stay as they are."""
        self._db.execute("SAVEPOINT scores")  # leaves a transaction open only if one was
        copy_to_temporary(self._db, ["pages", "score_parts"])
        self.set_final_scores(scores, verdicts)
        self._db.execute("RELEASE scores")

    def has_content(self) -> bool:
        return self._bodies.execute("SELECT 1 FROM contents LIMIT 1").fetchone() is not None

    def require_content(self) -> None:
        if self.last_page_id() and not self.has_content():
            raise InputError(
                f"{self.folder} kept no content; refresh it with -a content=true -a refresh=all."
            )

    def count_contents(self, after: int) -> int:
        """Of the pages whose id is above `after`."""
        query = "SELECT count(*) FROM contents WHERE page > ? AND page <= ?"
        return int(self._bodies.execute(query, [after, self.last_page_id()]).fetchone()[0])

    def page_by_id(self, page: int) -> StoredPage | None:
        return next(self._pages("id = :id", id=page), None)

    def version_by_id(self, page: int) -> StoredPage | None:
        """A page, or one that was replaced or removed. Of that, only the URL, type and time are known."""
        if current := self.page_by_id(page):
            return current
        query = "SELECT url, ifnull(old_fetched_at, '') FROM changes WHERE old_page = ?"
        if not (row := self._db.execute(query, [page]).fetchone()):
            return None
        media_type = content.media_type if (content := self.content(page)) else None
        return StoredPage(page, row[0], 200, None, media_type, None, 0, row[1], None, None, None, None)

    def html_page_ids(self, origin: str) -> list[int]:
        """Of a host's pages, in the order of their URLs."""
        query = """SELECT id FROM pages WHERE url >= ?1 || '/' AND url < ?1 || '0'
            AND content_type LIKE '%html%' ORDER BY url"""
        return [page for (page,) in self._db.execute(query, [origin])]

    def html_of(self, url: str) -> str | None:
        return self.html(page.id) if (page := self.page(url)) else None

    def html_titles(self, count: int, containing: str = "") -> list[tuple[str, str | None]]:
        """The URL and title of the first HTML pages that were kept, and have these words in either."""
        condition, patterns = search_condition(containing, ["url", "title"])
        query = f"""SELECT url, title FROM pages JOIN contents ON page = id
            WHERE is_html AND {condition} ORDER BY id LIMIT ?"""
        return self._db.execute(query, [*patterns, count]).fetchall()

    def find_pages(
        self, columns: dict[str, type], options: TableOptions, wanted: PageFilter = ALL_PAGES
    ) -> ResultPage:
        return find_pages(self._db, columns, options, wanted, self.count_pages())

    def pages(self) -> Iterator[Row]:
        """Best first, where pages have scores. Each row has the extra columns that its page was given."""
        for order in ("score IS NOT NULL ORDER BY score DESC", "score IS NULL ORDER BY id"):
            yield from self._page_rows(order)

    def pages_between(self, after: int, last: int) -> Iterator[Row]:
        """The rows of the pages with ids above `after` and up to `last`, in the order of fetching."""
        return self._page_rows("id > :after AND id <= :last ORDER BY id", after=after, last=last)

    def latest_relevant_page(self, among: int) -> StoredPage | None:
        """Looks only among so many of the latest pages."""
        condition = f"id > :after AND {IS_RELEVANT} ORDER BY id DESC LIMIT 1"
        return next(self._pages(condition, after=self.last_page_id() - among), None)

    def sample_scores(self, step: int) -> list[tuple[int, float, bool, list[str]]]:
        """The id, score, relevance and concepts of one page in `step`, in the order of fetching."""
        query = f"""SELECT id, score, {IS_RELEVANT}, ifnull(concepts, '[]') FROM pages
            WHERE id IN (SELECT value FROM json_each(:ids)) AND score IS NOT NULL ORDER BY id"""
        ids = json.dumps([*range(1, self.last_page_id() + 1, step)])
        rows = self._db.execute(query, {"ids": ids, "threshold": self.threshold})
        return [
            (page, score, bool(relevant), json.loads(concepts)) for page, score, relevant, concepts in rows
        ]

    def failures(self) -> Iterator[tuple[str, str]]:
        """URLs with their reasons. One that gave a page in the end is listed only if its refresh failed."""
        query = f"SELECT url, reason FROM failures WHERE {_IS_LISTED_FAILURE}"
        return self._db.execute(query, [NOT_REFRESHED])

    def find_failures(self, options: TableOptions, kind: str = "") -> ResultPage:
        """One screen of `failures`, the latest first unless it is sorted."""
        selection, columns = Selection(self._db, "failures"), ["url", "reason"]
        selection.where(_IS_LISTED_FAILURE, NOT_REFRESHED)
        if kind:
            selection.where("instr(reason || ':', ?) = 1", f"{kind}:")
        selection.search(options.search, columns)
        rows = selection.rows(columns, options, {name: [name] for name in columns}, "rowid DESC")
        total = None if options.search else selection.count()
        return result_page(dict.fromkeys(columns, str), rows, total, options.start)

    def count_rendered(self) -> int:
        """The pages that a browser has built."""
        if "rendered" not in self.fact(EXTRA_FACT, {}):  # which spares most jobs a scan
            return 0
        return int(self._value("SELECT count(*) FROM pages WHERE json_extract(extra, '$.rendered')"))

    def latest_failures(self, count: int) -> list[tuple[str, str]]:
        """URLs with their reasons."""
        return self._db.execute(
            "SELECT url, reason FROM failures ORDER BY rowid DESC LIMIT ?", [count]
        ).fetchall()

    def redirect_end(self, source: str) -> str | None:
        """Where its redirects lead in the end, if it has any."""
        passed = [source]
        while (target := self.redirect_target(passed[-1])) and target not in passed:
            passed.append(target)
        return passed[-1] if passed[1:] else None

    def redirect_source(self, target: str) -> str | None:
        """Reads every redirect."""
        source: str | None = self._value("SELECT source FROM redirects WHERE target = ?", target)
        return source

    def linking_page(self, target: str) -> str | None:
        """The first page that links to a URL. It may read every link."""
        return _first_with(target, self._db.execute("SELECT source, targets FROM links"))

    def nofollow_page_linking_to(self, target: str) -> str | None:
        """It may read every link that was not followed."""
        return _first_with(target, self._db.execute("SELECT url, targets FROM directives WHERE nofollow"))

    def directives(self, url: str) -> Directives:
        """What a fetched page's robots tags said."""
        row = self._db.execute("SELECT noindex, nofollow FROM directives WHERE url = ?", [url]).fetchone()
        return Directives(*map(bool, row or (False, False)))

    def count_directives(self) -> tuple[int, int]:
        """The pages that said noindex, and those that said nofollow."""
        query = "SELECT total(noindex), total(nofollow) FROM directives"
        noindex, nofollow = self._db.execute(query).fetchone()
        return int(noindex), int(nofollow)

    def seeds_with_directives(self, count: int) -> list[str]:
        query = "SELECT url FROM directives WHERE is_seed LIMIT ?"
        return [url for (url,) in self._db.execute(query, [count])]

    def content_types(self) -> Iterator[tuple[str, str | None]]:
        """Each page's, after its URL."""
        return self.rows_of("pages", "content_type")

    def sorted_urls(self) -> Iterator[str]:
        return (url for (url,) in self._db.execute("SELECT url FROM pages ORDER BY url"))

    def count_pages_by_site(self) -> Counter[str]:
        # Steps through the index of URLs from one origin to the next; "0" follows "/".
        return self._count_by_site(
            f"""WITH RECURSIVE origins (origin) AS (
                SELECT (SELECT {_ORIGIN} FROM pages ORDER BY url LIMIT 1) UNION
                SELECT (SELECT {_ORIGIN} FROM pages WHERE url >= origin || '0' ORDER BY url LIMIT 1)
                FROM origins
            ) SELECT origin, (SELECT count(*) FROM pages WHERE url >= origin || '/' AND url < origin || '0')
            FROM origins WHERE origin NOT NULL"""
        )

    def count_relevant_by_site(self) -> Counter[str]:
        if self.threshold is None:
            return Counter()
        return self._count_by_site(f"SELECT {_ORIGIN}, count(*) FROM pages WHERE {IS_RELEVANT} GROUP BY 1")

    def _count_by_site(self, by_origin: str) -> Counter[str]:
        counts = Counter[str]()
        for origin, count in self._db.execute(by_origin, {"threshold": self.threshold}):
            counts[origin.partition("://")[2]] += count
        return counts

    def rows_of(self, table: UrlTable, *columns: str) -> Iterator[tuple[Any, ...]]:
        """For `Jobs`. Each row begins with its URL."""
        return self._db.execute(f"SELECT {', '.join([_KEYS[table], *columns])} FROM {table}")

    def has_row(self, table: UrlTable, url: str) -> bool:
        """For `Jobs`."""
        return bool(self._value(f"SELECT 1 FROM {table} WHERE {_KEYS[table]} = ?", url))

    def _page_rows(self, condition: str, **parameters: object) -> Iterator[Row]:
        threshold = self.threshold
        names = [*PAGE_COLUMNS, *(() if threshold is None else SCORE_COLUMNS)]
        selected = ", ".join(IS_RELEVANT if name == "relevant" else name for name in names)
        query = f"SELECT extra, {selected} FROM pages WHERE {condition}"
        for extra, *values in self._db.execute(query, {"threshold": threshold, **parameters}):
            page = dict(zip(names, values, strict=True))
            if page.get("relevant") is not None:
                page["relevant"] = bool(page["relevant"])
            if page.get("concepts") is not None:
                page["concepts"] = json.loads(page["concepts"])
            yield page | json.loads(extra) if extra else page


def _first_with(target: str, links: Iterable[tuple[str, bytes]]) -> str | None:
    line = f"\n{target}\n".encode()
    return next((source for source, packed in links if line in b"\n%b\n" % decompress(packed)), None)
