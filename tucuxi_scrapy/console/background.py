"""Computes slow results and replies in the background, so that no request waits long for them."""

import math
import time
from collections.abc import Callable, Hashable
from concurrent.futures import Future, wait
from functools import partial
from pathlib import Path
from threading import Lock, Thread
from typing import Any, TypeVar

from tucuxi_scrapy.job.reader import Job, Jobs

Result = TypeVar("Result")

WAIT_SECONDS = 1.8  # before a request is told to ask again
KEPT_SECONDS = 10  # for which a reply waits for its request to come again
MAX_CACHED = 12
REUSE_FACTOR = 5  # a running job's slow result is reused for so many times as long as it took


class NotReadyError(Exception):
    """The result is still being computed; ask again."""


class _Computation:
    def __init__(self, work: Callable[[], object], revision: object = None) -> None:
        self._revision = revision
        self.future: Future[Any] = Future()
        self._began_at, self._ended_at = time.monotonic(), math.inf
        # A pool's thread would keep the console from ending.
        Thread(target=self._run, args=[work], daemon=True).start()

    def _run(self, work: Callable[[], object]) -> None:
        try:
            end = partial(self.future.set_result, work())
        except Exception as error:  # the next request raises it, and drops this computation
            end = partial(self.future.set_exception, error)
        self._ended_at = time.monotonic()
        end()

    @property
    def is_void(self) -> bool:
        """Whether it ended long ago, or only found that some other result was not ready."""
        is_old = time.monotonic() > self._ended_at + KEPT_SECONDS
        return is_old or (self.future.done() and isinstance(self.future.exception(), NotReadyError))

    def is_current(self, job: Job) -> bool:
        took = self._ended_at - self._began_at
        fresh_until = self._ended_at + (REUSE_FACTOR * took if took > WAIT_SECONDS else 0)
        return self._revision == job.revision() or time.monotonic() < fresh_until

    def wait(self) -> None:
        if not wait([self.future], WAIT_SECONDS).done:
            raise NotReadyError


_results: dict[tuple[Path, object], _Computation] = {}
_replies: dict[Hashable, _Computation] = {}
_lock = Lock()


def cached_result(
    make: Callable[[Jobs], Result], job: Job, *, is_quick: bool = False, waits: bool = True
) -> Result:
    """Kept until the job changes. What `is_quick` may hold a running crawl's log while it reads."""

    def work() -> Result:
        with Jobs([job.folder]) as jobs:
            return make(jobs if is_quick else jobs.release_logs())

    key = job.folder, make
    with _lock:
        computation = _results.pop(key, None)
        _results[key] = computation = (
            computation if computation and computation.is_current(job) else _Computation(work, job.revision())
        )
        for old in [old for old, other in _results.items() if other.future.done()][:-MAX_CACHED]:
            del _results[old]
    if not (waits or computation.future.done()):
        raise NotReadyError
    computation.wait()
    if computation.future.exception():
        with _lock:
            _results.pop(key, None)
    result: Result = computation.future.result()
    return result


def timely_reply(request_key: Hashable, respond: Callable[[], Result]) -> Result:
    """A reply that takes too long is given, once, to the same request when it comes again."""
    with _lock:
        for old in [old for old, other in _replies.items() if other.is_void]:
            del _replies[old]
        _replies[request_key] = computation = _replies.get(request_key) or _Computation(respond)
    computation.wait()
    with _lock:
        _replies.pop(request_key, None)
    reply: Result = computation.future.result()
    return reply
