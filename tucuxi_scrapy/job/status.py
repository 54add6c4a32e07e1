"""How a crawl stands."""

from collections import Counter
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path
from typing import Any, Self

from filelock import FileLock, Timeout

from tucuxi_scrapy.job.database import Database
from tucuxi_scrapy.job.reader import Job, Jobs, Row

BEST_SHOWN = 10
FACT = "status"


@dataclass
class Results:
    """What a job holds."""

    pages: int
    relevant: int | None
    best: list[Row]
    failures: Counter[str]  # by kind

    @classmethod
    def of(cls, folder: Path) -> Self:
        job = Job(folder)
        try:
            pages, failures = count_pages(job), Counter(count_failures(job))
            if job.threshold is None:
                return cls(pages, None, [], failures)
            [relevant] = job.db.execute(
                "SELECT count(*) FROM pages WHERE score >= ?", [job.threshold]
            ).fetchone()
            return cls(pages, relevant, list(islice(job.pages(), BEST_SHOWN)), failures)
        finally:
            job.db.close()


@dataclass
class Status:
    """Plain data, which a running crawl writes into its job every second. Rates are for each second."""

    state: str = "stopped"  # or running, paused, finished, killed
    reason: str | None = None  # for a pause or a stop
    updated_at: float | None = None  # seconds since the epoch
    seconds: float = 0.0  # of running, in all runs
    pages: int = 0  # that this job holds
    relevant: int | None = None
    bytes: int = 0
    pages_rate: float = 0.0
    bytes_rate: float = 0.0
    average_pages_rate: float = 0.0
    average_bytes_rate: float = 0.0
    queued: int = 0
    fetched: int = 0  # with noindex pages, and those of other workers
    failed: int = 0
    hosts_ready: int = 0
    hosts_waiting: int = 0
    hosts_active: int = 0
    longest_waits: list[dict[str, Any]] = field(default_factory=list)  # host, seconds, why
    errors: dict[str, int] = field(default_factory=dict)  # by kind, commonest first
    seconds_left: float | None = None
    growing: bool = False  # the queue is, so `seconds_left` is the least to expect

    @classmethod
    def last_in(cls, job: Database) -> Self:
        status = cls(**job.fact(FACT, {}))
        status.pages, status.errors = count_pages(job), count_failures(job)
        return status

    @classmethod
    def of(cls, folder: Path) -> Self:
        job = Job(folder)
        try:
            status = cls.last_in(job)
        finally:
            job.db.close()
        if status.is_live and not _is_locked(folder):
            status.end("killed")
        return status

    @classmethod
    def of_workers(cls, folders: list[Path]) -> Self | None:
        """The whole crawl's status, if these are the jobs of its workers."""
        parts = [cls.of(folder) for folder in folders]
        crawls = set()
        for folder in folders:
            with Jobs([folder]) as one:
                crawls.add(one.jobs[0].fact("shared"))
        if len(folders) < 2 or len(crawls) > 1 or None in crawls:
            return None
        whole = replace(max(parts, key=lambda part: (part.is_live, part.updated_at or 0)))
        for name in ("pages", "bytes", "pages_rate", "bytes_rate"):
            setattr(whole, name, sum(getattr(part, name) for part in parts))
        if whole.state == "finished":  # a page that was fetched again after a kill is in two jobs
            whole.pages = min(whole.pages, whole.fetched)
        if whole.relevant is not None:
            whole.relevant = min(whole.pages, sum(part.relevant or 0 for part in parts))
        whole.seconds = max(1e-3, *(part.seconds for part in parts))
        whole.average_pages_rate = whole.pages / whole.seconds
        whole.average_bytes_rate = whole.bytes / whole.seconds
        whole.errors = dict(sum((Counter(part.errors) for part in parts), Counter()).most_common())
        return whole

    @property
    def is_live(self) -> bool:
        return self.state in ("running", "paused")

    def end(self, state: str, reason: str | None = None) -> None:
        self.state, self.reason = state, reason
        self.pages_rate = self.bytes_rate = 0.0
        self.hosts_ready, self.hosts_active = self.hosts_ready + self.hosts_active, 0
        self.seconds_left, self.growing = None, False


def count_pages(job: Database) -> int:
    return int(job.db.execute("SELECT coalesce(max(id), 0) FROM pages").fetchone()[0])


def count_failures(job: Database) -> dict[str, int]:
    return dict(job.db.execute("SELECT kind, count FROM failure_kinds WHERE count ORDER BY count DESC, kind"))


def _is_locked(folder: Path) -> bool:
    try:
        with FileLock(folder / "lock", blocking=False):
            return False
    except Timeout:
        return True
    except OSError:  # another user's job, whose own word must do
        return True
