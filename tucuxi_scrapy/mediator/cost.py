"""The cost model: the pages that a step would fetch. Kept pages are free."""

from typing import NamedTuple

from tucuxi_scrapy.mediator.classes import footprint
from tucuxi_scrapy.mediator.engine import Engine
from tucuxi_scrapy.mediator.model import ModelTable
from tucuxi_scrapy.mediator.probes import Probe
from tucuxi_scrapy.mediator.steps import Step
from tucuxi_scrapy.mediator.store import EVERYTHING, Bindings, RowStore

LIST_RECORDS = 50  # on a list page of a source that was never read


class Estimate(NamedTuple):
    pages: dict[str, float]  # by table
    rows: float
    is_exact: bool
    store: RowStore  # with what the step finds among kept pages

    @property
    def cost(self) -> float:
        return sum(self.pages.values())


def bindings_of(probe: Probe | None, store: RowStore, engine: Engine) -> Bindings:
    if not probe:
        return EVERYTHING
    for name in {step.relation.name for step in probe.steps}:
        engine.fill(name, store.rows(name))
    return [dict(zip(probe.columns, row, strict=True)) for row in engine.run(probe.sql)[1]]


def estimate(
    step: Step, probe: Probe | None, store: RowStore, engine: Engine, earlier: dict[Step, Estimate]
) -> Estimate:
    """Counts the pages whose URLs are known, and guesses at those that unread pages will name."""
    model, trial = store.model, store.trial()
    inputs = [earlier[own] for own in probe.steps if own in earlier] if probe else []
    is_bound = all(own.is_exact and not own.pages for own in inputs)
    bindings = bindings_of(probe, store, engine)
    if probe and not is_bound:
        # Of no row, but a template that lacks an input is found out.
        store.trial().load(step.relation.name, step.columns, [dict.fromkeys(probe.columns)])
    trial.load(step.relation.name, step.columns, bindings)
    tables = [model.tables[name] for name in footprint(model, step.relation.name, step.columns)]
    for table in tables:
        if not is_bound and table.urls and not table.inputs:
            trial.load(table.name, [], EVERYTHING)
    unread = {table.name: float(len(trial.missing[table.name])) for table in tables}
    pages = {name: count - len(store.missing[name]) for name, count in unread.items()}

    def rows_of(table: ModelTable) -> float:
        return len(trial.rows(table.name)) + unread[table.name] * _records_per_page(table, store)

    def guess(table: ModelTable) -> float:
        """A join is taken to give as many rows as its smallest side."""
        limits = [] if is_bound else [own.rows for own in inputs]
        if table.link:
            parent = model.tables[table.link[0]]
            if limits or unread[parent.name]:
                return min([*limits, rows_of(parent)])
        elif table.inputs:
            others = [rows_of(other) for other in tables if unread[other.name] and not other.inputs]
            return min(limits or others, default=0) * len(table.urls)
        return 0

    is_exact = True
    for table in reversed(tables):  # a table that names pages comes before them
        if (guessed := guess(table)) > pages[table.name]:
            pages[table.name] = unread[table.name] = guessed
            is_exact = False
    unknown = max(unread[table.name] * _records_per_page(table, store) for table in tables)
    rows = max(len(trial.rows(step.relation.name)), unknown)
    if step.after in earlier:
        rows = earlier[step.after].rows
    pages = {name: count for name, count in pages.items() if count or trial.missing[name]}
    return Estimate(pages, rows, is_exact and is_bound, trial)


def _records_per_page(table: ModelTable, store: RowStore) -> float:
    if not table.source:
        return 0
    known = store.pages.records_per_page(table.source)
    return (LIST_RECORDS if table.source.wrapper.rules.is_list else 1) if known is None else known
