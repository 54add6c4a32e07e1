"""The indexes of several jobs read as one: BM25 scores, and near-duplicates."""

from bisect import bisect_right
from collections.abc import Mapping, Sequence
from functools import lru_cache
from itertools import accumulate
from math import log

import numpy as np
from numpy.typing import NDArray

from tucuxi_scrapy.passages.index import POSTING, PassageIndex, Postings, StoredFragment
from tucuxi_scrapy.passages.terms import language, words_of

K1, B = 0.9, 0.6
STOP_WORD_WEIGHT = 0.3
DICE = 0.7  # of their terms, from which two fragments are near-duplicates
_PROBES = 16
_MIN_PROBES_SHARED = 0.3
_MAX_MISSES = 8


class PassageCollection:
    def __init__(self, indexes: Sequence[PassageIndex]) -> None:
        self._indexes = indexes
        *self._starts, self.size = accumulate((index.size for index in indexes), initial=0)
        self._mean_length = sum(index.terms for index in indexes) / max(self.size, 1)
        self.languages = sorted({code for index in indexes for code in index.languages})
        self._postings = lru_cache(64)(self._read_postings)
        self.idf = lru_cache(2**16)(self._idf)
        self.copies = lru_cache(2**12)(self._copies)

    def job_of(self, number: int) -> int:
        return bisect_right(self._starts, number) - 1

    def fragment(self, number: int) -> StoredFragment:
        job = self.job_of(number)
        return self._indexes[job].fragment(number - self._starts[job])

    def weight(self, word: str, code: str) -> float:
        """The word's IDF, which is lowered for a stop word of this language."""
        return self.idf(word) * (STOP_WORD_WEIGHT if language(code).is_stop_word(word) else 1)

    def document_frequency(self, word: str) -> int:
        """How many fragments have the word, in all languages."""
        return sum(len(self._postings(code, language(code).term(word))) for code in self.languages)

    def scores(self, words: Mapping[str, float]) -> NDArray[np.float64]:
        """Each fragment's BM25. A stop word finds nothing by itself, unless the query has no others."""
        scores, found = np.zeros(self.size), np.zeros(self.size, bool)
        stop_words = {code: set(filter(language(code).is_stop_word, words)) for code in self.languages}
        only_stop_words = {code: len(stop_words[code]) == len(words) for code in self.languages}
        for word, weight in words.items():
            for code in self.languages:
                postings = self._postings(code, language(code).term(word))
                if len(postings):
                    numbers, counts = postings["fragment"].astype(np.intp), postings["count"]
                    saturation = K1 * (1 - B + B * postings["length"] / self._mean_length)
                    scores[numbers] += weight * self.weight(word, code) * counts / (counts + saturation)
                    if only_stop_words[code] or word not in stop_words[code]:
                        found[numbers] = True
        return scores * found

    def _idf(self, word: str) -> float:
        frequency = self.document_frequency(word)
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
        terms = _content_terms(fragment.text, fragment.language)
        probes = sorted(terms, key=lambda term: (-len(term), term))[:_PROBES]
        shared = np.zeros(self.size, np.int8)
        for term in probes:
            shared[self._postings(fragment.language, term)["fragment"].astype(np.intp)] += 1
        shared[number] = 0
        candidates = np.flatnonzero(shared > _MIN_PROBES_SHARED * len(probes))
        copies, misses = [number], 0
        for candidate in map(int, candidates[np.argsort(-shared[candidates], kind="stable")]):
            others = _content_terms(self.fragment(candidate).text, fragment.language)
            if 2 * len(terms & others) >= DICE * (len(terms) + len(others)):
                copies.append(candidate)
                misses = 0
            elif (misses := misses + 1) == _MAX_MISSES:
                break
        return copies


@lru_cache(2**10)
def _content_terms(text: str, code: str) -> frozenset[str]:
    rules, words = language(code), set(words_of(text))
    return frozenset(map(rules.term, [word for word in words if not rules.is_stop_word(word)] or words))
