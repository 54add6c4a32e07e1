"""The graph of hosts as people read it: a table of hosts, and the links of one host."""

from typing import Any, NamedTuple

from tucuxi_scrapy.errors import InputError
from tucuxi_scrapy.graph import figures, loading
from tucuxi_scrapy.job.reader import Jobs
from tucuxi_scrapy.tables.cells import Table

COLUMNS: dict[str, Any] = {
    "host": str,
    **dict.fromkeys(("pages", "in_degree", "out_degree"), int),
    "pagerank": float,
    "bow_tie": str,
}

Neighbour = tuple[str, int]  # a host, and the number of links between the two hosts' pages


class HostLinks(NamedTuple):
    """The hosts with most links come first."""

    host: str
    pages: int
    sources: list[Neighbour]
    targets: list[Neighbour]


class HostGraph:
    def __init__(self, jobs: Jobs) -> None:
        matrix, within = loading.LinkMatrix(jobs), loading.crawled_domains(jobs)
        self.page_summary = figures.Nodes(matrix.graph(within)).summary()
        graph = matrix.graph(within, hosts=True)
        self._outward, self._inward = graph.links, graph.links.T.tocsr()
        self._nodes = list(figures.Nodes(graph).table().rows)
        self._numbers = {node["host"]: number for number, node in enumerate(self._nodes)}
        self.ranked = sorted(self._nodes, key=lambda node: -node["pagerank"])

    def table(self) -> Table:
        """The highest PageRank first."""
        return Table(COLUMNS, self.ranked)

    def links_of(self, host: str) -> HostLinks:
        if (number := self._numbers.get(host)) is None:
            raise InputError(f"{host[:300]} is not a host of this graph; choose one from the table.")

        def neighbours(links: Any) -> list[Neighbour]:
            row = links[[number]]
            names = (self._nodes[other]["host"] for other in row.indices)
            return sorted(zip(names, row.data.tolist(), strict=True), key=lambda pair: (-pair[1], pair[0]))

        pages = self._nodes[number]["pages"]
        return HostLinks(host, pages, neighbours(self._inward), neighbours(self._outward))
