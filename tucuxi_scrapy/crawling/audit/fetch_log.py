"""What the latest run for missing files got, and what it did not, so that this is not offered again."""

import sqlite3
from collections.abc import Iterable
from contextlib import closing
from typing import NamedTuple

from tucuxi_scrapy.job.database import Database
from tucuxi_scrapy.job.derived import open_derived
from tucuxi_scrapy.utils.terminal import counted

FETCH_ENDED = "fetch_ended"  # the reason with which a fetch ends and leaves its crawl unfinished
NAME, VERSION = "fetches", 1
_SCHEMA = "CREATE TABLE fetches (url TEXT PRIMARY KEY, is_fetched INT NOT NULL)"


class FetchOutcome(NamedTuple):
    fetched: int
    failing: frozenset[str]

    def sentence(self) -> str:
        return f"Fetched {counted(self.fetched, 'file')}, {len(self.failing):,} still failing."


def last_fetch(job: Database) -> FetchOutcome:
    if not (job.folder / "derived" / f"{NAME}.sqlite").exists():
        return FetchOutcome(0, frozenset())
    with closing(_open(job)) as db:
        [fetched] = db.execute("SELECT count(*) FROM fetches WHERE is_fetched").fetchone()
        failing = db.execute("SELECT url FROM fetches WHERE NOT is_fetched")
        return FetchOutcome(fetched, frozenset(url for (url,) in failing))


class FetchLog:
    """It begins empty."""

    def __init__(self, job: Database) -> None:
        self._db = _open(job)
        self._db.execute("DELETE FROM fetches")

    def add(self, urls: Iterable[str], *, is_fetched: bool) -> None:
        self._db.executemany("REPLACE INTO fetches VALUES (?, ?)", ((url, is_fetched) for url in urls))

    def close(self) -> None:
        self._db.close()


def _open(job: Database) -> sqlite3.Connection:
    return open_derived(job, NAME, _SCHEMA, VERSION)
