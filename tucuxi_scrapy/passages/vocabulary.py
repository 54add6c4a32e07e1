"""Finds the words of the pages that mean what a query's word means, in whatever language."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from tucuxi_scrapy.embedding.model import EmbeddingModel
from tucuxi_scrapy.embedding.tokens import unit
from tucuxi_scrapy.passages.index import PassageIndex
from tucuxi_scrapy.passages.terms import MAX_LETTERS, language, word_vectors

# The cosines at which two words begin to be related, and at which they mean the same.
TOKEN_COSINES = 0.2, 0.6
ENCODER_COSINES = 0.62, 0.9
MAX_RELATED = 6  # terms for a word, in each language
MIN_SHORTLIST = 3 * MAX_RELATED  # words; several may have one stem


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
