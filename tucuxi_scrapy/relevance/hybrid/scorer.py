"""The default scorer, which joins chains and cohesion with the embedding model."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from zlib import crc32

import numpy as np

from tucuxi_scrapy.embedding.loading import load_model
from tucuxi_scrapy.job.features import PageFeatures
from tucuxi_scrapy.job.judgements import Judgement
from tucuxi_scrapy.lexicon.wordnet import load_lexicon
from tucuxi_scrapy.relevance.chains import Chainer, LexicalChains
from tucuxi_scrapy.relevance.cohesion import CohesionScorer
from tucuxi_scrapy.relevance.hybrid.anchors import AnchorReader
from tucuxi_scrapy.relevance.hybrid.excerpts import Excerpt, HybridTopic
from tucuxi_scrapy.relevance.hybrid.signs import term_matches
from tucuxi_scrapy.relevance.hybrid.text_embedding import TextEmbedding, TokenizedText
from tucuxi_scrapy.relevance.job_scores.model import JobModel
from tucuxi_scrapy.relevance.options import ScoringOptions
from tucuxi_scrapy.relevance.scorers import Relevance, ScorablePage
from tucuxi_scrapy.thesaurus.model import ExamplePage, Thesaurus
from tucuxi_scrapy.web.html.blocks import Block, Region

MAX_LINKS = 400  # those with the least hashes, so that two long lists still share the same ones
_START_TOKENS = 100  # a section that begins within these is the page's start
_LEAST_SECTION_TOKENS = 50  # fewer are a mention, or the name of the next page
_LEAST_SECTION_MATCH = 0.03  # the mean match of its tokens, below which a section is not read
_WORD_MATCH = (0.25, 0.75)  # from which a token of an anchor hints at the topic, and names it


def features_of(text: TextEmbedding, language: str, urls: Iterable[str]) -> PageFeatures:
    """Those that no topic changes. `urls` are the page's own and its links."""
    vector = np.zeros(0, np.float16) if text.known_vector is None else text.known_vector
    hashes = np.unique(np.fromiter((crc32(url.encode(errors="replace")) for url in urls), np.uint32))
    arrays = text.word_vector, vector, *text.main_tokens(), hashes[:MAX_LINKS]
    return PageFeatures(language, 0.0, 1.0, text.length, *arrays)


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

    def features(self, urls: Iterable[str] = ()) -> PageFeatures:
        best = self.best()
        features = features_of(self.whole.embedding, self.whole.chains.language, urls)
        if not self.whole.needs_model:  # a vector that only an earlier topic needed must not count
            features = features._replace(vector=features.vector[:0])
        return features._replace(log_odds=best.log_odds, kept=best.assessment.kept)


class HybridScorer(CohesionScorer):
    needs = ("chains", "embedding")
    anchor_reader: AnchorReader

    def __init__(self, topic: Thesaurus, options: ScoringOptions) -> None:
        super().__init__(topic, options)
        self.model = load_model()
        self._hybrid_topic = HybridTopic(self.model, self.concept_scorer)
        self.topic_embedding = self._hybrid_topic.embedding
        self._chainer = Chainer(load_lexicon(), topic, options)
        hints = np.interp(self.topic_embedding.best_matches, _WORD_MATCH, (0, 1))
        self._hints = {int(token): float(hints[token]) for token in np.flatnonzero(hints)}
        self.anchor_reader = AnchorReader(self.model, self.topic_embedding.vector)
        self.examples = [self._as_judgement(example) for example in topic.examples]
        self.job_model = JobModel({}, self.examples)  # a crawl replaces it as its pages come

    def read(self, blocks: list[Block], chains: LexicalChains) -> PageEmbedding:
        text, matches = TokenizedText(self.model.table, blocks), self.topic_embedding.best_matches
        excerpts = [Excerpt(self._hybrid_topic, text.blocks, text.tokens, chains)]
        section = text.nearest_section(matches)
        blocks, tokens = text.blocks[section], text.tokens_in(section)
        is_apart = text.starts[section.start] > _START_TOKENS and len(tokens) >= _LEAST_SECTION_TOKENS
        if is_apart and matches[tokens].mean() >= _LEAST_SECTION_MATCH:
            chains = self._chainer.read_in(chains.language, blocks)
            excerpts.append(Excerpt(self._hybrid_topic, blocks, tokens, chains, len(text.tokens)))
        return PageEmbedding(text, excerpts)

    def score(self, page: ScorablePage) -> Relevance:
        assert page.embedding is not None
        features = page.embedding.features([page.url, *page.links])
        score = self.job_model.score_of_new(page.url, features).score
        matched_by = "meaning" if page.embedding.whole.chains.by_meaning else "embedding"
        parts, verdict = self._parts(page.embedding.best(), score), self.job_model.verdicts.get(page.url)
        return Relevance(score, parts, matched_by, features, verdict)

    def affinity(self, text: str, language: str) -> float:
        doubt = math.prod(1 - self._hints.get(token, 0.0) for token in set(self.model.table.tokenize(text)))
        return max(super().affinity(text, language), 1 - doubt)

    def _as_judgement(self, example: ExamplePage) -> Judgement:
        lines = enumerate(example.text.splitlines())
        blocks = [Block(Region.BODY if number else Region.TITLE, line) for number, line in lines]
        features = self.read(blocks, self._chainer.read(blocks)).features()
        return Judgement(example.source, example.is_wanted, features, "example")

    def _parts(self, excerpt: Excerpt, score: float) -> dict[str, float]:
        """The terms that chains found or, on a likely page where they found none, those that it resembles."""
        parts = self.concept_scorer.parts_by_term(excerpt.assessment)
        if not parts and excerpt.log_odds >= 0:
            topic = self.topic_embedding
            matches = (term_matches(topic, excerpt.embedding) * topic.weights) ** 2
            ranked = sorted(zip(topic.terms, matches.tolist(), strict=True), key=lambda pair: -pair[1])
            parts = {term: match for term, match in ranked if match > ranked[0][1] / 4}
        total = sum(parts.values())
        return {term: part * max(score, 1e-6) / total for term, part in parts.items()}
