"""What a scorer is, and the scorers by name."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, Protocol

from tucuxi_scrapy.utils.registry import Registry

if TYPE_CHECKING:
    from tucuxi_scrapy.job.features import PageFeatures
    from tucuxi_scrapy.relevance.chains import LexicalChains
    from tucuxi_scrapy.relevance.options import ScoringOptions
    from tucuxi_scrapy.thesaurus.model import Thesaurus

MAX_LISTED_CONCEPTS = 25
_LEAST_LISTED = 0.02  # of the score


class ScorablePage(Protocol):
    url: str
    title: str | None
    language: str | None
    links: list[str]
    embedding: Any  # what the scorer's own pipeline made of it

    @property
    def text(self) -> str: ...

    @property
    def chains(self) -> "LexicalChains | None": ...


@dataclass(frozen=True)
class Relevance:
    score: float  # from 0 to 1
    parts: dict[str, float] = field(default_factory=dict)  # what each term added to the score, greatest first
    matched_by: str | None = None
    features: "PageFeatures | None" = None  # for the job to keep
    verdict: bool | None = None  # the user's

    @property
    def concepts(self) -> list[str]:
        """The terms that the page touches, strongest first, without the faint traces."""
        terms = [term for term, part in self.parts.items() if part >= _LEAST_LISTED * self.score]
        return (terms or list(self.parts))[:MAX_LISTED_CONCEPTS]


class AnchorMeaning(NamedTuple):
    """How near a link's text is to each of these, to the embedding model."""

    topic: float = 0.0
    relevant_pages: float = 0.0
    contents: float = 0.0  # the name of a table of contents


NO_MEANING = AnchorMeaning()


class AnchorMeanings(Protocol):
    def read(self, texts: Sequence[str]) -> list[AnchorMeaning]: ...


class PageScorer(ABC):
    """Scores pages against a topic, in a crawl and in `rescore`. A subclass writes `score`.

    Both methods run in the crawl's main process.
    """

    needs: ClassVar[Collection[str]] = ("text",)  # the fields of the page that it reads
    threshold: ClassVar[float] = 0.5  # the default for the argument of that name
    anchor_reader: AnchorMeanings | None = None  # for link orders

    def __init__(self, topic: "Thesaurus", options: "ScoringOptions") -> None:
        self.topic, self.options = topic, options

    @abstractmethod
    def score(self, page: ScorablePage) -> Relevance: ...

    def affinity(self, text: str, language: str) -> float:
        """From 0 to 1: how surely a few words, such as an anchor, name the topic. Link orders ask it."""
        text = text.casefold()
        return float(any(c.term.casefold() in text for c in self.topic.concepts if not c.excluded))


SCORERS = Registry(
    "measure",
    "TUCUXI_MEASURES",
    PageScorer,  # type: ignore[type-abstract]
    {
        "hybrid": "tucuxi_scrapy.relevance.hybrid.scorer.HybridScorer",
        "cohesion": "tucuxi_scrapy.relevance.cohesion.CohesionScorer",
        "linear": "tucuxi_scrapy.relevance.cohesion.LinearScorer",
        "exponential": "tucuxi_scrapy.relevance.cohesion.ExponentialScorer",
    },
)
