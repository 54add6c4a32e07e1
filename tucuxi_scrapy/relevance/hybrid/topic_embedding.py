"""What the embedding model makes of a topic."""

import math

import numpy as np

from tucuxi_scrapy.embedding.model import EmbeddingModel
from tucuxi_scrapy.embedding.tokens import Vectors, unit
from tucuxi_scrapy.thesaurus.entries import parse_name
from tucuxi_scrapy.thesaurus.model import Concept, Thesaurus

MAX_TERMS = 100
_LEAST_GENERALITY = 0.003
_SUBJECT_SHARPNESS = 15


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
