"""How alike two pages are, once what is ordinary in their job is taken away."""

from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, hstack

from tucuxi_scrapy.embedding.tokens import Vectors, unit
from tucuxi_scrapy.job.features import PageFeatures

LEAST_LANGUAGE_PAGES = 30  # a rarer language is counted with the commonest
# The shares of a similarity, which is at most 1.
_VECTOR_SHARE, _WORD_VECTOR_SHARE, _TOKENS_SHARE, _LINKS_SHARE = 0.19, 0.135, 0.405, 0.27
_MEAN_DOUBT = 5  # pages at the origin that count towards a mean, so that a few pages still differ from theirs
# What half of the pages have, and at least so many, is left out: it is slow, and tells little.
_MENU_PAGES = 50


def language_groups(pages: Sequence[PageFeatures]) -> dict[str, str]:
    """The language that each language is counted as. The commonest comes first."""
    counts = sorted(Counter(page.language for page in pages).items(), key=lambda pair: (-pair[1], pair[0]))
    return {name: name if count >= LEAST_LANGUAGE_PAGES else counts[0][0] for name, count in counts}


class Descriptions(NamedTuple):
    """Of some pages, a row for each."""

    dense: Vectors
    sparse: csr_array


class PageSpace:
    """Compares pages by their meaning, their words and their links."""

    def __init__(self, pages: Sequence[PageFeatures]) -> None:
        self._pages, self._groups = pages, language_groups(pages)
        groups, vectors = self._groups_of(pages), _vectors(pages)
        self._means = {
            name: vectors[groups == name].sum(axis=0)
            / (vectors[groups == name].any(axis=2).sum(axis=0, dtype=np.float32)[:, None] + _MEAN_DOUBT)
            for name in set(self._groups.values())
        }
        self._tokens = _Rarities([page.tokens for page in pages])
        self._links = _Rarities([page.links for page in pages])

    @cached_property
    def own(self) -> Descriptions:
        """Of the pages that it was made from."""
        return self.describe(self._pages)

    def describe(self, pages: Sequence[PageFeatures]) -> Descriptions:
        vectors, groups = _vectors(pages), self._groups_of(pages)
        is_known = vectors.any(axis=2, keepdims=True)
        for name in set(groups):
            vectors[groups == name] -= self._means[name]
        shares = np.array([[_VECTOR_SHARE], [_WORD_VECTOR_SHARE]], np.float32)
        dense = (unit(vectors) * is_known * np.sqrt(shares)).reshape(len(pages), -1)
        tokens = self._tokens.weighed([p.tokens for p in pages], [p.token_weights for p in pages])
        links = self._links.weighed([p.links for p in pages], [np.ones(len(p.links)) for p in pages])
        return Descriptions(dense, hstack([_TOKENS_SHARE**0.5 * tokens, _LINKS_SHARE**0.5 * links], "csr"))

    def _groups_of(self, pages: Sequence[PageFeatures]) -> NDArray[np.str_]:
        commonest = next(iter(self._groups))
        return np.array([self._groups.get(page.language, commonest) for page in pages])


def similarities(some: Descriptions, others: Descriptions) -> Vectors:
    """Some by others. It is quickest if the others are the fewer."""
    return np.asarray(some.dense @ others.dense.T + (some.sparse @ others.sparse.T).toarray(), np.float32)


def cosines(some: Descriptions, others: Descriptions) -> Vectors:
    """As `similarities`, but a page that lacks a part, such as links, is still wholly like itself."""
    return similarities(some, others) / np.outer(_lengths(some), _lengths(others))


def _lengths(pages: Descriptions) -> Vectors:
    return np.asarray(np.sqrt((pages.dense**2).sum(axis=1) + pages.sparse.power(2).sum(axis=1)).clip(1e-6))


def _vectors(pages: Sequence[PageFeatures]) -> Vectors:
    """Pages by their two vectors by dimensions. A vector that a page lacks is 0."""
    vectors = np.zeros((len(pages), 2, len(pages[0].word_vector)), np.float32)
    for both, page in zip(vectors, pages, strict=True):
        both[0, : len(page.vector)], both[1] = page.vector, page.word_vector
    return vectors


class _Rarities:
    """The inverse document frequencies of the keys that pages share."""

    def __init__(self, keys: Sequence[NDArray[np.uint32]]) -> None:
        distinct, counts = np.unique(np.concatenate(keys), return_counts=True)
        is_telling = (counts > 1) & (counts <= max(len(keys) / 2, _MENU_PAGES))
        # The last key stands for all others.
        self._keys = np.append(distinct[is_telling], np.iinfo(np.uint32).max).astype(np.uint32)
        self._rarities = np.append(np.log((len(keys) + 2) / (counts[is_telling] + 1)), 0)

    def weighed(
        self, keys: Sequence[NDArray[np.uint32]], weights: Sequence[NDArray[np.floating]]
    ) -> csr_array:
        """Rows of length 1."""
        flat, rows = np.concatenate(keys), np.repeat(np.arange(len(keys)), list(map(len, keys)))
        columns = np.searchsorted(self._keys, flat)
        values = np.concatenate(weights) * self._rarities[columns] * (self._keys[columns] == flat)
        values /= np.sqrt(np.bincount(rows, values**2)).clip(1e-6)[rows]
        kept = values > 0
        cells = values[kept].astype(np.float32), (rows[kept], columns[kept])
        return csr_array(cells, shape=(len(keys), len(self._keys)))
