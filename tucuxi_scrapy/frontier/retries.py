"""How often a failing link or host is tried again."""

from typing import NamedTuple

FAILING_FROM = 10  # failures in a row, after which a host is asked for only a sample of its links
SAMPLE_GROWTH = 8  # further failures for each link more that is passed over between two that are tried


class Retries(NamedTuple):
    times: int
    first_wait: float
    longest_wait: float

    def wait(self, earlier_tries: int) -> float:
        return min(self.first_wait * 2.0 ** min(earlier_tries, 30), self.longest_wait)


def is_passed_over(host_failures: int) -> bool:
    """Whether a link counts as failed without a request.

    The sample thins out, so a dead host costs under a hundred requests however many links it has, while a
    run of good links after a run of bad ones is still found.
    """
    return host_failures % max((host_failures - FAILING_FROM) // SAMPLE_GROWTH, 1) != 0
