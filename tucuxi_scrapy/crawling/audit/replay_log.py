"""What each page asked for in its latest replay, so that later audits know it, and it can be fetched."""

import json
import sqlite3
from collections.abc import Iterable
from pathlib import Path

from tucuxi_scrapy.crawling.archive.page_loads import BrowserRequest
from tucuxi_scrapy.crawling.archive.warc_index import HeldCapture
from tucuxi_scrapy.job.derived import open_derived
from tucuxi_scrapy.job.reader import Job

NAME, VERSION = "replays", 1
_SCHEMA = "CREATE TABLE replays (url TEXT PRIMARY KEY, captured_at REAL NOT NULL, requests TEXT NOT NULL)"


def last_replay_time(job_folder: Path) -> float | None:
    path = job_folder / "derived" / f"{NAME}.sqlite"
    return path.stat().st_mtime if path.exists() else None


class ReplayLog:
    """Only a replay creates its file."""

    def __init__(self, job: Job) -> None:
        self._job = job
        self._db = self._open() if last_replay_time(job.folder) else None

    def requests_of(self, url: str, capture: HeldCapture) -> list[BrowserRequest] | None:
        """None unless this capture of the page was replayed."""
        query = "SELECT requests FROM replays WHERE url = ? AND captured_at = ?"
        row = self._db and self._db.execute(query, [url, capture.date]).fetchone()
        return [BrowserRequest(*each) for each in json.loads(row[0])] if row else None

    def add(self, url: str, capture: HeldCapture, requests: Iterable[BrowserRequest]) -> None:
        self._db = self._db or self._open()
        self._db.execute(
            "REPLACE INTO replays VALUES (?, ?, ?)", [url, capture.date, json.dumps([*requests])]
        )

    def close(self) -> None:
        if self._db:
            self._db.close()

    def _open(self) -> sqlite3.Connection:
        return open_derived(self._job, NAME, _SCHEMA, VERSION)
