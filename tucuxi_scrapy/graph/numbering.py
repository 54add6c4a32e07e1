"""Numbers for millions of URLs, with no Python object for any of them."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any, TypeVar

import numpy as np
from numpy.dtypes import StringDType

from tucuxi_scrapy.lexicon.model import Ints

BATCH = 250_000
UNKNOWN = -1

Member = TypeVar("Member")
Strings = np.ndarray[Any, Any]  # of StringDType, which holds no Python objects


def batches(members: Iterable[Member]) -> Iterator[list[Member]]:
    rest = iter(members)
    while batch := list(islice(rest, BATCH)):
        yield batch


class Numbering:
    """Numbers URLs from 0 as they come. It knows them by 64-bit hashes, which never leave the process."""

    def __init__(self) -> None:
        self._hashes: Ints = np.empty(0, np.int64)  # ascending
        self._numbers: Ints = np.empty(0, np.int32)
        self._chunks: list[Strings] = [np.empty(0, StringDType())]

    def __len__(self) -> int:
        return len(self._hashes)

    @property
    def urls(self) -> Strings:
        if len(self._chunks) > 1:
            self._chunks = [np.concatenate(self._chunks)]
        return self._chunks[0]

    def find(self, urls: list[str]) -> Ints:
        """Each URL's number, or UNKNOWN."""
        return self._look_up(_hashes(urls))

    def add(self, urls: list[str]) -> Ints:
        """Each URL's number, a new one if it had none."""
        hashes = _hashes(urls)
        unknown = np.flatnonzero(self._look_up(hashes) == UNKNOWN)
        if len(unknown):
            new, first = np.unique(hashes[unknown], return_index=True)
            places = np.searchsorted(self._hashes, new)
            self._numbers = np.insert(self._numbers, places, len(self) + first.argsort().argsort())
            self._hashes = np.insert(self._hashes, places, new)
            self._chunks.append(np.array([urls[n] for n in unknown[np.sort(first)].tolist()], StringDType()))
        return self._look_up(hashes)

    def _look_up(self, hashes: Ints) -> Ints:
        numbers = np.full(len(hashes), UNKNOWN, np.int32)
        if len(self):
            order = hashes.argsort()  # searches in ascending order stay in the processor's cache
            places = np.searchsorted(self._hashes, hashes[order]).clip(max=len(self) - 1)
            numbers[order] = np.where(self._hashes[places] == hashes[order], self._numbers[places], UNKNOWN)
        return numbers


def _hashes(urls: list[str]) -> Ints:
    return np.fromiter(map(hash, urls), np.int64, len(urls))
