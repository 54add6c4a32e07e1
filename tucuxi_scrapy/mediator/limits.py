"""Decides whether a query's LIMIT lets it stop before it has read all the pages of some tables."""

from typing import NamedTuple

from sqlglot import exp

from tucuxi_scrapy.mediator.classes import required_tables
from tucuxi_scrapy.mediator.engine import Engine
from tucuxi_scrapy.mediator.model import Model, ModelTable
from tucuxi_scrapy.mediator.rules import items_of, relation_of
from tucuxi_scrapy.mediator.statement import Statement

_NEED_ALL_ROWS = ("order", "group", "having", "distinct")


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
