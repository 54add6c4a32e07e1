"""Weighs a page as read from its start, or one of its sections."""

import math
from dataclasses import replace

import numpy as np
from scipy.special import logit

from tucuxi_scrapy.embedding.model import EmbeddingModel
from tucuxi_scrapy.embedding.tokens import Tokens
from tucuxi_scrapy.lexicon.wordnet import load_lexicon
from tucuxi_scrapy.relevance.chains import LexicalChains
from tucuxi_scrapy.relevance.cohesion import ConceptScorer
from tucuxi_scrapy.relevance.hybrid.signs import Signs, TopicEmbedding, model_signs, needs_model, quick_signs
from tucuxi_scrapy.relevance.hybrid.text_embedding import TextEmbedding, log_match
from tucuxi_scrapy.relevance.log_odds import STEEPNESS, to_score
from tucuxi_scrapy.relevance.weights import fitted_weights
from tucuxi_scrapy.thesaurus.model import Thesaurus
from tucuxi_scrapy.web.html.blocks import Block

MAX_LOG_ODDS = 30.0
# By the page's tokens. The longer it is, the likelier that one section resembles the topic by chance.
_SECTION_POINTS = (1500, 5000), (-4.0, -8.0)
_SECTION_DOUBT = 2.0  # the model reads a section unless the quick log-odds are this far below 0
_COHESION_SLOPE = 4.0  # turns the log-odds of cohesion into points


class NewSenses:
    """Beside TLS, a "certificate" is not one of deposit. Such terms are matched as written, in any sense."""

    def __init__(self, topic: Thesaurus) -> None:
        vocabulary = load_lexicon().vocabulary
        self._words = {n: vocabulary.word(c.term) for n, c in enumerate(topic.concepts) if not c.offset}

    def drop_misread_terms(self, chains: LexicalChains) -> LexicalChains:
        """A word has its old sense if it stands only inside longer nouns, or in a strong chain with others.

        A page that mostly uses the terms in that way is read without all those that WordNet knows.
        """
        if chains.language != "en":
            return chains
        is_shared = np.bincount(chains.chains)[chains.chains] > 2
        open_words = set(chains.words[~(is_shared & chains.strong_chains[chains.chains])].tolist()) | {None}
        kept = {n: weight for n, weight in chains.labels.items() if self._words.get(n) in open_words}
        if sum(kept.values()) < sum(chains.labels.values()) / 2:
            kept = {n: weight for n, weight in kept.items() if self._words.get(n) is None}
        return replace(chains, labels=kept)


class HybridTopic:
    """A topic, as both halves of the measure know it."""

    def __init__(self, model: EmbeddingModel, concepts: ConceptScorer) -> None:
        self.model, self.concepts = model, concepts
        self.embedding = TopicEmbedding(model, concepts.thesaurus)
        self.new_senses = NewSenses(concepts.thesaurus)
        self.trust = math.sqrt(self.embedding.coverage)  # below 1 if the model was not given all terms


class Excerpt:
    """Making it is quick. `points` and `log_odds` may run the model, and can be asked in any thread."""

    def __init__(
        self,
        topic: HybridTopic,
        blocks: list[Block],
        tokens: Tokens,
        chains: LexicalChains,
        section_of: int = 0,
    ) -> None:
        """A section is given the number of its page's tokens."""
        self._topic, self.blocks, self.is_section = topic, blocks, bool(section_of)
        self.chains = topic.new_senses.drop_misread_terms(chains)
        self._section_points = float(np.interp(section_of, *_SECTION_POINTS)) * self.is_section
        self.embedding = TextEmbedding(topic.model, tokens)
        self.assessment = topic.concepts.assess(self.chains)
        self._signs = quick_signs(topic.embedding, self.embedding, self.assessment.score, chains.language)
        quick = self._weighed(self._signs, fitted_weights().quick)
        total = sum(quick.values())
        self.needs_model = total > -_SECTION_DOUBT if self.is_section else needs_model(self.embedding, total)
        self._points = None if self.needs_model else quick

    @property
    def points(self) -> Signs:
        """What each sign adds to the log-odds."""
        if self._points is None:  # before Python 3.12, cached_property locks all instances at once
            signs = self._signs | model_signs(self._topic.embedding, self.embedding)
            self._points = self._weighed(signs, fitted_weights().full)
        return self._points

    @property
    def log_odds(self) -> float:
        """After excluded terms have taken their share of the score."""
        return _bounded(logit(to_score(sum(self.points.values())) * self.assessment.kept) / STEEPNESS)

    @property
    def points_of_no_match(self) -> float:
        return (self.points["match"] + self.points["match_by_length"]) * log_match(0) / self._signs["match"]

    def _weighed(self, signs: Signs, weights: Signs) -> Signs:
        """Cohesion alone speaks for the terms of a large thesaurus that the model was not given."""
        trust = self._topic.trust
        return {name: trust * weight * signs[name] for name, weight in weights.items()} | {
            "other_terms": (1 - trust) * _COHESION_SLOPE * _bounded(logit(self.assessment.score)),
            "section": self._section_points,
        }


def _bounded(log_odds: float) -> float:
    return float(min(max(log_odds, -MAX_LOG_ODDS), MAX_LOG_ODDS))
