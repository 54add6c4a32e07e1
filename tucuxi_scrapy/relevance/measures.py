"""The ways to turn what a page says for each concept into a score."""

import math
from typing import Protocol

import numpy as np
from scipy.sparse import csr_array, diags_array

from tucuxi_scrapy.lexicon.model import Floats, Ints, Lexicon
from tucuxi_scrapy.relevance.chains import LexicalChains
from tucuxi_scrapy.relevance.network import ConceptNetwork

_REPETITION = 0.75  # the power of a noun's weight: each repeat says a little less
_STRONG_CHAIN = 1.25
_NAME = 0.5  # pages on any subject drop names of people and places
_BACKGROUND = 10.0  # nouns that every page is taken to have, so that a passing word is not a whole page
_NOISE = 0.0005  # a share of the page that any concept may have by chance
_HALF_A_TERM = 15  # glosses that name a concept or what implies it
_SIZE_POWER = 0.52
_BORDERLINE = 0.18
_HANDICAP = 2  # the thesis's c


class Measure(Protocol):
    """Arrays over a page's *mentions* hold its nouns and then the labels that it has as written."""

    links: csr_array  # nodes by concepts: how strongly the node speaks for the concept
    doubt: float  # how much a noun still says by the senses that were not chosen for it

    def weights(self, reading: LexicalChains) -> Floats:
        """How much each mention counts."""

    def score(
        self, reading: LexicalChains, nodes: Ints, weights: Floats, support: Floats
    ) -> tuple[float, Floats]:
        """The score, and the proportions in which the concepts made it."""


class Cohesion:
    """Sums the roots of the concepts' shares of the page, so that touching many beats repeating one."""

    doubt = 0.7

    def __init__(self, network: ConceptNetwork, reach: csr_array, english: Lexicon) -> None:
        vocabulary = english.vocabulary
        trust = np.full(reach.shape[0], _NAME, np.float32)
        trust[vocabulary.sense_synset[~vocabulary.sense_is_name]] = 1
        trust[len(english.synsets) :] = 1
        # A term that is a name counts less than its fellows, so a thesaurus of names alone loses nothing.
        importance = network.importance * trust[network.nodes]
        trust[network.nodes] = 1
        self._trust = trust
        self.links = csr_array(diags_array(trust) @ reach)
        wanted = ~network.excluded
        mass = network.commonness @ self.links
        weights = importance / (importance[wanted].mean() if wanted.any() else 1)
        self._scale = weights / _borderline(mass[wanted])

    def weights(self, reading: LexicalChains) -> Floats:
        emphasis = np.where(reading.strong_chains[reading.chains], _STRONG_CHAIN, 1.0)
        emphasis *= self._trust[reading.synsets]
        labels = np.array(list(reading.labels.values()))
        return np.concatenate([reading.weights**_REPETITION * emphasis, labels**_REPETITION * _STRONG_CHAIN])

    def score(
        self, reading: LexicalChains, nodes: Ints, weights: Floats, support: Floats
    ) -> tuple[float, Floats]:
        total = weights.sum() + reading.unread + _BACKGROUND
        roots = (np.sqrt(support / total + _NOISE) - math.sqrt(_NOISE)) * self._scale
        return float(roots.sum() / (roots.sum() + 1)), roots


def _borderline(mass: Floats) -> float:
    """The sum of roots of a page that is just relevant, from how much text each concept can claim.

    A rare concept adds little to any page, so it counts as a small part of a term.
    """
    size = max(1.0, float((mass / (mass + _HALF_A_TERM)).sum()))
    return _BORDERLINE * math.pow(size, _SIZE_POWER)


class Similarity:
    """TUCUXI's measures: how many concepts the concept map shares, and how much the thesaurus adds to it."""

    doubt = 0.0

    def __init__(self, network: ConceptNetwork, *, exponential: bool) -> None:
        self.links = network.neighbours()
        self._network, self._exponential = network, exponential
        _, narrower, related = network.weights
        self._relations = (narrower * network.broader).maximum(related * network.associated)
        wanted = ~network.excluded
        self._size = max(int(wanted.sum()), 1)
        self._weights = wanted * network.importance * self._size / (network.importance[wanted].sum() or 1)

    def weights(self, reading: LexicalChains) -> Floats:
        return np.concatenate([reading.strong_chains[reading.chains], np.ones(len(reading.labels))])

    def score(
        self, reading: LexicalChains, nodes: Ints, weights: Floats, support: Floats
    ) -> tuple[float, Floats]:
        concept_map, added = np.unique(nodes[weights > 0]), support * self._weights
        if not len(concept_map):
            return 0.0, added
        own = (
            self._network.weights.synonym * weights.sum() + self._relations[concept_map][:, concept_map].sum()
        )
        cohesion = added.sum() / own
        common = self._weights[np.isin(self._network.nodes, concept_map)].sum()
        a = 1 / (self._size + len(concept_map))
        if self._exponential:
            return 1 - math.exp(-(common**2 / self._size + a + (1 - a) * cohesion)), added
        if not common:
            cohesion /= _HANDICAP
        return min(1.0, float(a + (1 - a) * cohesion + _HANDICAP * common / self._size)), added
