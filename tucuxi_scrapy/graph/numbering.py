"""Numbers for millions of URLs, with no Python object for any of them."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TypeVar

import numpy as np

from tucuxi_scrapy.graph.scratch import Names
from tucuxi_scrapy.lexicon.model import Ints
from tucuxi_scrapy.utils.compact import batched

BATCH = 250_000
UNKNOWN = -1

Member = TypeVar("Member")


def batches(members: Iterable[Member]) -> Iterator[list[Member]]:
    return batched(members, BATCH)


class Numbering:
    """Numbers URLs from 0 as they come. It knows them by 64-bit hashes, which never leave the process."""

    def __init__(self, folder: Path) -> None:
        self._hashes: Ints = np.empty(0, np.int64)  # ascending
        self._numbers: Ints = np.empty(0, np.int32)
        self.urls = Names(folder)

    def __len__(self) -> int:
        return len(self._hashes)

    def find(self, urls: list[str]) -> Ints:
        """Each URL's number, or UNKNOWN."""
        return self._look_up(_hashes(urls))

    def add(self, urls: list[str]) -> Ints:
        """Each URL's number, a new one if it had none."""
        hashes = _hashes(urls)
        numbers = self._look_up(hashes)
        if len(unknown := np.flatnonzero(numbers == UNKNOWN)):
            new, first, which = np.unique(hashes[unknown], return_index=True, return_inverse=True)
            places, given = np.searchsorted(self._hashes, new), len(self) + first.argsort().argsort()
            self._numbers = np.insert(self._numbers, places, given)
            self._hashes = np.insert(self._hashes, places, new)
            self.urls.extend([urls[n] for n in unknown[np.sort(first)].tolist()])
            numbers[unknown] = given[which]
        return numbers

    def _look_up(self, hashes: Ints) -> Ints:
        numbers = np.full(len(hashes), UNKNOWN, np.int32)
        if len(self):
            order = hashes.argsort()  # searches in ascending order stay in the processor's cache
            ascending = hashes[order]
            places = np.searchsorted(self._hashes, ascending).clip(max=len(self) - 1)
            numbers[order] = np.where(self._hashes[places] == ascending, self._numbers[places], UNKNOWN)
        return numbers


def _hashes(urls: list[str]) -> Ints:
    return np.fromiter(map(hash, urls), np.int64, len(urls))
