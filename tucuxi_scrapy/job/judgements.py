"""The user's judgements. They have a database of their own, as a running crawl holds the job's."""

import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from hashlib import sha256
from typing import Any, Literal, NamedTuple

from tucuxi_scrapy.errors import InputError
from tucuxi_scrapy.job.connections import BUSY_SECONDS
from tucuxi_scrapy.job.database import Database
from tucuxi_scrapy.job.features import PageFeatures
from tucuxi_scrapy.job.migrations import version_of

FILE_NAME = "judgements.sqlite"
VERSION = 2
APPLIED_FACT = "judgements applied"  # the revision that the job's scores follow

# A changed row gets a new id, so the highest is a revision. One that was withdrawn stays, with no verdict.
_SCHEMA = """
CREATE TABLE judgements (
    id INTEGER PRIMARY KEY AUTOINCREMENT, topic TEXT NOT NULL, url TEXT NOT NULL, relevant INT,
    origin TEXT NOT NULL, features BLOB, UNIQUE (topic, url)
);
CREATE TABLE samples (topic TEXT NOT NULL, url TEXT NOT NULL, stratum INT NOT NULL, stratum_size INT NOT NULL)
"""
# The vectors of version 1 are of another model. A job has each judged page's own, once it is scored again.
_FROM_VERSION_1 = f"""
ALTER TABLE judgements RENAME TO earlier; {_SCHEMA};
INSERT INTO judgements SELECT id, topic, url, relevant, origin, NULL FROM earlier; DROP TABLE earlier
"""
_INTO = "INTO judgements (topic, url, relevant, origin, features)"


Origin = Literal["user", "example", "learned", "sample"]


class Judgement(NamedTuple):
    """It carries what it teaches, so that it also counts in a job that lacks its page."""

    url: str
    relevant: bool
    features: PageFeatures | None
    origin: Origin = "user"


class SampledPage(NamedTuple):
    url: str
    stratum: int  # 0 for the pages that were relevant
    stratum_size: int


class JudgementStore:
    """Those of the topic that the job has now. Any process may write them."""

    def __init__(self, job: Database) -> None:
        self._path = job.folder / FILE_NAME
        self.topic = sha256(job.fact("thesaurus", "").encode(errors="replace")).hexdigest()

    def revision(self) -> int:
        """Grows with every change, and is 0 before the first."""
        rows = self._read("SELECT max(id) FROM judgements WHERE topic = ?")
        return int(rows[0][0] or 0) if rows else 0

    def verdicts(self) -> dict[str, bool | None]:
        """By URL, with None for one that was withdrawn."""
        rows = self._read("SELECT url, relevant FROM judgements WHERE topic = ?")
        return {url: None if relevant is None else bool(relevant) for url, relevant in rows}

    def judgements(self, *, with_withdrawn: bool = False) -> list[Judgement]:
        """The latest last. Only `verdicts` tells one that was withdrawn from a no."""
        query = f"""SELECT url, relevant, features, origin FROM judgements
            WHERE topic = ? AND ({with_withdrawn} OR relevant IS NOT NULL) ORDER BY id"""
        return [
            Judgement(url, bool(relevant), features and PageFeatures.unpack(features), origin)
            for url, relevant, features, origin in self._read(query)
        ]

    def record(self, judgements: Iterable[Judgement], withdrawn: Iterable[str] = ()) -> None:
        """All of it, or nothing."""
        with self._writing() as db:
            db.executemany(f"REPLACE {_INTO} VALUES (?, ?, ?, ?, ?)", map(self._row, judgements))
            db.executemany(
                f"""REPLACE {_INTO} SELECT topic, url, NULL, origin, features FROM judgements
                WHERE topic = ? AND url = ?""",
                [(self.topic, url) for url in withdrawn],
            )

    def add_new(self, judgements: list[Judgement]) -> None:
        """A page that has been judged here keeps its verdict, even if that was withdrawn."""
        if judgements:
            with self._writing() as db:
                db.executemany(
                    f"""INSERT {_INTO} VALUES (?, ?, ?, ?, ?)
                    ON CONFLICT DO UPDATE SET features = ifnull(excluded.features, features)""",
                    map(self._row, judgements),
                )

    def sample(self) -> list[SampledPage]:
        """The latest that was drawn."""
        rows = self._read("SELECT url, stratum, stratum_size FROM samples WHERE topic = ? ORDER BY rowid")
        return list(map(SampledPage._make, rows))

    def set_sample(self, pages: Iterable[SampledPage]) -> None:
        with self._writing() as db:
            db.execute("DELETE FROM samples WHERE topic = ?", [self.topic])
            db.executemany("INSERT INTO samples VALUES (?, ?, ?, ?)", [(self.topic, *page) for page in pages])

    def _row(self, each: Judgement) -> tuple[object, ...]:
        return self.topic, each.url, each.relevant, each.origin, each.features and each.features.pack()

    def _read(self, query: str) -> list[Any]:
        """An earlier version is read through a copy, as the folder may be read-only."""
        if not self._path.exists():
            return []
        with closing(self._connect()) as db, closing(sqlite3.connect(":memory:")) as copy:
            if version_of(db) == VERSION:
                return db.execute(query, [self.topic]).fetchall()
            db.backup(copy)
            _migrate(copy)
            return copy.execute(query, [self.topic]).fetchall()

    @contextmanager
    def _writing(self) -> Iterator[sqlite3.Connection]:
        with closing(self._connect()) as db, db:
            db.execute("BEGIN IMMEDIATE")
            _migrate(db)
            yield db

    def _connect(self) -> sqlite3.Connection:
        db = sqlite3.connect(self._path, timeout=BUSY_SECONDS)
        if version_of(db) > VERSION:
            db.close()
            raise InputError(f"{self._path} was made by a later Tucuxi; upgrade to open it.")
        return db


def _migrate(db: sqlite3.Connection) -> None:
    if (version := version_of(db)) < VERSION:
        for statement in (_FROM_VERSION_1 if version else _SCHEMA).split(";"):
            db.execute(statement)
        db.execute(f"PRAGMA user_version = {VERSION}")
