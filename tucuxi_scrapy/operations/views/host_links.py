"""The graph of hosts as people read it: a table of hosts, and the links of one host."""

import math
import os
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from tucuxi_scrapy.errors import InputError
from tucuxi_scrapy.graph.stored import COLUMNS, Neighbour, StoredGraph
from tucuxi_scrapy.job.connections import is_locked
from tucuxi_scrapy.job.reader import Jobs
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
        if (pages := self.pages_of(host)) is None:
            raise InputError(f"{host[:300]} is not a host of this graph; choose one from the table.")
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


def graph_from_another_process(jobs: Jobs) -> HostGraph:
    """For a server, whose other threads would wait for a large graph's Python code."""
    [job] = jobs.jobs
    if job.count_pages() < SLOW_PAGES or not os.access(job.folder, os.W_OK):
        return current_graph(jobs)
    with Pool(_updater, size=1, timeout=math.inf) as pool:
        pool.submit(job.folder).result()
    return graph if (graph := HostGraph(jobs)).page_summary else current_graph(jobs)


def _updater() -> Callable[[Path], None]:
    def update(folder: Path) -> None:
        with Jobs([folder]) as jobs:
            current_graph(jobs)

    return update
