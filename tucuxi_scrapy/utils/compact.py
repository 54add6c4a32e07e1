"""Containers that hold millions of strings in a few bytes each."""

import zlib
from array import array
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import TypeVar

BATCH = 1000  # handling so many URLs keeps the event loop waiting for hundredths of a second
MAX_UNSORTED = 30_000

Member = TypeVar("Member")


def batched(members: Iterable[Member], size: int = BATCH) -> Iterator[list[Member]]:
    rest = iter(members)
    while batch := list(islice(rest, size)):
        yield batch


class HashSet:
    """A set that keeps only the 64-bit hash of each string. Python keys those anew in every process."""

    def __init__(self) -> None:
        self._sorted = array("q")
        self._unsorted: set[int] = set()

    def update(self, strings: Iterable[str]) -> None:
        self._unsorted.update(map(hash, strings))
        if len(self._unsorted) > MAX_UNSORTED:
            import numpy as np

            self._sorted.frombytes(np.sort(np.fromiter(self._unsorted, np.int64)).tobytes())
            np.frombuffer(self._sorted, np.int64).sort(kind="stable")  # which merges the two runs
            self._unsorted.clear()

    def __contains__(self, string: str) -> bool:
        if (number := hash(string)) in self._unsorted:
            return True
        place = bisect_left(self._sorted, number)
        return place < len(self._sorted) and self._sorted[place] == number


class PackedLines:
    """A list of strings without line breaks, which only grows, and is read in order."""

    def __init__(self) -> None:
        self._packed: list[bytes] = []
        self._latest: list[str] = []

    def extend(self, lines: Iterable[str]) -> None:
        self._latest += lines
        while len(self._latest) >= BATCH:
            self._packed.append(zlib.compress("\n".join(self._latest[:BATCH]).encode(), 1))
            del self._latest[:BATCH]

    def batches(self) -> Iterator[list[str]]:
        """Of the lines that are there now."""
        unpacked = (zlib.decompress(packed).decode().split("\n") for packed in self._packed.copy())
        return chain(unpacked, [self._latest.copy()] if self._latest else [])

    def __iter__(self) -> Iterator[str]:
        return chain.from_iterable(self.batches())

    def __len__(self) -> int:
        return BATCH * len(self._packed) + len(self._latest)
