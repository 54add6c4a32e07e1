"""Sorts, searches and pages through a table, in SQLite, so that its size costs no memory."""

import re
import sqlite3
from collections.abc import Mapping, Sequence
from threading import Lock
from typing import Any, NamedTuple

from tucuxi_scrapy.errors import InputError
from tucuxi_scrapy.tables.table import Table

ROWS = 50
MAX_SEARCH = 300  # characters

_NUMBER = re.compile(r"(?<![.\d])\d+(?:,\d{3}(?!\d))*")


class TableOptions(NamedTuple):
    search: str = ""  # words that a row must all have
    sort: str = ""  # + or -, and a column
    start: int = 0


class ResultPage(NamedTuple):
    columns: dict[str, type]
    rows: list[dict[str, Any]]
    total: int | None  # a search is not counted until its end
    has_more: bool


class Selection:
    """The rows of an SQLite table that meet some conditions."""

    def __init__(self, db: sqlite3.Connection, table: str) -> None:
        self._db, self._table = db, table
        self._conditions: list[str] = []
        self._values: list[object] = []

    def where(self, condition: str, *values: object) -> None:
        self._conditions.append(condition)
        self._values += values

    def search(self, text: str, columns: Sequence[str]) -> None:
        """Each word must be in one of the columns, in any case."""
        if len(text) > MAX_SEARCH:
            raise InputError(f"A search may have {MAX_SEARCH} characters; shorten it.")
        for test, pattern in map(_word_test, text.split()):
            self.where(
                f"({' OR '.join(f'{column} {test}' for column in columns)})", *[pattern] * len(columns)
            )

    def count(self) -> int:
        return int(self._db.execute(f"SELECT count(*) {self._source()}", self._values).fetchone()[0])

    def rows(self, columns: Sequence[str], order: str, start: int) -> list[tuple[object, ...]]:
        """One row more than is shown. Only ids are sorted."""
        query = f"SELECT rowid {self._source()} ORDER BY {order}, rowid LIMIT ? OFFSET ?"
        ids = self._db.execute(query, [*self._values, ROWS + 1, start]).fetchall()
        row_query = f"SELECT {', '.join(columns)} FROM {self._table} WHERE rowid = ?"
        return [self._db.execute(row_query, rowid).fetchone() for rowid in ids]

    def _source(self) -> str:
        return f"FROM {self._table} WHERE {' AND '.join(self._conditions) or 1}"


class SortableTable:
    """A copy of a table in a temporary database."""

    def __init__(self, table: Table) -> None:
        self._columns, self._lock = table.columns, Lock()
        self._names = {name: f"c{number}" for number, name in enumerate(table.columns)}
        self._db = sqlite3.connect("", check_same_thread=False)
        self._db.create_function("natural_key", 1, _natural_key, deterministic=True)
        self._db.execute(f"CREATE TABLE copy ({', '.join(self._names.values())})")
        rows = ([_stored(row.get(name)) for name in self._names] for row in table.rows)
        insert = f"INSERT INTO copy VALUES ({', '.join('?' * len(self._names))})"
        self._total = max(self._db.executemany(insert, rows).rowcount, 0)

    def find(self, options: TableOptions) -> ResultPage:
        texts = [column for name, column in self._names.items() if self._columns[name] not in (int, float)]
        keys = {name: f"natural_key({key})" if key in texts else key for name, key in self._names.items()}
        selection = Selection(self._db, "copy")
        selection.search(options.search, texts)
        with self._lock:
            rows = selection.rows(
                [*self._names.values()], order_by(options.sort, keys) or "rowid", options.start
            )
        return result_page(self._columns, rows, None if options.search else self._total, options.start)


def order_by(sort: str, keys: Mapping[str, str]) -> str | None:
    """The SQL for `TableOptions.sort`, from each column's sort key."""
    return f"{keys[sort[1:]]} {'DESC' if sort[0] == '-' else 'ASC'}" if sort[1:] in keys else None


def result_page(
    columns: dict[str, type], rows: list[tuple[object, ...]], total: int | None, start: int
) -> ResultPage:
    if total is None and len(rows) <= ROWS and (rows or not start):
        total = start + len(rows)
    return ResultPage(
        columns, [dict(zip(columns, row, strict=True)) for row in rows[:ROWS]], total, len(rows) > ROWS
    )


def _word_test(word: str) -> tuple[str, str]:
    """An operator and its pattern. LIKE is quicker, but knows only ASCII's capitals."""
    if word.isascii():
        return "LIKE ? ESCAPE '\\'", "%" + re.sub(r"[\\%_]", r"\\\g<0>", word) + "%"
    return "GLOB ?", "*" + "".join(c if c in "]^" else f"[{c}{c.swapcase()[0]}]" for c in word) + "*"


def _stored(value: object) -> object:
    value = ", ".join(value) if isinstance(value, list) else value
    return value.encode(errors="replace").decode() if isinstance(value, str) else value


def _natural_key(text: str | None) -> str:
    """Puts £7 before £10, and that before £1,200."""
    return _NUMBER.sub(lambda number: number[0].replace(",", "").zfill(20), (text or "")[:200].casefold())
