"""Chooses the pages whose judgement would teach most."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

from tucuxi_scrapy.job.embeddings import StoredEmbedding
from tucuxi_scrapy.relevance.judgements import Correction, Numbers, precision_at

CANDIDATES = 150  # the pages nearest the threshold, on whichever side they lie
_LEAST_LANGUAGE_SHARE = 0.05  # of the pages, from which a language is asked about in any case
_CANDIDATES_BY_LANGUAGE = 10


def most_telling(
    correction: Correction,
    log_odds: Numbers,
    languages: NDArray[np.str_],
    embedding_of: Callable[[int], StoredEmbedding],
    count: int,
) -> list[int]:
    """Positions among pages that are not judged, whose log-odds have the correction in them.

    Each is in doubt itself, and would most reduce the doubt about others, once those before it are answered.
    """
    if not len(log_odds):
        return []
    order = np.argsort(np.abs(log_odds), kind="stable")
    common = _common(languages)
    nearest = [order[languages[order] == language][:_CANDIDATES_BY_LANGUAGE] for language in common]
    candidates = np.unique(np.concatenate([order[: max(CANDIDATES, 2 * count)], *nearest]))
    languages, doubts = languages[candidates], precision_at(log_odds[candidates])
    pages = list(zip(map(embedding_of, candidates.tolist()), languages.tolist(), strict=True))
    covariance, unasked = correction.covariance(pages), set(common) - correction.languages
    chosen: list[int] = []
    for _ in range(min(count, len(candidates))):
        variances = np.diag(covariance)
        gains = doubts * (doubts @ covariance**2) / (variances + 1 / precision_at(np.zeros(1)))
        gains[chosen] = -1
        if unasked:
            gains[~np.isin(languages, [*unasked])] = -1
        chosen.append(best := int(gains.argmax()))
        unasked.discard(languages[best])
        shared = covariance[best]
        covariance = covariance - np.outer(shared, shared) / (variances[best] + 1 / doubts[best])
    return [int(candidates[position]) for position in chosen]


def _common(languages: NDArray[np.str_]) -> Sequence[str]:
    names, counts = np.unique(languages, return_counts=True)
    return [str(name) for name in names[counts >= _LEAST_LANGUAGE_SHARE * len(languages)]]
