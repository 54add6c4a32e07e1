"""Streams rows to a file, in the format that its extension names."""

import codecs
import csv
import json
import math
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from json.encoder import encode_basestring
from pathlib import Path
from typing import Any, BinaryIO
from xml.sax.saxutils import escape, quoteattr

from tucuxi_scrapy.errors import InputError
from tucuxi_scrapy.tables.cells import ColumnBatches, as_text, safe_cell
from tucuxi_scrapy.tables.output import STANDARD_OUTPUT, replacing

Row = Mapping[str, Any]
Columns = Mapping[str, type]
Writer = Callable[[Iterator[Row], BinaryIO, Columns], None]

_NOT_XML_TEXT = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_NOT_XML_NAME = re.compile(r"[^A-Za-z0-9_.\-À-ÖØ-öø-ÿ]")
_SURROGATE = re.compile(r"[\ud800-\udfff]")


def write_rows(rows: Iterable[Row], path: Path, columns: Columns) -> int:
    """Write a table and return its number of rows.

    `columns` gives the order and the types: str, int, float, bool, date (as ISO text), list[str],
    list[float] or dict.
    A value may be None or missing; keys that are not columns are left out.
    The path `-` is JSON Lines on standard output.
    """
    write = writer_for(path)
    if isinstance(rows, ColumnBatches) and (write_batches := BATCH_WRITERS.get(write)):
        with replacing(path) as file:
            return write_batches(rows, file, columns)
    count = 0

    def cleaned() -> Iterator[Row]:
        nonlocal count
        for row in rows:
            count += 1
            yield storable_row(row, columns)

    with replacing(path) as file:
        write(cleaned(), file, columns)
    return count


def writer_for(path: Path) -> Writer:
    """The writer for this path. Call it early to refuse an unknown format before any work is done."""
    extension = path.suffix.lower()
    if extension in WRITERS:
        return WRITERS[extension]
    if path in STANDARD_OUTPUT or path.is_fifo() or path.is_char_device():
        return _write_json_lines
    raise InputError(f"Cannot tell the format of {path}; end its name with one of {', '.join(WRITERS)}.")


def storable_row(row: Row, columns: Columns) -> dict[str, Any]:
    """With exactly these columns, and values that every format can hold."""
    return {name: _storable(row.get(name)) for name in columns}


def _storable(value: object) -> object:
    """UTF-8 has no lone surrogates, and JSON no NaN or infinity."""
    match value:
        case str() if not value.isascii():
            return _SURROGATE.sub("\ufffd", value)
        case float() if not math.isfinite(value):
            return None
        case list() | tuple():
            return [_storable(member) for member in value]
        case dict():
            return {_storable(name): _storable(member) for name, member in value.items()}
    return value


def _json(row: Row) -> bytes:
    return _json_bytes(json.dumps(row, ensure_ascii=False))


def _json_bytes(text: str) -> bytes:
    # Readers that split lines as Unicode does would cut a row at these three.
    return text.replace("\x85", r"\u0085").replace("\u2028", r"\u2028").replace("\u2029", r"\u2029").encode()


def _write_json_lines(rows: Iterator[Row], file: BinaryIO, columns: Columns) -> None:
    for row in rows:
        file.write(_json(row) + b"\n")


def _write_json_line_batches(rows: ColumnBatches, file: BinaryIO, columns: Columns) -> int:
    line = (
        "{"
        + ", ".join(json.dumps(name, ensure_ascii=False).replace("%", "%%") + ": %s" for name in columns)
        + "}\n"
    )
    count = 0
    for batch in rows.batches:
        cells = (
            map(encode_basestring if kind is str else json.dumps, batch[name])
            for name, kind in columns.items()
        )
        lines = [line % values for values in zip(*cells, strict=True)]
        file.write(_json_bytes("".join(lines)))
        count += len(lines)
    return count


def _write_json(rows: Iterator[Row], file: BinaryIO, columns: Columns) -> None:
    file.write(b"[")
    for index, row in enumerate(rows):
        file.write((b",\n" if index else b"\n") + _json(row))
    file.write(b"\n]\n")


def _write_delimited(rows: Iterator[Row], file: BinaryIO, columns: Columns, delimiter: str) -> None:
    # Without the byte-order mark, Excel reads UTF-8 as a legacy code page.
    writer = csv.writer(codecs.getwriter("utf-8-sig")(file), delimiter=delimiter)
    writer.writerow(map(safe_cell, columns))
    writer.writerows(map(safe_cell, row.values()) for row in rows)


def _write_parquet(rows: Iterator[Row], file: BinaryIO, columns: Columns) -> None:
    from tucuxi_scrapy.tables.arrow import record_batches, write_parquet

    write_parquet(record_batches(rows, columns), file)


def _write_parquet_batches(rows: ColumnBatches, file: BinaryIO, columns: Columns) -> int:
    from tucuxi_scrapy.tables.arrow import column_batches, write_parquet

    return write_parquet(column_batches(rows.batches, columns), file)


def _write_xml(rows: Iterator[Row], file: BinaryIO, columns: Columns) -> None:
    """The shape of Scrapy's XML feeds, `items/item/COLUMN`. A null has no element."""
    tags = {name: _xml_tags(name) for name in columns}
    file.write(b'<?xml version="1.0" encoding="utf-8"?>\n<items>\n')
    for row in rows:
        fields = (_xml_content(value).join(tags[name]) for name, value in row.items() if value is not None)
        file.write(f"<item>{''.join(fields)}</item>\n".encode())
    file.write(b"</items>\n")


def _xml_tags(column: str) -> tuple[str, str]:
    """A column's opening and closing tags. A name that no element may have is kept in an attribute."""
    tag = _NOT_XML_NAME.sub("_", column)
    if not (tag[:1].isalpha() or tag.startswith("_")):
        tag = f"_{tag}"
    attribute = "" if tag == column else f" name={quoteattr(_xml_characters(column))}"
    return f"<{tag}{attribute}>", f"</{tag}>"


def _xml_content(value: object) -> str:
    if isinstance(value, list):
        return "".join(f"<value>{_xml_content(member)}</value>" for member in value)
    return escape(_xml_characters(as_text(value)), {"\r": "&#13;"})


def _xml_characters(text: str) -> str:
    return _NOT_XML_TEXT.sub("\ufffd", text)


WRITERS: dict[str, Writer] = {
    ".jsonl": _write_json_lines,
    ".json": _write_json,
    ".csv": partial(_write_delimited, delimiter=","),
    ".tsv": partial(_write_delimited, delimiter="\t"),
    ".parquet": _write_parquet,
    ".xml": _write_xml,
}
# These write the same as their keys, without a dictionary for each row.
BATCH_WRITERS: dict[Writer, Callable[[ColumnBatches, BinaryIO, Columns], int]] = {
    _write_json_lines: _write_json_line_batches,
    _write_parquet: _write_parquet_batches,
}
