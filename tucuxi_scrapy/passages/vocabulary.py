"""Finds the words of the pages that mean what a query's word means, in whatever language."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from tucuxi_scrapy.embedding.tokens import TokenTable, unit
from tucuxi_scrapy.passages.index import PassageIndex
from tucuxi_scrapy.passages.terms import MAX_LETTERS, language, word_vectors

MIN_COSINE = 0.2
FULL_COSINE = 0.6
MAX_RELATED = 6  # terms for a word, in each language
_NEAREST = 3 * MAX_RELATED  # words; several may have one stem


class PassageVocabulary:
    """The commonest words of one language in some indexes, with their vectors."""

    def __init__(self, indexes: Sequence[PassageIndex], code: str, table: TokenTable) -> None:
        self._table, self._rules = table, language(code)
        words, vectors = zip(*(index.vocabulary(code, table) for index in indexes), strict=True)
        self._words = [word for each in words for word in each]
        self._vectors = unit(np.concatenate([each for each in vectors if len(each)] or vectors, dtype="f4"))
        self.related = lru_cache(2**16)(self._related)

    def _related(self, word: str) -> dict[str, float]:
        """Terms, each with how nearly it means the word, up to 1. A stop word has none."""
        if not self._words or not word.isalpha() or len(word) > MAX_LETTERS:
            return {}
        # Unlike a matrix product, it starts no threads, which would spin.
        cosines = np.einsum("ij,j->i", self._vectors, word_vectors(self._table, [word])[0])
        near = np.flatnonzero(cosines > MIN_COSINE)
        related: dict[str, float] = {}
        for row in near[np.argsort(-cosines[near], kind="stable")[:_NEAREST]]:
            if len(related) < MAX_RELATED and not self._rules.is_stop_word(self._words[row]):
                nearness = min((float(cosines[row]) - MIN_COSINE) / (FULL_COSINE - MIN_COSINE), 1)
                related.setdefault(self._rules.term(self._words[row]), nearness)
        return related
