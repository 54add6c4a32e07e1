"""What refreshing keeps in a job: each page's latest check, and the changes that were found."""

import json
import sqlite3
from collections.abc import Iterator, Mapping, Sequence
from datetime import UTC, datetime
from typing import Any, Literal, NamedTuple

from tucuxi_scrapy.tables.browsing import Collated, ResultPage, Selection, SortKeys, TableOptions, result_page
from tucuxi_scrapy.utils.terminal import counted

ChangeKind = Literal["new", "changed", "gone"]
REFRESH_FACT = "latest_refresh"
NOT_REFRESHED = "not refreshed, "  # begins the failure of a page that the job still has


class Refresh(NamedTuple):
    """One refresh, over all the runs that it took."""

    began_at: float  # in seconds since 1970
    found: dict[str, int]  # pages that were new, changed, gone and so on
    is_over: bool = False
    is_planned: bool = False  # its pages are chosen, and in the frontier
    visits_left: int = 0
    is_retry: bool = False  # of failures alone, which may come too soon to confirm a doubt
    first_arrival: int = 0  # the links that the frontier got before this one were merely waiting
    earlier_changes: int = 0  # the id of the last change before it

    def findings(self) -> str:
        kinds = ["new", "changed", "gone", "unchanged", "failed"]
        kinds += [kind for kind in ("not compared", "kept") if self.found.get(kind)]
        return ", ".join(f"{self.found.get(kind, 0):,} {kind}" for kind in kinds)

    def count_unrefreshed(self) -> int:
        return self.found.get("failed", 0) + self.found.get("kept", 0)

    def has_failed(self) -> bool:
        """Whether every visit did."""
        return 0 < self.count_unrefreshed() == sum(self.found.values())

    def has_compared_nothing(self) -> bool:
        """Whether it cannot tell of any page that it visited if that has changed."""
        return 0 < self.count_unrefreshed() + self.found.get("not compared", 0) == sum(self.found.values())

    def warning(self) -> str | None:
        if not (count := self.found.get("kept")):
            return None
        return (
            f"The site may be out of order, as {counted(count, 'page')} vanished or turned into one body or "
            "an error. The job keeps such pages until a later refresh finds the same."
        )


class PageCheck(NamedTuple):
    """All that is None or 0 for a page that has been fetched once."""

    etag: str | None = None
    last_modified: str | None = None
    digest: str | None = None  # of its content
    checked_at: float | None = None  # in seconds since 1970
    changes: int = 0
    watched: float = 0.0  # the seconds in which it has shown those changes


class SoundPages(NamedTuple):
    """Those that a host has given in a refresh, with no doubt about them."""

    number: int
    last_at: float


class KnownUrl(NamedTuple):
    url: str
    depth: int
    parent: str | None
    score: float | None
    content_type: str | None
    checked_at: float
    changes: int
    watched: float


class PageChange(NamedTuple):
    url: str
    change: (
        ChangeKind | None
    )  # None for what is not listed: other markup, a wall taken back, a late first fetch
    seen_at: str
    title: str | None
    old_page: int | None  # the id under which the earlier version's content is kept
    new_page: int | None = None
    old_fetched_at: str | None = None
    old_records: list[dict[str, Any]] | None = None
    new_records: list[dict[str, Any]] | None = None


class ChangeFilter(NamedTuple):
    """What is empty keeps every change."""

    kind: str = ""
    first_day: str = ""  # as 2025-03-01, in UTC
    last_day: str = ""
    url: str = ""  # for this page's history, which also has the versions that differ in their links alone
    since_refresh: Refresh | None = None


_SORT_KEYS: SortKeys = {"title": [Collated("title")], "change": ["change"], "seen_at": ["rowid"]}


class JobHistory:
    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db

    def check_of(self, url: str) -> PageCheck:
        row = self._db.execute(f"SELECT {', '.join(PageCheck._fields)} FROM checks WHERE url = ?", [url])
        return PageCheck(*row.fetchone() or ())

    def set_check(self, url: str, check: PageCheck) -> None:
        self._db.execute("REPLACE INTO checks VALUES (?, ?, ?, ?, ?, ?, ?)", [url, *check])

    def known_urls(self) -> Iterator[KnownUrl]:
        query = """SELECT url, depth, parent, score, content_type,
            ifnull(checked_at, CAST(strftime('%s', fetched_at) AS REAL)),
            ifnull(changes, 0), ifnull(watched, 0)
            FROM pages LEFT JOIN checks USING (url)"""
        return map(KnownUrl._make, self._db.execute(query))

    def records_of(self, url: str) -> list[dict[str, Any]] | None:
        row = self._db.execute("SELECT rows FROM records WHERE url = ?", [url]).fetchone()
        return json.loads(row[0]) if row else None

    def add_change(self, change: PageChange) -> int | None:
        """Returns its id. The earlier version leaves every table but `contents`."""
        run = self._db.execute
        records = (None if rows is None else json.dumps(rows) for rows in change[-2:])
        added = run("INSERT INTO changes VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", [*change[:-2], *records])
        run("DELETE FROM directives WHERE url = ?", [change.url])
        if change.change == "gone":
            run("REPLACE INTO gone SELECT url, depth, parent FROM pages WHERE id = ?", [change.old_page])
            run("DELETE FROM checks WHERE url = ?", [change.url])
        if change.old_page is not None:
            run("DELETE FROM pages WHERE id = ?", [change.old_page])
            for table in ("signs", "features", "score_parts"):
                run(f"DELETE FROM {table} WHERE page = ?", [change.old_page])
            run("DELETE FROM links WHERE source = ?", [change.url])
            for table in ("records", "brief_pages", "doubts"):
                run(f"DELETE FROM {table} WHERE url = ?", [change.url])
        return added.lastrowid

    def last_change_id(self) -> int:
        return int(self._db.execute("SELECT ifnull(max(rowid), 0) FROM changes").fetchone()[0])

    def take_back(self, url: str, page: int) -> bool:
        """Removes what never was a page. Returns whether a refresh had listed it as new."""
        unlisting = "UPDATE changes SET change = NULL WHERE url = ? AND new_page = ? AND change = 'new'"
        was_new = self._db.execute(unlisting, [url, page]).rowcount > 0
        self.add_change(PageChange(url, None, now_as_text(), None, page))
        self._db.execute("DELETE FROM checks WHERE url = ?", [url])
        return was_new

    def sound_pages(self, origin: str, since: float) -> SoundPages:
        query = """SELECT count(*), ifnull(max(checked_at), 0) FROM checks
            WHERE url >= ?1 || '/' AND url < ?1 || '0' AND checked_at >= ?2"""
        return SoundPages(*self._db.execute(query, [origin, since]).fetchone())

    def set_new_page(self, change: int, page: int | None) -> None:
        self._db.execute("UPDATE changes SET new_page = ? WHERE rowid = ?", [page, change])

    def set_new_records(self, url: str, rows: Sequence[Mapping[str, Any]]) -> None:
        """For a page that was read again after a repair, which may show that it has changed."""
        self._db.execute(
            """UPDATE changes SET new_records = ?2,
            change = iif(change IS NULL AND old_records != ?2, 'changed', change)
            WHERE url = ?1 AND new_page = (SELECT id FROM pages WHERE url = ?1)""",
            [url, json.dumps(rows)],
        )

    def emptied_urls(self, since: float) -> list[str]:
        """Of the pages that have lost all their records since then."""
        query = """SELECT url FROM changes WHERE old_records != '[]' AND new_records = '[]'
            AND CAST(strftime('%s', seen_at) AS INT) >= CAST(? AS INT)"""
        return [url for (url,) in self._db.execute(query, [since])]

    def gone_urls(self, *, failed_only: bool) -> list[tuple[str, int, str | None]]:
        """Each with the depth and the parent that its page had."""
        query = "SELECT url, depth, parent FROM gone WHERE NOT ? OR url IN (SELECT url FROM failures)"
        return self._db.execute(query, [failed_only]).fetchall()

    def failed_urls(self) -> list[str]:
        """Those that never were pages."""
        query = """SELECT url FROM failures
            WHERE url NOT IN (SELECT url FROM gone) AND url NOT IN (SELECT url FROM pages)"""
        return [url for (url,) in self._db.execute(query)]

    def redirecting_urls(self) -> list[str]:
        """Those that never were pages."""
        query = """SELECT source FROM redirects
            WHERE source NOT IN (SELECT url FROM gone) AND source NOT IN (SELECT url FROM pages)"""
        return [url for (url,) in self._db.execute(query)]

    def unrefreshed_urls(self) -> set[str]:
        query = "SELECT url FROM failures WHERE reason LIKE ? || '%'"
        return {url for (url,) in self._db.execute(query, [NOT_REFRESHED])}

    def remove_gone(self, url: str) -> bool:
        """Whether it was among them."""
        return self._db.execute("DELETE FROM gone WHERE url = ?", [url]).rowcount > 0

    def changes(self, since: str = "", *, with_unlisted: bool = False) -> Iterator[PageChange]:
        """The earliest first. `since` is compared as text."""
        query = "SELECT * FROM changes WHERE (? OR change IS NOT NULL) AND seen_at >= ? ORDER BY rowid"
        return map(_change_of, self._db.execute(query, [with_unlisted, since]))

    def urls_with_new_text(self, since: str) -> set[str]:
        """Those that have changed, and those that a refresh has fetched for the first time."""
        query = "SELECT url FROM changes WHERE (change NOT NULL OR old_page ISNULL) AND seen_at >= ?"
        return {url for (url,) in self._db.execute(query, [since])}

    def find_changes(self, options: TableOptions, wanted: ChangeFilter) -> ResultPage:
        """One screen, the latest first unless it is sorted. A row has the fields of `PageChange`."""
        selection = Selection(self._db, "changes")
        tests = ("change = ?", "substr(seen_at, 1, 10) >= ?", "substr(seen_at, 1, 10) <= ?", "url = ?")
        for test, value in zip(tests, wanted[:-1], strict=True):
            if value:
                selection.where(test, value)
        if refresh := wanted.since_refresh:  # a refresh of release 0.2.0 has only its time
            after = "rowid > ? AND CAST(strftime('%s', seen_at) AS INT) >= ?"
            selection.where(after, refresh.earlier_changes, int(refresh.began_at))
        if not wanted.url:
            selection.where("change IS NOT NULL")
        selection.search(options.search, ["title", "url"])
        total = None if options.search or wanted.url else selection.count()
        rows = selection.rows(PageChange._fields, options, _SORT_KEYS, "rowid DESC")
        columns: dict[str, type] = dict.fromkeys(PageChange._fields, object)
        return result_page(columns, [_change_of(row) for row in rows], total, options.start)

    def changes_around(self, url: str, version: int) -> tuple[PageChange | None, PageChange | None]:
        """The change that brought the version with this id, and the one that replaced it."""
        query = "SELECT * FROM changes WHERE url = ? AND {} = ?"
        brought, replaced = (
            next(map(_change_of, self._db.execute(query.format(column), [url, version])), None)
            for column in ("new_page", "old_page")
        )
        return brought, replaced

    def earlier_versions(self, url: str) -> list[tuple[int, str]]:
        """The id of each, and when it was replaced. The earliest comes first."""
        query = "SELECT old_page, seen_at FROM changes WHERE url = ? AND old_page NOT NULL ORDER BY rowid"
        return self._db.execute(query, [url]).fetchall()

    def replaced_pages(self) -> set[int]:
        """The ids of the versions that are no longer pages."""
        return {page for (page,) in self._db.execute("SELECT old_page FROM changes WHERE old_page NOT NULL")}


def now_as_text() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")


def _change_of(row: tuple[Any, ...]) -> PageChange:
    *columns, old, new = row
    return PageChange._make([*columns, json.loads(old or "null"), json.loads(new or "null")])
