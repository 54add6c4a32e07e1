"""Components and searches of links on disk. Each reads a link about once, however long the paths are."""

from array import array

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

from tucuxi_scrapy.graph.links import Links, Mask, sources_of
from tucuxi_scrapy.graph.numbering import UNKNOWN
from tucuxi_scrapy.lexicon.model import Ints

READ_AHEAD = 256  # links of one node; the search reads them again when it comes back to the node


def strong_components(links: Links) -> Ints:
    """Each node's component. A link between two components leads to the one with the higher number."""
    # The search is slow for each node, and on the web a sample of the links already joins most nodes.
    joined: Ints = connected_components(_sample(links), connection="strong")[1]
    return _search_components(links.between(joined))[joined]


def _sample(links: Links) -> csr_array:
    """One link out of each node, and one into it. A node that has none gets a link to itself."""
    nodes, random = np.arange(links.size, dtype=np.int32), np.random.default_rng(0)
    after, before = nodes.copy(), nodes.copy()
    for rows, block in links.blocks():
        degrees = np.diff(block.indptr)
        chosen = block.indptr[:-1][degrees > 0] + random.integers(degrees[degrees > 0])
        after[rows][degrees > 0] = block.indices[chosen]
        before[block.indices] = sources_of(rows, block)
    places = np.concatenate([nodes, before]), np.concatenate([after, nodes])
    return csr_array((np.ones(2 * links.size, bool), places), shape=(links.size, links.size))


def _search_components(links: Links) -> Ints:
    """Pearce's form of Tarjan's depth-first search.

    A node's mark is 0 until it is found, then the earliest open node that it is known to reach,
    and at last its component, which is above every open mark.
    """
    marks, starts, read = array("i", [0]) * links.size, links.starts.data, links.targets
    path, places, orders = array("i"), array("q"), array("i")  # the nodes that the search will return to
    waiting = array("i")  # searched, but their component is still open
    opened, component = 0, links.size
    for node in range(links.size):
        if marks[node]:
            continue
        marks[node] = order = low = opened = 1
        place = starts[node]
        while True:
            if place < (end := starts[node + 1]):
                for target in read(place, end if end - place < READ_AHEAD else place + READ_AHEAD):
                    place += 1
                    if (mark := marks[target]) >= low:
                        continue
                    if mark:
                        low = mark
                        continue
                    marks[node] = low
                    path.append(node)
                    places.append(place)
                    orders.append(order)
                    node, place = target, starts[target]
                    marks[node] = order = low = opened = opened + 1
                    break
                continue
            if low < order:
                marks[node] = low
                waiting.append(node)
            else:
                while waiting and marks[waiting[-1]] >= order:
                    marks[waiting.pop()] = component
                marks[node], opened = component, order - 1
                component -= 1
            if not path:
                break
            low, node, place, order = marks[node], path.pop(), places.pop(), orders.pop()
            if marks[node] < low:
                low = marks[node]
    return np.frombuffer(marks, np.int32) - (component + 1)


def weak_components(links: Links, joined: Ints) -> Ints:
    """Each node's component if links have no direction. Nodes of one number in `joined` share theirs."""
    for sources, targets in links.pairs():
        starts, ends = joined[sources], joined[targets]
        if (apart := starts != ends).any():
            bridges = csr_array((apart[apart], (starts[apart], ends[apart])), shape=(joined.max() + 1,) * 2)
            joined = connected_components(bridges, directed=False)[1][joined]
    return joined


def nearest(links: Links, origins: Ints, among: Mask) -> Ints:
    """For each node, the origin from which it is fewest links away, on paths within `among`; else UNKNOWN."""
    found = np.full(links.size, UNKNOWN, np.int32)
    found[origins] = origins
    origin_of, is_new, starts = found.data, (among & (found == UNKNOWN)).data, links.starts.data
    queue = array("i", origins.astype(np.int32).tobytes())
    for node in queue:
        for target in links.targets(starts[node], starts[node + 1]):
            if is_new[target]:
                is_new[target], origin_of[target] = False, origin_of[node]
                queue.append(target)
    return found


def reached_from(links: Links, origins: Mask, among: Mask) -> Mask:
    """The nodes that paths within `among` lead to."""
    next_to = np.flatnonzero(among & links.linked_from(origins))
    reached: Mask = nearest(links, next_to, among) != UNKNOWN
    return reached


def leading_to(links: Links, ends: Mask, among: Mask, strong: Ints) -> Mask:
    """The nodes from which paths within `among` lead there. Both are made of whole `strong` components."""
    leads = np.zeros(links.size, bool)  # by component
    leads[strong[ends]] = True
    nodes = np.flatnonzero(among)
    does_lead, component_of, starts = leads.data, strong.data, links.starts.data
    # In this order, every component that a node links to has been settled before it.
    for node in nodes[np.argsort(-strong[nodes], kind="stable")].data:
        if not does_lead[component := component_of[node]]:
            targets = links.targets(starts[node], starts[node + 1])
            does_lead[component] = any(does_lead[component_of[target]] for target in targets)
    return among & leads[strong]
