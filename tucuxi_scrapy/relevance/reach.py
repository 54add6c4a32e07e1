"""Spreads a thesaurus's concepts over the synsets that imply them."""

import numpy as np
from scipy.sparse import csr_array, diags_array

from tucuxi_scrapy.lexicon.model import Ints, Lexicon, Synsets
from tucuxi_scrapy.lexicon.words import key_of, plural_of
from tucuxi_scrapy.thesaurus.model import Thesaurus

NARROWER = 0.9  # for each step down
RELATED = 0.4
MENTIONING = 0.2
DEFINING = 0.8
_FAINTEST = 0.05


def concept_synsets(synsets: Synsets, thesaurus: Thesaurus) -> Ints:
    """Each concept's synset, or -1 if it has none."""
    offsets = np.array([concept.offset or 0 for concept in thesaurus.concepts])
    return np.where(offsets > 0, np.searchsorted(synsets.offsets, offsets), -1)


def spread(synsets: Synsets, own: Ints) -> csr_array:
    """Synsets by concepts: how strongly the synset implies the concept. No row sums to more than 1."""
    concepts = np.flatnonzero(own >= 0)
    cells = np.ones(len(concepts), np.float32), (own[concepts], concepts)
    itself = csr_array(cells, shape=(len(synsets), len(own)))
    kinds = _with_narrower(synsets, itself)
    reach = kinds
    for strength, reached in (
        (RELATED, (synsets.wholes + synsets.topics + synsets.derived) @ kinds),
        (RELATED, (synsets.broader + synsets.wholes + synsets.topics).T @ itself),
        (MENTIONING, synsets.mentions @ kinds),
        (DEFINING, _defining(synsets, kinds)),
    ):
        reach = reach.maximum(_pruned(strength * reached.minimum(1)))
    # "Eagle" is one word on the page, though the thesaurus may hold both eagles and birds.
    return csr_array(diags_array(1 / reach.sum(axis=1).clip(1)) @ reach)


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


def _defining(synsets: Synsets, kinds: csr_array) -> csr_array:
    """Of the glosses that name a synset, the share that define kinds of the concept."""
    uses = synsets.mentions.sum(axis=0) + 3  # one gloss proves little
    return (diags_array(1 / uses) @ (synsets.mentions.T @ kinds)).power(0.7)


def _pruned(matrix: csr_array) -> csr_array:
    matrix.data[matrix.data < _FAINTEST] = 0
    matrix.eliminate_zeros()
    return matrix
