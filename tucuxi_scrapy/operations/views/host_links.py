"""The graph of hosts as people read it: a table of hosts, and the links of one host."""

import math
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from tucuxi_scrapy.graph.stored import COLUMNS, Neighbour, StoredGraph
from tucuxi_scrapy.job.connections import is_locked
from tucuxi_scrapy.job.derived import can_store_derived
from tucuxi_scrapy.job.reader import Job, Jobs
from tucuxi_scrapy.tables.cells import Table
from tucuxi_scrapy.utils.processes import Pool

SLOW_PAGES = 5000  # the graph of fewer takes less than a second


class HostLinks(NamedTuple):
    """The hosts with most links come first."""

    host: str
    pages: int
    sources: list[Neighbour]
    targets: list[Neighbour]


class HostGraph(StoredGraph):
    def table(self) -> Table:
        """The highest PageRank first."""
        return Table(COLUMNS, self.hosts())

    def links_of(self, host: str) -> HostLinks:
        pages = self.pages_of(host) or 0
        return HostLinks(host, pages, self.neighbours(host, "sources"), self.neighbours(host, "targets"))


def current_graph(jobs: Jobs) -> HostGraph:
    if not (graph := HostGraph(jobs)).is_current(jobs):
        graph.update(jobs)
    return graph


def recent_graph(jobs: Jobs) -> HostGraph:
    """A running crawl's is out of date at once, so one that has half of its pages will do if it is large."""
    graph, job = HostGraph(jobs), jobs.jobs[0]
    pages = graph.page_summary.get("pages_processed", 0)
    if pages >= max(SLOW_PAGES, job.count_pages() / 2) and is_locked(job.folder):
        return graph
    return current_graph(jobs)


def graph_for_server(folder: Path) -> HostGraph:
    """A large one is left to another process, as the server's threads would wait for its Python code."""
    with Job(folder) as job:
        is_large = job.count_pages() >= SLOW_PAGES
    if not (is_large and can_store_derived(job)):
        return _updated(folder)
    with Pool(_updater, size=1, timeout=math.inf) as pool:
        pool.submit(folder).result()
    with Jobs([folder]) as jobs:
        return HostGraph(jobs)


def _updated(folder: Path) -> HostGraph:
    with Jobs([folder]).release_logs() as jobs:
        return current_graph(jobs)


def _updater() -> Callable[[Path], object]:
    return lambda folder: bool(_updated(folder))  # a graph cannot be sent back
