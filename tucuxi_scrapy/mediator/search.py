"""The search: rewrites a plan by moving its cheapest step to the front, again and again."""

from collections.abc import Iterator
from typing import NamedTuple

from tucuxi_scrapy.mediator.cost import Estimate, estimate
from tucuxi_scrapy.mediator.engine import Engine
from tucuxi_scrapy.mediator.probes import Probe, Prober
from tucuxi_scrapy.mediator.steps import Step
from tucuxi_scrapy.mediator.store import RowStore, UnboundError


class Move(NamedTuple):
    step: Step
    probe: Probe | None
    estimate: Estimate


def rewritten(plan: list[Step], done: list[Step], store: RowStore, engine: Engine) -> Iterator[Move]:
    """The steps that are not done, in the order to take them. A step only gains by coming later."""
    placed: dict[Step, Estimate] = {}
    while waiting := [step for step in plan if step not in done and step not in placed]:
        before = [*done, *placed]
        moves, unbound = [], []
        for step in waiting:
            if step.after is None or step.after in before:
                probe = Prober(store.model, plan, step, before).probe()
                try:
                    moves.append(Move(step, probe, estimate(step, probe, store, engine, placed)))
                except UnboundError as error:
                    unbound.append(error)
        if not moves:
            raise unbound[0]
        best = min(moves, key=lambda move: (move.estimate.cost, move.estimate.rows, str(move.step)))
        yield best
        placed[best.step], store = best.estimate, best.estimate.store
