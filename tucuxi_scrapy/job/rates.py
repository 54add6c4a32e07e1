"""A crawl's recent speed, and the time that it still needs."""

from collections import deque
from typing import NamedTuple

WINDOW = 30  # seconds


class Sample(NamedTuple):
    seconds: float
    pages: float
    bytes: float
    done: float  # URLs that have left the queue, fetched or not
    queued: float


class RateWindow:
    def __init__(self, first: Sample) -> None:
        self._samples = deque([first])

    def rates(self, now: Sample) -> Sample:
        """Takes a sample, and gives each figure's change in a second."""
        samples = self._samples
        samples.append(now)
        while now.seconds - samples[1].seconds >= WINDOW:
            samples.popleft()
        span = max(now.seconds - samples[0].seconds, 1e-3)
        rates = Sample(*((new - old) / span for new, old in zip(now, samples[0], strict=True)))
        return rates._replace(pages=max(rates.pages, 0))  # a refresh takes away pages that are gone


def time_left(rates: Sample, queued: int, pages_left: int | None, longest_wait: float) -> float | None:
    """Until the queue is empty or the page limit reached. A growing queue is taken at its present size."""
    ends = []
    if rates.done > 0:
        ends.append(max(queued / (-rates.queued if rates.queued < 0 else rates.done), longest_wait))
    if pages_left is not None and rates.pages > 0:
        at_limit = max(pages_left, 0) / rates.pages
        ends = [at_limit] if rates.queued > 0 else [*ends, at_limit]
    return min(ends, default=None)
