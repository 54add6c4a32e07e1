"""Features for reranking the best fragments: how close together the query's words stand."""

from collections import defaultdict
from collections.abc import Container, Mapping, Sequence
from functools import lru_cache
from itertools import pairwise
from math import log
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tucuxi_scrapy.passages.collection import PassageCollection
from tucuxi_scrapy.passages.fragments import sentences_of
from tucuxi_scrapy.passages.index import StoredFragment
from tucuxi_scrapy.passages.terms import Language, language, words_of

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


class _FragmentTerms(NamedTuple):
    sentences: list[frozenset[str]]
    pairs: frozenset[tuple[str, str]]
    spellings: list[str]  # each sentence's words, without accents
    spelling: str  # the same for the whole fragment, with its headings
    headings: frozenset[str]


class _QueryTerms(NamedTuple):
    """Each with its share of the query's weight."""

    terms: dict[str, float]
    pairs: dict[tuple[str, str], float]
    grams: dict[str, float]


def proximity_features(
    words: Mapping[str, float], text: str, fragments: Sequence[StoredFragment], collection: PassageCollection
) -> NDArray[np.float64]:
    """A row of `ProximityFeatures` for each fragment."""
    chosen = sorted((word for word in words if words[word] > 0), key=lambda word: -words[word])[:MAX_WORDS]
    analysed = list(map(_fragment_terms, fragments))
    rows = np.zeros((len(fragments), len(WEIGHTS)))
    for code in {fragment.language for fragment in fragments}:
        weights = {word: words[word] * collection.weight(word, code) for word in chosen}
        query = _query_terms(weights, text, language(code), analysed)
        for number, fragment in enumerate(fragments):
            if fragment.language == code:
                rows[number] = _features(query, analysed[number])
    return rows


def _query_terms(
    weights: Mapping[str, float], text: str, rules: Language, fragments: Sequence[_FragmentTerms]
) -> _QueryTerms:
    terms = _shares({rules.term(word): weight for word, weight in weights.items()})
    pairs = {
        (a, b): min(terms[a], terms[b]) for a, b in pairwise(rules.terms(text)) if a in terms and b in terms
    }
    grams = _grams({rules.plain(word[:MAX_LETTERS]): weight for word, weight in weights.items()}, fragments)
    return _QueryTerms(terms, pairs, grams)


def _features(query: _QueryTerms, fragment: _FragmentTerms) -> ProximityFeatures:
    grams = {gram: share for gram, share in query.grams.items() if gram in fragment.spelling}
    return ProximityFeatures(
        sentence=max(_share_in(sentence, query.terms) for sentence in fragment.sentences),
        pairs=_share_in(fragment.pairs, query.pairs),
        grams=sum(grams.values()),
        sentence_grams=max(_share_in(spelling, grams) for spelling in fragment.spellings),
        headings=_share_in(fragment.headings, query.terms),
    )


def _share_in(text: Container[Any], shares: Mapping[Any, float]) -> float:
    return sum(share for part, share in shares.items() if part in text)


def _grams(words: Mapping[str, float], fragments: Sequence[_FragmentTerms]) -> dict[str, float]:
    """A word's weight is spread over its pieces. Those that few of the fragments have count more."""
    grams: dict[str, float] = defaultdict(float)
    for word, weight in words.items():
        pieces = [f" {word} "[start : start + GRAM] for start in range(max(len(word) + 3 - GRAM, 1))]
        for piece in pieces:
            frequency = sum(piece in fragment.spelling for fragment in fragments)
            grams[piece] += weight / len(pieces) * log(1 + len(fragments) / (frequency + 1))
    return _shares(grams)


def _shares(weights: Mapping[str, float]) -> dict[str, float]:
    total = sum(weights.values())
    return {name: weight / total for name, weight in weights.items()}


@lru_cache(2**10)
def _fragment_terms(fragment: StoredFragment) -> _FragmentTerms:
    rules = language(fragment.language)
    sentences = [words_of(sentence) for sentence in sentences_of(fragment.text)]
    terms = [list(map(rules.term, words)) for words in sentences]
    spellings = [f" {' '.join(map(rules.plain, words))} " for words in sentences]
    above = words_of(f"{fragment.title or ''} {fragment.heading or ''}")
    pairs = frozenset(pair for sentence in terms for pair in pairwise(sentence))
    spelling = f" {' '.join(map(rules.plain, above))} {''.join(spellings)}"
    return _FragmentTerms(
        list(map(frozenset, terms)), pairs, spellings, spelling, frozenset(map(rules.term, above))
    )
