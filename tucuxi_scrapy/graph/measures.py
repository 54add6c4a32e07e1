"""PageRank, HITS and the bow-tie of a matrix of links, whose values are weights."""

import logging
from collections.abc import Callable

import numpy as np

from tucuxi_scrapy.graph.components import leading_to, reached_from, strong_components, weak_components
from tucuxi_scrapy.graph.links import Links
from tucuxi_scrapy.graph.products import Tiles
from tucuxi_scrapy.lexicon.model import Floats, Ints

logger = logging.getLogger(__name__)

DAMPING = 0.85
TOLERANCE = 1e-8  # of the change in one round, summed over all nodes
MAX_ROUNDS = 1000
PARTS = ("core", "in", "out", "tubes", "tendrils", "disconnected")


def degrees(links: Links) -> tuple[Ints, Ints]:
    """The number of links into each node, and out of it."""
    inward = np.zeros(links.size, np.int32)
    for _, block in links.blocks():
        np.add.at(inward, block.indices, np.int32(1))
    return inward, np.diff(links.starts).astype(np.int32)


def pagerank(links: Tiles) -> Floats:
    """Sums to 1. A node without links shares its rank among all."""
    shares = links.sum_over_targets(np.ones(links.size))
    np.divide(DAMPING, shares, out=shares, where=shares > 0)

    def step(rank: Floats) -> Floats:
        passed = links.sum_over_sources(rank * shares)
        passed += (1 - float(passed.sum())) / len(rank)
        return passed

    return _iterate("PageRank", step, links.size)


def hits(links: Tiles) -> tuple[Floats, Floats]:
    """Kleinberg's authority and hub scores. Each sums to 1, unless there are no links."""
    hub = _iterate(
        "HITS", lambda hub: _shares(links.sum_over_targets(links.sum_over_sources(hub))), links.size
    )
    return _shares(links.sum_over_sources(hub)), hub


def bow_tie(links: Links) -> Ints:
    """Each node's part, as a place in PARTS."""
    if not links.nnz:
        return np.full(links.size, PARTS.index("disconnected"))
    strong = strong_components(links)
    sizes = np.bincount(strong)
    # Of components that are equally large, the one with the best-linked node is the core.
    centre = np.where((sizes == sizes.max())[strong], np.add(*degrees(links)), -1).argmax()
    core = strong == strong[centre]
    inward = leading_to(links, core, strong < strong[centre], strong)
    outward = reached_from(links, core, ~core)
    rest = ~(core | inward | outward)
    tubes = leading_to(links, outward, reached_from(links, inward, rest), strong)
    weak = weak_components(links, np.where(rest, strong, strong[centre]))
    places = np.arange(len(PARTS), dtype=np.int8)
    return np.select([core, inward, outward, tubes, weak == weak[centre]], list(places[:-1]), places[-1])


def _iterate(name: str, step: Callable[[Floats], Floats], size: int) -> Floats:
    scores = _shares(np.ones(size))
    if not size:
        return scores
    for _ in range(MAX_ROUNDS):
        before, scores = scores, step(scores)
        before -= scores
        if (change := np.abs(before, out=before).sum()) < TOLERANCE:
            return scores
    logger.warning("%s is approximate: it still moved by %.1g after %d rounds.", name, change, MAX_ROUNDS)
    return scores


def _shares(scores: Floats) -> Floats:
    scores /= scores.sum() or 1
    return scores
