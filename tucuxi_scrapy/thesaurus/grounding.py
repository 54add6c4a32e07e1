"""Ties bare terms to WordNet senses."""

from collections.abc import Iterable

import numpy as np

from tucuxi_scrapy.lexicon.model import Lexicon
from tucuxi_scrapy.lexicon.senses import choose_senses
from tucuxi_scrapy.thesaurus.model import Concept, Thesaurus

# A list of terms is all on one subject, so its vote counts for far more than a page's.
_VOICE = 30.0
_TRUST = 2.0


def ground(terms: Iterable[str], lexicon: Lexicon) -> Thesaurus:
    """Gives each term the sense that suits the others: "bat" is a club beside "wicket"."""
    words = {term: lexicon.vocabulary.word(term) for term in sorted(terms)}
    known = np.array(sorted({word for word in words.values() if word is not None}), np.int32)
    synsets = choose_senses(lexicon, known, np.full(len(known), _VOICE), None, _TRUST)
    offsets = dict(zip(known.tolist(), lexicon.synsets.offsets[synsets].tolist(), strict=True))
    return Thesaurus(tuple(Concept(term, offsets.get(word)) for term, word in words.items()))
