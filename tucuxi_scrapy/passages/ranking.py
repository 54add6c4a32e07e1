"""Ranks fragments in three steps, each dearer than the last and spent on fewer of them."""

from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tucuxi_scrapy.embedding.model import EmbeddingModel
from tucuxi_scrapy.passages.collection import PassageCollection
from tucuxi_scrapy.passages.index import StoredFragment
from tucuxi_scrapy.passages.proximity import WEIGHTS, proximity_features
from tucuxi_scrapy.passages.query import Query

CANDIDATES = 30  # at least so many fragments are reranked
DOUBT = 0.7  # the encoder reads the fragments whose scores are so near the best
MAX_ENCODED = 5
MEANING_WEIGHT = 2.0
MIN_MEANING = 0.25  # the cosine that some fragment must reach, if none has a word of the query


class PassageCandidate(NamedTuple):
    fragment: StoredFragment
    copies: list[int]  # its number, and those of its near-duplicates
    features: NDArray[np.float64]  # its BM25 as a share of the best, then its `ProximityFeatures`
    sentence: str  # the one that has most of the query
    has_query_word: bool


class PassageRanker:
    """With no model, it goes by the query's own words."""

    def __init__(
        self, collection: PassageCollection, model: EmbeddingModel | None, is_hidden: Callable[[int], bool]
    ) -> None:
        self._collection, self._is_hidden = collection, is_hidden
        self._embed = lru_cache(2**14)(model.embed) if model else None

    def rank(self, query: Query, top: int) -> list[tuple[float, PassageCandidate]]:
        """The best first, with their scores."""
        if not (candidates := self.candidates(query, max(top, CANDIDATES))):
            return []
        scores = np.array([candidate.features for candidate in candidates]) @ np.array([1, *WEIGHTS])
        best = np.argsort(-scores, kind="stable")[:MAX_ENCODED]
        best = best[scores[best] >= scores.max() - DOUBT]
        by_meaning_alone = not any(candidate.has_query_word for candidate in candidates)
        if self._embed and (len(best) > 1 or by_meaning_alone):
            cosines = np.array([self.meaning(query, candidates[number]) for number in best])
            if by_meaning_alone and cosines.max() < MIN_MEANING:
                return []
            scores[best] += MEANING_WEIGHT * (cosines - cosines.min())
        return [(float(scores[n]), candidates[n]) for n in np.argsort(-scores, kind="stable")[:top]]

    def candidates(self, query: Query, count: int) -> list[PassageCandidate]:
        words = self._collection.interpret(query.words)
        bm25, has_word = self._collection.scores(words)
        if not (groups := self._best_groups(bm25, count)):
            return []
        fragments, best = list(map(self._collection.fragment, groups)), bm25[next(iter(groups))]
        found = proximity_features(words, query.text, fragments)
        return [
            PassageCandidate(fragment, groups[n], np.array([bm25[n] / best, *row]), sentence, has_word[n])
            for n, fragment, (row, sentence) in zip(groups, fragments, found, strict=True)
        ]

    def meaning(self, query: Query, candidate: PassageCandidate) -> float:
        """The query's cosine with the best sentence or with the heading, whichever is nearer."""
        assert self._embed
        texts = candidate.sentence, *candidate.fragment.headings[-1:]
        return float(max(self._embed(text) @ self._embed(query.text) for text in texts))

    def _best_groups(self, scores: NDArray[np.float64], count: int) -> dict[int, list[int]]:
        """The best fragments that are no near-duplicates of better ones, each with its near-duplicates."""
        groups: dict[int, list[int]] = {}
        taken: set[int] = set()
        found = np.flatnonzero(scores > 0)
        for number in map(int, found[np.argsort(-scores[found], kind="stable")]):
            if number in taken or self._is_hidden(number):
                continue
            copies = self._collection.copies(number)
            representative = next((copy for copy in copies if copy in groups), number)
            new = [copy for copy in copies if copy not in taken and not self._is_hidden(copy)]
            groups.setdefault(representative, []).extend(new)
            taken.update(new)
            if len(groups) == count:
                break
        return groups
