"""Finds each page's neighbours: the pages of its job that are most like it."""

import math
from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, diags_array, vstack

from tucuxi_scrapy.embedding.tokens import Vectors
from tucuxi_scrapy.job.features import PageFeatures
from tucuxi_scrapy.relevance.job_scores.similarity import PageSpace, similarities

MAX_COMPARED = 3000  # pages; a larger job is cut into parts of like pages, which keeps the time linear
MAX_NEIGHBOURS = 40
_DIRECTION_SAMPLE = 2000  # pages from which the direction of a cut is found


def neighbour_graph(pages: Sequence[PageFeatures]) -> csr_array:
    """Pages by pages: the weight of the one among the neighbours of the other. A row sums to 1."""
    parts = list(_parts(np.arange(len(pages)), np.array([page.word_vector for page in pages])))

    def rows_of(part: NDArray[np.intp]) -> csr_array:
        graph = graph_within(PageSpace([pages[number] for number in part]))
        cells = graph.data, part[graph.indices].astype(np.int32), graph.indptr.astype(np.int32)
        return csr_array(cells, shape=(len(part), len(pages)))

    return csr_array(vstack(list(map(rows_of, parts)), "csr"))[np.concatenate(parts).argsort()]


def graph_within(space: PageSpace) -> csr_array:
    """A page also has the neighbours that chose it, so that none is heard only in one direction."""
    alike = similarities(space.own, space.own)
    np.fill_diagonal(alike, -np.inf)
    chosen = nearest(alike)
    return _as_shares(chosen + chosen.T)


def nearest(alike: Vectors) -> csr_array:
    """Each row's greatest similarities, weighed by their lead over the first that is left out."""
    size = alike.shape[1]
    count = min(math.ceil(1.5 * math.sqrt(size)), MAX_NEIGHBOURS, size - 1)
    columns = np.argpartition(alike, -count, axis=1)[:, -count:]
    values = np.take_along_axis(alike, columns, axis=1)
    weights = values - values.min(axis=1, keepdims=True) + 1e-6  # which is all that equals get
    starts = np.arange(len(alike) + 1) * count
    return _as_shares(csr_array((weights.ravel(), columns.ravel(), starts), shape=alike.shape))


def heaviest(graph: csr_array, count: int) -> Iterator[list[int]]:
    """Of each page's neighbours."""
    for start, end in zip(graph.indptr, graph.indptr[1:], strict=False):
        yield graph.indices[start:end][np.argsort(-graph.data[start:end], kind="stable")[:count]].tolist()


def _as_shares(weights: csr_array) -> csr_array:
    return csr_array(diags_array(1 / weights.sum(axis=1)) @ weights)


def _parts(numbers: NDArray[np.intp], vectors: NDArray[np.float16]) -> Iterator[NDArray[np.intp]]:
    """Halves the pages along the direction in which they differ most, until each part is small enough."""
    if len(numbers) <= MAX_COMPARED:
        yield numbers
        return
    sample = vectors[numbers[:: len(numbers) // _DIRECTION_SAMPLE]].astype(np.float32)
    _, directions = np.linalg.eigh(np.cov(sample, rowvar=False))
    # `@` would first copy all the vectors at twice their size.
    places = np.einsum("ij,j->i", vectors[numbers], directions[:, -1].astype(np.float32))
    for half in np.array_split(numbers[np.argsort(places, kind="stable")], 2):
        yield from _parts(half, vectors)
