import argparse
import sys
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from scrapy.exceptions import UsageError

from tucuxi_scrapy.commandline import base
from tucuxi_scrapy.errors import InputError
from tucuxi_scrapy.utils.terminal import counted, printable, share_text


class Command(base.Command):
    """Describe the link graph of one or more jobs, or write it to a file.

    The format follows the file's extension: .tsv, .txt or .parquet for an integer edge list with a node
    table beside it, .graphml, or .md5 for binary hashes with a URL list beside them.
    With --folder, the edge list and the node table are folders of Parquet files, for DuckDB or Spark.
    """

    usage = "JOB... [-o FILE | --folder FOLDER] [--hosts] [--within DOMAINS] [--unfetched]"

    def add_options(self, parser: argparse.ArgumentParser) -> None:
        super().add_options(parser)
        base.add_output(parser, "default: a summary")
        parser.add_argument("--folder", type=Path, help="write links and nodes into it, as Parquet in parts")
        parser.add_argument("--hosts", action="store_true", help="one node for each host, not for each page")
        parser.add_argument("--within", metavar="DOMAINS", help="such as it,sm or all; default: the scope")
        parser.add_argument("--unfetched", action="store_true", help="keep targets that were not fetched")

    def perform(self, args: list[str], opts: argparse.Namespace) -> None:
        from tucuxi_scrapy.operations.graph import (
            GraphOptions,
            export_graph,
            export_graph_parts,
            summarise_graph,
        )

        if not args:
            raise UsageError("name a job")
        folders, options = map(Path, args), GraphOptions(opts.within, opts.hosts, opts.unfetched)
        if opts.output and opts.folder:
            raise InputError("The graph goes to a file or to a folder; give -o or --folder, not both.")
        if opts.output or opts.folder:
            export = export_graph_parts if opts.folder else export_graph
            graph, written = export(folders, options, opts.folder or opts.output)
            files = " and ".join(map(str, written))
            print(_counts(graph.counts, graph.within), file=sys.stderr)
            print(f"Wrote the graph of {counted(len(graph.names), 'node')} to {files}.", file=sys.stderr)
        else:
            print(*map(printable, _lines(summarise_graph(folders, options), opts.hosts)), sep="\n")


def _counts(counts: Mapping[str, int], within: str) -> str:
    """Every page and every link of the jobs is in one of them."""
    line = (
        f"Pages processed: {counts['pages_processed']:,}. Links written: {counts['links_written']:,}. "
        f"URLs dropped: {counts['urls_dropped']:,} (within: {printable(within)}). "
        f"Links dropped: {counts['links_dropped']:,}."
    )
    if files := counts["files_dropped"]:
        line += f" Unlinked files dropped: {files:,}."
    if "links_within_hosts" in counts:
        line += (
            f" Page links between hosts: {counts['links_between_hosts']:,}."
            f" Page links within hosts: {counts['links_within_hosts']:,}."
        )
    return line


def _lines(summary: dict[str, Any], hosts: bool) -> Iterator[str]:
    yield _counts(summary, summary["within"])
    if not (size := summary["nodes"]):
        yield "The graph is empty."
        return
    total = counted(size, "host" if hosts else "page")
    yield f"{total}, with {summary['links_written'] / size:.1f} links each."
    for direction in ("in", "out"):
        nodes = {row["degree"]: row["nodes"] for row in summary["degrees"] if row["direction"] == direction}
        yield f"Links {direction}: at most {max(nodes):,}; {nodes.get(0, 0):,} with none."
    yield from ("", "Bow-tie")
    for part, count in summary["bow_tie"].items():
        yield f"  {part:<13}{count:>12,}{share_text(count / size, 1):>8}"
    yield from ("", "Highest PageRank")
    for row in summary["top"]:
        yield f"  {row['pagerank']:.6f}  {row['host' if hosts else 'url']}"
