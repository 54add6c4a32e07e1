"""The arguments that decide the order of links."""

from pathlib import Path
from typing import Literal

from pydantic import Field

from tucuxi_scrapy.errors import InputError
from tucuxi_scrapy.frontier.base import Frontier
from tucuxi_scrapy.relevance.scorers import PageScorer
from tucuxi_scrapy.strategies.base import Strategy, StrategyOptions
from tucuxi_scrapy.strategies.learned import read_learned
from tucuxi_scrapy.utils.registry import HasSettings, Registry

STRATEGIES = {
    "concepts": "tucuxi_scrapy.strategies.concepts.ConceptsFirst",
    "breadth": "tucuxi_scrapy.strategies.base.BreadthFirst",
    "random": "tucuxi_scrapy.strategies.baselines.RandomOrder",
    "shark": "tucuxi_scrapy.strategies.baselines.SharkSearch",
    "intelligent": "tucuxi_scrapy.strategies.intelligent.Intelligent",
    "adaptive": "tucuxi_scrapy.strategies.intelligent.Adaptive",
}
REGISTRY = Registry("strategy", "TUCUXI_STRATEGIES", Strategy, STRATEGIES)  # type: ignore[type-abstract]
_READ_ONLY_BY = {
    "random_seed": ["random"],
    "weights": ["intelligent", "adaptive"],
    "adapt_every": ["adaptive"],
    "adapt_below": ["adaptive"],
}


class LinkOptions(StrategyOptions):
    """A description completes the sentence "Give …"."""

    strategy: str = Field("concepts", description=f"one of {', '.join(STRATEGIES)}")
    mode: Literal["page", "site"] = Field("page", description="page or site")
    learned: Path | None = Field(None, description="the folder of an earlier job")

    def fixed_link_facts(self) -> dict[str, object]:
        """Each strategy reads only its own evidence, and the waiting links keep their priorities."""
        learned = self.learned and str(self.learned)
        return {
            "strategy": self.strategy,
            "mode": self.mode,
            "learned": learned,
            "random_seed": self.random_seed,
        }

    def check_links(self, settings: HasSettings | None) -> None:
        """Raises InputError for what would otherwise fail, or be ignored, once the job is made."""
        self.strategy_class(settings)
        for name, readers in _READ_ONLY_BY.items():
            if name in self.model_fields_set and self.strategy in STRATEGIES.keys() - readers:
                raise InputError(f"The strategy {self.strategy} has no {name}; add -a strategy={readers[0]}.")
        if self.learned:
            read_learned(self.learned, self.strategy)

    def make_strategy(
        self, frontier: Frontier, scorer: PageScorer, threshold: float, settings: HasSettings | None
    ) -> Strategy:
        strategy = self.strategy_class(settings)(frontier, self, scorer.affinity, threshold)
        strategy.reader = scorer.anchor_reader
        return strategy

    def strategy_class(self, settings: HasSettings | None) -> type[Strategy]:
        return REGISTRY.load(self.strategy, settings)
