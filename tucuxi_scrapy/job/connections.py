"""Opens a job's database, always in the current format."""

import os
import sqlite3
from collections.abc import Iterable
from contextlib import closing, suppress
from functools import lru_cache
from pathlib import Path
from tempfile import TemporaryDirectory

from filelock import FileLock

from tucuxi_scrapy.errors import InputError, TucuxiError
from tucuxi_scrapy.job.migrations import VERSION, migrate, version_of
from tucuxi_scrapy.job.schema import APPLICATION_ID, SCHEMA
from tucuxi_scrapy.tables.text_keys import add_text_functions

FILE_NAME = "job.sqlite"
LOG_NAME = f"{FILE_NAME}-wal"
LOCK_NAME = "lock"  # held by the process that writes the job
LOCK_SECONDS = 0.2  # `is_locked` holds it for an instant
BUSY_SECONDS = 600  # another process may be migrating a large job


def connect_to_write(folder: Path) -> sqlite3.Connection:
    """The caller holds the job's lock."""
    db = _connect(folder, "mode=rwc")
    if _is_empty(db):
        db.execute("PRAGMA journal_mode = WAL")
        db.executescript(SCHEMA)
    _check_format(db, folder)
    migrate(db)
    return db


def connect_to_read(folder: Path) -> sqlite3.Connection:
    if not (folder / FILE_NAME).is_file():
        raise InputError(
            f"{folder} is not a job; name the folder that a crawl made, such as one under jobs/."
        )
    db = _connect_read_only(folder)
    _check_format(db, folder)
    if version_of(db) < VERSION:
        _try_to_migrate(folder)
    if version_of(db) == VERSION:
        return db
    db.close()
    return _connect(Path(_migrated_copy(folder.resolve(), _file_states(folder)).name), "immutable=1")


def is_locked(folder: Path, timeout: float = 0) -> bool:
    """Also true where the lock cannot be tested, as in another user's job."""
    try:
        with FileLock(folder / LOCK_NAME, timeout=timeout):
            return False
    except OSError:  # Timeout is one
        return True


def is_being_written(folder: Path) -> bool:
    try:
        return (folder / LOG_NAME).stat().st_size > 0 and is_locked(folder)
    except FileNotFoundError:
        return False


def copy_to_temporary(db: sqlite3.Connection, tables: Iterable[str]) -> None:
    """The copies, with their indexes, hide the tables from this connection. Each is made once."""
    query = """SELECT name, sql FROM main.sqlite_schema WHERE tbl_name = ? AND type != 'trigger'
        AND sql NOT NULL AND name NOT IN (SELECT name FROM sqlite_temp_schema) ORDER BY type DESC"""
    try:
        for table in tables:
            if parts := db.execute(query, [table]).fetchall():
                for name, statement in parts:
                    db.execute(statement.replace(f" {name} ", f" temp.{name} ", 1))
                db.execute(f"INSERT INTO temp.{table} SELECT * FROM main.{table}")
    except sqlite3.OperationalError as error:
        raise TucuxiError(
            f"Copying the job's results to read them failed ({error}); set TMPDIR to a folder with room."
        ) from None


def _connect(folder: Path, mode: str) -> sqlite3.Connection:
    uri = f"{(folder / FILE_NAME).absolute().as_uri()}?{mode}"
    # A program may hand a half-read table to another thread.
    db = sqlite3.connect(uri, uri=True, timeout=BUSY_SECONDS, check_same_thread=False)
    add_text_functions(db)
    return db


def _connect_read_only(folder: Path) -> sqlite3.Connection:
    # SQLite keeps a file beside the database even to read it, unless it is told that nothing can change.
    is_archived = not os.access(folder, os.W_OK) and not (folder / LOG_NAME).exists()
    return _connect(folder, "immutable=1" if is_archived else "mode=ro")


def _is_empty(db: sqlite3.Connection) -> bool:
    return _first_value(db, "SELECT count(*) FROM sqlite_schema") == 0


def _check_format(db: sqlite3.Connection, folder: Path) -> None:
    if _first_value(db, "PRAGMA application_id") != APPLICATION_ID:
        raise InputError(f"{(folder / FILE_NAME).absolute()} is not a Tucuxi job; name another folder.")
    if (version := version_of(db)) > VERSION:
        raise InputError(f"{folder} was made by a later Tucuxi (job format {version}); upgrade to open it.")


def _first_value(db: sqlite3.Connection, query: str) -> object:
    """None if the file is not a database."""
    try:
        return db.execute(query).fetchone()[0]
    except sqlite3.OperationalError:
        raise
    except sqlite3.DatabaseError:
        return None


def _try_to_migrate(folder: Path) -> None:
    """A crawl of an earlier release, which holds the lock, could not write to the new tables."""
    if os.access(folder, os.W_OK) and not is_locked(folder, LOCK_SECONDS):
        with suppress(sqlite3.OperationalError), closing(_connect(folder, "mode=rw")) as db:
            migrate(db)


def _file_states(folder: Path) -> tuple[tuple[int, int], ...]:
    states = []
    for name in (FILE_NAME, LOG_NAME):
        with suppress(FileNotFoundError):
            stat = (folder / name).stat()
            states.append((stat.st_size, stat.st_mtime_ns))
    return tuple(states)


@lru_cache(maxsize=4)
def _migrated_copy(folder: Path, file_states: object) -> TemporaryDirectory[str]:
    """Cached while the files stay the same, as the console opens a job for every request."""
    directory = TemporaryDirectory(prefix="tucuxi-job-")
    try:
        with (
            closing(_connect_read_only(folder)) as original,
            closing(_connect(Path(directory.name), "mode=rwc")) as copy,
        ):
            original.backup(copy)
            migrate(copy)
    except sqlite3.OperationalError as error:
        raise TucuxiError(
            f"{folder} is in an earlier format and cannot be changed, and copying it failed ({error}); "
            "set TMPDIR to a folder with room for it."
        ) from None
    return directory
