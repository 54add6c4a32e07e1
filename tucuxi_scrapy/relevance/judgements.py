"""What the user's yes and no add to a page's log-odds. It needs no model.

It is a Gaussian process for classification (Laplace's approximation) round the score before judgements.
`benchmarks/fit_judgements.py` compares other constants.
"""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from tucuxi_scrapy.job.embeddings import StoredEmbedding
from tucuxi_scrapy.job.judgements import Judgement

Numbers = NDArray[np.float64]

MAX_TEACHING = 2000  # the latest judgements; earlier ones decide their own pages only
STEEPNESS = 0.5  # of the score against the log-odds, which keeps sure pages apart
_SLOPE_RANGE = 10.0  # of log-odds
_MAX_STEPS = 100


class Prior(NamedTuple):
    """How far each part of the score may be off, as a standard deviation of log-odds."""

    offset: float = 2.5
    language: float = 1.6
    slope: float = 0.2
    word_vector: float = 10.0
    vector: float = 6.0
    margin: float = 0.8  # F1 is best where a page passes at somewhat less than even odds


PRIOR = Prior()


class PageFeatures(NamedTuple):
    """Of some pages, a row for each."""

    log_odds: Numbers
    values: Numbers
    languages: NDArray[np.str_]

    @classmethod
    def of(cls, pages: Sequence[tuple[StoredEmbedding, str]], prior: Prior = PRIOR) -> Self:
        log_odds = np.array([page.log_odds for page, _ in pages])
        words = np.array([page.word_vector for page, _ in pages], float)
        # A vector that an earlier topic left must not count.
        unused = np.zeros(words.shape[1], np.float32)
        vectors = np.array([page.vector if page.uses_vector else unused for page, _ in pages], float)
        offset, slope = np.full(len(pages), prior.offset), log_odds.clip(-_SLOPE_RANGE, _SLOPE_RANGE)
        columns = offset, prior.slope * slope, prior.word_vector * words, prior.vector * vectors
        return cls(log_odds, np.column_stack(columns), np.array([language for _, language in pages]))


class Correction:
    """Depends on the judgements alone, each of which brings its page's embedding."""

    def __init__(self, judgements: Sequence[Judgement] = (), prior: Prior = PRIOR) -> None:
        self.prior, self.verdicts = prior, {each.url: each.relevant for each in judgements}
        self.languages = {each.language for each in judgements}
        self._judged: PageFeatures | None = None
        if teaching := judgements[-MAX_TEACHING:]:
            self._judged = judged = PageFeatures.of([(j.embedding, j.language) for j in teaching], prior)
            self._covariance = self._prior_covariance(judged, judged)
            answers = np.array([each.relevant for each in teaching], float)
            self._pulls, self._precisions = _fit(self._covariance, judged.log_odds - prior.margin, answers)
            self._weights = self._pulls @ judged.values

    def added(self, embedding: StoredEmbedding, language: str) -> float:
        """What the judgements add to a page's log-odds."""
        return float(self._added([(embedding, language)])[0])

    def score(self, url: str, embedding: StoredEmbedding, language: str) -> float:
        """A judged page scores 1 or 0."""
        learned = to_score(embedding.log_odds + self.added(embedding, language))
        return float(self.verdicts.get(url, learned))

    def log_odds(self, pages: Sequence[tuple[StoredEmbedding, str]]) -> Numbers:
        return np.asarray(self._added(pages) + [page.log_odds for page, _ in pages])

    def covariance(self, pages: Sequence[tuple[StoredEmbedding, str]]) -> Numbers:
        """Of the errors that the pages' log-odds may still have."""
        features = PageFeatures.of(pages, self.prior)
        covariance = self._prior_covariance(features, features)
        if self._judged:
            shared = self._prior_covariance(features, self._judged)
            covariance -= shared @ np.linalg.solve(self._covariance + np.diag(1 / self._precisions), shared.T)
        return covariance

    def _added(self, pages: Sequence[tuple[StoredEmbedding, str]]) -> Numbers:
        if not self._judged:
            return np.zeros(len(pages))
        features = PageFeatures.of(pages, self.prior)
        languages, places = np.unique(features.languages, return_inverse=True)
        offsets = self.prior.language**2 * (languages[:, None] == self._judged.languages) @ self._pulls
        return np.asarray(features.values @ self._weights + offsets[places])

    def _prior_covariance(self, some: PageFeatures, others: PageFeatures) -> Numbers:
        same_language = some.languages[:, None] == others.languages
        return np.asarray(some.values @ others.values.T + self.prior.language**2 * same_language)


def to_score(log_odds: float) -> float:
    return float(to_scores(np.array(log_odds)))


def to_scores(log_odds: Numbers) -> Numbers:
    return np.asarray((1 + np.tanh(STEEPNESS * log_odds / 2)) / 2)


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
