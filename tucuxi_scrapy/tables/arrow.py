"""Rows as Arrow's batches of columns, and those as a Parquet file. arro3 is a sixth the size of pyarrow."""

from collections.abc import Iterable, Iterator, Mapping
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


def column_batches(
    batches: Iterable[Mapping[str, list[Any]]], columns: Mapping[str, type]
) -> Iterator[RecordBatch]:
    """At least one, and an empty one only if there are no rows."""
    schema = Schema([Field(name, _TYPES[kind]) for name, kind in columns.items()])
    is_empty = True
    for batch in batches:
        arrays = [_array(batch[name], kind) for name, kind in columns.items()]
        if len(arrays[0]):
            is_empty = False
            yield RecordBatch.from_arrays(arrays, schema=schema)
    if is_empty:
        yield from record_batches(iter(()), columns)


def write_parquet(batches: Iterator[RecordBatch], file: BinaryIO, group_rows: int = 0) -> int:
    """Returns the number of rows. By default, each row group has as many as the first batch."""
    first = next(batches)
    group_rows = group_rows or first.num_rows or 1
    relay = _ErrorKeeper(file)
    reader = RecordBatchReader.from_batches(first.schema, relay.watched(chain([first], batches)))
    try:
        io.write_parquet(reader, relay, compression="zstd(1)", max_row_group_size=group_rows)  # type: ignore[arg-type]
    finally:
        if relay.error:
            raise relay.error from None
    return relay.rows


class _ErrorKeeper(RawIOBase):
    """arro3 turns any error of its rows or its file, even Ctrl-C or a full disk, into a bare Exception."""

    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self.error: BaseException | None = None
        self.rows = 0

    def watched(self, batches: Iterator[RecordBatch]) -> Iterator[RecordBatch]:
        try:
            for batch in batches:
                self.rows += batch.num_rows
                yield batch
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
