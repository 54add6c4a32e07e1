"""Chooses the pages whose judgement would teach most."""

from collections.abc import Collection

import numpy as np
from numpy.typing import NDArray

from tucuxi_scrapy.relevance.job_scores.judgements import precision_at
from tucuxi_scrapy.relevance.job_scores.model import JobModel
from tucuxi_scrapy.relevance.job_scores.similarity import cosines
from tucuxi_scrapy.relevance.log_odds import Numbers

CANDIDATES = 150  # the pages nearest the threshold, on whichever side they lie
HIT_EVERY = 5  # questions; without a yes, answers cannot show on which side of a no the line lies
_LEAST_LANGUAGE_SHARE = 0.05  # of the pages, from which a language is asked about in any case
_CANDIDATES_BY_GROUP = 15
_COPY_COSINE = 0.85  # from which two pages are taken for one


def most_telling(model: JobModel, unwanted: Collection[str], count: int) -> list[str]:
    """URLs of pages that are not judged, and no copies of a judged page or of each other.

    Most are in doubt, and would most reduce the doubt about others once those before them are answered.
    """
    is_open = np.array([url not in unwanted and url not in model.verdicts for url in model.urls], bool)
    if not is_open.any():
        return []
    before = model.log_odds
    log_odds = before + [final.parts.by_judgements for _, final in model.scores()]
    languages = np.array([page.language for page in model.pages])
    names, sizes = np.unique(languages, return_counts=True)
    common = names[sizes >= _LEAST_LANGUAGE_SHARE * len(languages)].tolist()

    by_doubt = np.flatnonzero(is_open)[np.argsort(np.abs(log_odds[is_open]), kind="stable")]
    hits = _likely_hits(by_doubt, log_odds)
    groups = [hits, *(by_doubt[languages[by_doubt] == language] for language in common)]
    nearest = [group[:_CANDIDATES_BY_GROUP] for group in groups]
    candidates = np.unique(np.concatenate([by_doubt[: max(CANDIDATES, 2 * count)], *nearest]))
    pages = [model.pages[number] for number in candidates]
    judged = [page for url, page in zip(model.urls, model.pages, strict=True) if url in model.verdicts]
    are_copies = cosines(model.space.describe(pages), model.space.describe(pages + judged)) >= _COPY_COSINE
    np.fill_diagonal(are_copies, True)

    is_left, is_hit = ~are_copies[:, len(pages) :].any(axis=1), np.isin(candidates, hits)
    covariance, doubts = (
        model.correction.covariance(pages, before[candidates]),
        precision_at(log_odds[candidates]),
    )
    unasked, chosen = set(common) - model.correction.languages, list[str]()
    while len(chosen) < count and is_left.any():
        variances = np.diag(covariance)
        gains = doubts * (doubts @ covariance**2) / (variances + 1 / precision_at(np.zeros(1)))
        is_due = is_hit if len(chosen) % HIT_EVERY == 1 else np.isin(languages[candidates], [*unasked])
        best = int(np.where(is_left & is_due if (is_left & is_due).any() else is_left, gains, -1).argmax())
        chosen.append(model.urls[candidates[best]])
        unasked.discard(pages[best].language)
        is_left &= ~are_copies[:, best]
        shared = covariance[best]
        covariance = covariance - np.outer(shared, shared) / (variances[best] + 1 / doubts[best])
    return chosen


def _likely_hits(numbers: NDArray[np.intp], log_odds: Numbers) -> NDArray[np.intp]:
    """The better half of the relevant pages, the least sure first; or else the best page."""
    ranked = numbers[np.argsort(-log_odds[numbers], kind="stable")]
    return ranked[: max(np.count_nonzero(log_odds[ranked] > 0) // 2, 1)][::-1]
