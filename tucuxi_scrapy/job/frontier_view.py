"""Reads the frontier that shares a job's file. Opening a `SqliteFrontier` would write to it."""

import sqlite3
from typing import Any, NamedTuple

from tucuxi_scrapy.job.migrations import has_table


class FrontierEntry(NamedTuple):
    state: int  # a `frontier.base.State`
    attempts: int
    parent: str | None


class FrontierView:
    """Empty for a worker's job, whose frontier is in Redis."""

    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db

    def entry(self, url: str) -> FrontierEntry | None:
        rows = self._rows("SELECT state, attempts, parent FROM frontier WHERE key = ?", url)
        return FrontierEntry(*rows[0]) if rows else None

    def next_visit(self, host: str) -> tuple[float, str] | None:
        """When the host may be visited, in seconds since the epoch, and why not before."""
        return next(iter(self._rows("SELECT ready_at, why FROM hosts WHERE name = ?", host)), None)

    def log(self, name: str) -> list[str]:
        query = "SELECT entry FROM journals WHERE name = ? ORDER BY number"
        return [entry for (entry,) in self._rows(query, name)]

    def best_waiting(self, count: int) -> list[str]:
        hosts = "SELECT name, favour FROM hosts WHERE best IS NOT NULL ORDER BY best + favour DESC LIMIT ?"
        links = """SELECT priority + ?, coalesce(url, key) FROM frontier
            WHERE host = ? AND state = 0 ORDER BY priority DESC, arrival LIMIT ?"""
        best = [
            row
            for host, host_priority in self._rows(hosts, count)
            for row in self._rows(links, host_priority, host, count)
        ]
        return [url for _, url in sorted(best, key=lambda row: -row[0])[:count]]

    def _rows(self, query: str, *values: object) -> list[Any]:
        return self._db.execute(query, values).fetchall() if has_table(self._db, "frontier") else []
