"""A sparse matrix of links on disk. Memory holds where each node's links begin, and one block of them."""

from collections.abc import Iterable, Iterator
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray
from scipy.sparse import csr_array

from tucuxi_scrapy.graph.scratch import DiskArray
from tucuxi_scrapy.lexicon.model import Floats, Ints

BLOCK = 2_000_000  # links

Mask = NDArray[np.bool_]
Pairs = tuple[Ints, ...]  # sources, targets and, where they are counted, how many links each stands for


class Links:
    """From row to column. A row's links are distinct and in order. Without weights, each weighs 1."""

    def __init__(
        self, folder: Path, size: int, blocks: Iterable[csr_array], weights: DTypeLike | None = None
    ) -> None:
        """`blocks` are the rows in order, and `weights` is the type in which to keep their values."""
        self.folder, self.size, self.is_weighted = folder, size, weights is not None
        self._targets = DiskArray(folder, np.int32)
        self._weights = None if weights is None else DiskArray(folder, weights)
        self.starts = np.zeros(size + 1, np.int64)
        first = 0
        for block in blocks:
            last = first + block.shape[0]
            self.starts[first : last + 1] = block.indptr.astype(np.int64) + len(self._targets)
            self._targets.extend(block.indices)
            if self._weights is not None:
                self._weights.extend(block.data)
            first = last
        self._bounds = _block_bounds(self.starts)

    @property
    def nnz(self) -> int:
        """The number of links, by SciPy's name for it."""
        return len(self._targets)

    def blocks(self) -> Iterator[tuple[slice, csr_array]]:
        """Runs of rows, each with the nodes that it covers."""
        ones = np.ones(np.diff(self.starts[self._bounds]).max(initial=0))
        for first, last in pairwise(self._bounds):
            yield slice(first, last), self._rows(first, last, ones)

    def pairs(self) -> Iterator[Pairs]:
        return ((sources_of(nodes, block), block.indices) for nodes, block in self.blocks())

    def matrix(self) -> csr_array:
        """All of it, in memory."""
        return self._rows(0, self.size, np.ones(self.nnz)).copy()

    def targets(self, start: int, end: int) -> memoryview:
        """Those between two places, such as a node's start and the next node's."""
        return memoryview(self._targets.read_bytes(start, end)).cast("i")

    def linked_from(self, nodes: Mask) -> Mask:
        linked = np.zeros(self.size, bool)
        for rows, block in self.blocks():
            linked[block.indices[nodes[rows].repeat(np.diff(block.indptr))]] = True
        return linked

    def between(self, groups: Ints, *, counted: bool = False) -> "Links":
        """The links between the nodes' groups. With `counted`, each weighs as many links as it stands for."""

        def apart() -> Iterator[Pairs]:
            for sources, targets in self.pairs():
                starts, ends = groups[sources], groups[targets]
                is_link = starts != ends
                yield starts[is_link], ends[is_link], is_link[is_link]

        return sorted_links(self.folder, apart(), int(groups.max(initial=-1)) + 1, counted=counted)

    def among(self, keep: Mask) -> "Links":
        """Those between the kept nodes, which are numbered anew in the same order. Weights are dropped."""
        if keep.all():
            return self
        numbers, size = np.cumsum(keep, dtype=np.int32) - 1, int(keep.sum())

        def kept(block: csr_array) -> csr_array:
            stays = keep[block.indices]
            starts = np.concatenate([[0], stays.cumsum()])[block.indptr]
            targets = numbers[block.indices[stays]]
            return csr_array((stays[stays], targets, starts), shape=(block.shape[0], size))

        return Links(self.folder, size, (kept(block[keep[nodes]]) for nodes, block in self.blocks()))

    def reversed(self) -> "Links":
        """Weights must be counts."""
        pairs = ((block.indices, sources_of(nodes, block), block.data) for nodes, block in self.blocks())
        return sorted_links(self.folder, pairs, self.size, counted=self.is_weighted)

    def _rows(self, first: int, last: int, ones: Floats) -> csr_array:
        start, end = self.starts[first], self.starts[last]
        weights = ones[: end - start] if self._weights is None else self._weights.read(start, end)
        starts = (self.starts[first : last + 1] - start).astype(np.int32)
        return csr_array((weights, self._targets.read(start, end), starts), shape=(last - first, self.size))


def sources_of(nodes: slice, block: csr_array) -> Ints:
    """One for each link of a block."""
    return np.arange(nodes.start, nodes.stop, dtype=np.int32).repeat(np.diff(block.indptr))


def sorted_links(folder: Path, pairs: Iterable[Pairs], size: int = 0, *, counted: bool = False) -> Links:
    """From pairs in any order, by a merge sort on disk. It has `size` nodes, or as many as the pairs need.

    A repeated pair is one link. With `counted`, its weight is the sum of their counts.
    """
    # A key is a pair as one number, whose upper half is the source. A run is keys in order.
    keys, counts, runs = DiskArray(folder, np.int64), DiskArray(folder, np.int32), [0]
    for parts in _runs(pairs):
        run = np.concatenate([part[0].astype(np.int64) << 32 | part[1] for part in parts])
        if counted:
            distinct, places = np.unique(run, return_inverse=True)
            counts.extend(np.bincount(places, np.concatenate([part[2] for part in parts])))
        else:
            distinct = np.unique(run, return_counts=True)[0]  # without counts, NumPy's way is far slower
        keys.extend(distinct)
        runs.append(len(keys))
        size = max(size, int(distinct[-1] >> 32) + 1, int(distinct.astype(np.int32).max()) + 1)
    starts = np.zeros(size + 1, np.int64)
    for start, end in pairwise(runs):
        np.add.at(starts, (keys.read(start, end) >> 32) + 1, 1)
    bounds = _block_bounds(starts.cumsum(out=starts))
    first_keys = np.array(bounds, np.int64) << 32
    cuts = [start + keys.read(start, end).searchsorted(first_keys) for start, end in pairwise(runs)]

    def gathered(array: DiskArray, block: int) -> NDArray[Any]:
        parts = (array.read(*cut[block : block + 2]) for cut in cuts if cut[block] < cut[block + 1])
        return np.concatenate([array.read(0, 0), *parts])

    def merged(block: int, first: int, last: int) -> csr_array:
        found = gathered(keys, block)
        weights = gathered(counts, block) if counted else np.ones(len(found), bool)
        places = ((found >> 32) - first).astype(np.int32), found.astype(np.int32)
        return csr_array((weights, places), shape=(last - first, size))

    blocks = (merged(block, *nodes) for block, nodes in enumerate(pairwise(bounds)))
    return Links(folder, size, blocks, np.int32 if counted else None)


def _runs(pairs: Iterable[Pairs]) -> Iterator[list[Pairs]]:
    """About a block of pairs at a time."""
    waiting: list[Pairs] = []
    count = 0
    for part in pairs:
        if len(part[0]):
            waiting.append(part)
            count += len(part[0])
        if count >= BLOCK:
            yield waiting
            waiting, count = [], 0
    if waiting:
        yield waiting


def _block_bounds(starts: Ints) -> list[int]:
    """The first node of each block, and then the number of nodes."""
    size = len(starts) - 1
    # Some work on a block touches every node, so the blocks of a huge graph grow with its nodes.
    firsts = starts.searchsorted(np.arange(0, starts[-1], max(BLOCK, size // 16)))
    return sorted({0, *firsts.tolist(), size})
