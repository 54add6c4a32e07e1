"""Proposes a thesaurus from a few pages on its subject."""

from collections.abc import Sequence

import numpy as np
from scipy.sparse import csr_array, eye_array

from tucuxi_scrapy.errors import InputError
from tucuxi_scrapy.lexicon.model import Floats, Synsets
from tucuxi_scrapy.lexicon.wordnet import load_lexicon
from tucuxi_scrapy.relevance.chains import LexicalChains
from tucuxi_scrapy.thesaurus.disambiguation import ground
from tucuxi_scrapy.thesaurus.entries import Entry
from tucuxi_scrapy.thesaurus.model import Thesaurus
from tucuxi_scrapy.thesaurus.pins import synset_at

TERMS = 12

_STEP = 0.8  # what a noun says for each concept above it
_LEVELS = 7
_STRONG_CHAIN = 1.5
_SPREAD = 0.4  # the power of a concept's share of a page: being on every page beats filling one
_WIDEST = 0.02  # of all mentions in glosses; a concept that covers more is no subject
_MEASURE = 33615  # dates, numbers and units fill pages on any subject
_FLOOR = 3e-5
_COVERED = 0.3  # what is left of a noun once a chosen concept covers it


def propose(readings: Sequence[LexicalChains]) -> Thesaurus:
    """The concepts that fill the pages far more than they fill WordNet's glosses."""
    synsets = load_lexicon().synsets
    covers = _covers(synsets)
    usual = synsets.mentions.sum(axis=0) + 0.1
    usual /= usual.sum()
    expected = usual @ covers + _FLOOR
    allowed = usual @ covers.sign() < _WIDEST
    allowed &= covers[:, [synset_at(_MEASURE)]].sum(axis=1) == 0
    shares = np.array([_shares(reading, len(synsets)) for reading in readings])
    # A concept must be named itself, or stand for several kinds that are.
    named = shares.any(axis=0)
    allowed &= named | (named.astype(np.float32) @ covers.sign() > 2)
    chosen: list[int] = []
    while len(chosen) < TERMS:
        found = shares @ covers
        merits = (found**_SPREAD * np.log(found.clip(1e-9) / expected).clip(0) ** 2).sum(axis=0)
        merits *= (found > 0).mean(axis=0) * allowed
        if merits[best := int(merits.argmax())] <= 0:
            break
        chosen.append(best)
        allowed &= [name != synsets.names[best] for name in synsets.names]
        shares[:, covers[:, [best]].nonzero()[0]] *= _COVERED
    if not chosen:
        raise InputError("The pages have no nouns that WordNet knows; give pages with more text.")
    return ground(Entry(synsets.names[synset], sense=f"{synsets.offsets[synset]:08}-n") for synset in chosen)


def _covers(synsets: Synsets) -> csr_array:
    """Synsets by the concepts that they are, or are kinds of, fading with each step up."""
    covers = level = eye_array(len(synsets), dtype=np.float32, format="csr")
    for _ in range(_LEVELS):
        level = _STEP * level @ synsets.broader
        covers = covers.maximum(level)
    return covers


def _shares(reading: LexicalChains, size: int) -> Floats:
    weights = reading.weights * np.where(reading.strong_chains[reading.chains], _STRONG_CHAIN, 1.0)
    return np.asarray(np.bincount(reading.synsets, weights, size) / (weights.sum() + 1), np.float32)
