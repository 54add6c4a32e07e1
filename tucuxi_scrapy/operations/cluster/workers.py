"""The workers of a cluster, from their start to their end."""

import fcntl
import sqlite3
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from tucuxi_scrapy.errors import InputError, TucuxiError
from tucuxi_scrapy.job.connections import FILE_NAME
from tucuxi_scrapy.job.naming import FINISHED
from tucuxi_scrapy.job.status import Status
from tucuxi_scrapy.operations.cluster.servers import RedisServer, Scrapyd
from tucuxi_scrapy.utils.processes import cores

JOBS = "worker-*"
STOP_SECONDS = 90


class Cluster:
    def __init__(self, folder: Path, spider: str, size: int) -> None:
        self.folder, self.size, self._spider = folder, size, spider
        self._names = [JOBS.replace("*", str(number)) for number in range(1, size + 1)]
        self._began = time.time()

    @contextmanager
    def running(self, arguments: Mapping[str, str], settings: list[str]) -> Iterator[None]:
        """Whatever ends the block, the workers stop first, then scrapyd, then Redis."""
        settings = [f"TUCUXI_PROCESSES={max(1, cores() // self.size)}", *settings]
        with self._locked() as lock:
            self._redis = RedisServer(self.folder / "redis", lock)
            self._scrapyd = Scrapyd(self.folder / "scrapyd", lock)
            with self._redis.running(), self._scrapyd.running(self.size, self._redis.url):
                try:
                    for name in self._names:
                        own = {**arguments, "job": str(self.folder / name), "jobid": name}
                        self._scrapyd.post("schedule", spider=self._spider, setting=settings, **own)
                    yield
                finally:
                    with suppress(OSError):  # scrapyd is gone
                        self._stop_workers()
        if self.status().state == "finished" and not self.failures():
            (self.folder / FINISHED).touch()

    def is_busy(self) -> bool:
        self._redis.check()
        self._scrapyd.check()
        return self._scrapyd.count_unfinished() > 0

    def status(self) -> Status:
        """Of all the workers' jobs as one. What they share, such as the queue, comes from the latest one."""
        statuses = list(self._statuses().values())
        latest = max(statuses, key=lambda status: status.updated_at or 0, default=Status())
        return replace(
            latest,
            pages=sum(status.pages for status in statuses),
            pages_rate=sum(status.pages_rate for status in statuses),
            relevant=None if latest.relevant is None else sum(status.relevant or 0 for status in statuses),
        )

    def failures(self) -> dict[Path, str]:
        """The log of each worker that ended before the crawl did, with its last error."""
        statuses, failures = self._statuses(), {}
        for name in self._names:
            status = statuses.get(name, Status())
            if status.state in ("killed", "running", "paused") or (status.updated_at or 0) < self._began:
                log = self._scrapyd.log_of(self._spider, name)
                text = log.read_text("utf-8", "replace") if log.exists() else ""
                _, found, error = text.rpartition("] ERROR: ")
                failures[log] = error.partition("\n")[0] if found else "It ended early."
        return failures

    def _statuses(self) -> dict[str, Status]:
        statuses = {}
        for job in self.folder.glob(JOBS):
            with suppress(TucuxiError, sqlite3.DatabaseError):  # it is being created
                statuses[job.name] = Status.of(job)
        return statuses

    def _stop_workers(self) -> None:
        for name in self._names:
            self._scrapyd.post("cancel", job=name)
        deadline = time.monotonic() + STOP_SECONDS
        while self._scrapyd.count_unfinished() and time.monotonic() < deadline:
            time.sleep(0.1)

    @contextmanager
    def _locked(self) -> Iterator[int]:
        """Two Redis servers on the same files would corrupt them."""
        if (self.folder / FILE_NAME).exists():
            raise InputError(f"{self.folder} is the job of a single crawl; name another folder.")
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
            lock = (self.folder / "lock").open("w")
        except OSError as error:
            raise InputError(f"Cannot use {self.folder} ({error.strerror}); name another folder.") from None
        with lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise InputError(
                    f"A cluster is running in {self.folder}; stop it or, if its command was killed, "
                    f"the processes in {self.folder}/*/server.pid."
                ) from None
            yield lock.fileno()
