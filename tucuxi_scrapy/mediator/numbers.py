"""Compares and orders text as numbers, where a query treats it so. The values stay as they are written.

SQLite alone would find "9" greater than 30, and put it after "10".
"""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache

from sqlglot import exp

from tucuxi_scrapy.mediator.model import Model

AS_NUMBER = "as_number"  # the function's name in SQL
BY_NUMBER = "by_number"  # the collation's
ALL_COLUMNS = "*"

_NUMBER = re.compile(r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?", re.ASCII)
_AMOUNT_OR_DATE = re.compile(r"(?!\d{4}-\d\d)(?:[-+$€£¥ ]{0,3}\d|[^\W\d]{3,10}\.? \d\d?,? \d{4})")
_RANGES = (exp.GT, exp.GTE, exp.LT, exp.LTE, exp.Between)
_EQUALITIES = (exp.EQ, exp.NEQ, exp.In, exp.Is)
_ARITHMETIC = (exp.Neg, exp.Add, exp.Sub, exp.Mul, exp.Div, exp.Mod)
_GIVE_NUMBERS = (*_ARITHMETIC, exp.Count, exp.Sum, exp.Avg, exp.Length, exp.Round, exp.Abs)
_GIVE_AN_OPERAND = (exp.Paren, exp.Alias, exp.Subquery, exp.Distinct, exp.Min, exp.Max, exp.Coalesce)


def plain_number(text: str) -> int | float | None:
    if not _NUMBER.fullmatch(text := text.strip()):
        return None
    is_whole = len(text) <= 20 and text.lstrip("+-").isdigit() and abs(int(text)) < 2**63
    return int(text) if is_whole else float(text)


def are_mostly_numbers(values: Iterable[object]) -> bool:
    texts = (value for value in values if isinstance(value, str))
    return sum(1 if _NUMBER.fullmatch(text) else -1 for text in texts) > 0


def compare_by_number(left: str, right: str) -> int:
    """Only the same text is equal, so that joins and groups keep "007" apart from "7"."""
    ours, theirs = _rank(left), _rank(right)
    return (ours > theirs) - (ours < theirs)


@lru_cache(2**16)
def _rank(text: str) -> tuple[bool, float, str]:
    start = _NUMBER.match(text)
    return not start, float(start[0]) if start else 0.0, text


def used_as_numbers(tree: exp.Expr, model: Model) -> Iterator[tuple[exp.Column, bool]]:
    """The columns that may hold text, and are summed or compared with a number.

    Each comes with whether it must hold one. In a test of equality, other text is merely unequal.
    """
    kinds = [(n.lower(), c.type) for each in model.relations.values() for n, c in each.columns.items()]
    texts = {name for name, kind in kinds if kind in ("text", "date")}
    dates = {name for name, kind in kinds if kind == "date"}
    numeric, looked_up = {name for name, _ in kinds} - texts, _looked_up(model)

    for node in tree.find_all(*_RANGES, *_EQUALITIES, exp.Sum, exp.Avg):
        subject, others = node.this, [each for each in node.iter_expressions() if each is not node.this]
        is_equality = isinstance(node, _EQUALITIES)
        typed = set() if is_equality else numeric  # in a join, SQLite converts by itself
        is_against_numbers = all(_is_number(each, typed) for each in others)
        values = others if _is_number(subject, typed) else [subject] if is_against_numbers else []
        for column in (each for value in values for each in _origins(value)):
            name = column.name.lower()
            is_left_alone = name in numeric or name in dates or (is_equality and name in looked_up)
            if isinstance(column, exp.Column) and not (column.is_star or is_left_alone):
                yield column, not is_equality


def unordered_example(values: Iterable[object]) -> str | None:
    """One of them, if most look like amounts or dates, which the alphabet would put in a wrong order."""
    texts = [value for value in values if isinstance(value, str)]
    found = list(filter(_AMOUNT_OR_DATE.match, texts))
    return found[0] if 2 * len(found) > len(texts) else None


def ordered_columns(tree: exp.Expr) -> tuple[set[str], set[str]]:
    """The names, in lower case, of those whose order counts, and of those that are ranged against text."""
    ordered, as_text = set[str](), set[str]()
    for node in tree.find_all(exp.Ordered, exp.Min, exp.Max, *_RANGES):
        operands = list[exp.Expr](node.iter_expressions())
        if isinstance(node, exp.Ordered) and node.this.is_int and (query := node.find_ancestor(exp.Query)):
            has_star, place = any(each.is_star for each in query.selects), int(node.this.to_py())
            operands = [exp.Star()] if has_star else query.selects[place - 1 : place]
        (as_text if any(each.is_string for each in operands) else ordered).update(_names(operands))
    aliases = [(alias.alias.lower(), _names([alias])) for alias in tree.find_all(exp.Alias)]
    while more := {name for alias, names in aliases if alias in ordered for name in names} - ordered:
        ordered |= more
    return ordered - as_text, as_text


def _is_number(value: exp.Expr, numeric_columns: set[str]) -> bool:
    return all(
        isinstance(each, _GIVE_NUMBERS)
        or each.is_number
        or (isinstance(each, exp.Cast) and each.to.is_type(*exp.DataType.NUMERIC_TYPES))
        or (isinstance(each, exp.Column) and each.name.lower() in numeric_columns)
        for each in _origins(value)
    )


def _names(values: list[exp.Expr]) -> set[str]:
    origins = (each for value in values for each in _origins(value))
    return {each.name.lower() for each in origins if isinstance(each, exp.Column | exp.Star)}


def _origins(value: exp.Expr) -> list[exp.Expr]:
    """The expressions one of whose values this one gives unchanged."""
    if isinstance(value, exp.Select):
        parts = value.selects[:1]
    elif isinstance(value, _GIVE_AN_OPERAND):
        parts = [part for part in (value.this, *value.expressions) if part]
    else:
        return [value]
    return [origin for part in parts for origin in _origins(part)]


def _looked_up(model: Model) -> set[str]:
    """The columns whose values choose pages, so that `id = 7` has to stay as the planner knows it."""
    names = {name.lower() for table in model.tables.values() for name in table.inputs}
    for owner in model.classes.values():
        pairs = (pair for mapping in owner.sources.values() for pair in mapping.items())
        names |= {own.lower() for own, theirs in pairs if own == owner.key or theirs.lower() in names}
    return names
