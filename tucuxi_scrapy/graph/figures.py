"""A graph's measures as tables, and as a summary of plain data."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra

from tucuxi_scrapy.graph import measures
from tucuxi_scrapy.graph.loading import Graph, LinkMatrix, Mask, crawled_domains
from tucuxi_scrapy.graph.numbering import UNKNOWN, batches
from tucuxi_scrapy.job.columns import Row
from tucuxi_scrapy.job.reader import Jobs
from tucuxi_scrapy.lexicon.model import Ints
from tucuxi_scrapy.tables.cells import Table

TOP = 10
ROWS_AT_ONCE = 10_000


class Nodes:
    """Every measure of every node."""

    def __init__(self, graph: Graph) -> None:
        self.graph = graph
        links = _in_floats(graph.links)
        self._parts = measures.bow_tie(links)
        self._pagerank = measures.pagerank(links)
        authority, hub = measures.hits(links)
        in_degree, out_degree = measures.degrees(links)
        name, size = ("host", "pages") if graph.of_hosts else ("url", "fetched")
        columns: dict[str, tuple[type, Any]] = {
            "id": (int, np.arange(len(hub))),
            name: (str, graph.names),
            size: (int, graph.fetched) if graph.of_hosts else (bool, graph.fetched > 0),
            "in_degree": (int, in_degree),
            "out_degree": (int, out_degree),
            "pagerank": (float, self._pagerank),
            "authority": (float, authority),
            "hub": (float, hub),
            "bow_tie": (str, np.array(measures.PARTS, object)[self._parts]),
        }
        self._kinds: dict[str, Any] = {name: kind for name, (kind, _) in columns.items()}
        self._values = [values for _, values in columns.values()]

    def table(self) -> Table:
        parts = (slice(start, start + ROWS_AT_ONCE) for start in range(0, len(self._parts), ROWS_AT_ONCE))
        return Table(self._kinds, (row for part in parts for row in self._rows(part)))

    def summary(self) -> dict[str, Any]:
        """Plain data, fit for JSON."""
        sizes = np.bincount(self._parts, minlength=len(measures.PARTS)).tolist()
        best = np.argsort(-self._pagerank, kind="stable")[:TOP]
        return {
            "within": self.graph.within,
            "nodes": len(self._parts),
            **self.graph.counts,
            "degrees": list(degrees(self.graph).rows),
            "bow_tie": dict(zip(measures.PARTS, sizes, strict=True)),
            "top": self._rows(best),
        }

    def _rows(self, nodes: slice | Ints) -> list[Row]:
        columns = [values[nodes].tolist() for values in self._values]
        return [dict(zip(self._kinds, row, strict=True)) for row in zip(*columns, strict=True)]


def degrees(graph: Graph) -> Table:
    """How many nodes have each degree."""

    def rows() -> Iterator[Row]:
        for direction, found in zip(("in", "out"), measures.degrees(graph.links), strict=True):
            for degree, nodes in np.column_stack(np.unique(found, return_counts=True)).tolist():
                yield {"direction": direction, "degree": degree, "nodes": nodes}

    return Table({"direction": str, "degree": int, "nodes": int}, rows())


def seeds(jobs: Jobs) -> Table:
    """Seeds by what they led to. A page counts once, for the seed from which it is fewest links away.

    Paths may pass through pages that do not count: those outside the scope, and those that said noindex.
    """
    matrix = LinkMatrix(jobs)
    urls = list(dict.fromkeys(url for job in jobs.jobs for batch in job.seed_batches() for url in batch))
    seed_of = _nearest_seeds(matrix, urls, crawled_domains(jobs))
    counted = np.flatnonzero(seed_of != UNKNOWN)
    # Each column lists a seed's number once for everything that counts for that seed.
    columns = {
        "pages": seed_of[counted],
        "hosts": np.unique(np.stack([seed_of[counted], matrix.hosts[1][counted]]), axis=1)[0],
    }
    if jobs.scored:
        columns = {"relevant": seed_of[counted[_relevant_pages(jobs, matrix)[counted]]]} | columns
    totals = {name: np.bincount(seed, minlength=len(urls)).tolist() for name, seed in columns.items()}
    rows = [{"seed": url} | {name: totals[name][n] for name in totals} for n, url in enumerate(urls)]
    rows.sort(key=lambda row: [row[name] for name in totals], reverse=True)
    return Table({"seed": str} | dict.fromkeys(totals, int), rows)


def _nearest_seeds(matrix: LinkMatrix, urls: list[str], within: str) -> Ints:
    """For each page within these domains, the place in `urls` of its nearest seed; else UNKNOWN."""
    starts = matrix.find(urls)
    found = np.flatnonzero(starts != UNKNOWN)
    nodes, first = np.unique(starts[found], return_index=True)
    seed_of = np.full(matrix.pages, UNKNOWN)
    if len(nodes):
        nearest = dijkstra(_in_floats(matrix.links), indices=nodes, min_only=True, return_predecessors=True)[
            2
        ]
        reached = np.flatnonzero(((nearest >= 0) & matrix.inside(within))[: matrix.pages])
        seed_of[reached] = found[first][np.searchsorted(nodes, nearest[reached])]
    return seed_of


def _relevant_pages(jobs: Jobs, matrix: LinkMatrix) -> Mask:
    relevant = np.zeros(matrix.pages, bool)
    for batch in batches(page["url"] for page in jobs.pages() if page.get("relevant")):
        relevant[matrix.find(batch)] = True
    return relevant


def _in_floats(links: csr_array) -> csr_array:
    """SciPy would otherwise convert the values at every product. The indices are shared."""
    return csr_array((links.data.astype(float), links.indices, links.indptr), shape=links.shape)
