"""A closer look at the best fragments: do the query's words stand together, in one sentence?"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import lru_cache
from itertools import pairwise
from math import log
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tucuxi_scrapy.passages.collection import Collection
from tucuxi_scrapy.passages.fragments import sentences_of
from tucuxi_scrapy.passages.index import StoredFragment
from tucuxi_scrapy.passages.terms import language, words_of

GRAM = 4
MAX_WORDS = 40
MAX_LETTERS = 60


class ProximityFeatures(NamedTuple):
    """Each is a share of the query's weight."""

    sentence: float  # terms in the best sentence
    pairs: float  # neighbours in the query that are neighbours in the text
    grams: float  # pieces of words, which find compounds and other spellings
    sentence_grams: float
    headings: float  # terms in the title and the heading


WEIGHTS = ProximityFeatures(sentence=1.0, pairs=0.25, grams=1.0, sentence_grams=1.0, headings=1.0)


class _Reading(NamedTuple):
    sentences: list[frozenset[str]]
    pairs: frozenset[tuple[str, str]]
    spellings: list[str]
    spelling: str
    headings: frozenset[str]


def evidence(
    words: Mapping[str, float], text: str, fragments: Sequence[StoredFragment], collection: Collection
) -> NDArray[np.float64]:
    """A row of `Evidence` for each fragment."""
    chosen = sorted((word for word in words if words[word] > 0), key=lambda word: -words[word])[:MAX_WORDS]
    readings = list(map(_read, fragments))
    rows = np.zeros((len(fragments), len(WEIGHTS)))
    for code in {fragment.language for fragment in fragments}:
        rules = language(code)
        weights = {word: words[word] * collection.weight(word, code) for word in chosen}
        terms = _shares({rules.term(word): weight for word, weight in weights.items()})
        pairs = {
            (a, b): min(terms[a], terms[b])
            for a, b in pairwise(rules.terms(text))
            if a in terms and b in terms
        }
        grams = _grams(
            {rules.plain(word[:MAX_LETTERS]): weight for word, weight in weights.items()}, readings
        )
        for number, reading in enumerate(readings):
            if fragments[number].language == code:
                held = [(gram, share) for gram, share in grams.items() if gram in reading.spelling]
                rows[number] = ProximityFeatures(
                    max(sum(terms[term] for term in terms if term in line) for line in reading.sentences),
                    sum(share for pair, share in pairs.items() if pair in reading.pairs),
                    sum(share for _, share in held),
                    max(sum(share for gram, share in held if gram in line) for line in reading.spellings),
                    sum(terms[term] for term in terms if term in reading.headings),
                )
    return rows


def _grams(words: Mapping[str, float], readings: Sequence[_Reading]) -> dict[str, float]:
    """A word's weight is spread over its pieces. Those that few of the fragments have count more."""
    grams: dict[str, float] = defaultdict(float)
    for word, weight in words.items():
        pieces = [f" {word} "[start : start + GRAM] for start in range(max(len(word) + 3 - GRAM, 1))]
        for piece in pieces:
            holders = sum(piece in reading.spelling for reading in readings)
            grams[piece] += weight / len(pieces) * log(1 + len(readings) / (holders + 1))
    return _shares(grams)


def _shares(weights: Mapping[str, float]) -> dict[str, float]:
    total = sum(weights.values())
    return {name: weight / total for name, weight in weights.items()}


@lru_cache(2**10)
def _read(fragment: StoredFragment) -> _Reading:
    rules = language(fragment.language)
    sentences = [words_of(sentence) for sentence in sentences_of(fragment.text)]
    terms = [list(map(rules.term, words)) for words in sentences]
    spellings = [f" {' '.join(map(rules.plain, words))} " for words in sentences]
    above = words_of(f"{fragment.title or ''} {fragment.heading or ''}")
    pairs = frozenset(pair for sentence in terms for pair in pairwise(sentence))
    spelling = f" {' '.join(map(rules.plain, above))} {''.join(spellings)}"
    return _Reading(
        list(map(frozenset, terms)), pairs, spellings, spelling, frozenset(map(rules.term, above))
    )
