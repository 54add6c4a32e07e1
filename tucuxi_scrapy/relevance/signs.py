"""The signs that a text is on a topic, and the weights that add them up to log-odds.

`benchmarks/fit_hybrid.py` fits the weights.
"""

import numpy as np

from tucuxi_scrapy.embedding.tokens import Vectors
from tucuxi_scrapy.relevance.text_embedding import TextEmbedding, log_match
from tucuxi_scrapy.relevance.topic_embedding import TopicEmbedding

Signs = dict[str, float]

QUICK_WEIGHTS: Signs = {
    "constant": 6.79,
    "terms": 0.23,
    "coherence": -4.29,
    "generality": 1.4,
    "described": -0.71,
    "foreign": 4.19,
    "foreign_in_own_terms": -2.08,
    "english_cohesion": 13.44,
    "foreign_cohesion": 8.5,
    "match": 3.93,
    "best_subjects_match": -3.4,
    "repetition": -1.39,
}
FULL_WEIGHTS: Signs = {
    "constant": 9.41,
    "terms": 0.35,
    "coherence": 0.71,
    "generality": 3.52,
    "described": -0.6,
    "foreign": 3.24,
    "foreign_in_own_terms": -0.58,
    "english_cohesion": 10.25,
    "foreign_cohesion": 6.75,
    "match": 2.52,
    "best_subjects_match": -2.27,
    "repetition": -1.21,
    "cosine": 13.34,
    "described_cosine": -0.32,
    "best_subjects_cosine": -6.63,
}


def weigh(signs: Signs, weights: Signs) -> float:
    return sum(weight * signs[name] for name, weight in weights.items())


def quick_signs(topic: TopicEmbedding, text: TextEmbedding, cohesion: float, language: str) -> Signs:
    """Those that need no run of the model."""
    is_english = language == "en"
    return topic.signs | {
        "constant": 1.0,
        "foreign": float(not is_english),  # other wordnets are smaller, or missing
        "foreign_in_own_terms": float(not is_english and language in topic.languages),
        "english_cohesion": cohesion * is_english,
        "foreign_cohesion": cohesion * (not is_english),
        "match": log_match(term_matches(topic, text).sum()),
        "best_subjects_match": text.best_subjects_match,
        "repetition": text.repetition,
    }


def model_signs(topic: TopicEmbedding, text: TextEmbedding) -> Signs:
    cosine = float(text.encode() @ topic.vector)
    return {
        "cosine": cosine,
        "described_cosine": cosine * topic.signs["described"],
        "best_subjects_cosine": text.best_subjects_cosine(),
    }


def term_matches(topic: TopicEmbedding, text: TextEmbedding) -> Vectors:
    """The root of each term's share of the text, so that touching many beats repeating one."""
    return np.asarray(np.sqrt(text.shares @ topic.matches[text.tokens]) * topic.weights)
