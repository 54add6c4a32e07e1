"""Hands what one crawl learned to the next."""

from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, FiniteFloat, ValidationError

from tucuxi_scrapy.errors import InputError
from tucuxi_scrapy.frontier.base import Frontier
from tucuxi_scrapy.job.judgements import JudgementStore
from tucuxi_scrapy.job.reader import Job
from tucuxi_scrapy.strategies.base import CRAWL_COUNTERS, TOPIC_COUNTERS

FACT = "lessons"


class LearnedWeights(BaseModel):
    """A copy of the frontier's ledger, which a job keeps as JSON among its facts."""

    version: Literal[1]
    strategy: str
    sums: dict[str, FiniteFloat]


def copy_learned(frontier: Frontier, strategy: str) -> dict[str, Any]:
    return LearnedWeights(version=1, strategy=strategy, sums=frontier.counters(TOPIC_COUNTERS)).model_dump()


def read_learned(job: Path, strategy: str) -> dict[str, float]:
    with Job(job) as earlier:
        stored, is_judged = earlier.fact(FACT), JudgementStore(earlier).revision() > 0
    try:
        learned = None if stored is None else LearnedWeights.model_validate(stored)
    except ValidationError:
        raise InputError(
            f"What {job} learned is damaged or from another version; name another job."
        ) from None
    if learned is None or not learned.sums:
        if is_judged:
            return {}
        raise InputError(f"{job} has learned nothing; name a focused job whose strategy learns.")
    if learned.strategy != strategy:
        raise InputError(f"{job} learned with another strategy; add -a strategy={learned.strategy}.")
    return learned.sums


def inherit(sums: dict[str, float], frontier: Frontier) -> None:
    """Only once, however often the job is resumed."""
    if not frontier.counters(CRAWL_COUNTERS, ["inherited"]):
        frontier.increment_counters(CRAWL_COUNTERS, {"inherited": 1})
        frontier.increment_counters(TOPIC_COUNTERS, sums)
