"""Builds the probe of a step: a query over earlier steps, whose result says which rows the step needs."""

import json
from collections.abc import Collection, Iterator
from typing import NamedTuple

from sqlglot import exp

from tucuxi_scrapy.mediator import rules
from tucuxi_scrapy.mediator.engine import declared
from tucuxi_scrapy.mediator.model import URL, Model, ModelTable
from tucuxi_scrapy.mediator.steps import Step


class Probe(NamedTuple):
    sql: str
    columns: list[str]  # that it binds
    steps: list[Step]  # whose rows it reads


class _Binding(NamedTuple):
    """Where the values of a column come from."""

    value: exp.Expr
    origins: list[exp.Expr]  # the parts of the query that it was made from
    item: exp.Expr | None = None  # the subquery that lists the values, if there are several


class _Condition(NamedTuple):
    parts: list[exp.Expr]  # the condition, or the two sides of an implied equality
    sql: str
    items: set[int]  # the ids of the tables and subqueries that it reads


class ProbeBuilder:
    def __init__(self, model: Model, plan: list[Step], step: Step, done: Collection[Step]) -> None:
        self._model, self._plan, self._step, self._done = model, plan, step, done
        self._context = rules.context_of(step.item, model) if step.item else rules.Context([], [])
        self._equal = rules.implied_equalities(self._context, model)
        self._bound: dict[str, _Binding] = {}  # by the column's name in lower case

    def probe(self) -> Probe | None:
        step = self._step
        columns = self._bindable_columns()
        if step.after and step.item and any(item is step.item for item in self._context.items):
            key = exp.column(columns[0], step.item.alias, quoted=True)
            return self._build(columns, [key], [step.item], [])
        bindings = {
            column: binding for column in columns if (binding := next(self._bindings_for(column), None))
        }
        if not bindings:
            return None
        for column, binding in bindings.items():
            # The cast gives the value the affinity that the column would.
            kind = declared(step.relation.columns[column])
            cast = exp.var(f"CAST({binding.value.sql('sqlite')} AS {kind})")
            self._bound[column.lower()] = binding._replace(value=cast)
        bound = self._bound.values()
        origins = [origin for binding in bound for origin in binding.origins]
        return self._build([*bindings], [o.value for o in bound], origins, [o.item for o in bound if o.item])

    def _bindable_columns(self) -> list[str]:
        relation = self._step.relation
        if isinstance(relation, ModelTable):
            return relation.inputs or ([URL] if relation.source else [])
        return (
            [relation.key] if relation.key else [c for c, kind in relation.columns.items() if not kind.many]
        )

    def _bindings_for(self, column: str) -> Iterator[_Binding]:
        for left, right in self._equal:
            if self._is_own(left, column) and self._can_bind(column, right):
                yield _Binding(right, [right])
        for condition in self._context.conditions:
            choices = self._choices(column, condition) if rules.is_plain(condition) else None
            if not choices:
                continue
            if len(choices) == 1 and not isinstance(choices[0], exp.Subquery):
                yield _Binding(choices[0], choices)
            elif not any(self._outer_items(choice) for choice in choices):
                yield _list_binding(column, choices)

    def _choices(self, column: str, test: exp.Expr) -> list[exp.Expr] | None:
        """The values and subqueries, one of which the column must equal to pass the test."""
        choices = []
        for part in test.flatten() if isinstance(test, exp.Or) else [test]:
            if isinstance(part, exp.EQ) and self._is_own(part.expression, column):
                choices.append(part.this)
            elif isinstance(part, exp.EQ | exp.In) and self._is_own(part.this, column):
                choices += [operand for operand in part.iter_expressions() if operand is not part.this]
            else:
                return None
        return choices if all(self._can_bind(column, choice) for choice in choices) else None

    def _can_bind(self, column: str, choice: exp.Expr) -> bool:
        values = [choice]
        if isinstance(choice, exp.Subquery):
            values = [select.selects[0].unalias() for select in choice.find_all(exp.Select)]
        elif not all(isinstance(node, rules.VALUES) for node in choice.walk()):
            return False
        own = self._step.relation.columns[column]
        # The types must match: compared with a column of numbers, the texts '1' and '01' are equal.
        is_exact = isinstance(self._step.relation, ModelTable) or all(
            rules.type_of(value.unnest(), self._model) == own
            for value in values
            if isinstance(value.unnest(), exp.Column | exp.Select)
        )
        return is_exact and self._is_ready(choice)

    def _is_own(self, node: exp.Expr, column: str) -> bool:
        is_named = isinstance(node, exp.Column) and node.name.lower() == column.lower()
        return is_named and isinstance(node, exp.Column) and rules.item_of(node) is self._step.item

    def _outer_items(self, node: exp.Expr) -> list[exp.Expr | None]:
        """The tables and subqueries outside the node that its unbound columns belong to."""
        inside = {id(part) for part in node.walk()}
        columns = (c for c in node.find_all(exp.Column) if not self._is_bound(c))
        return [item for item in map(rules.item_of, columns) if id(item) not in inside]

    def _is_ready(self, node: exp.Expr) -> bool:
        """Whether the steps done so far are enough to compute it."""
        waiting = [step for step in self._plan if step not in self._done]
        if not rules.is_plain(node) or any(s.item is t and not s.after for t in node.walk() for s in waiting):
            return False
        for column in node.find_all(exp.Column):
            item = rules.item_of(column)
            lacking = {name.lower() for step in waiting if step.item is item for name in step.columns}
            if column.name.lower() in lacking and not self._is_bound(column):
                return False
        present = {id(item) for item in self._context.items}
        return all(item and id(item) in present and self._is_ready(item) for item in self._outer_items(node))

    def _required_items(self, node: exp.Expr) -> set[int]:
        """The ids of the tables and subqueries that a probe needs to compute the node."""
        return {
            own for item in self._outer_items(node) if item for own in (id(item), *self._required_items(item))
        }

    def _build(
        self, columns: list[str], values: list[exp.Expr], origins: list[exp.Expr], lists: list[exp.Expr]
    ) -> Probe:
        items, conditions = self._connected(origins, self._ready_conditions())
        sql = f"SELECT DISTINCT {', '.join(value.sql('sqlite') for value in values)}"
        if items or lists:
            sql += f" FROM {', '.join([*map(self._sql_of, items), *(own.sql('sqlite') for own in lists)])}"
        if conditions:
            sql += f" WHERE {' AND '.join(f'({condition.sql})' for condition in conditions)}"
        used = [*items, *origins, *(part for condition in conditions for part in condition.parts)]
        read = {id(table) for part in used for table in part.find_all(exp.Table)}
        return Probe(
            sql, columns, [step for step in self._plan if id(step.item) in read and step in self._done]
        )

    def _ready_conditions(self) -> list[_Condition]:
        """The query's conditions, and the equalities that they imply, as far as they can be computed yet."""
        groups = [*([condition] for condition in self._context.conditions), *map(list, self._equal)]
        return [
            _Condition(
                parts,
                " = ".join(map(self._sql_of, parts)),
                {item for part in parts for item in self._required_items(part)},
            )
            for parts in groups
            if all(map(self._is_ready, parts))
        ]

    def _connected(
        self, origins: list[exp.Expr], conditions: list[_Condition]
    ) -> tuple[list[exp.Expr], list[_Condition]]:
        """The items and conditions that bear on the bound values. Other items would only multiply rows."""
        reached = {item for origin in origins for item in (id(origin), *self._required_items(origin))}
        for condition in conditions:
            if any(self._is_bound(node) for part in condition.parts for node in part.walk()):
                reached |= condition.items
        while more := {item for c in conditions if c.items & reached for item in c.items} - reached:
            reached |= more
        items = [item for item in self._context.items if id(item) in reached]
        return items, [condition for condition in conditions if condition.items <= reached]

    def _is_bound(self, node: exp.Expr) -> bool:
        return any(self._is_own(node, column) for column in self._bound)

    def _sql_of(self, node: exp.Expr) -> str:
        """As SQL, with the bound columns replaced by their values."""
        parenthesised = exp.Paren(this=node.copy())
        for original, copied in list(zip(node.walk(), parenthesised.this.walk(), strict=True)):
            for name, binding in self._bound.items():
                if self._is_own(original, name):
                    copied.replace(binding.value.copy())
        return str(parenthesised.this.sql("sqlite"))


def _list_binding(column: str, choices: list[exp.Expr]) -> _Binding:
    """Binds a column to any of several constants and subqueries, which become one item of the FROM clause."""
    alias = exp.to_identifier(f"values of {column}", quoted=True).sql("sqlite")
    selects = [f"SELECT * FROM {c.sql('sqlite')}" for c in choices if isinstance(c, exp.Subquery)]
    others = (c for c in choices if not isinstance(c, exp.Subquery) and not c.is_string)
    if constants := ", ".join(f"({constant.sql('sqlite')})" for constant in others):
        selects.append(f"VALUES {constants}")
    # SQLite is slow to compile a long list of VALUES.
    texts = exp.Literal.string(json.dumps([c.name for c in choices if c.is_string]))
    selects.append(f"SELECT value FROM json_each({texts.sql('sqlite')})")
    item = f"(SELECT NULL AS value UNION ALL {' UNION ALL '.join(selects)}) AS {alias}"
    return _Binding(exp.var(f"{alias}.value"), choices, exp.var(item))
