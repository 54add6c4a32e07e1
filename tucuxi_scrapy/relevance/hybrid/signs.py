"""The signs that a text alone is on a topic. Weighed and added up, they are its log-odds."""

import math

import numpy as np

from tucuxi_scrapy.embedding.tokens import Vectors
from tucuxi_scrapy.relevance.hybrid.text_embedding import TextEmbedding, log_match
from tucuxi_scrapy.relevance.hybrid.topic_embedding import TopicEmbedding

Signs = dict[str, float]

LOG_LENGTH_RANGE = 4.0, 7.6  # of a text's tokens; beyond it, length tells no more
_USUAL_LOG_LENGTH = 6.0
_FAINT_MATCH = 0.01
_LEAST_SUBJECTS_MATCH = -3.5  # that of a few sentences: a text that is nearly empty must not gain by it
# By a text's tokens: the quick log-odds below which the model does not read it. A short one is always read.
_RULED_OUT = (500, 1500), (-6.0, -2.5)


def quick_signs(topic: TopicEmbedding, text: TextEmbedding, cohesion: float, language: str) -> Signs:
    """Those that need no run of the model."""
    matches = term_matches(topic, text)
    mean_match = float(matches @ topic.weights)
    match = log_match(mean_match)
    # Below 0 as far as some terms are missing: a sentence asks for all its terms at once.
    evenness = float(np.log(matches + _FAINT_MATCH) @ topic.weights) - math.log(mean_match + _FAINT_MATCH)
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
        "match_evenness": evenness * topic.is_described,
    }


def needs_model(text: TextEmbedding, quick_log_odds: float) -> bool:
    return bool(text.length and quick_log_odds > np.interp(text.length, *_RULED_OUT, left=-np.inf))


def model_signs(topic: TopicEmbedding, text: TextEmbedding) -> Signs:
    return {
        "cosine": float(text.encode() @ topic.vector),
        "field_cosine": float(text.encode() @ topic.field_vector),
        "best_subjects_cosine": text.best_subjects_cosine(),
    }


def term_matches(topic: TopicEmbedding, text: TextEmbedding) -> Vectors:
    """The root of each term's share of the text, so that touching many beats repeating one."""
    return np.asarray(np.sqrt(text.shares @ topic.matches[text.tokens]))
