"""Tables in CSV and SQLite files."""

import csv
import sqlite3
from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from itertools import islice
from pathlib import Path
from typing import TypeVar

from tucuxi_scrapy.errors import InputError
from tucuxi_scrapy.mediator.declarations import one_of
from tucuxi_scrapy.mediator.values import Cell, Column
from tucuxi_scrapy.tables.delimited import SEPARATORS, numbered_rows
from tucuxi_scrapy.utils.files import read_text

LocalRow = dict[str, Cell]
Row = TypeVar("Row")
MAX_ROWS = 1_000_000
SAMPLE_ROWS = 50
DECLARED_TYPES = {"INT": "integer", "BOOL": "boolean"} | dict.fromkeys(
    ["REAL", "FLOA", "DOUB", "NUM", "DEC"], "number"
)


def quoted(name: str) -> str:
    return "`" + name.replace("`", "``") + "`"


def read_csv(path: Path) -> tuple[dict[str, Column], list[LocalRow]]:
    text = read_text(path)
    try:
        separator = max(SEPARATORS, key=lambda mark: _shape(text, mark))
        width = _shape(text, separator)[1]
        lines = _within_limit(_lines(text, separator), path)
    except csv.Error as error:
        raise InputError(f"{path} cannot be read as a table ({error}); close every quotation mark.") from None
    if not lines:
        raise InputError(f"{path} is empty; give it a header row.")
    start = _header_index([row for _, row in lines[:SAMPLE_ROWS]], width)
    header = lines[start][1]
    if lines[-1][1][0].lower().rstrip(":") in ("total", "grand total"):
        lines.pop()  # a sum over the table would count it again
    names = [name for name in header if name]
    if len(set(names)) < len(names):
        raise InputError(f"{path} has two columns of the same name; rename one.")
    rows: list[LocalRow] = []
    for line, row in lines[start + 1 :]:
        if any(row[len(header) :]):
            raise InputError(
                f"{path}, line {line}: it has more cells than the header; "
                f"quote a value that holds {separator!r}."
            )
        if row != header:
            rows.append({name: cell or None for name, cell in zip(header, row, strict=False) if name})
    return dict.fromkeys(names, Column()), rows


def _header_index(rows: list[list[str]], width: int) -> int:
    """The first row that is over half full. A title fills few cells, even when a spreadsheet pads its row."""
    filled = [sum(map(bool, row)) for row in rows]
    return next(index for index, count in enumerate(filled) if 2 * count > min(width, max(filled)))


def _lines(text: str, separator: str) -> Iterator[tuple[int, list[str]]]:
    for line, cells in numbered_rows(text, separator):
        if any(cells) and not cells[0].startswith(("sep=", "# ", "```")):
            yield line, cells


def _shape(text: str, separator: str) -> tuple[int, int]:
    """How many of the first rows this separator cuts alike, and into how many cells."""
    widths = Counter(len(row) for _, row in islice(_lines(text[:100_000], separator), SAMPLE_ROWS))
    return max(((count, width) for width, count in widths.items() if width > 1), default=(0, 1))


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


def _within_limit(rows: Iterator[Row], path: Path) -> list[Row]:
    first = list(islice(rows, MAX_ROWS + 1))
    if len(first) > MAX_ROWS:
        raise InputError(f"{path} has more than {MAX_ROWS:,} rows; use a part of it.")
    return first
