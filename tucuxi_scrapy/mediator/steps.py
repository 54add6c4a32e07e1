"""A plan before it is ordered: a step for each table that the query names, and several for a class."""

from dataclasses import dataclass

from sqlglot import exp

from tucuxi_scrapy.mediator.classes import required_tables
from tucuxi_scrapy.mediator.model import Class, Model, ModelTable
from tucuxi_scrapy.mediator.rules import relation_of
from tucuxi_scrapy.mediator.statement import Statement


@dataclass(eq=False)
class Step:
    """Loads some columns for one reference to a table or class."""

    relation: ModelTable | Class
    columns: set[str]
    item: exp.Expr | None  # the reference in the query
    after: "Step | None" = None  # the step that loads the rows to which this one adds columns

    def __str__(self) -> str:
        name = self.relation.name
        alias = self.item.alias if self.item else name
        label = name if alias.lower() == name.lower() else f"{name} {alias}"
        return f"{label} ({', '.join(sorted(self.columns))})" if self.after else label


def unordered_plan(statement: Statement, model: Model) -> list[Step]:
    if not statement.tree:
        return [Step(model.relations[name], columns, None) for name, columns in statement.columns.items()]
    steps = []
    for item in statement.tree.find_all(exp.Table, bfs=False):
        if relation := relation_of(item, model):
            steps += _steps(relation, statement.columns[relation.name], item, model)
    return steps


def _steps(relation: ModelTable | Class, columns: set[str], item: exp.Expr, model: Model) -> list[Step]:
    """A class with a key gets its rows first, so that conditions on them narrow its other sources."""
    if isinstance(relation, ModelTable) or not relation.key:
        return [Step(relation, columns, item)]
    first = Step(relation, {relation.key}, item)
    steps = {frozenset(required_tables(model, relation.name, [])): first}
    for column in sorted(columns):
        tables = frozenset(required_tables(model, relation.name, [column]))
        steps.setdefault(tables, Step(relation, set(), item, first)).columns.add(column)
    return list(steps.values())
