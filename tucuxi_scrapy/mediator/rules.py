"""The rules of the algebra: which conditions a row must meet if it is to have any effect on the answer."""

from itertools import permutations
from typing import NamedTuple

from sqlglot import exp

from tucuxi_scrapy.mediator.model import Class, Model, ModelTable
from tucuxi_scrapy.mediator.numbers import AS_NUMBER
from tucuxi_scrapy.mediator.values import Column

COMPARISONS = (exp.EQ, exp.NEQ, exp.GT, exp.GTE, exp.LT, exp.LTE, exp.Like)
TESTS = (*COMPARISONS, exp.In, exp.Between, exp.Is)
FUNCTIONS = (exp.Lower, exp.Upper, exp.Trim, exp.Replace, exp.Substring)
VALUES = (exp.Column, exp.Identifier, exp.Literal, exp.Neg, exp.DPipe, exp.Paren, *FUNCTIONS)
PLAIN = {
    *TESTS,
    *VALUES,
    *(exp.And, exp.Or, exp.Not, exp.Null, exp.Boolean, exp.Add, exp.Sub, exp.Mul, exp.Length, exp.Exists),
    *(exp.Select, exp.Distinct, exp.Alias, exp.From, exp.Join, exp.Where, exp.Subquery, exp.Union),
    *(exp.Table, exp.TableAlias, exp.Anonymous),
}


class Context(NamedTuple):
    """A row matters only if, with some row of each of the other items, it meets all the conditions."""

    items: list[exp.Expr]
    conditions: list[exp.Expr]


def is_plain(tree: exp.Expr) -> bool:
    """Whether the expression is sure to keep its meaning when it is copied into another query."""
    return all(
        type(node) in PLAIN
        and not (isinstance(node, TESTS) and _has_nested_test(node))
        and not (isinstance(node, exp.Join) and (node.method or node.side in ("RIGHT", "FULL")))
        and not (isinstance(node, exp.TableAlias) and node.columns)
        and not (isinstance(node, exp.Anonymous) and node.name.lower() not in ("json_each", AS_NUMBER))
        and not (isinstance(node, exp.Table) and node.args.get("joins"))
        for node in tree.walk()
    )


def _has_nested_test(test: exp.Expr) -> bool:
    """Such a test is unsafe to rewrite, as parsers disagree on how `a = b IS NULL` groups."""
    return any(isinstance(operand, (*TESTS, exp.Not)) for operand in test.iter_expressions())


def items_of(select: exp.Expr) -> list[exp.Expr]:
    """The *items* of a SELECT: the tables and subqueries in its FROM and JOIN clauses."""
    return [clause.this for clause in [select.args.get("from_"), *select.args.get("joins", [])] if clause]


def item_of(column: exp.Column) -> exp.Expr | None:
    """The table or subquery that a column belongs to."""
    node: exp.Expr = column
    hidden = None  # a subquery in FROM cannot see its neighbours
    while node.parent and column.table:
        if isinstance(node, exp.Subquery) and isinstance(node.parent, exp.From | exp.Join):
            hidden = node.parent.parent if node.arg_key == "this" else hidden
        node = node.parent
        if isinstance(node, exp.Select) and node is not hidden:
            for item in items_of(node):
                if item.alias_or_name == column.table:
                    return item
    return None


def relation_of(item: exp.Expr | None, model: Model) -> ModelTable | Class | None:
    name = item.name.lower() if isinstance(item, exp.Table) else None
    return next((relation for own, relation in model.relations.items() if own.lower() == name), None)


def type_of(value: exp.Expr, model: Model) -> Column | None:
    """The type of the value, if it is a column of the model."""
    if not isinstance(value, exp.Column):
        return None
    item = item_of(value)
    if isinstance(item, exp.Subquery) and isinstance(item.this, exp.Select):
        return next((type_of(e.unalias(), model) for e in item.this.selects if e.alias == value.name), None)
    columns = relation.columns if (relation := relation_of(item, model)) else {}
    return next((kind for name, kind in columns.items() if name.lower() == value.name.lower()), None)


def context_of(item: exp.Expr, model: Model) -> Context:
    select = item.parent.parent if isinstance(item.parent, exp.From | exp.Join) else None
    if not isinstance(select, exp.Select):
        return Context([], [])
    items, conditions = _context_in(select, item)
    if items and (outer := _filtering_select(select)):
        around = _context_in(outer, None)
        if not {i.alias_or_name for i in items_of(select)} & {i.alias_or_name for i in around.items}:
            items, conditions = around.items + items, around.conditions + conditions
    return Context(items, conditions)


def _context_in(select: exp.Expr, target: exp.Expr | None) -> Context:
    """Inner joins commute, and selections move freely among them. A left join restricts only its right."""
    items, joins = items_of(select), select.args.get("joins", [])
    names = [item.alias_or_name for item in items]
    if any(join.side in ("RIGHT", "FULL") for join in joins) or len({*names} - {""}) < len(names):
        return Context([], [])
    optional = {join.this.alias_or_name: _conjuncts(join.args.get("on")) for join in joins if join.side}
    conditions = _conjuncts(where.this if (where := select.args.get("where")) else None)
    conditions += [c for join in joins if not join.side for c in _conjuncts(join.args.get("on"))]

    def with_required(conditions: list[exp.Expr]) -> list[exp.Expr]:
        """A left join is an inner one under a condition that its nulls cannot meet."""
        for condition in conditions:
            for name in _null_rejected_tables(condition):
                conditions += optional.pop(name, [])
        return conditions

    conditions = with_required(conditions)
    if target and target.alias_or_name in optional:
        # A condition on a left-joined item may be true of its null row, so it cannot narrow a fetch.
        conditions = [
            c for c in conditions if not any(own.table in optional for own in c.find_all(exp.Column))
        ]
        conditions += with_required(optional.pop(target.alias_or_name))
    return Context([item for item in items if item.alias_or_name not in optional], conditions)


def _filtering_select(select: exp.Expr) -> exp.Expr | None:
    """The SELECT around a subquery, if the subquery counts only for rows that meet its conditions."""
    node = select
    while node.parent and not isinstance(node.parent, exp.Select):
        node = node.parent
    outer = node.parent
    if outer and node.arg_key == "expressions":
        # An aggregate gives a row even when none meets them.
        return None if outer.find(exp.AggFunc, exp.Anonymous, exp.Having) else outer
    return outer if isinstance(node, exp.Where) else None


def _conjuncts(condition: exp.Expr | None) -> list[exp.Expr]:
    found, waiting = [], [condition] if condition else []
    while waiting:
        part = waiting.pop()
        if isinstance(part, exp.And | exp.Paren):
            waiting += reversed(list(part.iter_expressions()))
        else:
            found.append(part)
    return found


def _null_rejected_tables(condition: exp.Expr) -> list[str]:
    operands = []
    if isinstance(condition, COMPARISONS):
        operands = [condition.this, condition.expression]
    elif isinstance(condition, exp.In | exp.Between):
        operands = [condition.this]
    return [o.table for o in operands if isinstance(o, exp.Column) and not _has_nested_test(condition)]


def implied_equalities(context: Context, model: Model) -> list[tuple[exp.Expr, exp.Expr]]:
    """From a = b and b = c follows a = c, among constants and columns of one type."""
    groups: list[list[exp.Expr]] = []
    for test in context.conditions:
        if isinstance(test, exp.EQ):
            sides = [test.this, test.expression]
            kinds = [type_of(side, model) for side in sides if not isinstance(side, exp.Literal)]
            if len(set(kinds)) == 1 and kinds[0]:
                overlapping = [g for g in groups if any(s in g for s in sides if isinstance(s, exp.Column))]
                groups = [group for group in groups if group not in overlapping]
                groups.append(list(dict.fromkeys([*(e for group in overlapping for e in group), *sides])))
    pairs = (pair for group in groups if len(group) > 2 for pair in permutations(group, 2))
    return [(left, right) for left, right in pairs if isinstance(left, exp.Column)]
