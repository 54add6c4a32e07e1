"""Answers a query, or explains how it would."""

import json
from contextlib import closing
from itertools import count
from math import ceil
from typing import Any, NamedTuple

from sqlglot import exp

from tucuxi_scrapy.mediator.classes import required_tables
from tucuxi_scrapy.mediator.cost import PlannedStep, bindings_of, order_steps
from tucuxi_scrapy.mediator.engine import DECLARED, LIST, Engine
from tucuxi_scrapy.mediator.model import Model, ModelTable
from tucuxi_scrapy.mediator.rules import items_of, relation_of
from tucuxi_scrapy.mediator.sources import Pages
from tucuxi_scrapy.mediator.statement import Statement, read_statement
from tucuxi_scrapy.mediator.steps import Step, unordered_plan
from tucuxi_scrapy.mediator.store import RowStore

_NEED_ALL_ROWS = ("order", "group", "having", "distinct")

BATCH_GROWTH = 1.5  # of the pages read of a table, while a LIMIT lacks rows


class EarlyStop(NamedTuple):
    rows: int  # that are enough
    first_batches: dict[str, int]  # pages, for each table of which a part will do


def early_stop(statement: Statement, model: Model, engine: Engine) -> EarlyStop:
    """A part of a table will do if its other rows could only add to the answer. The engine must be empty."""
    tree, never = statement.tree, EarlyStop(0, {})
    if not isinstance(tree, exp.Select) or any(map(tree.args.get, _NEED_ALL_ROWS)) or tree.find(exp.Window):
        return never
    joins = tree.args.get("joins", [])
    rows = _number(tree, "limit")
    if rows is None or any(join.side in ("RIGHT", "FULL") for join in joins):
        return never
    if engine.run(statement.sql)[1]:  # only an aggregate makes a row out of none
        return never
    inner = {id(item) for item in items_of(tree)} - {id(join.this) for join in joins if join.side}
    in_part, whole = set[str](), set[str]()
    for item in tree.find_all(exp.Table):
        if relation := relation_of(item, model):
            # A class's row may take a column from any page of its sources.
            only_adds = id(item) in inner and isinstance(relation, ModelTable)
            tables = required_tables(model, relation.name, statement.columns[relation.name])
            (in_part if only_adds else whole).update(tables)
    wanted = max(1, rows + (_number(tree, "offset") or 0))
    sources = (source for name, source in model.sources.items() if name in in_part - whole)
    return EarlyStop(rows, {source.name: 1 if source.wrapper.rules.is_list else wanted for source in sources})


def _number(select: exp.Select, clause: str) -> int | None:
    value = node.expression if (node := select.args.get(clause)) else None
    return int(value.name) if isinstance(value, exp.Literal) and value.is_int else None


class Answer(NamedTuple):
    columns: dict[str, type]
    rows: list[dict[str, Any]]
    failures: dict[str, str]  # by URL; if there are any, the answer is partial
    notes: list[str]
    lost: list[str]  # what most pages did not give; if there is any, the answer cannot be trusted


def answer(model: Model, sql: str, pages: Pages) -> Answer:
    with closing(Engine(model)) as engine:
        statement = read_statement(sql, model, engine)
        plan, store = unordered_plan(statement, model), _row_store(model, statement, pages)
        stop = early_stop(statement, model, engine)
        store.allowed = dict(stop.first_batches)
        while True:
            _load(plan, store, engine)
            for name in statement.columns:
                engine.fill(name, store.rows(name))
            names, rows = engine.run(statement.sql)
            if not store.cut_short or len(rows) >= stop.rows:
                break
            # The table read last grows first, as the rows of the others may name more of its pages.
            last, store.cut_short = store.cut_short[-1], []
            store.allowed[last] = ceil(store.allowed[last] * BATCH_GROWTH)
        kinds = engine.declared_types(statement.sql)
    losses = store.losses()
    typed = {
        name: _with_one_type([row[n] for row in rows], kinds[n])
        for n, name in enumerate(_unique_names([*map(statement.as_written, names)]))
    }
    return Answer(
        {name: kind for name, (kind, _) in typed.items()},
        [{name: values[n] for name, (_, values) in typed.items()} for n in range(len(rows))],
        store.failures,
        [loss.text for loss in losses if not loss.is_grave]
        + store.converter.notes
        + [*engine.notes.values()],
        [loss.text for loss in losses if loss.is_grave],
    )


def _load(plan: list[Step], store: RowStore, engine: Engine) -> None:
    done: list[Step] = []
    ordered = list(order_steps(plan, done, store, engine))  # an impossible plan fails here
    planned = ordered[0] if ordered else None
    while planned:
        store.load(
            planned.step.relation.name, planned.step.columns, bindings_of(planned.probe, store, engine)
        )
        done.append(planned.step)
        # Planned again, as the rows just loaded replace estimates with counts.
        planned = next(order_steps(plan, done, store, engine), None)


def explain(model: Model, sql: str, pages: Pages) -> list[str]:
    with closing(Engine(model)) as engine:
        statement = read_statement(sql, model, engine)
        stop = early_stop(statement, model, engine)
        ordered = list(
            order_steps(unordered_plan(statement, model), [], _row_store(model, statement, pages), engine)
        )
    total = _page_count(
        sum(planned.estimate.cost for planned in ordered),
        all(planned.estimate.is_exact for planned in ordered),
    )
    return [
        *(f"{number}. {_describe(planned)}" for number, planned in enumerate(ordered, 1)),
        f"In all: {total}{', or fewer once LIMIT has its rows' * bool(stop.first_batches)}.",
    ]


def _describe(planned: PlannedStep) -> str:
    step, probe, estimate = planned
    line = str(step)
    if probe:
        given_by = ", ".join(dict.fromkeys(map(str, probe.steps))) or "the query"
        line += f", only for the {' and '.join(probe.columns)} given by {given_by}"
    tables = [name for name, pages in estimate.pages.items() if pages]
    origin = f" of {', '.join(tables)}" if tables and tables != [step.relation.name] else ""
    sources = (estimate.store.model.sources[name] for name in tables)
    onward = ", and those that next links lead to" * any(source.follows_next for source in sources)
    return f"{line}: {_page_count(estimate.cost, estimate.is_exact)}{origin}{onward}"


def _page_count(number: float, is_exact: bool) -> str:
    return f"{'' if is_exact else 'about '}{number:,.0f} {'page' if round(number) == 1 else 'pages'}"


def _row_store(model: Model, statement: Statement, pages: Pages) -> RowStore:
    needed: dict[str, set[str]] = {}
    for name, columns in statement.columns.items():
        for table, own in required_tables(model, name, columns).items():
            needed.setdefault(table, set()).update(own)
    return RowStore(model, needed, pages)


def _unique_names(names: list[str]) -> list[str]:
    unique: list[str] = []
    for name in names:
        numbered = (f"{name}_{n}" for n in count(2) if f"{name}_{n}" not in names + unique)
        unique.append(next(numbered) if name in unique else name)
    return unique


def _with_one_type(values: list[Any], declared: str) -> tuple[type, list[Any]]:
    """Converts a column of the result to one type, as SQLite allows a mixture."""
    present = [value for value in values if value is not None]
    kinds = set(map(type, present)) or {{"INTEGER": int, "REAL": float}.get(declared, str)}
    if declared == LIST and all(map(_list_items, present)):
        return list[str], [None if value is None else _list_items(value) for value in values]
    kind: type = int if kinds == {int} else float if kinds <= {int, float} else str
    if declared == DECLARED["boolean"] and set(present) <= {0, 1}:
        kind = bool
    return kind, [None if v is None else v.hex() if isinstance(v, bytes) else kind(v) for v in values]


def _list_items(value: object) -> list[str]:
    """The items of a JSON list, or none for another value, such as a UNION's other side may give."""
    try:
        members = json.loads(str(value))
    except (ValueError, RecursionError):
        return []
    return list(map(str, members)) if isinstance(members, list) else []
