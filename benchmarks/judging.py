"""What twenty judgements teach, and what twelve "no"s cost: python benchmarks/judging.py CORPUS...

The corpora are as for `fit_scores.py`. Each job is a whole corpus, or a hundred of its best pages.
"""

import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from fit_scores import LEAST_RELEVANT, quality
from labelled_corpora import read_pages, read_topics, topics_of

from tucuxi_scrapy.job.judgements import Judgement
from tucuxi_scrapy.relevance.job_scores.asking import most_telling
from tucuxi_scrapy.relevance.job_scores.model import JobModel
from tucuxi_scrapy.relevance.weights import fitted_weights


class LabelledJob:
    def __init__(self, name: str, pages: dict, truth: dict[str, bool]) -> None:
        self.name, self._pages, self._truth, self._untaught = name, pages, truth, JobModel(pages)
        self.relevant = np.array([truth[url] for url in self._untaught.urls])
        self.languages = np.array([page.language for page in self._untaught.pages])

    def taught(self, urls: list[str]) -> JobModel:
        model = JobModel(self._pages, [Judgement(url, self._truth[url], None) for url in urls])
        model.neighbour_parts, model.space = self._untaught.neighbour_parts, self._untaught.space
        return model

    def scores(self, urls: list[str]) -> np.ndarray:
        return np.array([final.score for _, final in self.taught(urls).scores()])

    def after_twenty(self) -> np.ndarray:
        asked: list[str] = []
        for _ in range(4):
            asked += most_telling(self.taught(asked), (), 5)
        return self.scores(asked)

    def kept_after_noes(self) -> float:
        """Of the rightly relevant pages, once the twelve wrong pages nearest the line are judged."""
        before = self.scores([])
        wrong = [self._untaught.urls[n] for n in np.argsort(abs(before - 0.5)) if not self.relevant[n]][:12]
        right = self.relevant & (before >= 0.5)
        return (self.scores(wrong)[right] >= 0.5).mean() if right.any() else 1


def jobs_of(corpus: Path) -> Iterator[LabelledJob]:
    pages = read_pages(corpus)
    for topic in read_topics(corpus, topics_of(corpus)[0]):
        if topic.form in ("terms", "sentence"):
            alone = sum(weight * topic.signs[name] for name, weight in fitted_weights().full.items())
            for size, numbers in (("whole", range(len(pages))), ("best", np.argsort(-alone)[:100])):
                own = {pages[n].url: pages[n].features._replace(log_odds=alone[n]) for n in numbers}
                yield LabelledJob(
                    f"{size}, {topic.form}", own, {pages[n].url: topic.relevant[n] for n in numbers}
                )


def report(jobs: list[LabelledJob]) -> None:
    figures = defaultdict(list)
    for job in jobs:
        both, kept = (job.scores([]), job.after_twenty()), job.kept_after_noes()
        for group in (job.languages == language for language in set(job.languages)):
            if job.relevant[group].sum() >= LEAST_RELEVANT:
                row = [figure for each in both for figure in quality(each[group] - 0.5, job.relevant[group])]
                figures[job.name].append([*row, kept])
    for name, rows in figures.items():
        print(f"{name:16}", *(f"{figure:.3f}" for figure in np.mean(rows, axis=0)), flush=True)


if __name__ == "__main__":
    print(f'{"":16} AP and F1 before, and after twenty; right pages kept after twelve "no"s')
    report([job for corpus in sys.argv[1:] for job in jobs_of(Path(corpus))])
