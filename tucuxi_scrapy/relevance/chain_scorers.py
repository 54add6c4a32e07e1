"""The scorers that work on a page's lexical chains."""

from collections.abc import Collection
from typing import ClassVar

from tucuxi_scrapy.lexicon.wordnet import load_lexicon
from tucuxi_scrapy.relevance.cohesion import ConceptScorer
from tucuxi_scrapy.relevance.options import ScoringOptions
from tucuxi_scrapy.relevance.scorers import PageScorer, Relevance, ScorablePage
from tucuxi_scrapy.thesaurus.model import Thesaurus


class CohesionScorer(PageScorer):
    needs: ClassVar[Collection[str]] = ("chains",)

    def __init__(self, topic: Thesaurus, options: ScoringOptions) -> None:
        super().__init__(topic, options)
        self.concept_scorer = ConceptScorer(load_lexicon(), topic, options)

    def score(self, page: ScorablePage) -> Relevance:
        assert page.chains is not None
        return self.concept_scorer.score(page.chains)

    def affinity(self, text: str, language: str) -> float:
        return self.concept_scorer.affinity(text, language)


class LinearScorer(CohesionScorer):
    threshold = 0.25


class ExponentialScorer(CohesionScorer):
    threshold = 0.2
