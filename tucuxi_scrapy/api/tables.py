"""A table, as rows, Arrow or a DataFrame."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager
from datetime import date
from typing import TYPE_CHECKING, Any

from tucuxi_scrapy.api.values import StrPath, as_path
from tucuxi_scrapy.errors import needing_extra
from tucuxi_scrapy.tables import cells
from tucuxi_scrapy.tables.writers import Columns, Row, storable_row, write_rows, writer_for

if TYPE_CHECKING:
    import pandas
    import pyarrow

TYPE_NAMES: dict[Any, str] = {kind: str(kind) for kind in (str, int, float, bool, date, list[str])}
_PANDAS_TYPES: dict[type, object] = {str: str, int: "Int64", float: float, bool: "boolean"}


class Table:
    """Rows with typed columns. A job's table is read anew each time, so it is always current."""

    def __init__(self, name: str, read: Callable[[], AbstractContextManager[cells.Table]]) -> None:
        self._name, self._read = name, read

    @property
    def columns(self) -> dict[str, Any]:
        """Each name with its type: str, int, float, bool, date, dict or a list. Any value may be None."""
        with self._read() as (columns, _):
            return dict(columns)

    def __iter__(self) -> Iterator[dict[str, Any]]:
        """One row at a time, for a table of any size."""
        with self._read() as (columns, rows):
            yield from _python_rows(rows, columns)

    def rows(self) -> list[dict[str, Any]]:
        return list(self)

    def to_arrow(self) -> "pyarrow.Table":
        """With the types of a Parquet export."""
        with needing_extra("arrow", "An Arrow table"):
            import pyarrow
        from tucuxi_scrapy.tables.arrow import record_batches

        with self._read() as (columns, rows):
            batches = record_batches((storable_row(row, columns) for row in rows), columns)
            return pyarrow.Table.from_batches(map(pyarrow.record_batch, batches))

    def to_pandas(self) -> "pandas.DataFrame":
        """Whole numbers and booleans keep their types where values are missing."""
        with needing_extra("pandas", "A DataFrame"):
            import pandas

        with self._read() as (columns, given):
            rows = list(_python_rows(given, columns))
        types = {name: _PANDAS_TYPES.get(kind, object) for name, kind in columns.items()}
        return pandas.DataFrame(
            {name: pandas.Series([row[name] for row in rows], dtype=types[name]) for name in columns}
        )

    def save(self, path: StrPath) -> int:
        """In the format that the extension names, as `tucuxi export` does. Returns the number of rows."""
        writer_for(as_path(path))  # refuses an unknown format before the table is computed
        with self._read() as (columns, rows):
            return write_rows(rows, as_path(path), columns)

    def __repr__(self) -> str:
        return f"<Table {self._name}>"


def _python_rows(rows: Iterable[Row], columns: Columns) -> Iterator[dict[str, Any]]:
    dates = [name for name, kind in columns.items() if kind is date]
    for given in rows:
        row = storable_row(given, columns)
        yield row | {name: date.fromisoformat(row[name]) for name in dates if row[name]}
