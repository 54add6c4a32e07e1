"""A job's format: one SQLite file, with a version."""

import json
import os
import sqlite3
import zlib
from pathlib import Path
from typing import Any

from tucuxi_scrapy.errors import InputError
from tucuxi_scrapy.web.content import Content

FILE_NAME = "job.sqlite"
VERSION = 1
APPLICATION_ID = int.from_bytes(b"Tcxi")

_KIND = "substr({0}reason, 1, instr({0}reason || ':', ':') - 1)"
SCHEMA = f"""
BEGIN;
CREATE TABLE facts (name TEXT PRIMARY KEY, value TEXT NOT NULL);
CREATE TABLE pages (
    id INTEGER PRIMARY KEY, url TEXT NOT NULL UNIQUE, status INT NOT NULL, title TEXT, content_type TEXT,
    language TEXT, depth INT NOT NULL, fetched_at TEXT NOT NULL, score REAL, concepts TEXT, matched_by TEXT,
    parent TEXT
);
CREATE INDEX best_pages ON pages (score DESC) WHERE score IS NOT NULL;
CREATE TABLE contents (
    page INTEGER PRIMARY KEY, headers BLOB NOT NULL, encoding TEXT, is_html INT NOT NULL, body BLOB NOT NULL
);
CREATE TABLE links (source TEXT NOT NULL UNIQUE, targets BLOB NOT NULL);
CREATE TABLE records (url TEXT NOT NULL UNIQUE, rows TEXT NOT NULL, held BLOB);
CREATE INDEX held_records ON records (url) WHERE held IS NOT NULL;
CREATE TABLE items (item TEXT NOT NULL);
CREATE TABLE redirects (source TEXT PRIMARY KEY, target TEXT NOT NULL) WITHOUT ROWID;
CREATE TABLE failures (url TEXT NOT NULL UNIQUE, reason TEXT NOT NULL);
CREATE TABLE failure_kinds (kind TEXT PRIMARY KEY, count INT NOT NULL) WITHOUT ROWID;
CREATE TRIGGER failure_added BEFORE INSERT ON failures BEGIN
    -- REPLACE fires no trigger for the row that it deletes.
    UPDATE failure_kinds SET count = count - 1
    WHERE kind = (SELECT {_KIND.format("")} FROM failures WHERE url = new.url);
    INSERT INTO failure_kinds VALUES ({_KIND.format("new.")}, 1) ON CONFLICT DO UPDATE SET count = count + 1;
END;
CREATE TRIGGER failure_cleared AFTER DELETE ON failures BEGIN
    UPDATE failure_kinds SET count = count - 1 WHERE kind = {_KIND.format("old.")};
END;
PRAGMA application_id = {APPLICATION_ID};
PRAGMA user_version = {VERSION};
COMMIT;
"""


class Database:
    """What writers and readers of a job have in common."""

    def __init__(self, folder: Path, db: sqlite3.Connection) -> None:
        self.folder = folder
        self.db = db

    def fact(self, name: str, default: Any = None) -> Any:
        """Something that holds for the whole job, such as its profile or thesaurus."""
        row = self.db.execute("SELECT value FROM facts WHERE name = ?", [name]).fetchone()
        return default if row is None else json.loads(row[0])

    def content(self, page: int) -> Content | None:
        """What was kept of the page with this id."""
        query = "SELECT headers, encoding, body, is_html FROM contents WHERE page = ?"
        if (row := self.db.execute(query, [page]).fetchone()) is None:
            return None
        return Content(row[0], row[1], zlib.decompress(row[2]), bool(row[3]))


def connect(folder: Path, *, write: bool) -> sqlite3.Connection:
    path = (folder / FILE_NAME).absolute()
    if not write and not path.is_file():
        raise InputError(
            f"{folder} is not a job; name the folder that a crawl made, such as one under jobs/."
        )
    # SQLite keeps a file beside the database even to read it, unless it is told that nothing can change.
    archived = not os.access(folder, os.W_OK) and not path.with_name(f"{FILE_NAME}-wal").exists()
    mode = "mode=rwc" if write else "immutable=1" if archived else "mode=ro"
    db = sqlite3.connect(f"{path.as_uri()}?{mode}", uri=True, timeout=30)
    try:
        if write and not db.execute("SELECT 1 FROM sqlite_schema").fetchone():
            db.execute("PRAGMA journal_mode = WAL")
            db.executescript(SCHEMA)
        query = "SELECT * FROM pragma_application_id, pragma_user_version"
        application, version = db.execute(query).fetchone()
    except sqlite3.OperationalError:
        raise
    except sqlite3.DatabaseError:
        application = version = None
    if application != APPLICATION_ID:
        raise InputError(f"{path} is not a Tucuxi job; name another folder.")
    if version > VERSION:
        raise InputError(f"{folder} was made by a later Tucuxi (job format {version}); upgrade to open it.")
    return db


def pack_urls(urls: list[str]) -> bytes:
    return zlib.compress("\n".join(urls).encode(), 1)


def unpack_urls(packed: bytes) -> list[str]:
    return zlib.decompress(packed).decode().split()
