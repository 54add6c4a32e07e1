"""The pages that a step would fetch, and the greedy order of a plan's steps. Cached pages are free."""

from collections.abc import Iterator
from typing import NamedTuple

from tucuxi_scrapy.mediator.classes import required_tables
from tucuxi_scrapy.mediator.engine import Engine
from tucuxi_scrapy.mediator.model import ModelTable
from tucuxi_scrapy.mediator.probes import Probe, ProbeBuilder
from tucuxi_scrapy.mediator.steps import Step
from tucuxi_scrapy.mediator.store import EVERYTHING, Bindings, RowStore, UnboundInputError

ASSUMED_LIST_RECORDS = 50  # on a list page of a source that was never read


class Estimate(NamedTuple):
    pages: dict[str, float]  # by table
    rows: float
    is_exact: bool
    store: RowStore  # with the rows that the step would find in the cache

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
    """Counts the pages whose URLs are known, and estimates those that unread pages will link to."""
    inputs = [earlier[own] for own in probe.steps if own in earlier] if probe else []
    is_bound = all(
        own.is_exact and not own.pages for own in inputs
    )  # every row that the probe reads is known
    names = required_tables(store.model, step.relation.name, step.columns)
    tables = [store.model.tables[name] for name in names]
    dry_run = _dry_run(step, probe, store, engine, tables, is_bound)
    unread = {table.name: float(len(dry_run.missing[table.name])) for table in tables}
    pages = {name: count - len(store.missing[name]) for name, count in unread.items()}

    is_open_ended = any(unread[table.name] and table.source and table.source.follows_next for table in tables)
    is_exact = is_bound and not is_open_ended
    input_rows = [] if is_bound else [own.rows for own in inputs]
    for table in reversed(tables):  # a linking table is estimated before the table that it links to
        if (expected := _expected_pages(table, unread, input_rows, dry_run)) > pages[table.name]:
            pages[table.name] = unread[table.name] = expected
            is_exact = False

    if step.after in earlier:
        rows = earlier[step.after].rows
    else:
        unread_rows = max(unread[table.name] * _records_per_page(table, store) for table in tables)
        rows = max(len(dry_run.rows(step.relation.name)), unread_rows)
    pages = {name: count for name, count in pages.items() if count or dry_run.missing[name]}
    return Estimate(pages, rows, is_exact, dry_run)


def _dry_run(
    step: Step, probe: Probe | None, store: RowStore, engine: Engine, tables: list[ModelTable], is_bound: bool
) -> RowStore:
    """A copy of the store after the step, had it read nothing but the cache."""
    dry_run, bindings = store.dry_run(), bindings_of(probe, store, engine)
    if probe and not is_bound:
        # This loads no row, but raises if a URL template would lack an input.
        store.dry_run().load(step.relation.name, step.columns, [dict.fromkeys(probe.columns)])
    dry_run.load(step.relation.name, step.columns, bindings)
    for table in tables:
        if not is_bound and table.urls and not table.inputs:
            dry_run.load(table.name, [], EVERYTHING)
    return dry_run


def _expected_pages(
    table: ModelTable, unread: dict[str, float], input_rows: list[float], store: RowStore
) -> float:
    """Pages whose URLs come from unread rows. A join is assumed to give as many rows as its smallest side."""

    def expected_rows(name: str) -> float:
        return len(store.rows(name)) + unread[name] * _records_per_page(store.model.tables[name], store)

    if table.link:
        parent = table.link[0]
        return min([*input_rows, expected_rows(parent)]) if input_rows or unread[parent] else 0
    if table.inputs:
        others = [
            expected_rows(name) for name in unread if unread[name] and not store.model.tables[name].inputs
        ]
        return min(input_rows or others, default=0) * len(table.urls)
    return 0


def _records_per_page(table: ModelTable, store: RowStore) -> float:
    if not table.source:
        return 0
    known = store.pages.records_per_page(table.source)
    return (ASSUMED_LIST_RECORDS if table.source.wrapper.rules.is_list else 1) if known is None else known


class PlannedStep(NamedTuple):
    step: Step
    probe: Probe | None
    estimate: Estimate


def order_steps(plan: list[Step], done: list[Step], store: RowStore, engine: Engine) -> Iterator[PlannedStep]:
    """The remaining steps in the order to take them. Putting a step off never makes it cost more."""
    placed: dict[Step, Estimate] = {}
    while waiting := [step for step in plan if step not in done and step not in placed]:
        before = [*done, *placed]
        options, unbound = [], []
        for step in waiting:
            if step.after is None or step.after in before:
                probe = ProbeBuilder(store.model, plan, step, before).probe()
                try:
                    options.append(PlannedStep(step, probe, estimate(step, probe, store, engine, placed)))
                except UnboundInputError as error:
                    unbound.append(error)
        if not options:
            raise unbound[0]
        best = min(options, key=lambda option: (option.estimate.cost, option.estimate.rows, str(option.step)))
        yield best
        placed[best.step], store = best.estimate, best.estimate.store
