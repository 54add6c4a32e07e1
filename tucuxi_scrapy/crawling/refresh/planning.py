"""Chooses the pages whose visits keep most of a job current."""

import heapq
import math
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping

from tucuxi_scrapy.job.history import KnownUrl
from tucuxi_scrapy.web.urls.normalising import origin_of

# How many changes of its own it takes for a folder, and for a page, to count as much as the level above it.
_FOLDER_PRIOR, _PAGE_PRIOR = 1.0, 4.0
_FIRST_RATE = 0.1  # changes in a page's mean age, until some have been seen
_LEAST_WEIGHT = 0.1  # of a page that scores 0
_IF_LISTED_UNCHANGED = 0.02
_NEAR_TIE = 0.05  # of a value, within which pages are taken from all over the job


def worth_a_visit(
    pages: Callable[[], Iterable[KnownUrl]], count: int, now: float, listed: Mapping[str, float]
) -> list[KnownUrl]:
    """The best first. `listed` has the dates of change that sitemaps and feeds give, if they are believed."""
    rates = _ChangeRates(pages(), now)

    def value(page: KnownUrl) -> float:
        rate, date = rates.of(page), listed.get(page.url)
        expected = rate * max(now - page.checked_at, 0)
        gain = -math.expm1(-expected) - expected * math.exp(-expected)
        if date is not None:
            gain = 1.0 if date > page.checked_at else gain * _IF_LISTED_UNCHANGED
        weight = 1.0 if page.score is None else _LEAST_WEIGHT + page.score
        return weight * gain / rate * (1 + _NEAR_TIE * zlib.crc32(page.url.encode()) / 2**32)

    return heapq.nlargest(count, pages(), key=value)


def watched_seconds(interval: float, has_changed: bool) -> float:
    """A change came, on average, halfway."""
    return max(interval, 0) / (2 if has_changed else 1)


class _ChangeRates:
    """In changes a second. A page's is drawn towards its folder's, and that towards the job's."""

    def __init__(self, pages: Iterable[KnownUrl], now: float) -> None:
        self._folders: defaultdict[str, list[float]] = defaultdict(lambda: [0.0, 0.0])
        ages = count = 0.0
        for page in pages:
            seen = self._folders[_folder_of(page.url)]
            seen[0] += page.changes
            seen[1] += page.watched
            ages, count = ages + max(now - page.checked_at, 1), count + 1
        changes, watched = (sum(seen[n] for seen in self._folders.values()) for n in (0, 1))
        self._overall = _drawn(changes, watched, _FIRST_RATE * max(count, 1) / max(ages, 1), _FOLDER_PRIOR)

    def of(self, page: KnownUrl) -> float:
        changes, watched = self._folders[_folder_of(page.url)]
        return _drawn(
            page.changes, page.watched, _drawn(changes, watched, self._overall, _FOLDER_PRIOR), _PAGE_PRIOR
        )


def _drawn(changes: float, watched: float, towards: float, prior: float) -> float:
    return (changes + prior) / (watched + prior / towards)


def _folder_of(url: str) -> str:
    """The first folder. A front page is alone in its own."""
    origin = origin_of(url)
    path = url[len(origin) + 1 :].partition("?")[0]
    return f"{origin}/{path.partition('/')[0] if '/' in path else bool(path)}"
