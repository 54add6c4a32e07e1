"""What a job keeps until a pattern shows: its brief pages, and what a refresh does not believe yet."""

import sqlite3
import time
from enum import StrEnum
from typing import NamedTuple

from tucuxi_scrapy.web.urls.normalising import origin_of

MOST_COMPARED = 200  # pages with one body; a pattern shows in far fewer


class DoubtKind(StrEnum):
    MISSING = "missing"  # by its status
    MOVED = "moved"  # for good
    SOFT_ERROR = "soft error"
    WALL = "wall"  # or what looks like one
    TROUBLE = "trouble"  # it says that the site is out of order, which no later refresh makes a page's end
    REWRITE = "rewrite"  # little of its text is left


class Doubt(NamedTuple):
    """A response that would take a page from the job."""

    kind: DoubtKind
    sign: str  # the same for responses that say the same
    reason: str
    old_digest: str | None = None
    detail: str | None = None  # a brief page's `body`, or a redirect's target
    raised_at: float = 0.0  # in seconds since 1970


class JobSuspects:
    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db

    def add_brief_page(self, url: str, body: str, name: str) -> None:
        self._db.execute("REPLACE INTO brief_pages VALUES (?, ?, ?, ?)", [url, origin_of(url), body, name])

    def is_brief(self, url: str) -> bool:
        return bool(self._db.execute("SELECT 1 FROM brief_pages WHERE url = ?", [url]).fetchone())

    def brief_pages(self, body: str, origin: str) -> dict[str, str]:
        """The name of each of a host's pages with this body, by its URL."""
        query = "SELECT url, name FROM brief_pages WHERE body = ? AND origin = ? LIMIT ?"
        return dict(self._db.execute(query, [body, origin, MOST_COMPARED]))

    def front_pages(self, body: str) -> list[str]:
        query = """SELECT url FROM (SELECT url, name FROM brief_pages WHERE body = ? LIMIT ?)
            WHERE name = ''"""
        return [url for (url,) in self._db.execute(query, [body, MOST_COMPARED])]

    def urls_led_to_walls(self) -> list[str]:
        query = """WITH RECURSIVE led (url) AS (
                SELECT source FROM redirects JOIN failures ON target = url WHERE reason LIKE 'wall:%'
                UNION SELECT source FROM redirects JOIN led ON target = url
            ) SELECT url FROM led"""
        return [url for (url,) in self._db.execute(query)]

    def is_wall(self, url: str) -> bool:
        query = "SELECT 1 FROM failures WHERE url = ? AND reason LIKE 'wall:%'"
        return self._db.execute(query, [url]).fetchone() is not None

    def add_doubt(self, url: str, doubt: Doubt) -> None:
        values = [url, origin_of(url), *doubt._replace(raised_at=time.time())]
        self._db.execute("REPLACE INTO doubts VALUES (?, ?, ?, ?, ?, ?, ?, ?, 1)", values)

    def remove_doubt(self, url: str) -> None:
        self._db.execute("DELETE FROM doubts WHERE url = ?", [url])

    def earlier_sign(self, url: str) -> str | None:
        """Of the response that an earlier refresh did not believe."""
        row = self._db.execute("SELECT sign FROM doubts WHERE url = ? AND NOT is_open", [url]).fetchone()
        return row[0] if row else None

    def count_doubted(self, body: str, url: str) -> int:
        """The other pages of this URL's host that have turned into this, not counting copies."""
        query = """SELECT count(DISTINCT ifnull(old_digest, url))
            FROM (SELECT url, old_digest FROM doubts WHERE origin = ? AND detail = ? AND url != ? LIMIT ?)"""
        return int(self._db.execute(query, [origin_of(url), body, url, MOST_COMPARED]).fetchone()[0])

    def origins_in_doubt(self) -> list[str]:
        return [origin for (origin,) in self._db.execute("SELECT DISTINCT origin FROM doubts WHERE is_open")]

    def close_doubts(self, origin: str) -> dict[str, Doubt]:
        """Returns those that were open, by URL."""
        query = """UPDATE doubts SET is_open = 0 WHERE origin = ? AND is_open
            RETURNING url, kind, sign, reason, old_digest, detail, raised_at"""
        return {url: Doubt(DoubtKind(kind), *rest) for url, kind, *rest in self._db.execute(query, [origin])}
