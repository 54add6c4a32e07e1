"""Databases that are computed from a job and kept beside it. They can always be made again."""

import os
import sqlite3
from contextlib import closing

from tucuxi_scrapy.job.database import Database


def can_store_derived(job: Database) -> bool:
    folder = job.folder / "derived"
    return os.access(folder if folder.exists() else job.folder, os.W_OK)


def open_derived(job: Database, name: str, schema: str, version: int) -> sqlite3.Connection:
    """The database NAME.sqlite in the job's `derived` folder, emptied if it is of another version.

    It is in autocommit mode, and others may be writing too: use `BEGIN IMMEDIATE`. For a job that cannot
    be written to, it is a copy that lasts as long as the connection.
    """
    folder = job.folder / "derived"
    is_writable = can_store_derived(job)
    if is_writable:
        folder.mkdir(exist_ok=True)
    path = folder / f"{name}.sqlite" if is_writable else ""
    db = sqlite3.connect(path, timeout=600, isolation_level=None, check_same_thread=False)
    if not is_writable and (stored := folder / f"{name}.sqlite").is_file():
        with closing(sqlite3.connect(f"{stored.absolute().as_uri()}?immutable=1", uri=True)) as source:
            source.backup(db)
    db.execute("PRAGMA journal_mode = WAL")
    db.execute("PRAGMA synchronous = NORMAL")
    if db.execute("PRAGMA user_version").fetchone()[0] != version:
        db.execute("BEGIN IMMEDIATE")
        if db.execute("PRAGMA user_version").fetchone()[0] != version:
            # Virtual tables come first, as dropping one drops its shadow tables.
            query = "SELECT name FROM sqlite_schema WHERE type = 'table' ORDER BY rootpage"
            for (table,) in db.execute(query).fetchall():
                db.execute(f'DROP TABLE IF EXISTS "{table}"')
            for statement in schema.split(";"):
                db.execute(statement)
            db.execute(f"PRAGMA user_version = {version}")
        db.execute("COMMIT")
    return db
