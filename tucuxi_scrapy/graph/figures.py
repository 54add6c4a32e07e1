"""A graph's measures as tables, and as a summary of plain data."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from tucuxi_scrapy.graph import measures
from tucuxi_scrapy.graph.components import nearest
from tucuxi_scrapy.graph.links import Mask
from tucuxi_scrapy.graph.loading import Graph, LinkMatrix, crawled_domains
from tucuxi_scrapy.graph.numbering import UNKNOWN, batches
from tucuxi_scrapy.graph.products import Tiles
from tucuxi_scrapy.job.columns import Row
from tucuxi_scrapy.job.reader import Jobs
from tucuxi_scrapy.lexicon.model import Ints
from tucuxi_scrapy.tables.cells import ColumnBatches, Table

TOP = 10


class Nodes:
    """Every measure of every node. HITS may be left out, as it can take a thousand rounds."""

    def __init__(self, graph: Graph, *, hits: bool = True) -> None:
        self.graph = graph
        self._parts = measures.bow_tie(graph.links)
        tiles = Tiles(graph.links)
        self._scores = {"pagerank": measures.pagerank(tiles)}
        if hits:
            self._scores["authority"], self._scores["hub"] = measures.hits(tiles)
        self._degrees = measures.degrees(graph.links)
        names = {"host": str, "pages": int} if graph.of_hosts else {"url": str, "fetched": bool}
        scores = dict.fromkeys(self._scores, float)
        self._kinds = {"id": int} | names | {"in_degree": int, "out_degree": int} | scores | {"bow_tie": str}

    def table(self) -> Table:
        parts = self.graph.names.batches()
        return Table(self._kinds, ColumnBatches(self._columns(np.r_[nodes], names) for nodes, names in parts))

    def summary(self) -> dict[str, Any]:
        """Plain data, fit for JSON."""
        sizes = np.bincount(self._parts, minlength=len(measures.PARTS)).tolist()
        best = np.argsort(-self._scores["pagerank"], kind="stable")[:TOP]
        return {
            "within": self.graph.within,
            "nodes": len(self._parts),
            **self.graph.counts,
            "degrees": list(_degree_rows(self._degrees)),
            "bow_tie": dict(zip(measures.PARTS, sizes, strict=True)),
            "top": list(ColumnBatches([self._columns(best, [self.graph.names[node] for node in best])])),
        }

    def _columns(self, nodes: Ints, names: list[str]) -> dict[str, list[Any]]:
        fetched = self.graph.fetched[nodes]
        columns = (
            nodes.tolist(),
            names,
            (fetched if self.graph.of_hosts else fetched > 0).tolist(),
            *(values[nodes].tolist() for values in (*self._degrees, *self._scores.values())),
            [measures.PARTS[part] for part in self._parts[nodes].tolist()],
        )
        return dict(zip(self._kinds, columns, strict=True))


def degrees(graph: Graph) -> Table:
    """How many nodes have each degree."""
    return Table({"direction": str, "degree": int, "nodes": int}, _degree_rows(measures.degrees(graph.links)))


def _degree_rows(in_and_out: tuple[Ints, Ints]) -> Iterator[Row]:
    for direction, found in zip(("in", "out"), in_and_out, strict=True):
        for degree, nodes in np.column_stack(np.unique(found, return_counts=True)).tolist():
            yield {"direction": direction, "degree": degree, "nodes": nodes}


def seeds(jobs: Jobs) -> Table:
    """Seeds by what they led to. A page in scope counts once, for the seed that is fewest steps away.

    A step is a link, or whatever else a URL was found by. Paths may pass through pages that do not count:
    those outside the scope, those that said noindex, and the files that the graph leaves out. Pages that no
    seed leads to have a last row.
    """
    counted = _pages_in_graph(jobs)
    matrix = LinkMatrix(jobs, discoveries=True)
    urls = list(dict.fromkeys(url for job in jobs.jobs for batch in job.seed_batches() for url in batch))
    seed_of = _nearest_seeds(matrix, urls)
    # Each column lists a seed's number once for everything that counts for that seed.
    columns = {
        "pages": seed_of[counted],
        "hosts": np.unique(np.stack([seed_of[counted], matrix.hosts[1][counted]]), axis=1)[0],
    }
    if jobs.scored:
        columns = {"relevant": seed_of[counted[_relevant_pages(jobs, matrix)[counted]]]} | columns
    totals = {name: np.bincount(seed, minlength=len(urls) + 1).tolist() for name, seed in columns.items()}
    *rows, rest = (
        {"seed": url} | {name: totals[name][n] for name in totals} for n, url in enumerate([*urls, None])
    )
    rows.sort(key=lambda row: [row[name] for name in totals], reverse=True)
    if rest["pages"]:
        rows.append(rest)
    return Table({"seed": str} | dict.fromkeys(totals, int), rows)


def _pages_in_graph(jobs: Jobs) -> Ints:
    """By links alone, as every file was discovered somewhere."""
    matrix = LinkMatrix(jobs)
    keep = matrix.inside(crawled_domains(jobs))
    keep[matrix.pages :] = False
    keep[matrix.unlinked_files(keep)] = False
    return np.flatnonzero(keep)


def _nearest_seeds(matrix: LinkMatrix, urls: list[str]) -> Ints:
    """For each page, the place in `urls` of its nearest seed; else the place after the last."""
    starts = matrix.find(urls)
    found = np.flatnonzero(starts != UNKNOWN)
    nodes, first = np.unique(starts[found], return_index=True)
    seed_of = np.full(matrix.pages, len(urls))
    origins = nearest(matrix.links, nodes, np.ones(matrix.links.size, bool))
    reached = np.flatnonzero(origins[: matrix.pages] != UNKNOWN)
    seed_of[reached] = found[first][np.searchsorted(nodes, origins[reached])]
    return seed_of


def _relevant_pages(jobs: Jobs, matrix: LinkMatrix) -> Mask:
    relevant = np.zeros(matrix.pages, bool)
    for batch in batches(page["url"] for page in jobs.pages() if page.get("relevant")):
        relevant[matrix.find(batch)] = True
    return relevant
