"""A clock that does not jump when the machine's is set, and work that is repeated by it."""

import asyncio
import logging
import time
from collections.abc import Callable

logger = logging.getLogger(__name__)


def steady_clock() -> Callable[[], float]:
    """Seconds since the epoch, as the machine counts them now."""
    offset = time.time() - time.monotonic()
    return lambda: time.monotonic() + offset


class Repeater:
    """Calls a function at intervals. Unlike a looping call, it goes on after an error, which may pass."""

    def __init__(self, function: Callable[[], object], seconds: float) -> None:
        self._function, self._seconds = function, seconds
        self._timer: asyncio.TimerHandle | None = None
        self._last_error = ""

    @property
    def is_running(self) -> bool:
        return self._timer is not None

    def start(self, *, now: bool = False) -> None:
        self._timer = asyncio.get_running_loop().call_later(self._seconds, lambda: self.start(now=True))
        if now:
            self._call()

    def stop(self) -> None:
        if self._timer:
            self._timer.cancel()
        self._timer = None

    def _call(self) -> None:
        try:
            self._function()
        except Exception as error:
            if str(error) != self._last_error:
                logger.warning(
                    "A check failed, and will be repeated: %s", error, exc_info=not isinstance(error, OSError)
                )
            self._last_error = str(error)
