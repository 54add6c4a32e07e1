"""Spreads a thesaurus's concepts over the synsets that imply them."""

import numpy as np
from scipy.sparse import csr_array

from tucuxi_scrapy.lexicon.model import Ints, Lexicon, Synsets
from tucuxi_scrapy.lexicon.words import key_of, plural_of
from tucuxi_scrapy.thesaurus.model import Thesaurus

NARROWER = 0.9  # for each step down
RELATED = 0.5
MENTIONED = 0.3
_FAINTEST = 0.05


def concept_synsets(synsets: Synsets, thesaurus: Thesaurus) -> Ints:
    """Each concept's synset, or -1 if it has none."""
    offsets = np.array([concept.offset or 0 for concept in thesaurus.concepts])
    return np.where(offsets > 0, np.searchsorted(synsets.offsets, offsets), -1)


def spread(synsets: Synsets, own: Ints) -> csr_array:
    """Synsets by concepts: how strongly the synset implies the concept, 1 being the concept itself."""
    concepts = np.flatnonzero(own >= 0)
    cells = np.ones(len(concepts), np.float32), (own[concepts], concepts)
    itself = csr_array(cells, shape=(len(synsets), len(own)))
    kinds = _with_narrower(synsets, itself)
    related = RELATED * ((synsets.wholes + synsets.topics + synsets.derived) @ kinds).minimum(1)
    mentioned = MENTIONED * (synsets.mentions @ kinds).minimum(1)
    return _pruned(kinds.maximum(related).maximum(mentioned))


def spellings(lexicon: Lexicon, thesaurus: Thesaurus) -> csr_array:
    """Words by concepts: 1 where the word is the concept's term."""
    vocabulary = lexicon.vocabulary
    pairs = {
        (word, number)
        for number, concept in enumerate(thesaurus.concepts)
        for form in (concept.term, plural_of(key_of(concept.term)))
        if concept.offset and (word := vocabulary.word(form)) is not None
    }
    words, concepts = np.array(sorted(pairs), np.int32).reshape(-1, 2).T
    shape = len(vocabulary.words), len(thesaurus.concepts)
    return csr_array((np.ones(len(pairs), np.float32), (words, concepts)), shape=shape)


def _with_narrower(synsets: Synsets, reached: csr_array) -> csr_array:
    level, strength = reached, 1.0
    while level.nnz and strength > _FAINTEST:
        level, strength = (synsets.broader @ level).sign(), strength * NARROWER
        reached = reached.maximum(strength * level)
    return reached


def _pruned(matrix: csr_array) -> csr_array:
    matrix.data[matrix.data < _FAINTEST] = 0
    matrix.eliminate_zeros()
    return matrix
