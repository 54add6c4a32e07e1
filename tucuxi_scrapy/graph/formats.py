"""Writes a graph to files, in the format that an extension names."""

import hashlib
from collections.abc import Callable, Iterator
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import BinaryIO
from xml.sax.saxutils import escape

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet

from tucuxi_scrapy.errors import InputError
from tucuxi_scrapy.graph.figures import Nodes
from tucuxi_scrapy.graph.loading import Graph
from tucuxi_scrapy.graph.numbering import BATCH
from tucuxi_scrapy.tables.cells import as_text
from tucuxi_scrapy.tables.output import replacing
from tucuxi_scrapy.tables.writers import write_rows

Writer = Callable[[Graph, BinaryIO, Path], Path | None]  # returns the file that it wrote beside

GRAPHML_TYPES = {str: "string", int: "long", float: "double", bool: "boolean"}
TOP_BIT = 0x80


def write_graph(graph: Graph, path: Path) -> list[Path]:
    """Returns the files written."""
    with replacing(path) as file:
        beside = writer_for(path)(graph, file, path)
    return [path, beside] if beside else [path]


def writer_for(path: Path) -> Writer:
    if path.suffix.lower() not in WRITERS:
        raise InputError(f"Cannot tell the format of {path}; end its name with one of {', '.join(WRITERS)}.")
    return WRITERS[path.suffix.lower()]


def _edges(graph: Graph) -> Iterator[pa.Table]:
    """The edge list in parts, of which there is always one."""
    links = graph.links
    for start in range(0, links.nnz or 1, BATCH):
        places = np.arange(start, min(start + BATCH, links.nnz), dtype=links.indptr.dtype)
        sources = np.searchsorted(links.indptr, places, side="right") - 1
        columns = {"source": sources.astype(np.int32), "target": links.indices[places]}
        yield pa.table(columns | ({"weight": links.data[places]} if graph.of_hosts else {}))


def _write_nodes(graph: Graph, path: Path) -> Path:
    table = Nodes(graph).table()
    write_rows(table.rows, path, table.columns)
    return path


def _write_text(graph: Graph, file: BinaryIO, path: Path, *, header: bool) -> Path:
    if header:
        file.write("\t".join(next(_edges(graph)).column_names).encode() + b"\n")
    for part in _edges(graph):
        pyarrow.csv.write_csv(part, file, pyarrow.csv.WriteOptions(include_header=False, delimiter="\t"))
    return _write_nodes(graph, path.with_suffix(".nodes.tsv"))


def _write_parquet(graph: Graph, file: BinaryIO, path: Path) -> Path:
    with pyarrow.parquet.ParquetWriter(file, next(_edges(graph)).schema, compression="zstd") as writer:
        for part in _edges(graph):
            writer.write_table(part)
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
    edge = b'<edge source="%d" target="%d">' + weight + b"</edge>\n"
    for part in _edges(graph):
        file.writelines(edge % values for values in zip(*part.to_pydict().values(), strict=True))
    file.write(b"</graph>\n</graphml>\n")


def _write_md5(graph: Graph, file: BinaryIO, path: Path) -> Path:
    """Each page's MD5 with the top bit set, then those of its targets with the top bit clear."""
    hashes, beside = bytearray(), path.with_suffix(".urls.txt")
    with replacing(beside) as listing:
        for name in graph.names:
            text = name.as_py().encode()
            hashes += hashlib.md5(text, usedforsecurity=False).digest()
            hashes[-16] &= ~TOP_BIT
            listing.write(b"%s\t%s\n" % (hashes[-16:].hex().encode(), text))
    records = np.frombuffer(hashes, "V16")
    for node, (start, end) in enumerate(pairwise(graph.links.indptr)):
        if graph.fetched[node] or end > start:
            parent = hashes[16 * node : 16 * node + 16]
            parent[0] |= TOP_BIT
            file.write(parent + records[graph.links.indices[start:end]].tobytes())
    return beside


WRITERS: dict[str, Writer] = {
    ".tsv": partial(_write_text, header=True),
    ".txt": partial(_write_text, header=False),
    ".parquet": _write_parquet,
    ".graphml": _write_graphml,
    ".md5": _write_md5,
}
