"""Products of a matrix on disk with vectors in memory."""

from collections.abc import Iterator

import numpy as np
from scipy.sparse import coo_array

from tucuxi_scrapy.graph.links import Links
from tucuxi_scrapy.graph.scratch import DiskArray
from tucuxi_scrapy.lexicon.model import Floats

TILE = 250_000  # links
BANDS = 2**16  # NumPy sorts 16-bit numbers in linear time


class Tiles:
    """A copy of links, cut into tiles of few rows and few columns.

    A tile's parts of the two vectors stay in the processor's cache, which halves the time of a product.
    """

    def __init__(self, links: Links) -> None:
        self.size = links.size
        self._rows, self._columns = DiskArray(links.folder, np.int32), DiskArray(links.folder, np.int32)
        self._weights = DiskArray(links.folder, float) if links.is_weighted else None
        self._ones = np.ones(min(TILE, links.nnz))
        self._tiles: list[tuple[slice, slice, int, int]] = []  # rows, columns, and places in the files
        for nodes, block in links.blocks():
            rows = block.tocoo(copy=False).row
            order = (block.indices // (self.size // BANDS + 1)).astype(np.uint16).argsort(kind="stable")
            for first in range(0, block.nnz, TILE):
                members, start = order[first : first + TILE], len(self._rows)
                targets = block.indices[members]
                columns = slice(int(targets.min()), int(targets.max()) + 1)
                self._rows.extend(rows[members])
                self._columns.extend(targets - columns.start)
                if self._weights is not None:
                    self._weights.extend(block.data[members])
                self._tiles.append((nodes, columns, start, len(self._rows)))

    def sum_over_targets(self, values: Floats) -> Floats:
        sums = np.zeros(self.size)
        for rows, columns, tile in self._read():
            sums[rows] += tile @ values[columns]
        return sums

    def sum_over_sources(self, values: Floats) -> Floats:
        sums = np.zeros(self.size)
        for rows, columns, tile in self._read():
            sums[columns] += tile.T @ values[rows]
        return sums

    def _read(self) -> Iterator[tuple[slice, slice, coo_array]]:
        for rows, columns, start, end in self._tiles:
            weights = self._ones[: end - start] if self._weights is None else self._weights.read(start, end)
            places = self._rows.read(start, end), self._columns.read(start, end)
            shape = rows.stop - rows.start, columns.stop - columns.start
            yield rows, columns, coo_array((weights, places), shape=shape)
