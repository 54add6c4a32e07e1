"""How often a failing link or host is tried again."""

from typing import NamedTuple

SINGLE_TRIES = 20  # further links of a host that gives no reply that get one try each
PROBE_EVERY = 50


class Retries(NamedTuple):
    times: int
    first_wait: float
    longest_wait: float

    def wait(self, earlier_tries: int) -> float:
        return min(self.first_wait * 2.0 ** min(earlier_tries, 30), self.longest_wait)


def is_down(host_failures: int, retries: Retries) -> bool:
    """Whether a host's link is put off untried. Now and then one goes out, in case the host is back."""
    return host_failures > retries.times + SINGLE_TRIES and host_failures % PROBE_EVERY != 0
