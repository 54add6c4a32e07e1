"""Finds the pages whose main texts are the same, or nearly."""

from collections import defaultdict
from functools import lru_cache, reduce
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tucuxi_scrapy.job.database import StoredPage
from tucuxi_scrapy.job.reader import Job, Jobs
from tucuxi_scrapy.texts.sketches import HASHES, shingles, sketches_of
from tucuxi_scrapy.web.urls.variants import is_later_version

LEAST_SHARED = 0.9  # of all the shingles that two main texts have
_LEAST_AGREEMENT = 0.65  # of two sketches, which count more than the main text
_BAND = 4  # hashes that must agree for two pages to be compared
_EARLIER_IN_BAND = 8  # pages that a page is compared with
_MAX_CANDIDATES = 4


class _Sketched(NamedTuple):
    job: Job
    page: int
    sketch: bytes


def duplicates(jobs: Jobs) -> dict[str, str]:
    """Each duplicate's URL with its original's: the most current version of the set's best page."""
    pages = _best_first(jobs)
    candidates = _candidates(pages)
    if not candidates:
        return {}
    from tucuxi_scrapy.texts.store import TextStore

    compared = sorted(set(candidates).union(*candidates.values()))
    stored = {
        number: page for number in compared if (page := pages[number].job.page_by_id(pages[number].page))
    }
    stores = {job: TextStore(job) for job in jobs.jobs if job.has_content()}
    for job, store in stores.items():
        store.update(page for number, page in stored.items() if pages[number].job is job)

    @lru_cache(1024)
    def shingles_of(number: int) -> NDArray[np.uint64]:
        text = stores[pages[number].job].get(pages[number].page)
        return shingles(text.text if text else "")

    originals: dict[int, int] = {}
    for number, earlier in candidates.items():
        for other in dict.fromkeys(originals.get(each, each) for each in earlier):
            if _are_alike(shingles_of(number), shingles_of(other)):
                originals[number] = other
                break
    sets: dict[int, list[str]] = {}
    for copy, best in originals.items():
        sets.setdefault(best, [stored[best].url]).append(stored[copy].url)
    return {url: original for urls in sets.values() for url, original in _with_original(urls)}


def _with_original(urls: list[str]) -> list[tuple[str, str]]:
    original = reduce(lambda kept, url: url if is_later_version(url, kept) else kept, urls)
    return [(url, original) for url in urls if url != original]


def _best_first(jobs: Jobs) -> list[_Sketched]:
    def rank(page: StoredPage) -> tuple[float, int, str]:
        return -(page.score or 0), len(page.url), page.url

    ranked = [
        (rank(page), _Sketched(job, number, sketch))
        for job in jobs.jobs
        if job.has_content()
        for number, sketch in sketches_of(job)
        if (page := job.page_by_id(number)) and not jobs.is_superseded(job, page.url)
    ]
    return [sketched for _, sketched in sorted(ranked, key=lambda pair: pair[0])]


def _candidates(pages: list[_Sketched]) -> dict[int, list[int]]:
    """For a page, in order, the earlier ones whose sketches agree with its own best."""
    sketches = np.frombuffer(b"".join(page.sketch for page in pages), "<u2").reshape(-1, HASHES)
    agreements: defaultdict[int, dict[int, float]] = defaultdict(dict)
    for start in range(0, HASHES, _BAND):
        bands = np.ascontiguousarray(sketches[:, start : start + _BAND]).view("<u8").ravel()
        order = np.argsort(bands, kind="stable")
        for distance in range(1, _EARLIER_IN_BAND + 1):
            earlier, later = order[:-distance], order[distance:]
            is_same = bands[earlier] == bands[later]
            earlier, later = earlier[is_same], later[is_same]
            shares = (sketches[earlier] == sketches[later]).mean(axis=1)
            for place in np.flatnonzero(shares >= _LEAST_AGREEMENT):
                agreements[int(later[place])][int(earlier[place])] = float(shares[place])
    return {
        number: sorted(shares, key=lambda other: (-shares[other], other))[:_MAX_CANDIDATES]
        for number, shares in sorted(agreements.items())
    }


def _are_alike(one: NDArray[np.uint64], other: NDArray[np.uint64]) -> bool:
    shared = len(np.intersect1d(one, other, assume_unique=True))
    return shared > 0 and shared >= LEAST_SHARED * (len(one) + len(other) - shared)
