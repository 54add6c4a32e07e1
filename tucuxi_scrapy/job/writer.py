"""The one process that writes a job."""

import json
import sqlite3
import zlib
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from tucuxi_scrapy.errors import InputError, TucuxiError
from tucuxi_scrapy.job.database import Database, connect, pack_urls
from tucuxi_scrapy.web.content import Content

CACHE_KIB = 32_768
LOG_BYTES = 64 * 2**20


class JobBusyError(InputError):
    """Another process holds the job."""


class JobWriter(Database):
    """Writes gather in one transaction, with the frontier's, until `commit`."""

    def __init__(self, folder: Path) -> None:
        self._lock = FileLock(folder / "lock", thread_local=False)
        try:
            folder.mkdir(parents=True, exist_ok=True)
            self._lock.acquire(timeout=0.2)  # `status` holds it for an instant
            super().__init__(folder, connect(folder, write=True))
        except Timeout:
            raise JobBusyError(
                f"Another process is crawling into {folder}; stop it or name another job."
            ) from None
        except (FileExistsError, NotADirectoryError, PermissionError) as error:
            raise InputError(
                f"Cannot use {folder} as a job ({error.strerror}); name another folder."
            ) from None
        except (OSError, sqlite3.OperationalError) as error:
            raise write_failure(folder, error) from None
        # With a write-ahead log this survives a kill whole, and a power cut but for its last moments.
        self.db.execute("PRAGMA synchronous = NORMAL")
        self.db.execute(f"PRAGMA cache_size = -{CACHE_KIB}")
        # A longer log writes a much-changed page back once. It shrinks again after a reader held it open.
        self.db.execute(f"PRAGMA wal_autocheckpoint = {LOG_BYTES // 4096}")
        self.db.execute(f"PRAGMA journal_size_limit = {2 * LOG_BYTES}")

    def set_fact(self, name: str, value: object) -> None:
        self.db.execute("REPLACE INTO facts VALUES (?, ?)", [name, json.dumps(value)])

    def fix_facts(self, facts: Mapping[str, object]) -> None:
        """Stores facts that may not change while the job lives, or refuses those that did."""
        for name, value in facts.items():
            if self.fact(name, value) != value:
                other = ", or run `tucuxi rescore` first" if name in ("thesaurus", "scoring") else ""
                raise InputError(
                    f"{self.folder} was started with a different {name}; "
                    f"repeat the first command or name a new job{other}."
                )
            self.set_fact(name, value)

    def add_page(self, page: Mapping[str, Any], content: Content | None = None) -> None:
        concepts = None if page.get("concepts") is None else json.dumps(page["concepts"])
        added = self.db.execute(
            """INSERT OR IGNORE INTO pages VALUES (
            NULL, :url, :status, :title, :content_type, :language, :depth, :fetched_at,
            :score, :concepts, :matched_by, :parent)""",
            {"score": None, "matched_by": None, **page, "concepts": concepts},
        )
        if content and added.rowcount:
            row = (
                added.lastrowid,
                content.headers,
                content.encoding,
                content.is_html,
                zlib.compress(content.body, 1),
            )
            self.db.execute("INSERT INTO contents VALUES (?, ?, ?, ?, ?)", row)

    def add_links(self, source: str, targets: list[str]) -> None:
        self.db.execute("INSERT OR IGNORE INTO links VALUES (?, ?)", [source, pack_urls(targets)])

    def add_items(self, items: list[str]) -> None:
        self.db.executemany("INSERT INTO items VALUES (?)", [(item,) for item in items])

    def add_redirect(self, source: str, target: str) -> None:
        self.db.execute("REPLACE INTO redirects VALUES (?, ?)", [source, target])

    def add_failures(self, reasons: Iterable[tuple[str, str]]) -> None:
        self.db.executemany("REPLACE INTO failures VALUES (?, ?)", reasons)

    def clear_failure(self, url: str) -> None:
        self.db.execute("DELETE FROM failures WHERE url = ?", [url])

    def commit(self) -> None:
        self.db.commit()

    def close(self) -> None:
        """Drops what was not committed."""
        self.db.close()
        self._lock.release()


def write_failure(folder: Path, error: Exception) -> TucuxiError:
    return TucuxiError(
        f"Cannot write to disk for {folder} ({error}); make room, and the same job carries on."
    )
