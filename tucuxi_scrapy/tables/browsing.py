"""Sorts, searches and pages through a table, in SQLite, so that its size costs no memory."""

import json
import re
import sqlite3
import unicodedata
from collections.abc import Callable, Mapping, Sequence
from threading import Lock
from typing import Any, NamedTuple

from tucuxi_scrapy.errors import InputError
from tucuxi_scrapy.tables.cells import Table
from tucuxi_scrapy.tables.text_keys import add_text_functions, collation_key, collation_prefix, folded

ROWS = 50
MAX_SEARCH = 300  # characters
SAMPLE_STEP = 97  # a prime, so that it falls in with no pattern of the rows
START_LENGTHS = (2, 4, 8, 16)
_QUOTES_TO_SPACES = dict.fromkeys(map(ord, '"“”„«»'), " ")  # people put them round a phrase

SortValue = Callable[[dict[str, Any]], object]
"""Gives what a row's text in some column stands for, such as a number; or None."""


class TableOptions(NamedTuple):
    search: str = ""  # words that a row must all have
    sort: str = ""  # + or -, and a column
    start: int = 0


class ResultPage(NamedTuple):
    columns: dict[str, type]
    rows: list[dict[str, Any]]
    total: int | None  # a search is not counted until its end
    has_more: bool


class Collated(NamedTuple):
    """A sort key that orders text as people do."""

    text: str  # in SQL

    def __str__(self) -> str:
        return f"collation_key({self.text})"


SortKeys = Mapping[str, Sequence[str | Collated]]
"""By column."""


class Selection:
    """The rows of an SQLite table that meet some conditions. The database needs `add_text_functions`."""

    def __init__(self, db: sqlite3.Connection, table: str) -> None:
        self._db, self._table = db, table
        self._conditions: list[str] = []
        self._values: list[object] = []

    def where(self, condition: str, *values: object) -> None:
        self._conditions.append(condition)
        self._values += values

    def search(self, text: str, columns: Sequence[str], prepared: Sequence[str] = ()) -> None:
        condition, patterns = search_condition(text, columns, prepared)
        self.where(condition, *patterns)

    def count(self) -> int:
        return int(self._db.execute(f"SELECT count(*) {self._source()}", self._values).fetchone()[0])

    def rows(
        self, columns: Sequence[str], options: TableOptions, keys: SortKeys, usual_order: str
    ) -> list[tuple[object, ...]]:
        """One row more than is shown. Only ids are sorted, and empty cells come last either way."""
        chosen, is_descending = keys.get(options.sort[1:], ()), options.sort.startswith("-")
        order = ", ".join(f"{key} {'DESC' if is_descending else 'ASC'} NULLS LAST" for key in chosen)
        tests = {}
        if chosen and isinstance(chosen[0], Collated):
            tests = self._tests_of_early_rows(chosen[0].text, options.start + ROWS, is_descending)
        query = f"SELECT rowid {self._source(*tests)} ORDER BY {order or usual_order}, rowid LIMIT ? OFFSET ?"
        ids = self._db.execute(query, [*tests.values(), *self._values, ROWS + 1, options.start]).fetchall()
        row_query = f"SELECT {', '.join(columns)} FROM {self._table} WHERE rowid = ?"
        return [self._db.execute(row_query, rowid).fetchone() for rowid in ids]

    def _tests_of_early_rows(self, text: str, place: int, is_descending: bool) -> dict[str, str]:
        """SQL with its values, which spares most rows their key, by how their text starts. Keys are slow.

        A row that comes after the one at `place` in a sample comes after that place in the whole too.
        """
        sampled = self._source(f"rowid % {SAMPLE_STEP} = 0", f"{text} != ''")
        query = f"SELECT json_group_array(CAST({text} AS TEXT)) {sampled}"
        sample = json.loads(self._db.execute(query, self._values).fetchone()[0])
        if len(sample) <= place:
            return {}
        bound = sorted((collation_key(each) or "" for each in sample), reverse=is_descending)[place]

        def is_late(start: str) -> bool:
            prefix = collation_prefix(start)
            return prefix < bound[: len(prefix)] if is_descending else prefix > bound

        tests = {}
        for length in START_LENGTHS:
            late = set(filter(is_late, {each[:length] for each in sample}))
            sample = [each for each in sample if each[:length] not in late]
            test = f"substr({text}, 1, {length}) NOT IN (SELECT value FROM json_each(?))"
            tests[test] = json.dumps(list(late), ensure_ascii=False)
        return tests

    def _source(self, *first_conditions: str) -> str:
        return f"FROM {self._table} WHERE {' AND '.join([*first_conditions, *self._conditions]) or 1}"


class SortableTable:
    """A copy of a table in a temporary database.

    A column that has `values` is sorted by them, and its texts that have none come after.
    """

    def __init__(self, table: Table, values: Mapping[str, SortValue] | None = None) -> None:
        self._columns, self._lock, values = table.columns, Lock(), values or {}
        self._names = {name: f"c{number}" for number, name in enumerate(table.columns)}
        self._texts = [key for name, key in self._names.items() if table.columns[name] not in (int, float)]
        value_names = {name: f"{self._names[name]}_value" for name in values}
        stored = [*self._names.values(), *value_names.values()]
        self._keys: dict[str, list[str | Collated]] = {name: [key] for name, key in value_names.items()}
        for name, key in self._names.items():
            self._keys.setdefault(name, []).append(Collated(key) if key in self._texts else key)
        self._db = sqlite3.connect("", check_same_thread=False)
        add_text_functions(self._db)
        self._db.execute(f"CREATE TABLE copy ({', '.join(stored)})")
        rows = (
            [*(_stored(row.get(name)) for name in self._names), *(value(row) for value in values.values())]
            for row in table.rows
        )
        insert = f"INSERT INTO copy VALUES ({', '.join('?' * len(stored))})"
        self._total = max(self._db.executemany(insert, rows).rowcount, 0)

    def find(self, options: TableOptions) -> ResultPage:
        selection = Selection(self._db, "copy")
        selection.search(options.search, self._texts)
        with self._lock:
            rows = selection.rows([*self._names.values()], options, self._keys, "rowid")
        return result_page(self._columns, rows, None if options.search else self._total, options.start)


def search_condition(
    text: str, columns: Sequence[str], prepared: Sequence[str] = ()
) -> tuple[str, list[str]]:
    """SQL and its values. Each word must be in one of the columns, with any accents and in any case.

    Punctuation alone finds nothing.
    `prepared` are more columns, which are ASCII or have been through `searched_text`.
    """
    if len(text) > MAX_SEARCH:
        raise InputError(f"A search may have {MAX_SEARCH} characters; shorten it.")
    words = folded(text).translate(_QUOTES_TO_SPACES).split()
    if text.strip() and not any(unicodedata.category(sign)[0] in "LNS" for sign in "".join(words)):
        return "0", []
    patterns = ["%" + re.sub(r"[\\%_]", r"\\\g<0>", word) + "%" for word in words]
    texts = [*map(_searched, columns), *prepared]
    in_a_column = " OR ".join(f"{text} LIKE ? ESCAPE '\\'" for text in texts)
    condition = " AND ".join([f"({in_a_column})"] * len(patterns)) or "1"
    return condition, [pattern for pattern in patterns for _ in texts]


def result_page(
    columns: dict[str, type], rows: list[tuple[object, ...]], total: int | None, start: int
) -> ResultPage:
    if total is None and len(rows) <= ROWS and (rows or not start):
        total = start + len(rows)
    return ResultPage(
        columns, [dict(zip(columns, row, strict=True)) for row in rows[:ROWS]], total, len(rows) > ROWS
    )


def _searched(column: str) -> str:
    """LIKE folds ASCII itself, many times quicker than a call to Python."""
    is_ascii = f"length({column}) = length(CAST({column} AS BLOB))"
    has_escapes = f"{column} GLOB '*%*' OR {column} GLOB '*xn--*'"
    return f"iif(NOT {is_ascii} OR {has_escapes}, searched_text({column}), {column})"


def _stored(value: object) -> object:
    value = ", ".join(value) if isinstance(value, list) else value
    return value.encode(errors="replace").decode() if isinstance(value, str) else value
