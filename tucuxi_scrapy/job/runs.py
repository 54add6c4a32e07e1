"""What a job remembers of each run, which its manifest is made from."""

import json
import sqlite3
import time
from typing import Any, Literal, NamedTuple

RunKind = Literal["crawl", "refresh", "import", "fetch missing", "rescore", "unrecorded"]
"""One that is unrecorded stands for all the runs of a release that kept no record of them."""


class RunSetup(NamedTuple):
    kind: RunKind
    arguments: dict[str, Any]  # with the defaults that held
    settings: dict[str, Any]  # None for a value that may be secret
    versions: dict[str, str]
    user_agent: str | None
    search_queries: list[str]
    judgements: int = 0  # that the job had when it began


class RunResult(NamedTuple):
    """Its counts are those of the whole job, as the run left it."""

    ended_at: float | None  # in seconds since 1970
    ending: str
    pages: int
    relevant: int | None
    waiting: int  # URLs
    failures: dict[str, int]  # by kind
    changes: dict[str, int] | None  # that a refresh found, or what a fetch of missing files got
    is_refresh_over: bool = True  # or the next run of a refresh counts on from these changes


class StoredRun(NamedTuple):
    began_at: float | None
    setup: RunSetup
    result: RunResult | None  # only the latest may lack one


class JobRuns:
    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db

    def add(self, setup: RunSetup) -> None:
        self._db.execute("INSERT INTO runs VALUES (NULL, ?, ?, NULL)", [time.time(), _as_json(setup)])

    def unended(self) -> RunSetup | None:
        row = self._db.execute("SELECT setup FROM runs WHERE result IS NULL").fetchone()
        return RunSetup(**json.loads(row[0])) if row else None

    def end(self, result: RunResult) -> None:
        self._db.execute("UPDATE runs SET result = ? WHERE result IS NULL", [_as_json(result)])

    def all(self) -> list[StoredRun]:
        """The earliest first."""
        rows = self._db.execute("SELECT began_at, setup, result FROM runs ORDER BY id")
        return [
            StoredRun(began_at, RunSetup(**json.loads(setup)), result and RunResult(**json.loads(result)))
            for began_at, setup, result in rows
        ]


def _as_json(value: RunSetup | RunResult) -> str:
    return json.dumps(value._asdict())
