"""Computes slow results in the background, and caches them until their job changes."""

import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from pathlib import Path
from threading import Lock, Thread
from typing import Any, TypeVar

from tucuxi_scrapy.job.reader import Job, Jobs

Result = TypeVar("Result")

WAIT_SECONDS = 4.0  # before a request is told to ask again
MAX_CACHED = 12
REUSE_FACTOR = 5  # a running job's slow result is reused for so many times as long as it took


class NotReadyError(Exception):
    """The result is still being computed; ask again."""


class _Computation:
    def __init__(self, make: Callable[[Jobs], object], job: Job) -> None:
        self._revision = job.revision()
        self.future: Future[Any] = Future()
        self.fresh_until = float("inf")
        # A pool's thread would keep the console from ending.
        Thread(target=self._run, args=[make, job.folder], daemon=True).start()

    def _run(self, make: Callable[[Jobs], object], folder: Path) -> None:
        start = time.monotonic()
        try:
            with Jobs([folder]) as jobs:
                result = make(jobs)
        except Exception as error:  # the next request raises it, and drops this computation
            self.future.set_exception(error)
        else:
            took = time.monotonic() - start
            self.fresh_until = time.monotonic() + (REUSE_FACTOR * took if took > WAIT_SECONDS / 2 else 0)
            self.future.set_result(result)

    def is_current(self, job: Job) -> bool:
        return self._revision == job.revision() or time.monotonic() < self.fresh_until


_computations: dict[tuple[Path, object], _Computation] = {}
_lock = Lock()


def cached_result(make: Callable[[Jobs], Result], job: Job) -> Result:
    key = job.folder, make
    with _lock:
        computation = _computations.pop(key, None)
        _computations[key] = computation = (
            computation if computation and computation.is_current(job) else _Computation(make, job)
        )
        for old in [old for old, other in _computations.items() if other.future.done()][:-MAX_CACHED]:
            del _computations[old]
    if not wait([computation.future], WAIT_SECONDS).done:
        raise NotReadyError
    if computation.future.exception():
        with _lock:
            _computations.pop(key, None)
    result: Result = computation.future.result()
    return result
