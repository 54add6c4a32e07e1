"""The indexes of several jobs read as one: BM25 scores, and near-duplicates."""

from bisect import bisect_right
from collections.abc import Mapping, Sequence
from functools import lru_cache
from itertools import accumulate
from math import log
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tucuxi_scrapy.embedding.model import EmbeddingModel
from tucuxi_scrapy.embedding.tokens import unit
from tucuxi_scrapy.passages.index import POSTING, PassageIndex, Postings, StoredFragment
from tucuxi_scrapy.passages.terms import MAX_LETTERS, language, stop_words_of_query, word_vectors, words_of

# The cosines at which two words begin to be related, and at which they mean the same.
TOKEN_COSINES = 0.2, 0.6
ENCODER_COSINES = 0.62, 0.9
MAX_RELATED = 6  # terms for a word, in each language
MIN_SHORTLIST = 3 * MAX_RELATED  # words; several may have one stem

K1, B = 0.9, 0.6
STOP_WORD_WEIGHT = 0.3
MAX_TRANSLATED = 40  # of a query's words, the heaviest
MIN_NEARNESS = 0.4  # a term that is further from the word adds to a score, but finds nothing by itself
SHORTLIST = 80  # words of the pages that are compared with a query's word, shared among the languages
MAX_FOREIGN = 8  # of a query's words, for which the encoder reads the shortlist
DICE = 0.7  # of their terms, from which two fragments are near-duplicates
_PROBES = 16
_MIN_PROBES_SHARED = 0.3
_MAX_MISSES = 8


class PassageVocabulary:
    """The commonest words of one language in some indexes, with their vectors."""

    def __init__(
        self, indexes: Sequence[PassageIndex], code: str, model: EmbeddingModel, shortlist: int
    ) -> None:
        self._table, self._rules, self._shortlist = model.table, language(code), max(shortlist, MIN_SHORTLIST)
        parts = [index.vocabulary(code, model.table) for index in indexes]
        self._words = [word for words, _ in parts for word in words]
        vectors = [each for words, each in parts if words] or [np.zeros((0, 0), np.int8)]
        self._vectors = unit(np.concatenate(vectors, dtype=np.float32))
        self._embed = lru_cache(2**15)(model.embed)
        self.related = lru_cache(2**16)(self._related)

    def _related(self, word: str, is_foreign: bool) -> dict[str, float]:
        """Terms, each with how nearly it means the word, up to 1.

        Token vectors often put a translation only among the nearest dozens, so the encoder reads those for
        a foreign word.
        """
        if not self._words or not word.isalpha() or len(word) > MAX_LETTERS:
            return {}
        # Unlike a matrix product, it starts no threads, which would spin.
        cosines = np.einsum("ij,j->i", self._vectors, word_vectors(self._table, [word])[0])
        count = min(self._shortlist, len(cosines))
        related: dict[str, float] = {}
        for row in np.argpartition(-cosines, count - 1)[:count]:
            if not self._rules.is_stop_word(other := self._words[row]):
                nearness = np.interp(cosines[row], TOKEN_COSINES, (0, 1))
                if is_foreign:
                    cosine = self._embed(word) @ self._embed(other)
                    nearness = max(nearness, np.interp(cosine, ENCODER_COSINES, (0, 1)))
                term = self._rules.term(other)
                related[term] = max(related.get(term, 0), float(nearness))
        nearest = sorted(related, key=lambda term: (-related[term], term))[:MAX_RELATED]
        return {term: related[term] for term in nearest if related[term]}


class QueryWord(NamedTuple):
    """A word of a query, as it is sought in one language."""

    word: str
    weight: float  # in the query; lowered for a stop word
    idf: float
    is_stop_word: bool
    terms: dict[str, float]  # its own, at 1, then those of like meaning


class PassageCollection:
    """With no model, a word finds only its own forms."""

    def __init__(self, indexes: Sequence[PassageIndex], model: EmbeddingModel | None = None) -> None:
        self._indexes = indexes
        *self._starts, self.size = accumulate((index.size for index in indexes), initial=0)
        self._mean_length = sum(index.terms for index in indexes) / max(self.size, 1)
        self.languages = sorted({code for index in indexes for code in index.languages})
        self._vocabularies = {
            code: PassageVocabulary(indexes, code, model, SHORTLIST // len(self.languages))
            for code in self.languages
            if model
        }
        self._postings = lru_cache(256)(self._read_postings)
        self.idf = lru_cache(2**16)(self._idf)
        self.copies = lru_cache(2**12)(self._copies)

    def job_of(self, number: int) -> int:
        return bisect_right(self._starts, number) - 1

    def fragment(self, number: int) -> StoredFragment:
        job = self.job_of(number)
        return self._indexes[job].fragment(number - self._starts[job])

    def page_of(self, number: int) -> int:
        job = self.job_of(number)
        return self._indexes[job].page_of(number - self._starts[job])

    def document_frequency(self, word: str) -> int:
        """How many fragments have the word, in all languages."""
        return sum(len(self._postings(code, language(code).term(word))) for code in self.languages)

    def interpret(self, words: Mapping[str, float]) -> dict[str, list[QueryWord]]:
        """The query's words for each language, the heaviest first."""
        own_stop_words = stop_words_of_query(words, self.languages)
        ordered = sorted(words, key=lambda word: -words[word])
        interpreted: dict[str, list[QueryWord]] = {code: [] for code in self.languages}
        for code, found in interpreted.items():
            stop_words = own_stop_words.union(filter(language(code).is_stop_word, words))
            wanted = [word for word in ordered if words[word] > 0 and word not in stop_words][:MAX_TRANSLATED]
            foreign = self._foreign_words(wanted, code)
            for word in ordered:
                terms, is_stop_word = {language(code).term(word): 1.0}, word in stop_words
                if self._vocabularies and word in wanted:
                    terms = terms | self._vocabularies[code].related(word, word in foreign) | terms
                weight = words[word] * (STOP_WORD_WEIGHT if is_stop_word else 1)
                found.append(
                    QueryWord(word, weight, self._shared_idf(word, terms, code), is_stop_word, terms)
                )
        return interpreted

    def scores(self, query: Mapping[str, list[QueryWord]]) -> tuple[NDArray[np.float64], NDArray[np.bool]]:
        """Each fragment's BM25, and whether it has one of the query's own words.

        A word counts once, by the best of its terms. A stop word finds nothing by itself, unless the query
        has no others.
        """
        scores, best = np.zeros(self.size), np.zeros(self.size)
        found, has_word = np.zeros(self.size, bool), np.zeros(self.size, bool)
        for code, words in query.items():
            only_stop_words = all(word.is_stop_word for word in words)
            for word in words:
                matched = [self._term_scores(code, term, word) for term in word.terms]
                for numbers, values in matched:
                    best[numbers] = np.maximum(best[numbers], values)
                finds = only_stop_words or not word.is_stop_word
                for (numbers, _), nearness in zip(matched, word.terms.values(), strict=True):
                    scores[numbers] += word.weight * best[numbers]
                    best[numbers] = 0
                    found[numbers] |= finds and nearness >= MIN_NEARNESS
                has_word[matched[0][0]] |= finds
        return scores * found, has_word

    def _foreign_words(self, words: list[str], code: str) -> list[str]:
        """Those that the pages in this language lack, if they are at least half of all."""
        lacking = [word for word in words if not len(self._postings(code, language(code).term(word)))]
        return lacking[:MAX_FOREIGN] if 2 * len(lacking) >= len(words) else []

    def _term_scores(
        self, code: str, term: str, word: QueryWord
    ) -> tuple[NDArray[np.intp], NDArray[np.float64]]:
        postings = self._postings(code, term)
        counts, saturation = postings["count"], K1 * (1 - B + B * postings["length"] / self._mean_length)
        idf = min(self.idf(word.word), self._idf_of(len(postings)))
        return postings["fragment"].astype(np.intp), word.terms[term] * idf * counts / (counts + saturation)

    def _shared_idf(self, word: str, terms: Mapping[str, float], code: str) -> float:
        """A word that the pages lack is as common as its translations."""
        frequency = max(nearness * len(self._postings(code, term)) for term, nearness in terms.items())
        return min(self.idf(word), self._idf_of(frequency))

    def _idf(self, word: str) -> float:
        return self._idf_of(self.document_frequency(word))

    def _idf_of(self, frequency: float) -> float:
        return log(1 + (self.size - frequency + 0.5) / (frequency + 0.5))

    def _read_postings(self, code: str, term: str) -> Postings:
        parts = [index.postings(code, term) for index in self._indexes]
        postings = np.frombuffer(bytearray().join(part.data for part in parts), POSTING)
        if len(parts) > 1:
            postings["fragment"] += np.repeat(np.array(self._starts, np.uint32), list(map(len, parts)))
        return postings

    def _copies(self, number: int) -> list[int]:
        """The fragment and its near-duplicates, which are sought among those that share its longest terms."""
        fragment = self.fragment(number)
        terms = _content_terms(fragment)
        probes = sorted(terms, key=lambda term: (-len(term), term))[:_PROBES]
        shared = np.zeros(self.size, np.int8)
        for term in probes:
            shared[self._postings(fragment.language, term)["fragment"].astype(np.intp)] += 1
        shared[number] = 0
        candidates = np.flatnonzero(shared > _MIN_PROBES_SHARED * len(probes))
        copies, misses = [number], 0
        for candidate in map(int, candidates[np.argsort(-shared[candidates], kind="stable")]):
            others = _content_terms(self.fragment(candidate))
            if 2 * len(terms & others) >= DICE * (len(terms) + len(others)):
                copies.append(candidate)
                misses = 0
            elif (misses := misses + 1) == _MAX_MISSES:
                break
        return copies


@lru_cache(2**10)
def _content_terms(fragment: StoredFragment) -> frozenset[str]:
    """With its heading's, since "Yes." to one question is no copy of "Yes." to another."""
    rules = language(fragment.language)
    words = set(words_of(" ".join([*fragment.headings[-1:], fragment.text])))
    return frozenset(map(rules.term, [word for word in words if not rules.is_stop_word(word)] or words))
