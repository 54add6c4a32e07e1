"""Answers a query, or explains how it would."""

import json
from contextlib import closing
from itertools import count
from typing import Any, NamedTuple

from tucuxi_scrapy.mediator.classes import footprint
from tucuxi_scrapy.mediator.cost import bindings_of
from tucuxi_scrapy.mediator.engine import DECLARED, LIST, Engine
from tucuxi_scrapy.mediator.model import Model
from tucuxi_scrapy.mediator.search import Move, rewritten
from tucuxi_scrapy.mediator.sources import Pages
from tucuxi_scrapy.mediator.statement import Statement, read_statement
from tucuxi_scrapy.mediator.steps import Step, plain_plan
from tucuxi_scrapy.mediator.store import RowStore


class Answer(NamedTuple):
    columns: dict[str, type]
    rows: list[dict[str, Any]]
    failures: dict[str, str]  # with any, the answer is partial
    notes: list[str]


def answer(model: Model, sql: str, pages: Pages) -> Answer:
    with closing(Engine(model)) as engine:
        statement = read_statement(sql, model, engine)
        plan, store = plain_plan(statement, model), _store(model, statement, pages)
        done: list[Step] = []
        moves = list(rewritten(plan, done, store, engine))  # whole, to refuse it before any fetch
        move = moves[0] if moves else None
        while move:
            store.load(move.step.relation.name, move.step.columns, bindings_of(move.probe, store, engine))
            done.append(move.step)
            move = next(rewritten(plan, done, store, engine), None)  # now with counts for guesses
        for name in statement.columns:
            engine.fill(name, store.rows(name))
        names, rows = engine.run(statement.sql)
        kinds = engine.declared_types(statement.sql)
    typed = {name: _typed([row[n] for row in rows], kinds[n]) for n, name in enumerate(_apart(names))}
    return Answer(
        {name: kind for name, (kind, _) in typed.items()},
        [{name: values[n] for name, (_, values) in typed.items()} for n in range(len(rows))],
        store.failures,
        store.typist.notes,
    )


def explain(model: Model, sql: str, pages: Pages) -> list[str]:
    with closing(Engine(model)) as engine:
        statement = read_statement(sql, model, engine)
        moves = list(rewritten(plain_plan(statement, model), [], _store(model, statement, pages), engine))
    total = _pages(sum(move.estimate.cost for move in moves), all(move.estimate.is_exact for move in moves))
    return [*(f"{number}. {_line(move)}" for number, move in enumerate(moves, 1)), f"In all: {total}."]


def _line(move: Move) -> str:
    step, probe, estimate = move
    line = str(step)
    if probe:
        binders = ", ".join(dict.fromkeys(map(str, probe.steps))) or "the query"
        line += f", only for the {' and '.join(probe.columns)} given by {binders}"
    tables = [name for name, pages in estimate.pages.items() if pages]
    origin = f" of {', '.join(tables)}" if tables and tables != [step.relation.name] else ""
    return f"{line}: {_pages(estimate.cost, estimate.is_exact)}{origin}"


def _pages(number: float, is_exact: bool) -> str:
    return f"{'' if is_exact else 'about '}{number:,.0f} {'page' if round(number) == 1 else 'pages'}"


def _store(model: Model, statement: Statement, pages: Pages) -> RowStore:
    needed: dict[str, set[str]] = {}
    for name, columns in statement.columns.items():
        for table, own in footprint(model, name, columns).items():
            needed.setdefault(table, set()).update(own)
    return RowStore(model, needed, pages)


def _apart(names: list[str]) -> list[str]:
    unique: list[str] = []
    for name in names:
        numbered = (f"{name}_{n}" for n in count(2) if f"{name}_{n}" not in names + unique)
        unique.append(next(numbered) if name in unique else name)
    return unique


def _typed(values: list[Any], declared: str) -> tuple[type, list[Any]]:
    """One type for a column of the result, in which SQLite allows a mixture."""
    present = [value for value in values if value is not None]
    kinds = set(map(type, present)) or {{"INTEGER": int, "REAL": float}.get(declared, str)}
    if declared == LIST and all(map(_texts, present)):
        return list[str], [None if value is None else _texts(value) for value in values]
    kind: type = int if kinds == {int} else float if kinds <= {int, float} else str
    if declared == DECLARED["boolean"] and set(present) <= {0, 1}:
        kind = bool
    return kind, [None if v is None else v.hex() if isinstance(v, bytes) else kind(v) for v in values]


def _texts(value: object) -> list[str]:
    """Empty if it is no list, as the other side of a UNION may be."""
    try:
        members = json.loads(str(value))
    except (ValueError, RecursionError):
        return []
    return list(map(str, members)) if isinstance(members, list) else []
