"""Ties bare terms to WordNet senses."""

from collections.abc import Iterable

import numpy as np
from scipy.sparse import csr_array, diags_array

from tucuxi_scrapy.lexicon.model import Ints, Lexicon, Synsets
from tucuxi_scrapy.lexicon.senses import best_of_each
from tucuxi_scrapy.thesaurus.model import Concept, Thesaurus

_PRIOR_POWER = 0.25  # a list of terms is on one subject, so being common counts for less than in prose
_CHANCE = 0.02  # an overlap that means nothing


def ground(terms: Iterable[str], lexicon: Lexicon) -> Thesaurus:
    """Gives each term the sense that suits the others: "bat" is an animal beside "cave"."""
    words = {term: lexicon.vocabulary.word(term) for term in sorted(terms)}
    known = sorted({word for word in words.values() if word is not None})
    synsets = _senses_in_company(lexicon, np.array(known, np.int32))
    offsets: dict[int | None, int] = dict(zip(known, lexicon.synsets.offsets[synsets].tolist(), strict=True))
    return Thesaurus(tuple(Concept(term, offsets.get(word)) for term, word in words.items()))


def _senses_in_company(lexicon: Lexicon, words: Ints) -> Ints:
    senses, owners = lexicon.vocabulary.senses(words)
    synsets = lexicon.vocabulary.sense_synset[senses]
    priors = lexicon.vocabulary.sense_prior[senses] ** _PRIOR_POWER
    priors = priors / np.bincount(owners, priors)[owners]
    of_senses = _surroundings(lexicon.synsets, synsets)
    of_words = csr_array((priors, (owners, np.arange(len(senses)))), (len(words), len(senses))) @ of_senses
    with_others = of_senses @ of_words.sum(axis=0) - of_senses.multiply(of_words[owners]).sum(axis=1)
    return synsets[best_of_each(owners, priors * (_CHANCE + with_others))]


def _surroundings(synsets: Synsets, rows: Ints) -> csr_array:
    """For each synset, its context and its neighbours' as a vector of length 1. A list is short of clues."""
    neighbours = synsets.broader[rows] + synsets.wholes[rows] + synsets.topics[rows] + synsets.derived[rows]
    vectors = synsets.context[rows] + neighbours @ synsets.context
    return diags_array(vectors.power(2).sum(axis=1) ** -0.5) @ vectors
