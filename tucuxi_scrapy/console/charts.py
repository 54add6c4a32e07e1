"""The figures behind a scored job's charts. They are read from a sample, so a large job costs no more."""

import json
from collections import Counter
from typing import NamedTuple

from tucuxi_scrapy.job.reader import Job
from tucuxi_scrapy.job.status import count_pages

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
    pages, threshold = count_pages(job), job.threshold or 0.0
    step = max(pages // SAMPLE, 1)
    rows = job.db.execute(
        """SELECT id, score, concepts FROM pages
        WHERE id IN (SELECT value FROM json_each(?)) AND score IS NOT NULL ORDER BY id""",
        [json.dumps([*range(1, pages + 1, step)])],
    ).fetchall()
    harvest, bins, concepts, relevant = [], [0] * BINS, Counter[str](), 0
    for count, (number, score, touched) in enumerate(rows, 1):
        bins[min(int(score * BINS + 1e-9), BINS - 1)] += step
        if score >= threshold:
            relevant += 1
            concepts.update(dict.fromkeys(json.loads(touched), step))
        if count % max(len(rows) // POINTS, 1) == 0 or count == len(rows):
            harvest.append((number, relevant / count))
    return Charts(pages, threshold, harvest, bins, concepts.most_common(CONCEPTS), step > 1)
