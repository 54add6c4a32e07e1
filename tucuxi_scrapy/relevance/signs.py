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
    "constant": 7.42,
    "terms": 0.25,
    "coherence": -5.61,
    "generality": 1.04,
    "described": -0.46,
    "foreign": 3.11,
    "foreign_in_own_terms": -2.18,
    "english_cohesion": 6.07,
    "english_cohesion_squared": 10.99,
    "foreign_cohesion": 8.96,
    "match": 3.68,
    "best_subjects_match": -3.11,
    "repetition": -1.48,
}
FULL_WEIGHTS: Signs = {
    "constant": 8.62,
    "terms": 0.27,
    "coherence": -0.29,
    "generality": 3.06,
    "described": -0.92,
    "foreign": 2.17,
    "foreign_in_own_terms": -0.54,
    "english_cohesion": 7.13,
    "english_cohesion_squared": 10.27,
    "foreign_cohesion": 7.14,
    "match": 2.1,
    "best_subjects_match": -2.03,
    "repetition": -1.23,
    "cosine": 15.83,
    "cosine_by_cohesion": -12.56,
    "best_subjects_cosine": -8.63,
}


def quick_signs(topic: TopicEmbedding, text: TextEmbedding, cohesion: float, language: str) -> Signs:
    """Those that need no run of the model."""
    is_english = language == "en"
    return topic.signs | {
        "constant": 1.0,
        "foreign": float(not is_english),  # other wordnets are smaller, or missing
        "foreign_in_own_terms": float(not is_english and language in topic.languages),
        "english_cohesion": cohesion * is_english,
        "english_cohesion_squared": cohesion**2 * is_english,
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
