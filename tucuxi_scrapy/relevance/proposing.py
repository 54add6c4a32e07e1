"""Proposes a thesaurus from a few pages on its subject."""

from collections.abc import Sequence

import numpy as np
from scipy.sparse import csr_array, eye_array

from tucuxi_scrapy.errors import InputError
from tucuxi_scrapy.lexicon.model import Floats, Synsets
from tucuxi_scrapy.lexicon.wordnet import load_lexicon
from tucuxi_scrapy.relevance.chains import LexicalChains
from tucuxi_scrapy.thesaurus.entries import Entry
from tucuxi_scrapy.thesaurus.model import Thesaurus
from tucuxi_scrapy.thesaurus.senses.disambiguation import ground
from tucuxi_scrapy.thesaurus.senses.pins import synset_at

TERMS = 12

_PARENT_FACTOR = 0.8  # multiplies a noun's weight at each step up to a broader concept
_MAX_LEVELS = 7
_STRONG_CHAIN_FACTOR = 1.5
_SHARE_POWER = 0.4  # below 1, so that being on every page beats filling one
_MAX_COVERAGE = 0.02  # of all mentions in glosses; a concept that covers more is no subject
_QUANTITY_OFFSET = 33615  # dates, numbers and units fill pages on any subject
_MIN_EXPECTED_SHARE = 3e-5  # of a page, for even the rarest concept
_MENTION_SMOOTHING = 0.1  # added to the number of glosses that name each synset
_MIN_KINDS = 3  # a concept that no page names must stand for so many that are named
_COVERED_FACTOR = 0.3  # what is left of a noun once a chosen concept covers it


def propose(pages: Sequence[LexicalChains]) -> Thesaurus:
    """The concepts that are far more frequent on the pages than in WordNet's glosses."""
    synsets = load_lexicon().synsets
    covers = _covers(synsets)
    background = synsets.mentions.sum(axis=0) + _MENTION_SMOOTHING
    background /= background.sum()
    expected = background @ covers + _MIN_EXPECTED_SHARE
    allowed = background @ covers.sign() < _MAX_COVERAGE
    allowed &= covers[:, [synset_at(_QUANTITY_OFFSET)]].sum(axis=1) == 0
    shares = np.array([_shares(chains, len(synsets)) for chains in pages])
    named = shares.any(axis=0)
    allowed &= named | (named.astype(np.float32) @ covers.sign() >= _MIN_KINDS)
    chosen: list[int] = []
    while len(chosen) < TERMS:
        found = shares @ covers
        scores = (found**_SHARE_POWER * np.log(found.clip(1e-9) / expected).clip(0) ** 2).sum(axis=0)
        scores *= (found > 0).mean(axis=0) * allowed
        if scores[best := int(scores.argmax())] <= 0:
            break
        chosen.append(best)
        allowed &= [name != synsets.names[best] for name in synsets.names]
        shares[:, covers[:, [best]].nonzero()[0]] *= _COVERED_FACTOR
    if not chosen:
        raise InputError("The pages have no nouns that WordNet knows; give pages with more text.")
    return ground(Entry(synsets.names[synset], sense=f"{synsets.offsets[synset]:08}-n") for synset in chosen)


def _covers(synsets: Synsets) -> csr_array:
    """Synsets by the concepts that they are, or are kinds of, fading with each step up."""
    covers = level = eye_array(len(synsets), dtype=np.float32, format="csr")
    for _ in range(_MAX_LEVELS):
        level = _PARENT_FACTOR * level @ synsets.broader
        covers = covers.maximum(level)
    return covers


def _shares(chains: LexicalChains, size: int) -> Floats:
    weights = chains.weights * np.where(chains.strong_chains[chains.chains], _STRONG_CHAIN_FACTOR, 1.0)
    return np.asarray(np.bincount(chains.synsets, weights, size) / (weights.sum() + 1), np.float32)
