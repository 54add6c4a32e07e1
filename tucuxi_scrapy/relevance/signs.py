"""The signs that a text alone is on a topic. Weighed and added up, they are its log-odds."""

import math

import numpy as np

from tucuxi_scrapy.embedding.tokens import Vectors
from tucuxi_scrapy.relevance.text_embedding import TextEmbedding, log_match
from tucuxi_scrapy.relevance.topic_embedding import TopicEmbedding

Signs = dict[str, float]

LOG_LENGTH_RANGE = 4.0, 7.6  # of a text's tokens; beyond it, length tells no more
_USUAL_LOG_LENGTH = 6.0
_LEAST_SUBJECTS_MATCH = -3.5  # that of a few sentences: a text that is nearly empty must not gain by it
# A long text is not given to the model if the quick signs rule it out.
_SURE_TOKENS, _SURE_LOG_ODDS = 500, -6.0


def quick_signs(topic: TopicEmbedding, text: TextEmbedding, cohesion: float, language: str) -> Signs:
    """Those that need no run of the model."""
    match = log_match(term_matches(topic, text).sum())
    length = float(np.clip(math.log1p(text.length), *LOG_LENGTH_RANGE)) - _USUAL_LOG_LENGTH
    return {
        "constant": 1.0,
        "generality": topic.generality,
        "described": topic.is_described,
        "foreign": not (language == "en" and topic.has_english),  # other wordnets are smaller, or missing
        "length": length,
        "best_subjects_match": max(text.best_subjects_match, _LEAST_SUBJECTS_MATCH),
        "cohesion": cohesion,
        "described_cohesion": cohesion * topic.is_described,  # a sentence's nouns are less apt
        "cohesion_by_length": cohesion * length,
        "match": match,
        "match_by_length": match * length,
    }


def needs_model(text: TextEmbedding, quick_log_odds: float) -> bool:
    return text.length > 0 and (text.length < _SURE_TOKENS or quick_log_odds > _SURE_LOG_ODDS)


def model_signs(topic: TopicEmbedding, text: TextEmbedding) -> Signs:
    return {
        "cosine": float(text.encode() @ topic.vector),
        "field_cosine": float(text.encode() @ topic.field_vector),
        "best_subjects_cosine": text.best_subjects_cosine(),
    }


def term_matches(topic: TopicEmbedding, text: TextEmbedding) -> Vectors:
    """The root of each term's share of the text, so that touching many beats repeating one."""
    return np.asarray(np.sqrt(text.shares @ topic.matches[text.tokens]) * topic.weights)
