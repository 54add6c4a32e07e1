"""Writes the probe of a step: a query over the steps before it, whose result binds the step's columns."""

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


class _Offer(NamedTuple):
    """Where the values of a column come from."""

    value: exp.Expr
    origins: list[exp.Expr]  # the parts of the query that it was made from
    item: exp.Expr | None = None  # a list of values


class Prober:
    def __init__(self, model: Model, plan: list[Step], step: Step, done: Collection[Step]) -> None:
        self._model, self._plan, self._step, self._done = model, plan, step, done
        self._context = rules.context_of(step.item, model) if step.item else rules.Context([], [])
        self._equal = rules.implied_equalities(self._context, model)
        self._bound: dict[str, _Offer] = {}  # by the column's name in lower case

    def probe(self) -> Probe | None:
        step = self._step
        columns = self._bindable()
        if step.after and step.item and any(item is step.item for item in self._context.items):
            key = exp.column(columns[0], step.item.alias, quoted=True)
            return self._written(columns, [key], [step.item], [])
        offers = {column: offer for column in columns if (offer := next(self._offers(column), None))}
        if not offers:
            return None
        for column, offer in offers.items():
            # The cast gives the value the affinity that the column would.
            kind = declared(step.relation.columns[column])
            cast = exp.var(f"CAST({offer.value.sql('sqlite')} AS {kind})")
            self._bound[column.lower()] = offer._replace(value=cast)
        bound = self._bound.values()
        origins = [origin for offer in bound for origin in offer.origins]
        return self._written([*offers], [o.value for o in bound], origins, [o.item for o in bound if o.item])

    def _bindable(self) -> list[str]:
        relation = self._step.relation
        if isinstance(relation, ModelTable):
            return relation.inputs or ([URL] if relation.source else [])
        return (
            [relation.key] if relation.key else [c for c, kind in relation.columns.items() if not kind.many]
        )

    def _offers(self, column: str) -> Iterator[_Offer]:
        for left, right in self._equal:
            if self._is_own(left, column) and self._can_bind(column, right):
                yield _Offer(right, [right])
        for condition in self._context.conditions:
            choices = self._choices(column, condition) if rules.is_plain(condition) else None
            if not choices:
                continue
            if len(choices) == 1 and not isinstance(choices[0], exp.Subquery):
                yield _Offer(choices[0], choices)
            elif not any(self._outside(choice) for choice in choices):
                alias = exp.to_identifier(f"values of {column}", quoted=True).sql("sqlite")
                lists = [f"SELECT * FROM {c.sql('sqlite')}" for c in choices if isinstance(c, exp.Subquery)]
                others = (c for c in choices if not isinstance(c, exp.Subquery) and not c.is_string)
                if constants := ", ".join(f"({constant.sql('sqlite')})" for constant in others):
                    lists.append(f"VALUES {constants}")
                # SQLite is slow to compile a long list of VALUES.
                texts = exp.Literal.string(json.dumps([c.name for c in choices if c.is_string]))
                lists.append(f"SELECT value FROM json_each({texts.sql('sqlite')})")
                listed = f"(SELECT NULL AS value UNION ALL {' UNION ALL '.join(lists)}) AS {alias}"
                yield _Offer(exp.var(f"{alias}.value"), choices, exp.var(listed))

    def _choices(self, column: str, test: exp.Expr) -> list[exp.Expr] | None:
        """The values and subqueries of which the test makes the column equal one."""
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
        # Beside a column of numbers, the texts 1 and 01 are equal.
        is_exact = isinstance(self._step.relation, ModelTable) or all(
            rules.type_of(value.unnest(), self._model) == own
            for value in values
            if isinstance(value.unnest(), exp.Column | exp.Select)
        )
        return is_exact and self._is_ready(choice)

    def _is_own(self, node: exp.Expr, column: str) -> bool:
        is_named = isinstance(node, exp.Column) and node.name.lower() == column.lower()
        return is_named and isinstance(node, exp.Column) and rules.item_of(node) is self._step.item

    def _outside(self, node: exp.Expr) -> list[exp.Expr | None]:
        """The items outside a node that its columns belong to, bound ones apart."""
        inside = {id(part) for part in node.walk()}
        columns = (c for c in node.find_all(exp.Column) if not any(self._is_own(c, b) for b in self._bound))
        return [item for item in map(rules.item_of, columns) if id(item) not in inside]

    def _is_ready(self, node: exp.Expr) -> bool:
        """Whether the steps done so far are enough to compute it."""
        waiting = [step for step in self._plan if step not in self._done]
        if not rules.is_plain(node) or any(s.item is t and not s.after for t in node.walk() for s in waiting):
            return False
        for column in node.find_all(exp.Column):
            item = rules.item_of(column)
            lacking = {name.lower() for step in waiting if step.item is item for name in step.columns}
            if column.name.lower() in lacking and not any(self._is_own(column, b) for b in self._bound):
                return False
        present = {id(item) for item in self._context.items}
        return all(item and id(item) in present and self._is_ready(item) for item in self._outside(node))

    def _reach(self, node: exp.Expr) -> set[int]:
        """The items that must be in the probe for it."""
        return {own for item in self._outside(node) if item for own in (id(item), *self._reach(item))}

    def _written(
        self, columns: list[str], values: list[exp.Expr], origins: list[exp.Expr], lists: list[exp.Expr]
    ) -> Probe:
        tests = [([c], self._text(c)) for c in self._context.conditions if self._is_ready(c)]
        tests += [
            (list(pair), " = ".join(map(self._text, pair)))
            for pair in self._equal
            if all(map(self._is_ready, pair))
        ]
        # Items that no condition connects would only multiply the rows.
        reached = {own for origin in origins for own in (id(origin), *self._reach(origin))}
        reaches = [{own for part in parts for own in self._reach(part)} for parts, _ in tests]
        for (parts, _), reach in zip(tests, reaches, strict=True):
            if any(self._is_own(c, name) for part in parts for c in part.walk() for name in self._bound):
                reached |= reach
        while more := {own for reach in reaches if reach & reached for own in reach} - reached:
            reached |= more
        tests = [test for test, reach in zip(tests, reaches, strict=True) if reach <= reached]
        items = [item for item in self._context.items if id(item) in reached]

        sql = f"SELECT DISTINCT {', '.join(value.sql('sqlite') for value in values)}"
        if items or lists:
            sql += f" FROM {', '.join([*map(self._text, items), *(own.sql('sqlite') for own in lists)])}"
        if tests:
            sql += f" WHERE {' AND '.join(f'({text})' for _, text in tests)}"
        used = [*items, *origins, *(part for parts, _ in tests for part in parts)]
        read = {id(table) for part in used for table in part.find_all(exp.Table)}
        return Probe(sql, columns, [s for s in self._plan if id(s.item) in read and s in self._done])

    def _text(self, node: exp.Expr) -> str:
        """As SQL, with the bound columns replaced by their values."""
        twin = exp.Paren(this=node.copy())
        for original, copied in list(zip(node.walk(), twin.this.walk(), strict=True)):
            for name, offer in self._bound.items():
                if self._is_own(original, name):
                    copied.replace(offer.value.copy())
        return str(twin.this.sql("sqlite"))
