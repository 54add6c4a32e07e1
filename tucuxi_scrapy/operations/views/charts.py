"""The figures behind a scored job's charts. They are read from a sample, so a large job costs no more."""

from collections import Counter
from typing import NamedTuple

from tucuxi_scrapy.job.reader import Job

SAMPLE = 4000
POINTS = 80
BINS = 20
CONCEPTS = 10


class Charts(NamedTuple):
    pages: int
    threshold: float
    harvest: list[tuple[int, float]]  # pages fetched, and the share of them that was relevant
    bins: list[int]  # pages by score
    concepts: list[tuple[str, int]]  # with the relevant pages that touch them
    is_estimate: bool


def job_charts(job: Job) -> Charts:
    pages, threshold = job.count_pages(), job.threshold or 0.0
    step = max(pages // SAMPLE, 1)
    rows = job.sample_scores(step)
    harvest, bins, concepts, relevant = [], [0] * BINS, Counter[str](), 0
    for count, (number, score, is_relevant, touched) in enumerate(rows, 1):
        bins[min(max(int(score * BINS + 1e-9), 0), BINS - 1)] += step
        if is_relevant:
            relevant += 1
            concepts.update(dict.fromkeys(touched, step))
        if count % max(len(rows) // POINTS, 1) == 0 or count == len(rows):
            harvest.append((number, relevant / count))
    return Charts(pages, threshold, harvest, bins, concepts.most_common(CONCEPTS), step > 1)
