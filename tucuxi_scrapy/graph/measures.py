"""PageRank, HITS and the bow-tie of a matrix of links, whose values are weights."""

import logging
from collections.abc import Callable

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import breadth_first_order, connected_components

from tucuxi_scrapy.graph.loading import Mask
from tucuxi_scrapy.lexicon.model import Floats, Ints

logger = logging.getLogger(__name__)

DAMPING = 0.85
TOLERANCE = 1e-8  # of the change in one round, summed over all nodes
MAX_ROUNDS = 1000
PARTS = ("core", "in", "out", "tubes", "tendrils", "disconnected")


def degrees(links: csr_array) -> tuple[Ints, Ints]:
    """The number of links into each node, and out of it."""
    return np.bincount(links.indices, minlength=links.shape[0]), np.diff(links.indptr)


def pagerank(links: csr_array) -> Floats:
    """Sums to 1. A node without links shares its rank among all."""
    weights = links.sum(axis=1)
    shares = np.divide(DAMPING, weights, out=np.zeros(len(weights)), where=weights > 0)

    def step(rank: Floats) -> Floats:
        passed: Floats = links.T @ (rank * shares)
        return passed + (1 - float(passed.sum())) / len(rank)

    return _iterate("PageRank", step, len(weights))


def hits(links: csr_array) -> tuple[Floats, Floats]:
    """Kleinberg's authority and hub scores. Each sums to 1, unless there are no links."""
    hub = _iterate("HITS", lambda hub: _shares(links @ (links.T @ hub)), links.shape[0])
    return _shares(links.T @ hub), hub


def bow_tie(links: csr_array) -> Ints:
    """Each node's part, as a place in PARTS."""
    if not links.nnz:
        return np.full(links.shape[0], PARTS.index("disconnected"))
    strong = connected_components(links, connection="strong")[1]
    sizes = np.bincount(strong)[strong]
    # Of components that are equally large, the one with the best-linked node is the core.
    centre = np.where(sizes == sizes.max(), np.add(*degrees(links)), -1).argmax()
    core = strong == strong[centre]
    weak = connected_components(links, connection="weak")[1]
    backwards = links.astype(bool).T.tocsr()
    inward, outward = _reached(backwards, core), _reached(links, core)
    tubes = _reached(links, inward) & _reached(backwards, outward)
    return np.select([core, inward, outward, tubes, weak == weak[centre]], range(5), 5)


def _reached(links: csr_array, starts: Mask) -> Mask:
    """One search does for all starts, from an added node that links to each."""
    size = len(starts)
    ends = np.concatenate([links.indices, np.flatnonzero(starts)], dtype=links.indices.dtype)
    offsets = np.concatenate([links.indptr, [len(ends)]], dtype=links.indptr.dtype)
    widened = csr_array((np.broadcast_to(1.0, len(ends)), ends, offsets), shape=(size + 1, size + 1))
    reached = np.zeros(size + 1, bool)
    reached[breadth_first_order(widened, size, return_predecessors=False)] = True
    return reached[:size]


def _iterate(name: str, step: Callable[[Floats], Floats], size: int) -> Floats:
    scores = _shares(np.ones(size))
    if not size:
        return scores
    for _ in range(MAX_ROUNDS):
        before, scores = scores, step(scores)
        if (change := np.abs(scores - before).sum()) < TOLERANCE:
            return scores
    logger.warning("%s is approximate: it still moved by %.1g after %d rounds.", name, change, MAX_ROUNDS)
    return scores


def _shares(scores: Floats) -> Floats:
    return scores / (scores.sum() or 1)
