"""Works out what is dear in the background, and remembers it while the job stays as it is."""

import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from pathlib import Path
from threading import Lock, Thread
from typing import Any, TypeVar

from tucuxi_scrapy.job.reader import Job, Jobs

Result = TypeVar("Result")

PATIENCE = 4.0  # seconds that a request waits
KEPT = 12
REST = 5  # a running job's result is used for so many times as long as it took


class NotReadyError(Exception):
    """The work goes on; ask again."""


class _Work:
    def __init__(self, make: Callable[[Jobs], object], job: Job) -> None:
        self.state = _state_of(job)
        self.future: Future[Any] = Future()
        self.fresh_until = float("inf")
        # A pool's thread would keep the console from ending.
        Thread(target=self._run, args=[make, job.folder], daemon=True).start()

    def _run(self, make: Callable[[Jobs], object], folder: Path) -> None:
        start = time.monotonic()
        try:
            with Jobs([folder]) as jobs:
                result = make(jobs)
        except Exception as error:  # the next request raises it, and forgets this work
            self.future.set_exception(error)
        else:
            took = time.monotonic() - start
            self.fresh_until = time.monotonic() + (REST * took if took > PATIENCE / 2 else 0)
            self.future.set_result(result)

    def serves(self, job: Job) -> bool:
        return self.state == _state_of(job) or time.monotonic() < self.fresh_until


_works: dict[tuple[Path, object], _Work] = {}
_lock = Lock()


def remembered(make: Callable[[Jobs], Result], job: Job) -> Result:
    key = job.folder, make
    with _lock:
        work = _works.pop(key, None)
        _works[key] = work = work if work and work.serves(job) else _Work(make, job)
        for old in [old for old, other in _works.items() if other.future.done()][:-KEPT]:
            del _works[old]
    if not wait([work.future], PATIENCE).done:
        raise NotReadyError
    if work.future.exception():
        with _lock:
            _works.pop(key, None)
    result: Result = work.future.result()
    return result


def _state_of(job: Job) -> object:
    """Rescoring, a repair and each second of crawling all change a fact."""
    return job.count_pages(), hash(tuple(job.db.execute("SELECT * FROM facts")))
