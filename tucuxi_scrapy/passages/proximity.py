"""Features for reranking the best fragments: how close together the query's words stand."""

from collections import defaultdict
from collections.abc import Container, Mapping, Sequence
from functools import lru_cache
from itertools import pairwise
from math import log
from typing import Any, NamedTuple

from tucuxi_scrapy.passages.collection import QueryWord
from tucuxi_scrapy.passages.fragments import sentences_of
from tucuxi_scrapy.passages.index import StoredFragment
from tucuxi_scrapy.passages.terms import MAX_LETTERS, Language, language, words_of

GRAM = 4
MAX_WORDS = 40


class ProximityFeatures(NamedTuple):
    """Each is a share of the query's weight."""

    sentence: float  # terms in the best sentence
    pairs: float  # neighbours in the query that are neighbours in the text
    grams: float  # pieces of words, which find compounds and other spellings
    sentence_grams: float
    headings: float  # terms in the title and the path of headings
    heading: float  # near 1 when its own heading is the query
    related: float  # terms of like meaning in the best sentence
    related_heading: float


# BM25 weighs 1. benchmarks/passages_fit.py gives related terms less, as few of its questions are foreign.
WEIGHTS = ProximityFeatures(
    sentence=0.4,
    pairs=1.0,
    grams=0.7,
    sentence_grams=0.8,
    headings=0.2,
    heading=0.8,
    related=0.6,
    related_heading=3.3,
)


class _FragmentTerms(NamedTuple):
    texts: list[str]  # of its sentences
    sentences: list[frozenset[str]]
    pairs: frozenset[tuple[str, str]]
    spellings: list[str]  # each sentence's words, without accents
    spelling: str  # the same for the whole fragment, with its headings
    headings: frozenset[str]
    heading: frozenset[str]  # without its number


class _QueryTerms(NamedTuple):
    """Each with its share of the query's weight."""

    terms: dict[str, float]
    pairs: dict[tuple[str, str], float]
    grams: dict[str, float]
    related: dict[str, list[tuple[str, float]]]  # for a term of the pages, the words that it stands for


def proximity_features(
    words: Mapping[str, list[QueryWord]], text: str, fragments: Sequence[StoredFragment]
) -> list[tuple[ProximityFeatures, str]]:
    """For each fragment, with its best sentence."""
    analysed = list(map(_fragment_terms, fragments))
    queries = {
        code: _query_terms(
            [w for w in words[code] if w.weight > 0][:MAX_WORDS], text, language(code), analysed
        )
        for code in {fragment.language for fragment in fragments}
    }
    return [_features(queries[each.language], terms) for each, terms in zip(fragments, analysed, strict=True)]


def _query_terms(
    words: Sequence[QueryWord], text: str, rules: Language, fragments: Sequence[_FragmentTerms]
) -> _QueryTerms:
    weights = {word.word: word.weight * word.idf for word in words}
    terms = _shares({rules.term(word): weight for word, weight in weights.items()})
    pairs = {
        (a, b): min(terms[a], terms[b]) for a, b in pairwise(rules.terms(text)) if a in terms and b in terms
    }
    grams = _grams({rules.plain(word[:MAX_LETTERS]): weight for word, weight in weights.items()}, fragments)
    related, shares = defaultdict(list), _shares(weights)
    for word in words:
        for term, nearness in word.terms.items():
            related[term].append((word.word, shares[word.word] * nearness))
    return _QueryTerms(terms, pairs, grams, related)


def _features(query: _QueryTerms, fragment: _FragmentTerms) -> tuple[ProximityFeatures, str]:
    grams = {gram: share for gram, share in query.grams.items() if gram in fragment.spelling}
    related = [_related_share(sentence, query) for sentence in fragment.sentences]
    spelled = [_share_in(spelling, grams) for spelling in fragment.spellings]
    asked = len(fragment.heading & query.terms.keys()) / max(len(fragment.heading), 1)
    features = ProximityFeatures(
        sentence=max(_share_in(sentence, query.terms) for sentence in fragment.sentences),
        pairs=_share_in(fragment.pairs, query.pairs),
        grams=sum(grams.values()),
        sentence_grams=max(spelled),
        headings=_share_in(fragment.headings, query.terms),
        heading=(asked * _share_in(fragment.heading, query.terms)) ** 2,
        related=max(related),
        related_heading=_related_share(fragment.heading, query),
    )
    return features, fragment.texts[max(range(len(related)), key=lambda n: related[n] + spelled[n])]


def _related_share(terms: frozenset[str], query: _QueryTerms) -> float:
    best: dict[str, float] = {}
    for term in sorted(terms.intersection(query.related)):
        for word, share in query.related[term]:
            best[word] = max(best.get(word, 0), share)
    return sum(best.values())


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
    texts = sentences_of(fragment.text) or [""]
    sentences = list(map(words_of, texts))
    terms = [list(map(rules.term, words)) for words in sentences]
    spellings = [f" {' '.join(map(rules.plain, words))} " for words in sentences]
    above = words_of(" ".join([fragment.title or "", *fragment.headings]))
    own = [word for word in words_of("".join(fragment.headings[-1:])) if not word.isdigit()]
    pairs = frozenset(pair for sentence in terms for pair in pairwise(sentence))
    spelling = f" {' '.join(map(rules.plain, above))} {''.join(spellings)}"
    headings, heading = (frozenset(map(rules.term, words)) for words in (above, own))
    return _FragmentTerms(texts, list(map(frozenset, terms)), pairs, spellings, spelling, headings, heading)
