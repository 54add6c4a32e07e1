"""Rows as Arrow's batches of columns, and those as a Parquet file. arro3 is a sixth the size of pyarrow."""

from collections.abc import Iterator, Mapping
from datetime import date
from io import RawIOBase
from itertools import chain
from typing import Any, BinaryIO, get_args, get_origin

import numpy as np
from arro3 import io
from arro3.core import Array, DataType, Field, RecordBatch, RecordBatchReader, Schema, list_array

from tucuxi_scrapy.tables.cells import as_text

BATCH_BYTES = 16 * 2**20

_TYPES: dict[type, DataType] = {
    str: DataType.string(),
    dict: DataType.string(),  # as JSON
    int: DataType.int64(),
    float: DataType.float64(),
    bool: DataType.bool(),
    date: DataType.date32(),
    list[str]: DataType.list(Field("element", DataType.string())),
    list[float]: DataType.list(Field("element", DataType.float64())),
}


def record_batches(rows: Iterator[Mapping[str, Any]], columns: Mapping[str, type]) -> Iterator[RecordBatch]:
    """At least one. They are bounded by size rather than by count, since one row may hold a whole page."""
    schema = Schema([Field(name, _TYPES[kind]) for name, kind in columns.items()])

    def batch(group: list[Mapping[str, Any]]) -> RecordBatch:
        arrays = [_array([row[name] for row in group], kind) for name, kind in columns.items()]
        return RecordBatch.from_arrays(arrays, schema=schema)

    group: list[Mapping[str, Any]] = []
    size = 0
    for row in rows:
        if size >= BATCH_BYTES:
            yield batch(group)
            group, size = [], 0
        group.append(row)
        size += sum(100 + len(str(value)) for value in row.values())
    yield batch(group)


def write_parquet(batches: Iterator[RecordBatch], file: BinaryIO) -> None:
    """Each row group has as many rows as the first batch."""
    first = next(batches)
    relay = _ErrorKeeper(file)
    reader = RecordBatchReader.from_batches(first.schema, relay.watched(chain([first], batches)))
    try:
        io.write_parquet(reader, relay, compression="zstd(1)", max_row_group_size=first.num_rows or 1)  # type: ignore[arg-type]
    finally:
        if relay.error:
            raise relay.error from None


class _ErrorKeeper(RawIOBase):
    """arro3 turns any error of its rows or its file, even Ctrl-C or a full disk, into a bare Exception."""

    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self.error: BaseException | None = None

    def watched(self, batches: Iterator[RecordBatch]) -> Iterator[RecordBatch]:
        try:
            yield from batches
        except BaseException as error:
            self.error = self.error or error

    def write(self, data: Any) -> int:
        try:
            return self._file.write(data)
        except BaseException as error:
            self.error = self.error or error
            raise


def _array(values: list[Any], kind: type) -> Array:
    if kind is date:
        return _array(values, str).cast(_TYPES[date])
    if kind is dict:
        return _array([None if value is None else as_text(value) for value in values], str)
    if get_origin(kind) is list:
        offsets = np.cumsum([0, *(len(value or ()) for value in values)], dtype=np.int32)
        members = _array([member for value in values for member in value or ()], get_args(kind)[0])
        missing = _array([value is None for value in values], bool)
        return list_array(Array(offsets), members, type=_TYPES[kind], mask=missing)
    return Array(values, _TYPES[kind])
