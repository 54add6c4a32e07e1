"""Runs a query over the loaded rows in an in-memory SQLite database, with permission only to read."""

import json
import sqlite3
import time
from itertools import islice
from typing import Any

from tucuxi_scrapy.errors import InputError
from tucuxi_scrapy.mediator import numbers
from tucuxi_scrapy.mediator.declarations import unknown
from tucuxi_scrapy.mediator.local import MAX_ROWS, quoted
from tucuxi_scrapy.mediator.model import Model
from tucuxi_scrapy.mediator.rows import Row
from tucuxi_scrapy.mediator.values import Cell, Column

MAX_SECONDS = 120
MAX_VALUE_BYTES = 50 * 2**20
# Each name gives SQLite the right affinity, and tells the type of a result's column.
DECLARED = {"text": "TEXT", "date": "TEXT", "integer": "INTEGER", "number": "REAL", "boolean": "BOOLEAN_INT"}
LIST = "TEXT_LIST"
LIST_READERS = ("json_each", "json_tree")


def declared(column: Column) -> str:
    return LIST if column.many else DECLARED[column.type]


class Engine:
    def __init__(self, model: Model) -> None:
        self._relations, self._unreadable = model.relations, model.unreadable
        self._db = sqlite3.connect(":memory:", isolation_level=None, cached_statements=0)
        self._db.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, MAX_VALUE_BYTES)
        self._reads: dict[str, set[str]] = {}
        self._not_a_number: str | None = None  # as SQLite drops the message of a function's error
        self.ordered: set[str] = set()  # only these columns pay for a collation in Python
        self.ranged_as_text: set[str] = set()
        self.notes: dict[str, str] = {}  # by column
        self._db.create_function(numbers.AS_NUMBER, 2, self._as_number, deterministic=True)
        self._db.create_collation(numbers.BY_NUMBER, numbers.compare_by_number)
        for name in self._relations:
            self.fill(name, [])
        for reader in LIST_READERS:  # their first use writes to the schema
            self._db.execute(f"SELECT * FROM {reader}('[]')")

    def close(self) -> None:
        self._db.close()

    def columns_read(self, sql: str) -> dict[str, set[str]]:
        """The columns that the query reads, by table. It is checked but not run."""
        self._reads = {}
        self.run(f"EXPLAIN {sql}")
        return dict(self._reads)

    def fill(self, name: str, rows: list[Row]) -> None:
        columns = self._relations[name].columns
        cells = (
            [json.dumps(v, ensure_ascii=False) if isinstance(v, list) else v for v in map(row.get, columns)]
            for row in rows
        )
        definitions = (
            f"{quoted(c)} {declared(kind)}{self._collation(c, rows)}" for c, kind in columns.items()
        )
        self._db.execute(f"DROP TABLE IF EXISTS {quoted(name)}")
        self._db.execute(f"CREATE TABLE {quoted(name)} ({', '.join(definitions)})")
        self._db.executemany(f"INSERT INTO {quoted(name)} VALUES ({', '.join('?' * len(columns))})", cells)

    def declared_types(self, sql: str) -> list[str]:
        """The declared types of the result's columns. The query must have been checked."""
        self._db.execute(f"CREATE TEMP VIEW ` result` AS {sql}")
        types = [kind for (kind,) in self._db.execute("SELECT type FROM pragma_table_info(' result')")]
        self._db.execute("DROP VIEW ` result`")
        return types

    def run(self, sql: str) -> tuple[list[str], list[tuple[Any, ...]]]:
        deadline, self._not_a_number = time.monotonic() + MAX_SECONDS, None
        self._db.set_authorizer(self._authorize)
        self._db.set_progress_handler(lambda: time.monotonic() > deadline, 100_000)
        try:
            cursor = self._db.execute(sql)
            rows = list(islice(cursor, MAX_ROWS + 1))
        except (sqlite3.Error, UnicodeError) as error:
            raise InputError(
                f"The query cannot be run: {self._not_a_number or self._advice(str(error))}"
            ) from None
        finally:
            self._db.set_authorizer(None)
            self._db.set_progress_handler(None, 0)
        if len(rows) > MAX_ROWS:
            raise InputError(f"The query gives more than {MAX_ROWS:,} rows; add a condition or a LIMIT.")
        return [column[0] for column in cursor.description], rows

    def _collation(self, column: str, rows: list[Row]) -> str:
        is_ordered = self.ordered & {column.lower(), numbers.ALL_COLUMNS}
        by_number = is_ordered and numbers.are_mostly_numbers(row.get(column) for row in rows)
        if by_number:
            return f" COLLATE {numbers.BY_NUMBER}"
        is_compared = column.lower() in self.ordered | self.ranged_as_text
        if is_compared and (example := numbers.unordered_example(row.get(column) for row in rows)):
            self.notes[column] = (
                f"{column} was compared letter by letter, as it is text such as {example[:60]!r}; "
                "to go by its value, declare its type under `types` in the model."
            )
        return ""

    def _as_number(self, value: Cell, column: str) -> Cell:
        """With no `column` to name in an error, other text stays as it is."""
        if not isinstance(value, str):
            return value
        if (number := numbers.plain_number(value)) is None:
            if not column:
                return value
            self._not_a_number = (
                f"it uses {column} as a number, but {value[:60]!r} is no plain one; "
                "declare the column's type under `types` in the model."
            )
            raise ValueError
        return number

    def _authorize(self, action: int, table: str | None, column: str | None, *_: str | None) -> int:
        if action != sqlite3.SQLITE_READ:
            is_allowed = action in (sqlite3.SQLITE_SELECT, sqlite3.SQLITE_FUNCTION, sqlite3.SQLITE_RECURSIVE)
        elif table in self._relations and column:
            self._reads.setdefault(table, set()).add(column)
            is_allowed = column in self._relations[table].columns  # a rowid would depend on the plan
        else:
            is_allowed = not column or table in LIST_READERS
        return sqlite3.SQLITE_OK if is_allowed else sqlite3.SQLITE_DENY

    def _advice(self, error: str) -> str:
        cause, _, name = error.partition(": ")
        if cause == "no such table":
            return self._unreadable.get(name.lower()) or unknown("table", name, self._relations)
        if cause == "no such column":
            columns = {column for relation in self._relations.values() for column in relation.columns}
            if (bare := name.rpartition(".")[2]) in columns:
                owners = (own for own, relation in self._relations.items() if bare in relation.columns)
                return f"there is no column {name!r} there; {bare} is in {', '.join(owners)}."
            return unknown("column", bare, sorted(columns))
        if cause == "malformed JSON":
            return (
                "a column holds no JSON list; a CSV file has none, so query the job or the wrapper instead."
            )
        if cause == "interrupted":
            return f"it was stopped, or took over {MAX_SECONDS} seconds; check its joins."
        return f"{error}; correct it."
