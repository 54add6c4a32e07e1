"""The records of pages that queries have read, and the log of those queries, in a file beside the model."""

import hashlib
import json
import os
import sqlite3
import time
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

from tucuxi_scrapy.errors import InputError
from tucuxi_scrapy.mediator.clusters import Demand, LocalSource, choose
from tucuxi_scrapy.mediator.sources import PageRecords, Paging, WrappedSource

VERSION = 2
LOGGED_QUERIES = 200
SCHEMA = """
CREATE TABLE IF NOT EXISTS pages (
    source TEXT, url TEXT, wrapper TEXT, checked_at REAL, validators TEXT, fields TEXT, records TEXT,
    doubts TEXT, paging TEXT, PRIMARY KEY (source, url)
);
CREATE TABLE IF NOT EXISTS queries (id INTEGER PRIMARY KEY, sql TEXT, demands TEXT);
"""


class CacheEntry(NamedTuple):
    page: PageRecords
    validators: dict[str, str]  # the headers of a conditional request
    is_fresh: bool


class Cache:
    def __init__(self, model: Path, identity: str = "") -> None:
        """If the cache's file cannot be written, a temporary database is used for this run.

        `identity` tells who is signed in. Such pages have a file of their own, and are given to nobody else.
        """
        self.path = model.with_name(f"{model.name}.signed-in.cache" if identity else f"{model.name}.cache")
        self._identity = identity
        is_writable = os.access(self.path if self.path.exists() else self.path.parent, os.W_OK)
        if is_writable and identity:
            self.path.touch(0o600)  # SQLite gives its journal the same mode
        self._db = sqlite3.connect(self.path if is_writable else "", timeout=60)
        self._digests: dict[str, str] = {}
        try:
            if self._version() != VERSION:
                self._upgrade()
        except sqlite3.DatabaseError as error:
            raise InputError(f"The cache {self.path} cannot be used ({error}); delete it.") from None

    def _version(self) -> int:
        return int(self._db.execute("PRAGMA user_version").fetchone()[0])

    def _upgrade(self) -> None:
        if self._version() > VERSION:
            raise sqlite3.DatabaseError("it is from a later Tucuxi")
        with self._db:
            self._db.executescript(f"PRAGMA auto_vacuum = FULL; BEGIN IMMEDIATE; {SCHEMA}")
            if self._version() == 1:  # asked under the lock, as another query may have come first
                self._db.execute("ALTER TABLE pages ADD COLUMN paging TEXT")
            self._db.execute(f"PRAGMA user_version = {VERSION}")

    def close(self) -> None:
        self._db.close()

    def entries(
        self, source: WrappedSource, urls: Iterable[str], fields: Collection[str]
    ) -> dict[str, CacheEntry]:
        """The cached pages that this version of the wrapper read, and that still have these fields."""
        found = self._db.execute(
            """SELECT url, checked_at, validators, fields, records, doubts, paging FROM pages
            WHERE source = ? AND wrapper = ? AND url IN (SELECT value FROM json_each(?))""",
            [source.name, self._digest(source), json.dumps([*urls])],
        )
        wanted, now = source.wrapper.fields.keys() & fields, time.time()
        return {
            url: CacheEntry(
                PageRecords(
                    json.loads(records), json.loads(doubts), None, paging and Paging(*json.loads(paging))
                ),
                json.loads(validators),
                0 <= now - checked_at < source.lifetime,
            )
            for url, checked_at, validators, kept, records, doubts, paging in found
            if wanted <= set(json.loads(kept)) and (paging or not source.follows_next)
        }

    def store(
        self, source: WrappedSource, url: str, page: PageRecords, validators: Mapping[str, str]
    ) -> None:
        values = validators, [*source.wrapper.fields], page.records, page.doubts
        with self._db:
            row = source.name, url, self._digest(source), time.time(), *map(json.dumps, values)
            paging = page.paging and json.dumps(page.paging)
            self._db.execute("REPLACE INTO pages VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", [*row, paging])

    def renew(self, source: WrappedSource, url: str) -> None:
        with self._db:
            query = "UPDATE pages SET checked_at = ? WHERE source = ? AND url = ? AND wrapper = ?"
            self._db.execute(query, [time.time(), source.name, url, self._digest(source)])

    def records_per_page(self, source: WrappedSource) -> float | None:
        query = "SELECT avg(json_array_length(records)) FROM pages WHERE source = ?"
        mean: float | None = self._db.execute(query, [source.name]).fetchone()[0]
        return mean

    def log(self, sql: str, demands: list[Demand]) -> None:
        stored = json.dumps([[source, sorted(urls), sorted(fields)] for source, urls, fields in demands])
        with self._db:
            number = self._db.execute("INSERT INTO queries VALUES (NULL, ?, ?)", [sql, stored]).lastrowid or 0
            self._db.execute("DELETE FROM queries WHERE id <= ?", [number - LOGGED_QUERIES])

    def local_sources(self, budget: int) -> list[LocalSource]:
        """The local sources that, judging by the query log, best use this many bytes."""
        log = [
            (
                sql,
                [
                    Demand(source, frozenset(urls), frozenset(fields))
                    for source, urls, fields in json.loads(demands)
                ],
            )
            for sql, demands in self._db.execute("SELECT sql, demands FROM queries ORDER BY id")
        ]
        sizes = {
            (source, url): _sizes(json.loads(records))
            for source, url, records in self._db.execute("SELECT source, url, records FROM pages")
        }
        return choose(log, sizes, budget)

    def fit(self, budget: int) -> None:
        """Over its budget, the cache keeps only the pages and fields of its local sources."""
        if self._db.execute("SELECT total(length(records) + length(url)) FROM pages").fetchone()[0] <= budget:
            return
        wanted: dict[tuple[str, str], set[str]] = {}
        for local in self.local_sources(budget):
            for page, fields in local.pages.items():
                wanted.setdefault(page, set()).update(fields)
        with self._db:
            for rowid, source, url in self._db.execute("SELECT rowid, source, url FROM pages").fetchall():
                if (source, url) in wanted:
                    self._keep_fields(rowid, wanted[source, url])
                else:
                    self._db.execute("DELETE FROM pages WHERE rowid = ?", [rowid])

    def _keep_fields(self, rowid: int, wanted: set[str]) -> None:
        query = "SELECT fields, records, doubts FROM pages WHERE rowid = ?"
        fields, *tables = map(json.loads, self._db.execute(query, [rowid]).fetchone())
        tables = [[{name: row[name] for name in wanted & row.keys()} for row in rows] for rows in tables]
        values = map(json.dumps, [sorted(wanted.intersection(fields)), *tables])
        self._db.execute(
            "UPDATE pages SET fields = ?, records = ?, doubts = ? WHERE rowid = ?", [*values, rowid]
        )

    def _digest(self, source: WrappedSource) -> str:
        if source.name not in self._digests:
            reader = source.wrapper.to_json() + self._identity
            self._digests[source.name] = hashlib.sha256(reader.encode()).hexdigest()[:16]
        return self._digests[source.name]


def _sizes(records: list[dict[str, object]]) -> dict[str, int]:
    """The bytes that each field takes."""
    return {name: sum(len(json.dumps({name: row[name]})) for row in records) for name in (records or [{}])[0]}
