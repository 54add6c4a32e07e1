"""Orders the steps of a plan greedily, by always taking the cheapest one next."""

from collections.abc import Iterator
from typing import NamedTuple

from tucuxi_scrapy.mediator.cost import Estimate, estimate
from tucuxi_scrapy.mediator.engine import Engine
from tucuxi_scrapy.mediator.probes import Probe, ProbeBuilder
from tucuxi_scrapy.mediator.steps import Step
from tucuxi_scrapy.mediator.store import RowStore, UnboundInputError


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
