"""What a job's other pages say of each page, and how much that counts.

The pages that stand out are found first, with no regard to how good they are. How far that standing counts
against a page's own score is decided by a small network, from figures of the whole job: in a job of nothing
but relevant pages, or of none, some still stand out. `benchmarks/fit_scores.py` fits the network.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.special import expit, softmax

from tucuxi_scrapy.job.features import PageFeatures
from tucuxi_scrapy.relevance.hybrid.signs import LOG_LENGTH_RANGE
from tucuxi_scrapy.relevance.job_scores.similarity import language_groups
from tucuxi_scrapy.relevance.log_odds import Numbers

SURE_LOG_ODDS = 15.0  # beyond which a page says no more of its neighbours
HALF_TRUST_PAGES = 14  # a job of so many pages moves a score half as far as a large one would
MAX_LIFT = 7.0  # or a site's contact page would pass on the strength of the menu that it shares
_SPREADING_ROUNDS = 2  # more drift to whatever cluster is tightest
_SPLITTING_ROUNDS = 3
_EM_STEPS = 20
_LEAST_SPREAD = 1e-3


class JobSigns(NamedTuple):
    """Each language is a group, as the same content scores lower in some."""

    groups: NDArray[np.intp]  # by page
    group_of_language: dict[str, int]
    log_odds: Numbers  # of each page alone
    standing: Numbers  # each page's chance of being among those that stand out
    figures: Numbers  # a row for each group

    @classmethod
    def of(cls, pages: Sequence[PageFeatures], graph: csr_array) -> "JobSigns":
        counted_as = language_groups(pages)
        names = list(dict.fromkeys(counted_as.values()))
        group_of_language = {language: names.index(name) for language, name in counted_as.items()}
        groups = np.array([group_of_language[page.language] for page in pages])
        members = [np.flatnonzero(groups == number) for number in range(len(names))]
        log_odds = np.array([page.log_odds for page in pages]).clip(-SURE_LOG_ODDS, SURE_LOG_ODDS)
        standing = _standing(log_odds, graph, members)
        lengths = np.log1p([page.length for page in pages]).clip(*LOG_LENGTH_RANGE)
        figures = np.array([_figures(log_odds[some], standing[some], lengths[some]) for some in members])
        return cls(groups, group_of_language, log_odds, standing, figures)

    def of_pages(self, log_odds: Numbers, neighbours: csr_array) -> Numbers:
        """Pages by signs, for any pages with their weights on those of the job."""
        own = log_odds.clip(-SURE_LOG_ODDS, SURE_LOG_ODDS)
        return np.column_stack([own, neighbours @ self.log_odds, neighbours @ self.standing])


class JobNetwork(NamedTuple):
    """From a group's figures to a constant, and a weight for each sign of a page.

    The weights are above 0, so a page never loses by being better, or by having better neighbours.
    """

    figure_means: Numbers
    figure_spreads: Numbers
    sign_means: Numbers
    sign_spreads: Numbers
    hidden: Numbers  # a constant and the figures, by units
    output: Numbers  # a constant and the units, by the constant and the signs' weights

    def log_odds(self, figures: Numbers, signs: Numbers) -> Numbers:
        """Both have a row for each page."""
        scaled = ((figures - self.figure_means) / self.figure_spreads).clip(-3, 3)  # no job was fitted beyond
        output = self.output[0] + np.tanh(self.hidden[0] + scaled @ self.hidden[1:]) @ self.output[1:]
        weighed = np.logaddexp(0, output[:, 1:]) * (signs - self.sign_means) / self.sign_spreads
        return np.asarray(output[:, 0] + weighed.sum(axis=1))


def added_by_job(alone: Numbers, among: Numbers, job_size: int) -> Numbers:
    """To the log-odds of pages alone, given those that the network has for them."""
    trust = job_size**3 / (job_size**3 + HALF_TRUST_PAGES**3)
    return np.asarray(trust * np.minimum(among - alone, MAX_LIFT))


def _standing(log_odds: Numbers, graph: csr_array, members: list[NDArray[np.intp]]) -> Numbers:
    """The best pages lift their neighbours. Then the pages are split in two, and the upper ones lift."""

    def in_each_group(function: Callable[[Numbers], Numbers], values: Numbers) -> Numbers:
        result = np.empty(len(values))
        for some in members:
            result[some] = function(values[some])
        return result

    own = values = in_each_group(_z_scores, log_odds)
    for _ in range(_SPREADING_ROUNDS):
        lift = in_each_group(_z_scores, graph @ expit(2.5 * (values - 2)))
        values = in_each_group(_z_scores, own + 2 * lift)
    standing = in_each_group(_chance_of_upper, values)
    for _ in range(_SPLITTING_ROUNDS):
        standing = in_each_group(_chance_of_upper, own + 6 * (graph @ standing))
    return standing


def _z_scores(values: Numbers) -> Numbers:
    return np.asarray((values - values.mean()) / (values.std() + _LEAST_SPREAD))


def _chance_of_upper(values: Numbers) -> Numbers:
    """Of two Gaussians with one variance, fitted by expectation maximisation."""
    values = _z_scores(values)
    chances = expit(2.5 * (values - 1.7))
    for _ in range(_EM_STEPS):
        share, (lower, upper) = chances.mean(), _means(values, chances)
        variance = np.mean(chances * (values - upper) ** 2 + (1 - chances) * (values - lower) ** 2)
        slope = (upper - lower) / (variance + _LEAST_SPREAD)
        chances = expit(slope * (values - (upper + lower) / 2) + np.log(share / (1 - share)))
        chances = chances.clip(1e-4, 1 - 1e-4)
    return np.asarray(chances)


def _means(values: Numbers, chances: Numbers) -> tuple[float, float]:
    """Of the lower pages, and of the upper ones."""
    return float(np.average(values, weights=1 - chances)), float(np.average(values, weights=chances))


def _figures(log_odds: Numbers, standing: Numbers, lengths: Numbers) -> list[float]:
    """The score of a long page alone is surer than that of a short one."""
    best, skew = softmax(log_odds / 3) @ log_odds, np.cbrt(np.mean(_z_scores(log_odds) ** 3))
    return [*_means(log_odds, standing), best, skew, np.log(len(log_odds)), lengths.mean()]
