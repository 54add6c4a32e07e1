"""The user's judgements. They have a database of their own, as a running crawl holds the job's."""

import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from hashlib import sha256
from typing import Any, Literal, NamedTuple

from tucuxi_scrapy.errors import InputError
from tucuxi_scrapy.job.connections import BUSY_SECONDS
from tucuxi_scrapy.job.database import Database
from tucuxi_scrapy.job.embeddings import StoredEmbedding
from tucuxi_scrapy.job.migrations import version_of

FILE_NAME = "judgements.sqlite"
VERSION = 1
APPLIED_FACT = "judgements applied"  # the revision that the job's scores follow

# A changed row gets a new id, so the highest is a revision. One that was withdrawn stays, with no verdict.
_SCHEMA = f"""
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS judgements (
    id INTEGER PRIMARY KEY AUTOINCREMENT, topic TEXT NOT NULL, url TEXT NOT NULL, relevant INT,
    origin TEXT NOT NULL, language TEXT NOT NULL,
    log_odds REAL NOT NULL, word_vector BLOB NOT NULL, vector BLOB, uses_vector INT NOT NULL,
    UNIQUE (topic, url)
);
PRAGMA user_version = {VERSION};
COMMIT;
"""
_COLUMNS = "url, relevant, origin, language, log_odds, word_vector, vector, uses_vector"
_INTO = f"INTO judgements (topic, {_COLUMNS}) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)"


class Judgement(NamedTuple):
    """It carries what it teaches, so that it also counts in a job that lacks its page."""

    url: str
    relevant: bool
    language: str
    embedding: StoredEmbedding
    origin: Literal["user", "example", "learned"] = "user"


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

    def judgements(self) -> list[Judgement]:
        """The latest last."""
        query = f"SELECT {_COLUMNS} FROM judgements WHERE topic = ? AND relevant IS NOT NULL ORDER BY id"
        return [
            Judgement(url, bool(relevant), language, StoredEmbedding.unpack(*embedding), origin)
            for url, relevant, origin, language, *embedding in self._read(query)
        ]

    def record(self, judgements: Iterable[Judgement], withdrawn: Iterable[str] = ()) -> None:
        """All of it, or nothing."""
        with self._writing() as db:
            db.executemany(f"REPLACE {_INTO}", map(self._row, judgements))
            db.executemany(
                f"""REPLACE INTO judgements (topic, {_COLUMNS})
                SELECT topic, {_COLUMNS.replace("relevant", "NULL")} FROM judgements
                WHERE topic = ? AND url = ?""",
                [(self.topic, url) for url in withdrawn],
            )

    def add_new(self, judgements: list[Judgement]) -> None:
        """Leaves alone a page that has been judged here, even if that was withdrawn."""
        known = self.verdicts()
        if new := [each for each in judgements if each.url not in known]:
            with self._writing() as db:
                db.executemany(f"INSERT OR IGNORE {_INTO}", map(self._row, new))

    def set_embeddings(self, embeddings: dict[str, StoredEmbedding]) -> None:
        """By URL, for pages that have been read again."""
        if embeddings:
            with self._writing() as db:
                db.executemany(
                    """UPDATE judgements SET log_odds = ?, word_vector = ?, vector = ?, uses_vector = ?
                    WHERE topic = ? AND url = ?""",
                    [(*embedding.pack(), self.topic, url) for url, embedding in embeddings.items()],
                )

    def _row(self, each: Judgement) -> tuple[object, ...]:
        return self.topic, each.url, each.relevant, each.origin, each.language, *each.embedding.pack()

    def _read(self, query: str) -> list[Any]:
        if not self._path.exists():
            return []
        with closing(self._connect()) as db:
            return db.execute(query, [self.topic]).fetchall() if version_of(db) else []

    @contextmanager
    def _writing(self) -> Iterator[sqlite3.Connection]:
        with closing(self._connect()) as db:
            if not version_of(db):
                db.executescript(_SCHEMA)
            with db:
                yield db

    def _connect(self) -> sqlite3.Connection:
        db = sqlite3.connect(self._path, timeout=BUSY_SECONDS)
        if version_of(db) > VERSION:
            db.close()
            raise InputError(f"{self._path} was made by a later Tucuxi; upgrade to open it.")
        return db
