"""Ranks fragments in three steps, each dearer than the last and spent on fewer of them."""

import re
from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tucuxi_scrapy.embedding.model import MAX_TOKENS, EmbeddingModel
from tucuxi_scrapy.embedding.tokens import Vectors
from tucuxi_scrapy.passages.collection import PassageCollection
from tucuxi_scrapy.passages.index import StoredFragment
from tucuxi_scrapy.passages.proximity import WEIGHTS, proximity_features
from tucuxi_scrapy.passages.query import Query
from tucuxi_scrapy.passages.terms import language, words_of

CANDIDATES = 30  # at least so many fragments are reranked
DOUBT = 1.5  # the encoder reads the fragments whose scores are so near the best
MAX_ENCODED = 10
MEANING_WEIGHTS = 3.2, 4.0  # as benchmarks/passages_fit.py gives them
NAME_WEIGHT = 2.0  # for a name such as `table.split.size` as it is written; more than DOUBT, so it decides
MIN_MEANING = 0.42  # the mean cosine that some fragment must reach, if none has a word of the query
_TRANSLATED = 0.95  # of the query, in one sentence; a lone word has a low cosine with any sentence
_HEADING_TOKENS = 20
_WINDOW_TOKENS = MAX_TOKENS - _HEADING_TOKENS
_WINDOW_STEP = 90
_LEAST_WINDOW = 30
_OPENING = re.compile(r"~*(\S+?)[~:]*(?!\S)")  # the first word, though it is struck out
_names_in = re.compile(r"\b[a-z][a-z0-9]++(?:(?:[._]|::)[a-z][a-z0-9]++)+").findall


class PassageCandidate(NamedTuple):
    fragment: StoredFragment
    copies: list[int]  # its number, and those of its near-duplicates
    features: NDArray[np.float64]  # its BM25 as a share of the best, then its `ProximityFeatures`
    sentence: str  # the one that has most of the query
    has_query_word: bool  # or a translation of the whole query


def contenders(scores: NDArray[np.float64]) -> NDArray[np.intp]:
    """The candidates that the encoder reads."""
    best = np.argsort(-scores, kind="stable")[:MAX_ENCODED]
    return np.asarray(best[scores[best] >= scores.max() - DOUBT])


class PassageRanker:
    """With no model, it goes by the query's own words."""

    def __init__(
        self, collection: PassageCollection, model: EmbeddingModel | None, is_hidden: Callable[[int], bool]
    ) -> None:
        self._collection, self._is_hidden = collection, is_hidden
        self._model = model
        self._embed = lru_cache(2**14)(model.embed) if model else None
        self._windows = lru_cache(2**12)(self._encode_windows)

    def rank(self, query: Query, top: int) -> list[tuple[float, PassageCandidate]]:
        """The best first, with their scores."""
        if not (candidates := self.candidates(query, max(top, CANDIDATES))):
            return []
        scores = np.array([candidate.features for candidate in candidates]) @ np.array([1, *WEIGHTS])
        scores += NAME_WEIGHT * np.array([_share_of_names(query.text, each.fragment) for each in candidates])
        best = contenders(scores)
        by_meaning_alone = not any(candidate.has_query_word for candidate in candidates)
        if self._model and (len(best) > 1 or by_meaning_alone):
            cosines = np.array([self.meaning(query, candidates[number]) for number in best])
            if by_meaning_alone and cosines.mean(axis=1).max() < MIN_MEANING:
                return []
            gains = cosines @ MEANING_WEIGHTS
            scores[best] += gains - gains.min()
        return [(float(scores[n]), candidates[n]) for n in np.argsort(-scores, kind="stable")[:top]]

    def candidates(self, query: Query, count: int) -> list[PassageCandidate]:
        words = self._collection.interpret(query.words)
        bm25, has_word = self._collection.scores(words)
        if not (groups := self._best_groups(bm25, count, query.text)):
            return []
        fragments, best = list(map(self._collection.fragment, groups)), bm25[next(iter(groups))]
        found = proximity_features(words, query.text, fragments)
        return [
            PassageCandidate(
                fragment,
                groups[n],
                np.array([bm25[n] / best, *row]),
                sentence,
                has_word[n] or row.related >= _TRANSLATED,
            )
            for n, fragment, (row, sentence) in zip(groups, fragments, found, strict=True)
        ]

    def meaning(self, query: Query, candidate: PassageCandidate) -> tuple[float, float]:
        """The query's cosines with the best sentence or the heading, and with the text's nearest part."""
        assert self._embed
        asked, fragment = self._embed(query.text), candidate.fragment
        lines = np.array([self._embed(text) for text in (candidate.sentence, *fragment.headings[-1:])])
        return float(max(lines @ asked)), float(max(self._windows(fragment) @ asked))

    def _encode_windows(self, fragment: StoredFragment) -> Vectors:
        """Overlapping parts that the encoder can read whole, each after the heading."""
        assert self._model
        heading = fragment.headings[-1] if fragment.headings else fragment.title or ""
        above, tokens = map(self._model.table.tokenize, (heading, fragment.text))
        starts = range(0, max(len(tokens) - _LEAST_WINDOW, 1), _WINDOW_STEP)
        windows = (above[:_HEADING_TOKENS] + tokens[start : start + _WINDOW_TOKENS] for start in starts)
        return np.array(list(map(self._model.encode, windows)))

    def _best_groups(self, scores: NDArray[np.float64], count: int, query: str) -> dict[int, list[int]]:
        """The best fragments that are no near-duplicates of better ones, each with its near-duplicates."""
        groups: dict[int, list[int]] = {}
        taken: set[int] = set()
        found = np.flatnonzero(scores > 0)
        for number in map(int, found[np.argsort(-scores[found], kind="stable")]):
            if number in taken or self._is_hidden(number):
                continue
            copies = self._copies_that_agree(number, query)
            representative = next((copy for copy in copies if copy in groups), number)
            new = [copy for copy in copies if copy not in taken and not self._is_hidden(copy)]
            groups.setdefault(representative, []).extend(new)
            taken.update(new)
            if len(groups) == count:
                break
        return groups

    def _copies_that_agree(self, number: int, query: str) -> list[int]:
        """A near-duplicate that answers with other numbers, as a manual's next version may, is no copy."""
        copies = self._collection.copies(number)
        if len(copies) == 1:
            return copies
        answers = [_numbers_in_answer(self._collection.fragment(copy), query) for copy in copies]
        return [copy for copy, answer in zip(copies, answers, strict=True) if answer == answers[0]]


def anchor_of_answer(query: str, candidate: PassageCandidate) -> str:
    """That of the row or item that the query names, which others may mention, or of the best sentence."""
    text, anchors = candidate.fragment.text, candidate.fragment.anchors
    names = {query.lower().strip(), *_names_in(query.lower())}
    for start, anchor in anchors:
        if (opening := _OPENING.match(text, start)) and opening[1].lower() in names:
            return anchor
    place = text.index(candidate.sentence)
    return next(anchor for start, anchor in reversed(anchors) if start <= place)


def _share_of_names(query: str, fragment: StoredFragment) -> float:
    if not (names := set(_names_in(query.lower()))):
        return 0
    text = " ".join([*fragment.headings[-1:], fragment.text]).lower()
    return sum(name in text for name in names) / len(names)


def _numbers_in_answer(fragment: StoredFragment, query: str) -> list[str]:
    """Those of the paragraph or row that has most of the query."""
    rules = language(fragment.language)
    asked = set(rules.terms(query))
    line = max(
        fragment.text.splitlines() or [""], key=lambda line: len(asked.intersection(rules.terms(line)))
    )
    return [word for word in words_of(line) if word[0].isdigit()]
