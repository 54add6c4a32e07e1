"""Compares constants for `relevance/judgements.py`: python benchmarks/fit_judgements.py CORPORA

It answers 20 questions, five at a time, for each topic of `fitting_topics.json`.
CORPORA is as for `fit_hybrid.py`.
"""

import json
import sys
from pathlib import Path

import numpy as np
from fit_hybrid import forms_of, groups_of, read_corpus

from tucuxi_scrapy.job.embeddings import StoredEmbedding
from tucuxi_scrapy.job.judgements import Judgement
from tucuxi_scrapy.relevance.asking import most_telling
from tucuxi_scrapy.relevance.judgements import PRIOR, Correction, Prior
from tucuxi_scrapy.relevance.signs import FULL_WEIGHTS, weigh

Topic = tuple[list[tuple[StoredEmbedding, str]], np.ndarray]  # pages with their languages, and the answers


def measure(topic: Topic, prior: Prior, rounds: int = 4) -> dict[str, tuple[float, float]]:
    """Average precision and F1, by language."""
    (pages, relevant), judged, correction = topic, [], Correction((), prior)
    languages, log_odds = np.array([language for _, language in pages]), correction.log_odds(pages)
    for _ in range(rounds):
        rest = np.setdiff1d(np.arange(len(pages)), judged)
        embeddings = [pages[number][0] for number in rest]
        judged += [
            *rest[most_telling(correction, log_odds[rest], languages[rest], embeddings.__getitem__, 5)]
        ]
        correction = Correction([Judgement(str(n), relevant[n], *pages[n][::-1]) for n in judged], prior)
        log_odds = correction.log_odds(pages)
    log_odds[judged] = np.where(relevant[judged], np.inf, -np.inf)
    figures = {}
    for language in np.unique(languages):
        wanted, own = relevant[languages == language], log_odds[languages == language]
        ranked = wanted[np.argsort(-own)]
        precision = (ranked.cumsum() / np.arange(1, len(ranked) + 1))[ranked].mean()
        figures[language] = precision, 2 * wanted[own >= 0].sum() / (wanted.sum() + (own >= 0).sum())
    return figures


def compare(topics: list[Topic]) -> None:
    def mean(prior: Prior, rounds: int = 4) -> np.ndarray:
        return np.mean([pair for t in topics for pair in measure(t, prior, rounds).values()], axis=0).round(3)

    print("AP and F1 before", mean(PRIOR, 0), "and after", mean(PRIOR))
    for name, value in PRIOR._asdict().items():
        print(name, "halved", mean(PRIOR._replace(**{name: value / 2})), end=" ")
        print("doubled", mean(PRIOR._replace(**{name: value * 2})), flush=True)


def topics_of(folder: Path, topics: list[dict]) -> list[Topic]:
    """The model reads every page here, as it does those near the threshold in a crawl."""
    pages, found = read_corpus(folder), []
    for form, text, labels, _ in forms_of(topics):
        if form in ("terms", "three", "described"):
            rows, answers = [], []
            for group in groups_of(folder.name, pages, form, text, labels, None):
                own = [page.embedding for page in pages if page.language == group.language]
                for each, log_odds in zip(own, weigh(group.signs, FULL_WEIGHTS), strict=True):
                    rows.append(
                        (StoredEmbedding(log_odds, each.word_vector, each.encode(), True), group.language)
                    )
                answers += [*group.relevant]
            found += [(rows, np.array(answers))] if rows else []
    return found


if __name__ == "__main__":
    corpora = json.loads(Path(__file__).with_name("fitting_topics.json").read_bytes())
    compare([t for name in ("news", "software") for t in topics_of(Path(sys.argv[1], name), corpora[name])])
