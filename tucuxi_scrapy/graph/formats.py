"""Writes a graph to files, in the format that an extension names."""

import hashlib
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import BinaryIO
from xml.sax.saxutils import escape

import numpy as np
from arro3.core import RecordBatch

from tucuxi_scrapy.errors import InputError
from tucuxi_scrapy.graph.figures import Nodes
from tucuxi_scrapy.graph.links import sources_of
from tucuxi_scrapy.graph.loading import Graph
from tucuxi_scrapy.graph.numbering import BATCH
from tucuxi_scrapy.lexicon.model import Ints
from tucuxi_scrapy.tables.arrow import column_batches, write_parquet
from tucuxi_scrapy.tables.cells import ColumnBatches, as_text
from tucuxi_scrapy.tables.output import replacing
from tucuxi_scrapy.tables.parts import check_folder, replacing_parts
from tucuxi_scrapy.tables.writers import write_rows

Writer = Callable[[Graph, BinaryIO, Path], Path | None]  # returns the file that it wrote beside

GRAPHML_TYPES = {str: "string", int: "long", float: "double", bool: "boolean"}
TOP_BIT = 0x80


def write_graph(graph: Graph, path: Path) -> list[Path]:
    """Returns the files written."""
    with replacing(path) as file:
        beside = writer_for(path)(graph, file, path)
    return [path, beside] if beside else [path]


def write_graph_parts(graph: Graph, folder: Path) -> list[Path]:
    """Returns the folders of links and of nodes. Neither is replaced until both are written."""
    (links, link_table), (nodes, node_table) = part_folders(folder, hosts=graph.of_hosts).items()
    columns, rows = Nodes(graph).table()
    assert isinstance(rows, ColumnBatches)
    with (
        replacing_parts(_edge_batches(graph), links, link_table),
        replacing_parts(column_batches(rows.batches, columns), nodes, node_table),
    ):
        return [links, nodes]


def part_folders(folder: Path, *, hosts: bool) -> dict[Path, str]:
    """Those of links and of nodes, each with its table's name. Refuses one that holds anything else."""
    tables = {
        folder / "links": "host_links" if hosts else "links",
        folder / "nodes": "hosts" if hosts else "nodes",
    }
    for path, table in tables.items():
        check_folder(path, table)
    return tables


def writer_for(path: Path) -> Writer:
    if path.suffix.lower() not in WRITERS:
        raise InputError(f"Cannot tell the format of {path}; end its name with one of {', '.join(WRITERS)}.")
    return WRITERS[path.suffix.lower()]


def _edges(graph: Graph) -> Iterator[dict[str, Ints]]:
    """The edge list in parts, of which there is always one."""
    names = ("source", "target", "weight")[: 3 if graph.of_hosts else 2]
    if not graph.links.nnz:
        yield dict.fromkeys(names, np.empty(0, np.int32))
    for nodes, block in graph.links.blocks():
        columns = dict(zip(names, (sources_of(nodes, block), block.indices, block.data), strict=False))
        for start in range(0, block.nnz, BATCH):
            yield {name: values[start : start + BATCH] for name, values in columns.items()}


def _edge_batches(graph: Graph) -> Iterator[RecordBatch]:
    return (RecordBatch.from_pydict({**part}) for part in _edges(graph))


def _write_edges(graph: Graph, file: BinaryIO, line: bytes) -> None:
    """`line` has a %d for each column."""
    for part in _edges(graph):
        edges = np.column_stack(list(part.values()))
        file.write(line * len(edges) % tuple(edges.ravel().tolist()))


def _write_nodes(graph: Graph, path: Path) -> Path:
    table = Nodes(graph).table()
    write_rows(table.rows, path, table.columns)
    return path


def _write_text(graph: Graph, file: BinaryIO, path: Path, *, header: bool) -> Path:
    names = list(next(_edges(graph)))
    if header:
        file.write("\t".join(names).encode() + b"\n")
    _write_edges(graph, file, b"\t".join([b"%d"] * len(names)) + b"\n")
    return _write_nodes(graph, path.with_suffix(".nodes.tsv"))


def _write_parquet(graph: Graph, file: BinaryIO, path: Path) -> Path:
    write_parquet(_edge_batches(graph), file, BATCH)
    return _write_nodes(graph, path.with_suffix(".nodes.parquet"))


def _write_graphml(graph: Graph, file: BinaryIO, path: Path) -> None:
    table = Nodes(graph).table()
    keys = [(name, "node", kind) for name, kind in table.columns.items() if name != "id"]
    file.write(b'<?xml version="1.0" encoding="utf-8"?>\n')
    file.write(b'<graphml xmlns="http://graphml.graphdrawing.org/xmlns">\n')
    for name, owner, kind in keys + [("weight", "edge", int)] * graph.of_hosts:
        key = f'<key id="{name}" for="{owner}" attr.name="{name}" attr.type="{GRAPHML_TYPES[kind]}"/>\n'
        file.write(key.encode())
    file.write(b'<graph edgedefault="directed">\n')
    for row in table.rows:
        data = "".join(f'<data key="{name}">{escape(as_text(row[name]))}</data>' for name, _, _ in keys)
        file.write(f'<node id="{row["id"]}">{data}</node>\n'.encode())
    weight = b'<data key="weight">%d</data>' if graph.of_hosts else b""
    _write_edges(graph, file, b'<edge source="%d" target="%d">' + weight + b"</edge>\n")
    file.write(b"</graph>\n</graphml>\n")


def _write_md5(graph: Graph, file: BinaryIO, path: Path) -> Path:
    """Each page's MD5 with the top bit set, then those of its targets with the top bit clear."""
    hashes, beside = bytearray(), path.with_suffix(".urls.txt")
    with replacing(beside) as listing:
        for name in graph.names:
            text = name.encode()
            hashes += hashlib.md5(text, usedforsecurity=False).digest()
            hashes[-16] &= ~TOP_BIT
            listing.write(b"%s\t%s\n" % (hashes[-16:].hex().encode(), text))
    records = np.frombuffer(hashes, "V16")
    starts = graph.links.starts.data
    for node in np.flatnonzero((graph.fetched > 0) | (np.diff(graph.links.starts) > 0)).data:
        parent = hashes[16 * node : 16 * node + 16]
        parent[0] |= TOP_BIT
        targets = np.asarray(graph.links.targets(starts[node], starts[node + 1]))
        file.write(parent + records[targets].tobytes())
    return beside


WRITERS: dict[str, Writer] = {
    ".tsv": partial(_write_text, header=True),
    ".txt": partial(_write_text, header=False),
    ".parquet": _write_parquet,
    ".graphml": _write_graphml,
    ".md5": _write_md5,
}
