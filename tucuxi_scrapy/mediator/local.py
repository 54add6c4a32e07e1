"""Tables in CSV and SQLite files, and in jobs."""

import sqlite3
import unicodedata
from collections.abc import Iterator
from contextlib import closing
from itertools import islice
from pathlib import Path
from typing import TypeVar

from tucuxi_scrapy.errors import InputError
from tucuxi_scrapy.job.declared_table import declared_table
from tucuxi_scrapy.job.reader import Jobs
from tucuxi_scrapy.mediator.declarations import one_of
from tucuxi_scrapy.mediator.values import Cell, Column
from tucuxi_scrapy.tables.cells import as_text
from tucuxi_scrapy.tables.reading import check_distinct_columns, sheet_by_shape
from tucuxi_scrapy.tables.writers import storable_row
from tucuxi_scrapy.utils.files import read_text

LocalRow = dict[str, Cell]
Row = TypeVar("Row")
MAX_ROWS = 1_000_000
DECLARED_TYPES = {"INT": "integer", "BOOL": "boolean"} | dict.fromkeys(
    ["REAL", "FLOA", "DOUB", "NUM", "DEC"], "number"
)


def quoted(name: str) -> str:
    return "`" + name.replace("`", "``") + "`"


def read_csv(path: Path) -> tuple[dict[str, Column], list[LocalRow]]:
    text = unicodedata.normalize("NFC", read_text(path))  # so that its accents equal those of sites in a join
    if not (sheet := sheet_by_shape(text)):
        raise InputError(f"{path} is empty; give it a header row.")
    names = [name for name in sheet.header if name]
    check_distinct_columns(names, path)
    rows = _within_limit((cells for _, cells in sheet.rows(str(path))), path)
    if rows and rows[-1][0].lower().rstrip(":") in ("total", "grand total"):
        rows.pop()  # a sum over the table would count it again
    return dict.fromkeys(names, Column()), [
        {name: cell or None for name, cell in zip(sheet.header, row, strict=True) if name} for row in rows
    ]


def read_sqlite(path: Path, table: str) -> tuple[dict[str, Column], list[LocalRow]]:
    try:
        with closing(sqlite3.connect(f"{path.resolve().as_uri()}?mode=ro", uri=True)) as db:
            names = db.execute("SELECT name FROM sqlite_master WHERE type IN ('table', 'view')")
            table = one_of(table, [name for (name,) in names], "table", str(path))
            columns = {
                name: Column(next((t for word, t in DECLARED_TYPES.items() if word in kind.upper()), "text"))
                for name, kind in db.execute("SELECT name, type FROM pragma_table_xinfo(?)", [table])
            }
            found = db.execute(f"SELECT {', '.join(map(quoted, columns))} FROM {quoted(table)}")
            cells = ([cell.hex() if isinstance(cell, bytes) else cell for cell in row] for row in found)
            return columns, _within_limit((dict(zip(columns, row, strict=True)) for row in cells), path)
    except sqlite3.Error as error:
        raise InputError(f"{path} cannot be read as a SQLite file ({error}); check the path.") from None


def read_declared(folder: Path, of_type: str | None) -> tuple[dict[str, Column], list[LocalRow]]:
    """A job's table `data`, with the cells that its CSV file would have."""
    with Jobs([folder]) as jobs:
        columns, rows = declared_table(jobs, of_type)
        found = _within_limit((storable_row(row, columns) for row in rows), folder)
    return dict.fromkeys(columns, Column()), [
        {name: unicodedata.normalize("NFC", as_text(value)) or None for name, value in row.items()}
        for row in found
    ]


def _within_limit(rows: Iterator[Row], path: Path) -> list[Row]:
    first = list(islice(rows, MAX_ROWS + 1))
    if len(first) > MAX_ROWS:
        raise InputError(f"{path} has more than {MAX_ROWS:,} rows; use a part of it.")
    return first
