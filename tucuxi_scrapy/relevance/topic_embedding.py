"""What the embedding model makes of a topic."""

import math

import numpy as np

from tucuxi_scrapy.embedding.model import EmbeddingModel
from tucuxi_scrapy.embedding.tokens import Vectors, unit
from tucuxi_scrapy.thesaurus.entries import parse_name
from tucuxi_scrapy.thesaurus.model import Concept, Thesaurus

MAX_TERMS = 100
_USUAL_COHERENCE = 0.45  # which stands in for the pairs of terms that a very short list lacks
_USUAL_PAIRS = 2
_LEAST_GENERALITY = 0.003
_SUBJECT_SHARPNESS = 15
_SUBJECT_SHARE = 0.5


class TopicEmbedding:
    def __init__(self, model: EmbeddingModel, topic: Thesaurus) -> None:
        wanted = [concept for concept in topic.concepts if not concept.excluded]
        concepts = _sample(wanted)
        self.terms = [concept.term for concept in concepts]
        self.languages = {label.language for concept in concepts for label in concept.labels}
        self.has_english = "en" in self.languages or any(concept.offset for concept in concepts)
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
        self.vector = _toward_subjects(unit(np.sum(views, axis=0)), model.background.vectors)

        self.signs = {
            "terms": math.log(len(concepts)),
            "coherence": _coherence(alone),
            "generality": math.log(self._generality(model) + _LEAST_GENERALITY),
            "described": float(bool(topic.description)),
        }
        """What makes one topic easier to resemble than another."""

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


def _toward_subjects(vector: Vectors, subjects: Vectors) -> Vectors:
    """The nearest subjects name what a few words leave out."""
    nearest = unit(np.exp(_SUBJECT_SHARPNESS * subjects @ vector) @ subjects)
    return unit(vector + _SUBJECT_SHARE * nearest)


def _coherence(vectors: Vectors) -> float:
    """The mean cosine of two terms."""
    cosines = (vectors @ vectors.T)[np.triu_indices(len(vectors), 1)]
    return float(cosines.sum() + _USUAL_PAIRS * _USUAL_COHERENCE) / (len(cosines) + _USUAL_PAIRS)
