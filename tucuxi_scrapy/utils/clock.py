"""A clock that does not jump when the machine's is set."""

import time
from collections.abc import Callable


def steady_clock() -> Callable[[], float]:
    """Seconds since the epoch, as the machine counts them now."""
    offset = time.time() - time.monotonic()
    return lambda: time.monotonic() + offset
