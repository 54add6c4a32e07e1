"""The signs that a text is on a topic, and the weights that add them up to log-odds.

`benchmarks/fit_hybrid.py` fits the weights.
"""

import numpy as np

from tucuxi_scrapy.embedding.tokens import Vectors
from tucuxi_scrapy.relevance.text_embedding import TextEmbedding, log_match
from tucuxi_scrapy.relevance.topic_embedding import TopicEmbedding

Signs = dict[str, float]

# Those of a text of a few sentences. One that is nearly empty must not gain by it.
_LEAST_SUBJECTS_MATCH = -3.5
_LEAST_REPETITION = 2.1

QUICK_WEIGHTS: Signs = {
    "constant": 6.77,
    "terms": 0.2,
    "coherence": -6.12,
    "generality": 0.88,
    "described": 0.08,
    "foreign": 3.12,
    "foreign_in_own_terms": -1.27,
    "english_cohesion": 8.75,
    "english_cohesion_squared": 8.64,
    "foreign_cohesion": 11.98,
    "described_cohesion": -2.13,
    "match": 3.6,
    "best_subjects_match": -3.2,
    "repetition": -1.64,
}
FULL_WEIGHTS: Signs = {
    "constant": 8.14,
    "terms": 0.26,
    "coherence": -0.58,
    "generality": 2.95,
    "described": -0.39,
    "foreign": 2.23,
    "foreign_in_own_terms": 0.13,
    "english_cohesion": 9.32,
    "english_cohesion_squared": 7.89,
    "foreign_cohesion": 9.54,
    "described_cohesion": -1.57,
    "match": 2.05,
    "best_subjects_match": -2.08,
    "repetition": -1.37,
    "cosine": 15.66,
    "cosine_by_cohesion": -12.01,
    "best_subjects_cosine": -8.56,
}


def quick_signs(topic: TopicEmbedding, text: TextEmbedding, cohesion: float, language: str) -> Signs:
    """Those that need no run of the model."""
    is_english = language == "en" and topic.has_english  # or else the page is foreign to the topic
    return topic.signs | {
        "constant": 1.0,
        "foreign": float(not is_english),  # other wordnets are smaller, or missing
        "foreign_in_own_terms": float(not is_english and language in topic.languages),
        "english_cohesion": cohesion * is_english,
        "english_cohesion_squared": cohesion**2 * is_english,
        "described_cohesion": cohesion * topic.signs["described"],  # a sentence's nouns are less apt
        "foreign_cohesion": cohesion * (not is_english),
        "match": log_match(term_matches(topic, text).sum()),
        "best_subjects_match": max(text.best_subjects_match, _LEAST_SUBJECTS_MATCH),
        "repetition": max(text.repetition, _LEAST_REPETITION),
    }


def model_signs(topic: TopicEmbedding, text: TextEmbedding, quick: Signs) -> Signs:
    cosine = float(text.encode() @ topic.vector)
    return {
        "cosine": cosine,
        "cosine_by_cohesion": cosine * quick["english_cohesion"],  # in part they say the same
        "best_subjects_cosine": text.best_subjects_cosine(),
    }


def term_matches(topic: TopicEmbedding, text: TextEmbedding) -> Vectors:
    """The root of each term's share of the text, so that touching many beats repeating one."""
    return np.asarray(np.sqrt(text.shares @ topic.matches[text.tokens]) * topic.weights)
