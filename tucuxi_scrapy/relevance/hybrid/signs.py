"""What the model makes of a topic, and the signs that a text is on it, which add up to its log-odds."""

import math

import numpy as np

from tucuxi_scrapy.embedding.model import EmbeddingModel
from tucuxi_scrapy.embedding.tokens import Vectors, unit
from tucuxi_scrapy.relevance.hybrid.text_embedding import TextEmbedding, log_match
from tucuxi_scrapy.thesaurus.entries import parse_name
from tucuxi_scrapy.thesaurus.model import Concept, Thesaurus

MAX_TERMS = 100
_LEAST_GENERALITY = 0.003
_SUBJECT_SHARPNESS = 15

Signs = dict[str, float]

LOG_LENGTH_RANGE = 4.0, 7.6  # of a text's tokens; beyond it, length tells no more
_USUAL_LOG_LENGTH = 6.0
_FAINT_MATCH = 0.01
_LEAST_SUBJECTS_MATCH = -3.5  # that of a few sentences: a text that is nearly empty must not gain by it
# By a text's tokens: the quick log-odds below which the model does not read it. A short one is always read.
_RULED_OUT = (500, 1500), (-6.0, -2.5)


class TopicEmbedding:
    def __init__(self, model: EmbeddingModel, topic: Thesaurus) -> None:
        wanted = [concept for concept in topic.concepts if not concept.excluded]
        concepts = _sample(wanted)
        self.terms = [concept.term for concept in concepts]
        languages = {label.language for concept in concepts for label in concept.labels}
        self.has_english = "en" in languages or any(concept.offset for concept in concepts)
        self.coverage = len(concepts) / len(wanted)
        self.weights = np.array([concept.weight for concept in concepts], np.float32)
        self.weights /= self.weights.sum()

        self.matches = model.table.matches(model.table.term_vectors([parse_name(t).term for t in self.terms]))
        """Tokens by terms."""
        self.best_matches: Vectors = self.matches.max(axis=1).toarray().ravel() * model.table.rarity

        alone = np.array([model.embed(term) for term in self.terms])
        views = [unit(self.weights @ alone), model.embed(", ".join(self.terms))]
        if topic.description:
            views.append(model.embed(topic.description))
        if examples := [model.embed(example.text) for example in topic.examples if example.is_wanted]:
            views.append(2 * unit(np.mean(examples, axis=0)))
        self.vector = unit(np.sum(views, axis=0))
        subjects = model.background.vectors
        self.field_vector = unit(np.exp(_SUBJECT_SHARPNESS * subjects @ self.vector) @ subjects)
        """Of the nearest subjects, which name what a few words leave out."""
        self.generality = math.log(self._generality(model) + _LEAST_GENERALITY)
        self.is_described = bool(topic.description)

    def _generality(self, model: EmbeddingModel) -> float:
        """How well text on all subjects matches the terms."""
        tokens = model.background.tokens
        rarity = model.table.rarity[tokens]
        return float(np.sqrt(rarity @ self.matches[tokens] / rarity.sum()) @ self.weights)


def _sample(concepts: list[Concept]) -> list[Concept]:
    """The heaviest, and among equals an even spread."""
    step = math.ceil(len(concepts) / MAX_TERMS)
    ranked = sorted(enumerate(concepts), key=lambda numbered: (-numbered[1].weight, numbered[0] % step))
    return [concept for _, concept in ranked[:MAX_TERMS]]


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
