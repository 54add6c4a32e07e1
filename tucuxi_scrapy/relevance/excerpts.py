"""Weighs a page as read from its start, or one of its sections."""

import math

import numpy as np
from scipy.special import logit

from tucuxi_scrapy.embedding.model import EmbeddingModel
from tucuxi_scrapy.embedding.tokens import Tokens
from tucuxi_scrapy.relevance.chains import LexicalChains
from tucuxi_scrapy.relevance.cohesion import ConceptScorer
from tucuxi_scrapy.relevance.judgements import STEEPNESS, to_score
from tucuxi_scrapy.relevance.other_senses import OtherSenses
from tucuxi_scrapy.relevance.signs import FULL_WEIGHTS, QUICK_WEIGHTS, Signs, model_signs, quick_signs
from tucuxi_scrapy.relevance.text_embedding import TextEmbedding, log_match
from tucuxi_scrapy.relevance.topic_embedding import TopicEmbedding
from tucuxi_scrapy.web.blocks import Block

MAX_LOG_ODDS = 30.0
# By the page's tokens. The longer it is, the likelier that it, or one section, resembles the topic by chance.
_PAGE_POINTS = (1000, 2000), (0.0, -1.3)
_SECTION_POINTS = (1500, 5000), (-4.0, -8.0)
# The model is run unless the quick log-odds are this far below 0. They are surer of a long text.
_DOUBT_BY_TOKENS = (600, 1800), (7.5, 2.0)
_SENTENCE_DOUBT = 2.0  # more, as the words of a sentence say less than terms do
_SECTION_DOUBT = 2.0
_COHESION_SLOPE = 4.0  # turns the log-odds of cohesion into points


class HybridTopic:
    """A topic, as both halves of the measure know it."""

    def __init__(self, model: EmbeddingModel, concepts: ConceptScorer) -> None:
        self.model, self.concepts = model, concepts
        self.embedding = TopicEmbedding(model, concepts.thesaurus)
        self.other_senses = OtherSenses(model, concepts.thesaurus, self.embedding)
        self.trust = math.sqrt(self.embedding.coverage)  # below 1 if the model was not given all terms


class Excerpt:
    """Making it is quick. `points` and `log_odds` may run the model, and can be asked in any thread."""

    def __init__(
        self,
        topic: HybridTopic,
        blocks: list[Block],
        tokens: Tokens,
        chains: LexicalChains,
        page_tokens: int,
        *,
        is_section: bool,
    ) -> None:
        self._topic, self.blocks, self.is_section = topic, blocks, is_section
        by_length = _SECTION_POINTS if is_section else _PAGE_POINTS
        self._length_points = float(np.interp(page_tokens, *by_length))
        self.embedding = TextEmbedding(topic.model, tokens)
        self.chains, meant = topic.other_senses.without_old_senses(chains, tokens)
        self._meant = self.embedding if len(meant) == len(tokens) else TextEmbedding(topic.model, meant)
        self.assessment = topic.concepts.assess(self.chains)
        self._signs = quick_signs(topic.embedding, self._meant, self.assessment.score, chains.language)
        doubt = np.interp(len(tokens), *_DOUBT_BY_TOKENS) + _SENTENCE_DOUBT * self._signs["described"]
        quick = self._weighed(self._signs, QUICK_WEIGHTS)
        self.needs_model = bool(
            len(tokens) and sum(quick.values()) > -(_SECTION_DOUBT if is_section else doubt)
        )
        self._points = None if self.needs_model else quick

    @property
    def points(self) -> Signs:
        """What each sign adds to the log-odds."""
        if self._points is None:  # before Python 3.12, cached_property locks all instances at once
            signs = self._signs | model_signs(self._topic.embedding, self._meant, self._signs)
            points = self._weighed(signs, FULL_WEIGHTS)
            if sum(points.values()) > 0:
                points["other_senses"] = self._topic.other_senses.points(self.blocks, self._meant.encode())
            self._points = points
        return self._points

    @property
    def log_odds(self) -> float:
        """After excluded terms have taken their share of the score."""
        return _bounded(logit(to_score(sum(self.points.values())) * self.assessment.kept) / STEEPNESS)

    @property
    def points_of_no_match(self) -> float:
        weights = FULL_WEIGHTS if self.needs_model else QUICK_WEIGHTS
        return self._topic.trust * weights["match"] * log_match(0)

    def _weighed(self, signs: Signs, weights: Signs) -> Signs:
        """Cohesion alone speaks for the terms of a large thesaurus that the model was not given."""
        trust = self._topic.trust
        return {name: trust * weight * signs[name] for name, weight in weights.items()} | {
            "other_terms": (1 - trust) * _COHESION_SLOPE * _bounded(logit(self.assessment.score)),
            "length": self._length_points,
        }


def _bounded(log_odds: float) -> float:
    return float(min(max(log_odds, -MAX_LOG_ODDS), MAX_LOG_ODDS))
