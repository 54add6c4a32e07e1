"""The measures that turn a page's evidence for each concept into a score."""

import math
from typing import Protocol

import numpy as np
from scipy.sparse import csr_array, diags_array

from tucuxi_scrapy.lexicon.model import Floats, Ints, Lexicon
from tucuxi_scrapy.relevance.chains import LexicalChains
from tucuxi_scrapy.relevance.network import ConceptNetwork

_REPETITION_POWER = 0.75  # the power of a noun's weight: each repeat says a little less
_STRONG_CHAIN_FACTOR = 1.25
_NAME_RELIABILITY = 0.5  # pages on any subject mention names of people and places
_BACKGROUND_NOUNS = 10.0  # added to every page's weight, so that one word cannot fill a short page
_CHANCE_SHARE = 0.0005  # a share of the page that any concept may have by chance
_HALF_TERM_FREQUENCY = 15  # a concept that this many glosses name or imply counts as half a term
_NEW_TERM_FREQUENCY = 60
_SIZE_POWER = 0.52  # how the sum that a page needs grows with the number of terms
_THRESHOLD_SUM = 0.18  # that sum for a thesaurus of one term
_COMMON_CONCEPT_FACTOR = 2  # the constant c of TUCUXI's linear measure


class Measure(Protocol):
    """Arrays over a page's *mentions* hold its nouns and then the labels that it has as written."""

    links: csr_array  # nodes by concepts: how strongly the node implies the concept
    doubt: float  # the weight of a noun's other senses, as the chosen one may be wrong

    def weights(self, chains: LexicalChains) -> Floats:
        """How much each mention counts."""

    def score(
        self, chains: LexicalChains, nodes: Ints, weights: Floats, support: Floats
    ) -> tuple[float, Floats]:
        """The score, and the proportions in which the concepts made it."""


class Cohesion:
    """Sums the roots of the concepts' shares of the page, so that touching many beats repeating one."""

    doubt = 0.7

    def __init__(
        self, network: ConceptNetwork, implications: csr_array, english: Lexicon, *, counts_new_terms: bool
    ) -> None:
        """Unless it `counts_new_terms`, a term that WordNet lacks is taken to be rare."""
        vocabulary = english.vocabulary
        reliability = np.full(implications.shape[0], _NAME_RELIABILITY, np.float32)
        reliability[vocabulary.sense_synset[~vocabulary.sense_is_name]] = 1
        reliability[len(english.synsets) :] = 1
        # A term that is a name counts less only relative to other terms, so a list of names loses nothing.
        importance = network.importance * reliability[network.nodes]
        reliability[network.nodes] = 1
        self._reliability = reliability
        self.links = csr_array(diags_array(reliability) @ implications)
        wanted = ~network.excluded
        frequencies = network.frequencies @ self.links
        if counts_new_terms:
            frequencies[network.nodes >= len(english.synsets)] += _NEW_TERM_FREQUENCY
        weights = importance / (importance[wanted].mean() if wanted.any() else 1)
        self._scale = weights / _threshold_sum(frequencies[wanted])

    def weights(self, chains: LexicalChains) -> Floats:
        emphasis = np.where(chains.strong_chains[chains.chains], _STRONG_CHAIN_FACTOR, 1.0)
        emphasis *= self._reliability[chains.synsets]
        labels = np.array(list(chains.labels.values()))
        return np.concatenate(
            [chains.weights**_REPETITION_POWER * emphasis, labels**_REPETITION_POWER * _STRONG_CHAIN_FACTOR]
        )

    def score(
        self, chains: LexicalChains, nodes: Ints, weights: Floats, support: Floats
    ) -> tuple[float, Floats]:
        total = weights.sum() + chains.unread + _BACKGROUND_NOUNS
        roots = (np.sqrt(support / total + _CHANCE_SHARE) - math.sqrt(_CHANCE_SHARE)) * self._scale
        return float(roots.sum() / (roots.sum() + 1)), roots


def _threshold_sum(frequencies: Floats) -> float:
    """The sum of roots of a page that is just relevant, given how frequent each concept is.

    A rare concept adds little to any page, so it counts as a small part of a term.
    """
    size = max(1.0, float((frequencies / (frequencies + _HALF_TERM_FREQUENCY)).sum()))
    return _THRESHOLD_SUM * math.pow(size, _SIZE_POWER)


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

    def weights(self, chains: LexicalChains) -> Floats:
        return np.concatenate([chains.strong_chains[chains.chains], np.ones(len(chains.labels))])

    def score(
        self, chains: LexicalChains, nodes: Ints, weights: Floats, support: Floats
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
            cohesion /= _COMMON_CONCEPT_FACTOR
        return min(1.0, float(a + (1 - a) * cohesion + _COMMON_CONCEPT_FACTOR * common / self._size)), added
