"""Spreads a thesaurus's concepts over the synsets that imply them."""

import numpy as np
from scipy.sparse import csr_array, diags_array

from tucuxi_scrapy.lexicon.model import Flags, Floats, Ints, Synsets
from tucuxi_scrapy.relevance.options import RelationWeights
from tucuxi_scrapy.thesaurus.model import Thesaurus

# As multiples of the weight of a related term.
_MENTIONING = 0.5  # a synset whose gloss names the concept
_DEFINING = 2.0  # a synset that the glosses of its kinds name

_MAX_DEFINING_STRENGTH = 0.8
_DEFINING_POWER = 0.7
_DEFINING_SMOOTHING = 3  # added to the glosses that name a synset, as one gloss proves little
_FREQUENCY_SMOOTHING = 0.2  # so that no node has the frequency 0
_MIN_STRENGTH = 0.05
LEAST_PART = 0.02  # of a noun, once it is divided among its concepts
_MAX_BROADER = 6  # concepts above one node, nearest first; with cycles, all would be above all
_MAX_DEPTH = 20  # WordNet's depth; it also ends a cycle of broader terms


class ConceptNetwork:
    """WordNet, extended with a thesaurus's new concepts and its relations. Its *nodes* are synsets first."""

    def __init__(self, synsets: Synsets, thesaurus: Thesaurus, weights: RelationWeights) -> None:
        concepts, self.weights = thesaurus.concepts, weights
        offsets = np.array([concept.offset or 0 for concept in concepts])
        new = len(synsets) + np.cumsum(offsets == 0) - 1
        self.nodes: Ints = np.where(offsets > 0, np.searchsorted(synsets.offsets, offsets), new)  # by concept
        self._size = len(synsets) + np.count_nonzero(offsets == 0)
        self.broader = (self._resized(synsets.broader) + self._edges([c.broader for c in concepts])).sign()
        self._part_of = self._resized(synsets.wholes + synsets.topics)
        self._derived = self._resized(synsets.derived)
        self._mentions = self._resized(synsets.mentions)
        self._related = self._edges([concept.related for concept in concepts])
        self.associated = (self._part_of + self._related).sign()

        self.excluded = np.array([concept.excluded for concept in concepts])
        self.importance: Floats = np.array([concept.weight for concept in concepts])
        self.itself = self._concept_nodes(~self.excluded)
        self._kinds = self._with_narrower(self.itself)
        unwanted = self._with_narrower(self._concept_nodes(self.excluded))
        # The nearer concept decides: with "bird" and "-poultry" a hen counts against a page, an owl for it.
        overruled = _row_maxima(unwanted) > _row_maxima(self._kinds)
        self.against: Floats = overruled * _row_maxima(unwanted @ diags_array(self.importance))
        self._allowed = diags_array((~overruled).astype(np.float32))

    @property
    def frequencies(self) -> Floats:
        """How common each node is: the number of glosses that name it."""
        return np.asarray(self._mentions.sum(axis=0) + _FREQUENCY_SMOOTHING)

    def is_kind(self, node: int, concept: int) -> bool:
        return bool(self._kinds[node, concept])

    def neighbours(self) -> csr_array:
        """Nodes by concepts: the weight of the relation between the two."""
        _, narrower, related = self.weights
        near = self.itself
        for weight, relation in ((narrower, self.broader), (related, self.associated)):
            near = near.maximum(weight * ((relation + relation.T) @ self.itself).sign())
        return csr_array(self._allowed @ near)

    def spread(self) -> csr_array:
        """Nodes by concepts: how strongly the node implies the concept. No row sums to more than 1."""
        kinds, related = self._kinds, self.weights.related
        implications = kinds
        for strength, reached in (
            (related, (self.associated + self._derived) @ kinds),
            (related, (self.broader + self._part_of).T @ self.itself),
            (related * _MENTIONING, self._mentions @ kinds),
            (min(related * _DEFINING, _MAX_DEFINING_STRENGTH), self._defining()),
        ):
            implications = implications.maximum(
                pruned(strength * csr_array(reached).minimum(1), _MIN_STRENGTH)
            )
        # "Eagle" is one word on the page, though the thesaurus may hold both eagles and birds.
        shares = diags_array(1 / implications.sum(axis=1).clip(1)) @ self._allowed @ implications
        return pruned(csr_array(shares), LEAST_PART).maximum(LEAST_PART * self.itself)

    def _resized(self, relation: csr_array) -> csr_array:
        relation = relation.copy()
        relation.resize((self._size, self._size))
        return relation

    def _edges(self, targets: list[tuple[int, ...]]) -> csr_array:
        starts = np.repeat(self.nodes, [len(ends) for ends in targets])
        ends = self.nodes[[end for ends in targets for end in ends]]
        return csr_array((np.ones(len(ends), np.float32), (starts, ends)), shape=(self._size, self._size))

    def _concept_nodes(self, chosen: Flags) -> csr_array:
        concepts = np.flatnonzero(chosen)
        cells = np.ones(len(concepts), np.float32), (self.nodes[concepts], concepts)
        return csr_array(cells, shape=(self._size, len(self.nodes)))

    def _with_narrower(self, reached: csr_array) -> csr_array:
        level, strength = reached, 1.0
        for _ in range(_MAX_DEPTH):
            has_room = diags_array((np.diff(reached.indptr) < _MAX_BROADER).astype(np.float32))
            level, strength = (has_room @ self.broader @ level).sign(), strength * self.weights.narrower
            if not level.nnz or strength < _MIN_STRENGTH:
                break
            reached = reached.maximum(strength * level)
        return reached

    def _defining(self) -> csr_array:
        """Of the glosses that name a synset, the share that define kinds of the concept."""
        uses = self._mentions.sum(axis=0) + _DEFINING_SMOOTHING
        return (diags_array(1 / uses) @ (self._mentions.T @ self._kinds)).power(_DEFINING_POWER)


def _row_maxima(matrix: csr_array) -> Floats:
    return np.asarray(matrix.max(axis=1).toarray()).ravel()


def pruned(matrix: csr_array, minimum: float) -> csr_array:
    matrix.data[matrix.data < minimum] = 0
    matrix.eliminate_zeros()
    return matrix
