"""Fits `relevance/weights.json`, in about half an hour: python benchmarks/fit_scores.py CORPUS...

First the weights of a page alone, then the network that weighs it among others. The network is fitted on each
whole corpus, and on smaller jobs drawn from it, in which from none to nine in ten of the pages are relevant.
With --validate, nothing is written: each corpus is measured with weights that were fitted without it.
"""

import argparse
import json
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
from labelled_corpora import FITTING_TOPICS, Topic, read_pages, read_topics, topics_of
from scipy.optimize import minimize
from scipy.sparse import csr_array
from scipy.special import expit

from tucuxi_scrapy import relevance
from tucuxi_scrapy.job.features import PageFeatures
from tucuxi_scrapy.relevance.hybrid.signs import Signs
from tucuxi_scrapy.relevance.job_scores.neighbours import neighbour_graph
from tucuxi_scrapy.relevance.job_scores.signs import JobNetwork, JobSigns, added_by_job
from tucuxi_scrapy.relevance.weights import FILE_NAME

MODEL_SIGNS = ("cosine", "field_cosine", "best_subjects_cosine")
FORM_WEIGHTS = {"terms": 1.0, "sentence": 1.0, "few terms": 0.3, "translated": 0.5}
MIX_WEIGHTS = {"whole": 3, "crawled": 1.2, "most": 1, "none": 1.2, "half": 0.5, "few": 0.5, "small": 0.5}
LEAST_RELEVANT = 10  # in a language, for it to be measured
NONE_COST = 2.5  # of the share of pages that pass where none is relevant, against F1
ROUGH_WEIGHTS = {"cosine": 15, "cohesion": 6, "match": 2}  # by which a crawl is drawn to a page
MOST_PASSING = 0.05
FIELD_WEIGHT = 0.15
UNITS, DECAY, STARTS, FOLDS = 4, 6e-4, 4, 5


class Job(NamedTuple):
    topic: Topic
    mix: str
    numbers: np.ndarray  # of its pages in the corpus
    pages: list[PageFeatures]
    graph: csr_array

    def measured_groups(self) -> Iterator[np.ndarray]:
        """Each language is measured apart, so that one threshold has to suit all."""
        languages, relevant = np.array([p.language for p in self.pages]), self.topic.relevant[self.numbers]
        if self.mix != "whole":
            yield np.arange(len(self.pages))
            return
        for language in [self.topic.language] if self.topic.language else np.unique(languages):
            if relevant[languages == language].sum() >= LEAST_RELEVANT:
                yield np.flatnonzero(languages == language)


class Rows:
    """The pages of many jobs, for a loss: one less the soft F1, and the surprise of the order within each."""

    def __init__(
        self, jobs: list[Job], tables: list[np.ndarray], ranking_weight: float, field_weight: float = 1
    ) -> None:
        """`field_weight` is that of F1 on a corpus of one field, where any page looks like the topic."""
        random, parts, weights, f1_weights = np.random.default_rng(0), [], [], []
        sizes = Counter(job.topic.corpus for job in jobs)
        for job, table in zip(jobs, tables, strict=True):
            groups, relevant = list(job.measured_groups()), job.topic.relevant[job.numbers]
            for group in groups:
                # Clear misses are many and alike, so a sample stands for them.
                ranks = (-job.topic.signs["cosine"][job.numbers][group]).argsort().argsort()
                chances = np.where(relevant[group], 1, np.minimum(1, 60 / (ranks + 1)))
                kept = random.random(len(group)) < chances
                parts.append((table[group][kept], relevant[group][kept], 1 / chances[kept]))
                weight = FORM_WEIGHTS[job.topic.form] * MIX_WEIGHTS[job.mix] / len(groups) ** 0.5
                weights.append(weight * len(job.topic.relevant) / sizes[job.topic.corpus])
                f1_weights.append(1 if job.topic.corpus.name in FITTING_TOPICS else field_weight)
        self.table, self._relevant, self._counts = map(np.concatenate, zip(*parts, strict=True))
        self._groups = np.repeat(np.arange(len(parts)), [len(part[1]) for part in parts])
        self._weights, self.group_count = np.array(weights) / sum(weights), len(parts)
        self._wanted, self._sizes = self._sums(self._relevant), self._sums(1)
        variety = (self._wanted * (1 - self._wanted / self._sizes)).clip(3)
        self._order_weights = (ranking_weight * self._weights * (self._wanted > 0) / variety)[self._groups]
        self._weights *= f1_weights

    def loss(self, log_odds: np.ndarray, offsets: np.ndarray) -> tuple[float, np.ndarray, np.ndarray]:
        """With its slopes. `offsets` free the order within each group from the threshold."""
        scores, has_any = expit(log_odds), self._wanted > 0
        hits, kept = 2 * self._sums(scores * self._relevant), self._sums(scores)
        size = kept + self._wanted + 1e-3
        total = self._weights @ np.where(has_any, 1 - hits / size, NONE_COST * kept / self._sizes)
        of_any = (self._weights * np.where(has_any, hits / size**2, NONE_COST / self._sizes))[self._groups]
        slopes = (of_any - (2 * self._weights / size)[self._groups] * self._relevant) * scores * (1 - scores)
        shifted = log_odds + 30 * offsets[self._groups]
        total += self._counts * self._order_weights @ (np.logaddexp(0, shifted) - self._relevant * shifted)
        errors = self._order_weights * (expit(shifted) - self._relevant)
        return total, self._counts * (slopes + errors), 30 * self._sums(errors)

    def _sums(self, values: np.ndarray | float) -> np.ndarray:
        return np.bincount(self._groups, self._counts * values)


def rough_log_odds(topic: Topic) -> np.ndarray:
    return sum(weight * topic.signs[name] for name, weight in ROUGH_WEIGHTS.items())


def jobs_of(corpus: Path) -> Iterator[Job]:
    pages, random = [page.features for page in read_pages(corpus)], np.random.default_rng(0)
    languages, whole_graph = np.array([page.language for page in pages]), neighbour_graph(pages)
    by_labels = defaultdict(list)
    for topic in (topic for some in topics_of(corpus) for topic in read_topics(corpus, some)):
        by_labels[topic.labels].append(topic)
        yield Job(topic, "whole", np.arange(len(pages)), pages, whole_graph)
        for skill in (2, 6) if topic.form in ("terms", "sentence") else ():
            promise = rough_log_odds(topic) + skill * (whole_graph @ topic.relevant)
            promise += random.normal(0, 1.5, len(pages))
            numbers = np.argsort(-promise)[: min(int(random.uniform(1.2, 3.5) * topic.relevant.sum()), 800)]
            own = [pages[number] for number in numbers]
            yield Job(topic, "crawled", numbers, own, neighbour_graph(own))

    def some(numbers: np.ndarray, count: float) -> np.ndarray:
        return random.permutation(numbers)[: int(count)]

    for forms in by_labels.values():
        relevant = forms[0].relevant
        has_language = languages == random.choice(languages[relevant])
        wanted, others = (np.flatnonzero(has_language & (relevant == side)) for side in (True, False))
        many = some(wanted, 90)
        nearest = others[np.argsort(-(whole_graph @ rough_log_odds(forms[-1]))[others])]
        near, far = np.split(nearest, [len(others) // 3])  # two parts of a site, of which one is nearer
        for mix, *parts in (
            ("most", many, some(others, len(many) / 9)),
            ("half", many, some(others, len(many))),
            ("few", some(wanted, 6), some(others, 100)),
            ("few", some(wanted, 1), some(far, random.choice([15, 30, 100]))),
            ("small", some(wanted, random.integers(2, 10)), some(others, random.integers(8, 30))),
            ("none", some(others, 90)),
            ("none", some(near, 45), some(far, random.choice([25, 45, 90]))),
            ("none", some(others, random.choice([25, 400]))),
        ):
            if len(numbers := np.concatenate(parts)) >= LEAST_RELEVANT:
                graph = neighbour_graph(own := [pages[number] for number in numbers])
                yield from (Job(topic, mix, numbers, own, graph) for topic in forms if not topic.language)


def fit_alone(jobs: list[Job], names: list[str]) -> Signs:
    jobs = [job for job in jobs if job.mix == "whole"]
    rows = Rows(
        jobs, [np.column_stack([job.topic.signs[name] for name in names]) for job in jobs], 0.3, FIELD_WEIGHT
    )
    means, spreads = np.r_[0, rows.table.mean(axis=0)[1:]], np.r_[1, rows.table.std(axis=0)[1:]]
    table = (rows.table - means) / spreads

    def loss(parameters: np.ndarray) -> tuple[float, np.ndarray]:
        weights, offsets = np.split(parameters, [len(names)])
        total, slopes, offset_slopes = rows.loss(table @ weights, offsets)
        decay = 2e-4 * np.r_[0, weights[1:]]
        return total + decay @ weights, np.r_[slopes @ table + 2 * decay, offset_slopes]

    start = np.r_[-3, np.zeros(len(names) - 1 + rows.group_count)]
    weights = minimize(loss, start, jac=True, method="L-BFGS-B").x[: len(names)] / spreads
    weights[0] -= weights @ means
    return dict(zip(names, weights.round(2).tolist(), strict=True))


def log_odds_alone(job: Job, weights: Signs) -> np.ndarray:
    return sum(weight * job.topic.signs[name][job.numbers] for name, weight in weights.items())


def network_inputs(job: Job, weights: Signs) -> np.ndarray:
    """A row for each page: the figures of its group, and then its three signs."""
    alone = log_odds_alone(job, weights)
    signs = JobSigns.of([p._replace(log_odds=a) for p, a in zip(job.pages, alone, strict=True)], job.graph)
    return np.column_stack([signs.figures[signs.groups], signs.of_pages(alone, job.graph)])


def fit_network(jobs: list[Job], weights: Signs) -> JobNetwork:
    rows = Rows(jobs, [network_inputs(job, weights) for job in jobs], 0.15)
    means, spreads = rows.table.mean(axis=0), rows.table.std(axis=0)
    figures, signs = np.hsplit((rows.table - means) / spreads, [-3])
    figures, places = np.unique(figures.clip(-3, 3), axis=0, return_inverse=True)
    figures = np.column_stack([np.ones(len(figures)), figures])
    ends = np.cumsum([figures.shape[1] * UNITS, (UNITS + 1) * 4])

    def unpacked(parameters: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        hidden, output, offsets = np.split(parameters, ends)
        return hidden.reshape(-1, UNITS), output.reshape(-1, 4) * [3, 1, 1, 1], offsets

    def loss(parameters: np.ndarray) -> tuple[float, np.ndarray]:
        hidden, output, offsets = unpacked(parameters)
        units = np.column_stack([np.ones(len(figures)), np.tanh(figures @ hidden)])
        results = units @ output
        log_odds = results[places, 0] + (np.logaddexp(0, results[:, 1:])[places] * signs).sum(axis=1)
        total, slopes, offset_slopes = rows.loss(log_odds, offsets)
        of_results = np.column_stack([np.bincount(places, slopes * each) for each in (1, *signs.T)])
        of_results[:, 1:] *= expit(results[:, 1:])
        of_hidden = figures.T @ (of_results @ output[1:].T * (1 - units[:, 1:] ** 2))
        of_output = units.T @ of_results * [3, 1, 1, 1]
        decay = DECAY * parameters[: ends[1]]
        gradient = np.r_[np.r_[of_hidden.ravel(), of_output.ravel()] + 2 * decay, offset_slopes]
        return total + decay @ parameters[: ends[1]], gradient

    starts = (
        np.r_[np.random.default_rng(n).normal(0, 0.3, ends[1]), np.zeros(rows.group_count)]
        for n in range(STARTS)
    )
    fits = [minimize(loss, start, jac=True, method="L-BFGS-B", options={"maxiter": 400}) for start in starts]
    # The mean of the fits is one network with all their units, and is steadier on new sites than the best.
    hiddens, outputs, _ = zip(*(unpacked(fit.x) for fit in fits), strict=True)
    hidden = np.hstack(hiddens)
    output = np.vstack([sum(each[0] for each in outputs), *(each[1:] for each in outputs)]) / STARTS
    return JobNetwork(means[:-3], spreads[:-3], means[-3:], spreads[-3:], hidden, output)


def measure(jobs: list[Job], weights: Signs, network: JobNetwork) -> dict[str, list[tuple[float, ...]]]:
    """Average precision and F1, alone and among the others; for the mix `none`, the share that passes."""
    figures = defaultdict(list)
    for job in (job for job in jobs if job.topic.form in ("terms", "sentence")):
        alone, among = (
            log_odds_alone(job, weights),
            network.log_odds(*np.hsplit(network_inputs(job, weights), [-3])),
        )
        both = alone, alone + added_by_job(alone, among, len(alone))
        for group in job.measured_groups():
            row = [x for each in both for x in quality(each[group], job.topic.relevant[job.numbers][group])]
            figures[f"{job.mix}, {job.topic.form}"].append(row)
            if job.mix == "whole":
                figures[f"in {job.topic.corpus.name}, {job.topic.form}"].append(row)
    return figures


def sentence_offset(jobs: list[Job], weights: Signs, network: JobNetwork) -> float:
    """With it, a sentence passes MOST_PASSING of the pages where none is relevant. Terms pass fewer.

    A sentence also names its field, which every page of a site resembles.
    """
    without_hits = [job for job in jobs if job.mix == "none"]
    for offset in np.arange(0, -3, -0.25).tolist():
        figures = measure(without_hits, weights | {"described": weights["described"] + offset}, network)
        if np.mean(figures["none, sentence"], axis=0)[-1] <= MOST_PASSING:
            break
    return offset


def quality(log_odds: np.ndarray, relevant: np.ndarray) -> tuple[float, float]:
    if not relevant.any():
        return 0, (log_odds >= 0).mean()
    ranked, kept = relevant[np.argsort(-log_odds)], log_odds >= 0
    precision = (ranked.cumsum() / np.arange(1, len(ranked) + 1))[ranked].mean()
    return precision, 2 * (kept & relevant).sum() / (kept.sum() + relevant.sum())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", nargs="+", type=Path)
    parser.add_argument("--validate", action="store_true")
    options = parser.parse_args()
    jobs = [job for corpus in options.corpora for job in jobs_of(corpus)]
    names, figures = list(jobs[0].topic.signs), defaultdict(list)
    for left_out in [options.corpora[n::FOLDS] for n in range(FOLDS)] if options.validate else [[]]:
        fitting = [job for job in jobs if job.topic.corpus not in left_out]
        network = fit_network(fitting, weights := fit_alone(fitting, names))
        offset = sentence_offset(fitting, weights, network)
        weights["described"] = round(weights["described"] + offset, 2)
        measured = [job for job in jobs if job.topic.corpus in left_out] or jobs
        for name, rows in measure(measured, weights, network).items():
            figures[name] += rows
    print(f"{'':28} AP and F1 alone, and among the others")
    for name, rows in sorted(figures.items()):
        print(f"{name:28}", *(f"{figure:.3f}" for figure in np.mean(rows, axis=0)))
    if not options.validate:
        quick = fit_alone(jobs, [name for name in names if name not in MODEL_SIGNS])
        quick["described"] = round(quick["described"] + offset, 2)
        arrays = {name: array.round(4).tolist() for name, array in network._asdict().items()}
        fitted = json.dumps({"quick": quick, "full": weights, "network": arrays})
        Path(relevance.__file__).with_name(FILE_NAME).write_text(fitted.replace('}, "', '},\n "') + "\n")


if __name__ == "__main__":
    main()
