"""Describes the link graph of jobs, or writes it to a file."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

from tucuxi_scrapy.graph.figures import Nodes
from tucuxi_scrapy.graph.formats import part_folders, write_graph, write_graph_parts, writer_for
from tucuxi_scrapy.graph.loading import Graph, load
from tucuxi_scrapy.operations.results import open_results


class GraphOptions(NamedTuple):
    within: str | None = None  # domains, or "all"; by default the crawl's scope
    hosts: bool = False  # one node for each host
    unfetched: bool = False  # keep the targets that were not fetched


def summarise_graph(folders: Iterable[Path], options: GraphOptions) -> dict[str, Any]:
    return Nodes(_load(folders, options), hits=False).summary()


def export_graph(folders: Iterable[Path], options: GraphOptions, output: Path) -> tuple[Graph, list[Path]]:
    """The graph, and the files that were written."""
    writer_for(output)  # refuses an unknown format before the graph is loaded
    graph = _load(folders, options)
    return graph, write_graph(graph, output)


def export_graph_parts(
    folders: Iterable[Path], options: GraphOptions, output_folder: Path
) -> tuple[Graph, list[Path]]:
    """The graph, and the folders of Parquet files that were written."""
    part_folders(output_folder, hosts=options.hosts)  # refuses a folder before the graph is loaded
    graph = _load(folders, options)
    return graph, write_graph_parts(graph, output_folder)


def _load(folders: Iterable[Path], options: GraphOptions) -> Graph:
    with open_results(folders) as jobs:
        return load(jobs, options.within, hosts=options.hosts, unfetched=options.unfetched)
