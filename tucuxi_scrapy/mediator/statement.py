"""Parses and checks a query, and gives the planner a tree in which every column names its table."""

import logging
from collections.abc import Iterable
from typing import NamedTuple

import sqlglot
from sqlglot import exp
from sqlglot.errors import ParseError, SqlglotError
from sqlglot.optimizer.qualify import qualify

from tucuxi_scrapy.errors import InputError
from tucuxi_scrapy.mediator.engine import Engine
from tucuxi_scrapy.mediator.local import quoted
from tucuxi_scrapy.mediator.model import Model
from tucuxi_scrapy.mediator.numbers import AS_NUMBER, ordered_columns, used_as_numbers

MAX_CHARACTERS = 100_000
MAX_TABLES = 40  # references to tables in one query; with more, fetches are not narrowed

logging.getLogger("sqlglot").setLevel(logging.ERROR)  # it warns of the statements that are refused here


class Statement(NamedTuple):
    sql: str  # as the user wrote it, but for aliases and for text that is used as a number
    columns: dict[str, set[str]]  # that it reads, by table or class
    tree: exp.Expr | None  # None if the planner cannot analyse it
    conversions: dict[str, str]  # from each call that was put in, to the column as it was written

    def as_written(self, name: str) -> str:
        """SQLite names a column of the result after its expression."""
        for call, column in self.conversions.items():
            name = name.replace(call, column)
        return name


def read_statement(sql: str, model: Model, engine: Engine) -> Statement:
    if len(sql) > MAX_CHARACTERS:
        raise InputError(f"The query is over {MAX_CHARACTERS:,} characters; put long lists in a CSV table.")
    literals = (node for node in _parse(sql).find_all(exp.Literal) if _is_compared(node))
    renamed = ((node, model.aliases[node.name]) for node in literals if node.name in model.aliases)
    sql = _edited(sql, ((node, exp.Literal.string(name).sql("sqlite")) for node, name in renamed))
    tree = _parse(sql)
    # SQLite would take a misspelt "column" for a string.
    names = (column.this for column in tree.find_all(exp.Column) if column.this.args.get("quoted"))
    columns = engine.columns_read(_edited(sql, ((name, quoted(name.name)) for name in names)))

    for name, implicit in _implicit_columns(tree, model).items():
        columns.setdefault(name, set()).update(implicit)
    engine.ordered, engine.ranged_as_text = ordered_columns(tree)
    sql, conversions = _with_numbers(sql, used_as_numbers(tree, model))
    return Statement(sql, columns, _resolved(_parse(sql) if conversions else tree, model), conversions)


def _with_numbers(sql: str, columns: Iterable[tuple[exp.Column, bool]]) -> tuple[str, dict[str, str]]:
    conversions = {}
    places = {
        (each.parts[0].meta["start"], each.this.meta["end"] + 1, each.name if is_strict else "")
        for each, is_strict in columns
    }
    for start, end, name in sorted(places, reverse=True):
        call = f" {AS_NUMBER}({sql[start:end]}, {exp.Literal.string(name).sql('sqlite')})"
        conversions[call] = conversions[call.lstrip()] = sql[start:end]
        sql = sql[:start] + call + sql[end:]
    return sql, conversions


def _implicit_columns(tree: exp.Expr, model: Model) -> dict[str, set[str]]:
    """What SQLite's authorizer misses: tables that are only counted, and columns that are joined by name."""
    joins = list(tree.find_all(exp.Join))
    shared = {name.name.lower() for join in joins for name in join.args.get("using") or []}
    is_natural = any(join.method for join in joins)
    tables = {table.name.lower() for table in [*tree.find_all(exp.Table), *_bare_tables(tree)]}
    return {
        name: {column for column in relation.columns if is_natural or column.lower() in shared}
        for name, relation in model.relations.items()
        if name.lower() in tables
    }


def _parse(sql: str) -> exp.Expr:
    try:
        trees = [
            tree for tree in sqlglot.parse(sql, "sqlite") if tree and not isinstance(tree, exp.Semicolon)
        ]
    except ParseError as error:
        near = "".join(f" at {e['highlight']!r} in line {e['line']}" for e in error.errors[:1])
        raise InputError(f"The query is not valid SQL{near}; correct it there.") from None
    except SqlglotError:
        raise InputError("The query is not valid SQL; close every quotation mark.") from None
    except RecursionError:
        raise InputError("The query is nested too deeply; simplify it.") from None
    if len(trees) != 1 or not isinstance(trees[0], exp.Select | exp.SetOperation):
        raise InputError("A query can only read; give one SELECT statement.")
    return trees[0]


def _is_compared(literal: exp.Literal) -> bool:
    parent = literal.parent
    is_test = isinstance(parent, exp.EQ | exp.NEQ | exp.In | exp.Is)
    return bool(parent and is_test and any(isinstance(e, exp.Column) for e in parent.iter_expressions()))


def _edited(sql: str, edits: Iterable[tuple[exp.Expr, str]]) -> str:
    places = {(node.meta["start"], node.meta["end"], text) for node, text in edits if "start" in node.meta}
    for start, end, text in sorted(places, reverse=True):
        sql = sql[:start] + text + sql[end + 1 :]
    return sql


def _bare_tables(tree: exp.Expr) -> list[exp.Expr]:
    """As in `x IN members`."""
    return [test.args["field"] for test in tree.find_all(exp.In) if test.args.get("field")]


def _resolved(tree: exp.Expr, model: Model) -> exp.Expr | None:
    if _bare_tables(tree) or not _inline_ctes(tree):
        return None
    for written in tree.find_all(exp.Coalesce):
        written.meta["is_written"] = True
    schema: dict[str, object] = {
        quoted(name): dict.fromkeys(map(quoted, relation.columns), "text")
        for name, relation in model.relations.items()
    }
    try:
        tree = qualify(
            tree,
            dialect="sqlite",
            schema=schema,
            expand_alias_refs=False,
            validate_qualify_columns=False,
        )
    except (SqlglotError, RecursionError):
        return None
    # For a column of USING, SQLite takes the left table's, with its affinity.
    for added in list(tree.find_all(exp.Coalesce)):
        if not added.meta.get("is_written"):
            added.replace(added.this)
    return tree


def _inline_ctes(tree: exp.Expr) -> bool:
    """Gives each use of a CTE its own copy. False if one is recursive, or the tree grows too large."""
    while clauses := list(tree.find_all(exp.With)):
        clause = clauses[-1]  # the innermost
        owner = clause.parent or tree
        for cte in list(clause.expressions):
            uses = [t for t in owner.find_all(exp.Table) if t.name.lower() == cte.alias.lower() and not t.db]
            if any(use.find_ancestor(exp.CTE) is cte or use.args.get("joins") for use in uses):
                return False
            for use in uses:
                alias = cte.args["alias"].copy()
                alias.set("this", exp.to_identifier(use.alias_or_name))
                use.replace(exp.Subquery(this=cte.this.copy(), alias=alias))
            cte.pop()
            if len(list(tree.find_all(exp.Table))) > MAX_TABLES:
                return False
        clause.pop()
    return len(list(tree.find_all(exp.Table))) <= MAX_TABLES
