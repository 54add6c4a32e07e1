"""What the user's yes and no add to a page's log-odds.

It is a Gaussian process for classification (Laplace's approximation) round the score before judgements. A
judgement moves the pages that are like its own, and it moves the line for the pages that are in doubt. A page
that is clear, and unlike any that was judged, stays as it is.
"""

from collections.abc import Sequence
from itertools import compress
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tucuxi_scrapy.job.features import PageFeatures
from tucuxi_scrapy.relevance.job_scores.similarity import Descriptions, PageSpace, cosines
from tucuxi_scrapy.relevance.log_odds import STEEPNESS, Numbers, to_score, to_scores

MAX_TEACHING = 2000  # the latest judgements; earlier ones decide their own pages only
_MAX_STEPS = 100
# How far a score may be off, as standard deviations of log-odds. `benchmarks/judging.py` measures them.
_OFF_FOR_ALL = 1.0  # of the pages in doubt
_OFF_BY_LANGUAGE = 1.2
_OFF_BY_LIKENESS = 12.0
_HALF_DOUBT_LOG_ODDS = 6.0
_CLEAR_LOG_ODDS = 2.0  # a score of 0.73
_MAX_CLEAR = 40


class _Described(NamedTuple):
    descriptions: Descriptions
    doubts: Numbers
    languages: NDArray[np.str_]


class Lesson(NamedTuple):
    """A page with its log-odds before the correction, and what is known of it."""

    page: PageFeatures
    log_odds: float
    chance: float  # that it is relevant


class Correction:
    def __init__(self, space: PageSpace | None, judged: Sequence[Lesson], clear: Sequence[Lesson]) -> None:
        """The latest of `judged` is last. There is a space unless there are no pages at all."""
        self._space, self.languages = space, {lesson.page.language for lesson in judged}
        self._judged: _Described | None = None
        if judged:
            latest = judged[-MAX_TEACHING:]
            pages, *columns = zip(*latest, *self._unchallenged(clear, latest), strict=True)
            log_odds, chances = map(np.array, columns)
            self._has_yes = any(lesson.chance for lesson in latest)
            self._judged = self._described(pages, log_odds)
            self._covariance = _prior_covariance(self._judged, self._judged)
            self._pulls, self._precisions = _fit(self._covariance, log_odds, chances)

    def added(self, pages: Sequence[PageFeatures], log_odds: Numbers) -> Numbers:
        if not self._judged:
            return np.zeros(len(pages))
        added = _prior_covariance(self._described(pages, log_odds), self._judged) @ self._pulls
        # With no "yes" to compare, being unlike a "no" is no reason to rise.
        return added if self._has_yes else added.clip(max=0)

    def covariance(self, pages: Sequence[PageFeatures], log_odds: Numbers) -> Numbers:
        """Of the errors that the pages' log-odds may still have. These are from before the correction."""
        described = self._described(pages, log_odds)
        covariance = _prior_covariance(described, described)
        if self._judged:
            shared = _prior_covariance(described, self._judged)
            covariance -= shared @ np.linalg.solve(self._covariance + np.diag(1 / self._precisions), shared.T)
        return covariance

    def _unchallenged(self, clear: Sequence[Lesson], judged: Sequence[Lesson]) -> Sequence[Lesson]:
        """Leaves out a clear page that is more like the pages that got a "no" than like the relevant ones."""
        noes, yeses = ([each.page for each in judged if each.chance == answer] for answer in (0, 1))
        if not (self._space and clear and noes):
            return clear
        pages = [lesson.page for lesson in clear]
        alike = cosines(self._space.describe(pages), self._space.describe(pages + yeses + noes))
        np.fill_diagonal(alike, 0)
        to_relevant, to_noes = np.split(alike, [-len(noes)], axis=1)
        # Each mean has a zero among its terms, which tempers that of a single "no".
        are_held = to_relevant.mean(axis=1) >= to_noes.sum(axis=1) / (len(noes) + 1)
        return list(compress(clear, are_held))

    def _described(self, pages: Sequence[PageFeatures], log_odds: Numbers) -> _Described:
        assert self._space
        doubts = 1 / (1 + (log_odds / _HALF_DOUBT_LOG_ODDS) ** 2)
        return _Described(self._space.describe(pages), doubts, np.array([page.language for page in pages]))


def clear_pages(pages: Sequence[PageFeatures], log_odds: Numbers) -> list[Lesson]:
    """An even spread of the pages that are clearly relevant, each held to the score that it has.

    A wrong page resembles them, or it would not have scored well. So a "no" would otherwise lower them all.
    """
    clear = np.argsort(-log_odds, kind="stable")[: np.count_nonzero(log_odds >= _CLEAR_LOG_ODDS)]
    chosen = clear[:: len(clear) // _MAX_CLEAR + 1].tolist()
    return [Lesson(pages[n], log_odds[n], to_score(log_odds[n])) for n in chosen]


def _prior_covariance(some: _Described, others: _Described) -> Numbers:
    of_line = _OFF_FOR_ALL**2 + _OFF_BY_LANGUAGE**2 * (some.languages[:, None] == others.languages)
    likeness = cosines(some.descriptions, others.descriptions)
    return np.asarray(of_line * np.outer(some.doubts, others.doubts) + _OFF_BY_LIKENESS**2 * likeness)


def precision_at(log_odds: Numbers) -> Numbers:
    """How much a judgement tells of the log-odds of such a page."""
    scores = to_scores(log_odds)
    return np.asarray(np.maximum(STEEPNESS**2 * scores * (1 - scores), 1e-9))


def _fit(covariance: Numbers, before: Numbers, chances: Numbers) -> tuple[Numbers, Numbers]:
    """Each judgement's pull and precision, by Newton's method. A step is halved until it gains."""

    def loss(pulls: Numbers) -> float:
        added = covariance @ pulls
        scaled = STEEPNESS * (before + added)
        return float(np.sum(np.logaddexp(0, scaled) - chances * scaled) + pulls @ added / 2)

    pulls = np.zeros(len(chances))
    for _ in range(_MAX_STEPS):
        log_odds = before + covariance @ pulls
        precisions, errors = precision_at(log_odds), STEEPNESS * (chances - to_scores(log_odds))
        step = np.linalg.solve(np.eye(len(pulls)) + precisions[:, None] * covariance, errors - pulls)
        while loss(pulls + step) > loss(pulls) + 1e-9:
            step /= 2
        pulls = pulls + step
        if np.abs(step).max() < 1e-8:
            break
    return pulls, precisions
