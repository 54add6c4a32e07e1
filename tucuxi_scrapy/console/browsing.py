"""Sorts, searches and pages through a table, in SQLite, so that its size costs no memory."""

import json
import re
import sqlite3
from collections.abc import Callable, Sequence
from threading import Lock
from typing import NamedTuple

from tucuxi_scrapy.console import listings
from tucuxi_scrapy.errors import InputError
from tucuxi_scrapy.job.columns import Row
from tucuxi_scrapy.job.reader import Jobs
from tucuxi_scrapy.operations.tables import Table

ROWS = 50
MAX_SEARCH = 300  # characters

_NUMBER = re.compile(r"(?<![.\d])\d+(?:,\d{3}(?!\d))*")


class TableOptions(NamedTuple):
    search: str = ""  # words that a row must all have
    sort: str = ""  # + or -, and a column
    start: int = 0


class ResultPage(NamedTuple):
    columns: dict[str, type]
    rows: list[Row]
    total: int | None  # a search is not counted until its end
    has_more: bool


def find_pages(jobs: Jobs, choice: TableOptions, low: float | None, high: float | None) -> ResultPage:
    """Scores run from `low` up to `high`, which is left out unless it is 1, as in the histogram."""
    job, columns = jobs.jobs[0], listings.page_columns(jobs)
    tests, values = _search(choice.search, ["title", "url", "concepts"])
    # A search reads the table through; going by the index would jump about in it.
    score = "+score" if tests else "score"
    for bound, test in ((low, ">="), (high, "<=" if high == 1 else "<")):
        if bound is not None:
            tests.append(f"{score} {test} ?")
            values.append(bound)
    total = None if choice.search else job.count_pages()
    if jobs.scored and not choice.search:
        [scored] = job.db.execute(
            f"SELECT count(*) FROM pages WHERE {' AND '.join(['score IS NOT NULL', *tests])}", values
        ).fetchone()
        total = scored if tests else total
    keys = {name: name for name in columns} | {"fetched_at": "id", "title": "title COLLATE NOCASE"}
    order = _order(choice.sort, keys) or ("score DESC" if jobs.scored else "id")
    if jobs.scored and order.startswith("score") and not choice.search and scored == total:
        tests.append("score IS NOT NULL")  # which lets the index be used
    rows = _select(job.db, "pages", list(columns), tests, values, order, choice.start)
    found = _found(columns, rows, total, choice)
    for row in found.rows:
        row["concepts"] = json.loads(row.get("concepts") or "[]")
    return found


class SortableTable:
    """A table that has been worked out, in a temporary database."""

    def __init__(self, table: Table) -> None:
        self._columns, self._lock = table.columns, Lock()
        self._names = {name: f"c{number}" for number, name in enumerate(table.columns)}
        self._db = sqlite3.connect("", check_same_thread=False)
        self._db.create_function("in_order", 1, _in_order, deterministic=True)
        self._db.execute(f"CREATE TABLE sheet ({', '.join(self._names.values())})")
        rows = ([_stored(row.get(name)) for name in self._names] for row in table.rows)
        insert = f"INSERT INTO sheet VALUES ({', '.join('?' * len(self._names))})"
        self._total = self._db.executemany(insert, rows).rowcount

    def find(self, choice: TableOptions) -> ResultPage:
        texts = [column for name, column in self._names.items() if self._columns[name] not in (int, float)]
        keys = {name: f"in_order({key})" if key in texts else key for name, key in self._names.items()}
        tests, values = _search(choice.search, texts)
        order = _order(choice.sort, keys) or "rowid"
        with self._lock:
            rows = _select(self._db, "sheet", [*self._names.values()], tests, values, order, choice.start)
        return _found(self._columns, rows, None if tests else max(self._total, 0), choice)


def sheet_of(make: Callable[[Jobs], Table]) -> Callable[[Jobs], SortableTable]:
    return lambda jobs: SortableTable(make(jobs))


def _search(text: str, columns: Sequence[str]) -> tuple[list[str], list[object]]:
    if len(text) > MAX_SEARCH:
        raise InputError(f"A search may have {MAX_SEARCH} characters; shorten it.")
    tests, values = [], list[object]()
    for word in text.split():
        if word.isascii():
            test, pattern = "LIKE ? ESCAPE '\\'", "%" + re.sub(r"[\\%_]", r"\\\g<0>", word) + "%"
        else:  # LIKE knows only ASCII's capitals
            test = "GLOB ?"
            pattern = "*" + "".join(c if c in "]^" else f"[{c}{c.swapcase()[0]}]" for c in word) + "*"
        tests.append(f"({' OR '.join(f'{column} {test}' for column in columns)})")
        values += [pattern] * len(columns)
    return tests, values


def _order(sort: str, keys: dict[str, str]) -> str | None:
    return f"{keys[sort[1:]]} {'DESC' if sort[0] == '-' else 'ASC'}" if sort[1:] in keys else None


def _select(
    db: sqlite3.Connection,
    table: str,
    names: list[str],
    tests: list[str],
    values: list[object],
    order: str,
    start: int,
) -> list[tuple[object, ...]]:
    """One row more than is shown. Only ids are sorted."""
    query = (
        f"SELECT rowid FROM {table} WHERE {' AND '.join(tests) or 1} ORDER BY {order}, rowid LIMIT ? OFFSET ?"
    )
    ids = db.execute(query, [*values, ROWS + 1, start]).fetchall()
    return [
        db.execute(f"SELECT {', '.join(names)} FROM {table} WHERE rowid = ?", one).fetchone() for one in ids
    ]


def _found(
    columns: dict[str, type], rows: list[tuple[object, ...]], total: int | None, choice: TableOptions
) -> ResultPage:
    if total is None and len(rows) <= ROWS and (rows or not choice.start):
        total = choice.start + len(rows)
    return ResultPage(
        columns, [dict(zip(columns, row, strict=True)) for row in rows[:ROWS]], total, len(rows) > ROWS
    )


def _stored(value: object) -> object:
    value = ", ".join(value) if isinstance(value, list) else value
    return value.encode(errors="replace").decode() if isinstance(value, str) else value


def _in_order(text: str | None) -> str:
    """Puts £7 before £10, and that before £1,200."""
    return _NUMBER.sub(lambda number: number[0].replace(",", "").zfill(20), (text or "")[:200].casefold())
