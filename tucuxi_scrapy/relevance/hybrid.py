"""The default scorer, which joins chains and cohesion with the embedding model."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import logit

from tucuxi_scrapy.embedding.loading import load_model
from tucuxi_scrapy.job.embeddings import StoredEmbedding
from tucuxi_scrapy.job.judgements import Judgement
from tucuxi_scrapy.lexicon.wordnet import load_lexicon
from tucuxi_scrapy.relevance.chain_scorers import CohesionScorer
from tucuxi_scrapy.relevance.chains import Chainer, LexicalChains
from tucuxi_scrapy.relevance.cohesion import Assessment
from tucuxi_scrapy.relevance.judgements import STEEPNESS, Correction, to_score
from tucuxi_scrapy.relevance.options import ScoringOptions
from tucuxi_scrapy.relevance.scorers import Relevance, ScorablePage
from tucuxi_scrapy.relevance.sections import TokenizedText
from tucuxi_scrapy.relevance.signs import (
    FULL_WEIGHTS,
    QUICK_WEIGHTS,
    Signs,
    model_signs,
    quick_signs,
    term_matches,
    weigh,
)
from tucuxi_scrapy.relevance.text_embedding import TextEmbedding
from tucuxi_scrapy.relevance.topic_embedding import TopicEmbedding
from tucuxi_scrapy.thesaurus.model import ExamplePage, Thesaurus
from tucuxi_scrapy.web.blocks import Block, Region

MAX_LOG_ODDS = 30.0
# The model is run where the quick log-odds are within so much of 0. They are surer of a long text.
_DOUBT_BY_TOKENS = (600, 1800), (7.5, 2.0)
_SENTENCE_DOUBT = 2.0  # more, as the words of a sentence say less than terms do
_SECTION_COST = 4.0  # in log-odds: of a page's many sections, one may resemble the topic by chance
_START_TOKENS = 100  # a section that begins within these is the page's start
_LEAST_SECTION_MATCH = 0.03  # the mean match of its tokens, below which a section is not read
_COHESION_SLOPE = 4.0  # turns the log-odds of cohesion into those of this scorer
_WORD_MATCH = (0.25, 0.75)  # from which a token of an anchor hints at the topic, and names it


@dataclass(frozen=True, eq=False)
class Excerpt:
    """A page as read from its start, or one of its sections."""

    blocks: list[Block]
    embedding: TextEmbedding
    chains: LexicalChains
    assessment: Assessment
    quick_signs: Signs
    cost: float
    is_in_doubt: bool  # so that the model reads it


@dataclass(frozen=True, eq=False)
class PageEmbedding:
    text: TokenizedText
    excerpts: list[Excerpt]  # the whole page first

    @property
    def whole(self) -> Excerpt:
        return self.excerpts[0]

    def encode(self) -> None:
        """Does the costly part of scoring beforehand, in any thread."""
        for excerpt in self.excerpts:
            if excerpt.is_in_doubt:
                excerpt.embedding.encode()


class HybridScorer(CohesionScorer):
    needs = ("chains", "embedding")

    def __init__(self, topic: Thesaurus, options: ScoringOptions) -> None:
        super().__init__(topic, options)
        self.model = load_model()
        self.topic_embedding = TopicEmbedding(self.model, topic)
        self.trust = math.sqrt(self.topic_embedding.coverage)
        self._chainer = Chainer(load_lexicon(), topic, options)
        hints = np.interp(self.topic_embedding.best_matches, _WORD_MATCH, (0, 1))
        self._hints = {int(token): float(hints[token]) for token in np.flatnonzero(hints)}
        self.examples = [self._as_judgement(example) for example in topic.examples]
        self.correction = Correction(self.examples)  # a job replaces it with that of all its judgements

    def read(self, blocks: list[Block], chains: LexicalChains) -> PageEmbedding:
        text, matches = TokenizedText(self.model.table, blocks), self.topic_embedding.best_matches
        excerpts = [self._excerpt(blocks, TextEmbedding(self.model, text.tokens), chains, 0.0)]
        section = text.nearest_section(matches)
        tokens = text.tokens_in(section)
        if text.starts[section.start] > _START_TOKENS and matches[tokens].mean() >= _LEAST_SECTION_MATCH:
            own_chains = self._chainer.read_in(chains.language, text.blocks[section])
            embedding = TextEmbedding(self.model, tokens)
            excerpts.append(self._excerpt(text.blocks[section], embedding, own_chains, _SECTION_COST))
        return PageEmbedding(text, excerpts)

    def score(self, page: ScorablePage) -> Relevance:
        assert page.embedding is not None
        whole, (best, stored) = page.embedding.whole, self.assess(page.embedding)
        score = self.correction.score(page.url, stored, whole.chains.language)
        matched_by = "meaning" if whole.chains.by_meaning else "embedding"
        return Relevance(score, self._parts(best, score), matched_by, stored)

    def assess(self, page: PageEmbedding) -> tuple[Excerpt, StoredEmbedding]:
        """The best excerpt, and the page as it is before judgements."""
        best, start = max(page.excerpts, key=self.log_odds), page.whole.embedding
        log_odds = self.log_odds(best)
        return best, StoredEmbedding(log_odds, start.word_vector, start.known_vector, page.whole.is_in_doubt)

    def affinity(self, text: str, language: str) -> float:
        doubt = math.prod(1 - self._hints.get(token, 0.0) for token in set(self.model.table.tokenize(text)))
        return max(super().affinity(text, language), 1 - doubt)

    def signs(self, excerpt: Excerpt) -> tuple[Signs, Signs]:
        """With the weights that go with them."""
        if excerpt.is_in_doubt:
            quick = excerpt.quick_signs
            return quick | model_signs(self.topic_embedding, excerpt.embedding, quick), FULL_WEIGHTS
        return excerpt.quick_signs, QUICK_WEIGHTS

    def log_odds(self, excerpt: Excerpt) -> float:
        points = self.trust * weigh(*self.signs(excerpt)) + self.points_of_other_terms(excerpt) - excerpt.cost
        return _bounded(logit(to_score(points) * excerpt.assessment.kept) / STEEPNESS)

    def points_of_other_terms(self, excerpt: Excerpt) -> float:
        """Cohesion alone speaks for the terms of a large thesaurus that the model was not given."""
        return (1 - self.trust) * _COHESION_SLOPE * _bounded(logit(excerpt.assessment.score))

    def _as_judgement(self, example: ExamplePage) -> Judgement:
        lines = enumerate(example.text.splitlines())
        blocks = [Block(Region.BODY if number else Region.TITLE, line) for number, line in lines]
        chains = self._chainer.read(blocks)
        _, stored = self.assess(self.read(blocks, chains))
        return Judgement(example.source, example.is_wanted, chains.language, stored, "example")

    def _excerpt(
        self, blocks: list[Block], text: TextEmbedding, chains: LexicalChains, cost: float
    ) -> Excerpt:
        assessment = self.concept_scorer.assess(chains)
        signs = quick_signs(self.topic_embedding, text, assessment.score, chains.language)
        doubt = np.interp(text.length, *_DOUBT_BY_TOKENS) + _SENTENCE_DOUBT * bool(self.topic.description)
        is_in_doubt = bool(text.length and abs(weigh(signs, QUICK_WEIGHTS) - cost) < doubt - cost)
        return Excerpt(blocks, text, chains, assessment, signs, cost, is_in_doubt)

    def _parts(self, excerpt: Excerpt, score: float) -> dict[str, float]:
        """The terms that chains found or, on a likely page where they found none, those that it resembles."""
        parts = self.concept_scorer.parts_by_term(excerpt.assessment)
        if not parts and score >= self.threshold:
            matches = (term_matches(self.topic_embedding, excerpt.embedding) ** 2).tolist()
            ranked = sorted(zip(self.topic_embedding.terms, matches, strict=True), key=lambda pair: -pair[1])
            parts = {term: match for term, match in ranked if match > ranked[0][1] / 4}
        total = sum(parts.values())
        return {term: part * score / total for term, part in parts.items()}


def _bounded(log_odds: float) -> float:
    return float(min(max(log_odds, -MAX_LOG_ODDS), MAX_LOG_ODDS))
