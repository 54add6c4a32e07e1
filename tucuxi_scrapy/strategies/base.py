"""What a link order is."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Annotated, NamedTuple

from pydantic import BaseModel, Field, PositiveInt, field_validator

from tucuxi_scrapy.frontier.base import SEED_PRIORITY, Evidence, Frontier, Link
from tucuxi_scrapy.relevance.scorers import AnchorMeanings

if TYPE_CHECKING:
    from tucuxi_scrapy.web.html.page import Anchor

TOPIC_COUNTERS = "lessons"
"""The group of counters about the topic. It can start another crawl, so its keys are bounded."""

CRAWL_COUNTERS = "places"
"""The group of counters about this crawl's hosts and pages. It is only ever read by key."""

_FIRST = SEED_PRIORITY / 2
_STEP = 2000  # more than any two priorities differ by


Weight = Annotated[float, Field(ge=0, le=100)]


class StrategyOptions(BaseModel):
    """The arguments that strategies read."""

    random_seed: int = Field(0, description="a whole number, from which the random order is drawn")
    weights: tuple[Weight, Weight, Weight, Weight] = Field(
        (1.0, 1.0, 1.0, 1.0),
        description="four numbers from 0 to 100 for content, synset, link and sibling, such as 1,2,1,0.5",
    )
    adapt_every: PositiveInt | None = Field(None, description="the pages between two estimates, 1 or more")
    adapt_below: float = Field(0.2, ge=0, le=1, description="a share of relevant pages, from 0 to 1")

    @field_validator("weights", mode="before")
    @classmethod
    def _split_weights(cls, value: object) -> object:
        return re.findall(r"[^\s,;]+", value) if isinstance(value, str) else value


class Parent(NamedTuple):
    """A fetched page whose links are to be ranked."""

    link: Link
    score: float
    anchors: "Mapping[str, Anchor]"  # what it says about each link
    language: str = "en"
    nouns: Sequence[int] = ()  # the lexicon's numbers of its main nouns, heaviest first
    concepts: Sequence[str] = ()  # the thesaurus's terms that it touches, strongest first
    is_plainly_off: bool = False  # a page of content whose words alone rule it out

    def child(self, url: str, priority: float, evidence: Evidence | None = None) -> Link:
        return Link(url, priority, self.link.depth + 1, self.link.url, evidence)


@dataclass
class Strategy(ABC):
    """Decides the order of links. A subclass writes `rank`, and `learn` if it learns.

    1. Higher priorities go first. Keep them between -1000 and 1000, so that seeds and site mode prevail.
    2. A link without evidence keeps its first priority. One with evidence replaces the waiting link with its
       URL, whose evidence `frontier.evidence` gives: that is how several parents add up. Keep evidence small.
    3. Keep what you learn in the frontier, with `increment_counters`, and write to it only in `learn`. It is
       then stored with the page or not at all, and other workers see it.
       The group `TOPIC_COUNTERS` can start another crawl.
    4. Both methods run in the crawl's main process, so a millisecond here delays every download.
    """

    frontier: Frontier
    options: StrategyOptions
    affinity: Callable[[str, str], float]  # from 0 to 1: how surely words in a language name the topic
    threshold: float  # the score from which a page is relevant
    reader: AnchorMeanings | None = field(default=None, init=False)  # if the measure has the embedding model

    @abstractmethod
    def rank(self, parent: Parent, urls: list[str]) -> list[Link]:
        """Gives the page's links their priorities. One that is left out is not followed from this page."""

    def learn(self, link: Link, score: float) -> None:  # noqa: B027 (it is optional)
        """Called once a link's page and the links on it are stored. A link that failed scores 0."""

    def reconsider(self, scores: Mapping[str, float]) -> None:  # noqa: B027 (it is optional)
        """Called with the latest pages' scores by URL, when other pages or judgements may have changed them.

        It may write to the frontier, and may be called again with the same scores.
        """


def by_depth(link: Link, urls: list[str]) -> list[Link]:
    """Breadth-first order, which needs nothing of the page."""
    depth, source = link.depth + 1, link.url
    return [Link(url, -depth, depth, source) for url in urls]


class BreadthFirst(Strategy):
    def rank(self, parent: Parent, urls: list[str]) -> list[Link]:
        return by_depth(parent.link, urls)


def stay_on(host: str, frontier: Frontier) -> None:
    """Overrides the favour that a strategy gave. A host that must wait is passed over, as always."""
    key = f"site {host}"
    stored = frontier.counters(CRAWL_COUNTERS, [key, "sites"])
    place = stored.get(key) or stored.get("sites", 0) + 1
    if key not in stored:
        frontier.increment_counters(CRAWL_COUNTERS, {key: place, "sites": 1})
    frontier.set_host_priority(host, max(_FIRST - _STEP * place, _STEP))
