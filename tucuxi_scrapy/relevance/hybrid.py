"""The default scorer, which joins chains and cohesion with the embedding model."""

import math
from dataclasses import dataclass

import numpy as np

from tucuxi_scrapy.embedding.loading import load_model
from tucuxi_scrapy.job.embeddings import StoredEmbedding
from tucuxi_scrapy.job.judgements import Judgement
from tucuxi_scrapy.lexicon.wordnet import load_lexicon
from tucuxi_scrapy.relevance.chain_scorers import CohesionScorer
from tucuxi_scrapy.relevance.chains import Chainer, LexicalChains
from tucuxi_scrapy.relevance.excerpts import Excerpt, HybridTopic
from tucuxi_scrapy.relevance.judgements import Correction
from tucuxi_scrapy.relevance.options import ScoringOptions
from tucuxi_scrapy.relevance.scorers import Relevance, ScorablePage
from tucuxi_scrapy.relevance.sections import TokenizedText
from tucuxi_scrapy.relevance.signs import (
    term_matches,
)
from tucuxi_scrapy.thesaurus.model import ExamplePage, Thesaurus
from tucuxi_scrapy.web.blocks import Block, Region

_START_TOKENS = 100  # a section that begins within these is the page's start
_LEAST_SECTION_TOKENS = 50  # fewer are a mention, or the name of the next page
_LEAST_SECTION_MATCH = 0.03  # the mean match of its tokens, below which a section is not read
_WORD_MATCH = (0.25, 0.75)  # from which a token of an anchor hints at the topic, and names it


@dataclass(frozen=True, eq=False)
class PageEmbedding:
    text: TokenizedText
    excerpts: list[Excerpt]  # the whole page first

    @property
    def whole(self) -> Excerpt:
        return self.excerpts[0]

    def best(self) -> Excerpt:
        """The first call is the costly part of scoring, and can be made in any thread."""
        return max(self.excerpts, key=lambda excerpt: excerpt.log_odds)

    def stored(self) -> StoredEmbedding:
        """The page as it is before judgements."""
        log_odds, start = self.best().log_odds, self.whole.embedding
        vector = start.encode() if self.whole.needs_model else start.known_vector
        return StoredEmbedding(log_odds, start.word_vector, vector, self.whole.needs_model)


class HybridScorer(CohesionScorer):
    needs = ("chains", "embedding")

    def __init__(self, topic: Thesaurus, options: ScoringOptions) -> None:
        super().__init__(topic, options)
        self.model = load_model()
        self._hybrid_topic = HybridTopic(self.model, self.concept_scorer)
        self.topic_embedding = self._hybrid_topic.embedding
        self._chainer = Chainer(load_lexicon(), topic, options)
        hints = np.interp(self.topic_embedding.best_matches, _WORD_MATCH, (0, 1))
        self._hints = {int(token): float(hints[token]) for token in np.flatnonzero(hints)}
        self.examples = [self._as_judgement(example) for example in topic.examples]
        self.correction = Correction(self.examples)  # a job replaces it with that of all its judgements

    def read(self, blocks: list[Block], chains: LexicalChains) -> PageEmbedding:
        text, matches = TokenizedText(self.model.table, blocks), self.topic_embedding.best_matches
        length = len(text.tokens)
        excerpts = [Excerpt(self._hybrid_topic, text.blocks, text.tokens, chains, length, is_section=False)]
        section = text.nearest_section(matches)
        blocks, tokens = text.blocks[section], text.tokens_in(section)
        is_apart = text.starts[section.start] > _START_TOKENS and len(tokens) >= _LEAST_SECTION_TOKENS
        if is_apart and matches[tokens].mean() >= _LEAST_SECTION_MATCH:
            chains = self._chainer.read_in(chains.language, blocks)
            excerpts.append(Excerpt(self._hybrid_topic, blocks, tokens, chains, length, is_section=True))
        return PageEmbedding(text, excerpts)

    def score(self, page: ScorablePage) -> Relevance:
        assert page.embedding is not None
        chains, stored = page.embedding.whole.chains, page.embedding.stored()
        score = self.correction.score(page.url, stored, chains.language)
        matched_by = "meaning" if chains.by_meaning else "embedding"
        return Relevance(score, self._parts(page.embedding.best(), score), matched_by, stored)

    def affinity(self, text: str, language: str) -> float:
        doubt = math.prod(1 - self._hints.get(token, 0.0) for token in set(self.model.table.tokenize(text)))
        return max(super().affinity(text, language), 1 - doubt)

    def _as_judgement(self, example: ExamplePage) -> Judgement:
        lines = enumerate(example.text.splitlines())
        blocks = [Block(Region.BODY if number else Region.TITLE, line) for number, line in lines]
        chains = self._chainer.read(blocks)
        stored = self.read(blocks, chains).stored()
        return Judgement(example.source, example.is_wanted, chains.language, stored, "example")

    def _parts(self, excerpt: Excerpt, score: float) -> dict[str, float]:
        """The terms that chains found or, on a likely page where they found none, those that it resembles."""
        parts = self.concept_scorer.parts_by_term(excerpt.assessment)
        if not parts and score >= self.threshold:
            matches = (term_matches(self.topic_embedding, excerpt.embedding) ** 2).tolist()
            ranked = sorted(zip(self.topic_embedding.terms, matches, strict=True), key=lambda pair: -pair[1])
            parts = {term: match for term, match in ranked if match > ranked[0][1] / 4}
        total = sum(parts.values())
        return {term: part * score / total for term, part in parts.items()}
