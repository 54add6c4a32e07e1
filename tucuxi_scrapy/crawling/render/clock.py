"""The time that counts against a page."""

import time

import psutil

MAX_SLOWDOWN = 10


class LoadAdjustedClock:
    """With three processes for each core, a page gets a third of one, so three seconds count as one."""

    def __init__(self) -> None:
        self._seconds, self._read_at = 0.0, time.monotonic()

    def now(self) -> float:
        before, self._read_at = self._read_at, time.monotonic()
        load = psutil.getloadavg()[0] / (psutil.cpu_count() or 1)
        self._seconds += (self._read_at - before) / min(max(load, 1), MAX_SLOWDOWN)
        return self._seconds
