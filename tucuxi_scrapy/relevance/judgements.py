"""What the user's yes and no add to a page's log-odds.

It is a Gaussian process for classification (Laplace's approximation) round the score before judgements. A
judgement moves the pages that are like its own, and it moves the line for the pages that are in doubt. A page
that is clear, and unlike any that was judged, stays as it is.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tucuxi_scrapy.job.features import PageFeatures
from tucuxi_scrapy.relevance.log_odds import STEEPNESS, Numbers, to_scores
from tucuxi_scrapy.relevance.similarity import Descriptions, PageSpace, cosines

MAX_TEACHING = 2000  # the latest judgements; earlier ones decide their own pages only
_MAX_STEPS = 100


class Uncertainty(NamedTuple):
    """How far a score may be off, as standard deviations of log-odds."""

    offset: float = 2.0  # for all pages in doubt
    language: float = 1.5  # for those of one language
    likeness: float = 8.0  # for pages that are alike
    doubt_range: float = 6.0  # the log-odds at which a page is half as much in doubt as at 0
    power: int = 1


UNCERTAINTY = Uncertainty()


class _Described(NamedTuple):
    descriptions: Descriptions
    doubts: Numbers
    languages: NDArray[np.str_]


class Correction:
    def __init__(
        self,
        space: PageSpace | None,
        pages: Sequence[PageFeatures],
        log_odds: Numbers,
        answers: Sequence[bool],
    ) -> None:
        """`pages` are the judged ones, the latest last. There is a space unless there are no pages at all."""
        self._space, self.languages = space, {page.language for page in pages}
        self._judged: _Described | None = None
        if pages:
            latest = slice(-MAX_TEACHING, None)
            self._judged = judged = self._described(pages[latest], log_odds[latest])
            self._covariance = _prior_covariance(judged, judged)
            wanted = np.array(answers[latest], float)
            self._pulls, self._precisions = _fit(self._covariance, log_odds[latest], wanted)

    def added(self, pages: Sequence[PageFeatures], log_odds: Numbers) -> Numbers:
        if not self._judged:
            return np.zeros(len(pages))
        return _prior_covariance(self._described(pages, log_odds), self._judged) @ self._pulls

    def covariance(self, pages: Sequence[PageFeatures], log_odds: Numbers) -> Numbers:
        """Of the errors that the pages' log-odds may still have. These are from before the correction."""
        described = self._described(pages, log_odds)
        covariance = _prior_covariance(described, described)
        if self._judged:
            shared = _prior_covariance(described, self._judged)
            covariance -= shared @ np.linalg.solve(self._covariance + np.diag(1 / self._precisions), shared.T)
        return covariance

    def _described(self, pages: Sequence[PageFeatures], log_odds: Numbers) -> _Described:
        assert self._space
        doubts = 1 / (1 + (log_odds / UNCERTAINTY.doubt_range) ** 2)
        return _Described(self._space.describe(pages), doubts, np.array([page.language for page in pages]))


def _prior_covariance(some: _Described, others: _Described) -> Numbers:
    of_line = UNCERTAINTY.offset**2 + UNCERTAINTY.language**2 * (some.languages[:, None] == others.languages)
    likeness = cosines(some.descriptions, others.descriptions) ** UNCERTAINTY.power
    return np.asarray(of_line * np.outer(some.doubts, others.doubts) + UNCERTAINTY.likeness**2 * likeness)


def precision_at(log_odds: Numbers) -> Numbers:
    """How much a judgement tells of the log-odds of such a page."""
    scores = to_scores(log_odds)
    return np.asarray(np.maximum(STEEPNESS**2 * scores * (1 - scores), 1e-9))


def _fit(covariance: Numbers, before: Numbers, answers: Numbers) -> tuple[Numbers, Numbers]:
    """Each judgement's pull and precision, by Newton's method. A step is halved until it gains."""

    def loss(pulls: Numbers) -> float:
        added = covariance @ pulls
        surprise = np.logaddexp(0, (1 - 2 * answers) * STEEPNESS * (before + added))
        return float(surprise.sum() + pulls @ added / 2)

    pulls = np.zeros(len(answers))
    for _ in range(_MAX_STEPS):
        log_odds = before + covariance @ pulls
        precisions, errors = precision_at(log_odds), STEEPNESS * (answers - to_scores(log_odds))
        step = np.linalg.solve(np.eye(len(pulls)) + precisions[:, None] * covariance, errors - pulls)
        while loss(pulls + step) > loss(pulls) + 1e-9:
            step /= 2
        pulls = pulls + step
        if np.abs(step).max() < 1e-8:
            break
    return pulls, precisions
