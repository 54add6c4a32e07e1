"""A job's results as people read them, in the console and in a report: its tables and its charts."""

from collections import Counter
from typing import NamedTuple

from tucuxi_scrapy.job.reader import Job, Jobs
from tucuxi_scrapy.operations.export import job_tables
from tucuxi_scrapy.operations.export.writing import read_table
from tucuxi_scrapy.tables.cells import Table

MAX_RANKED = 100_000  # pages; ranking sites reads all their links

SAMPLE = 4000
POINTS = 80
BINS = 20
CONCEPTS = 10


def total_pages(jobs: Jobs) -> int:
    """A page that two jobs hold counts twice."""
    return sum(job.count_pages() for job in jobs.jobs)


def page_columns(jobs: Jobs) -> dict[str, type]:
    scores = (
        {"score": float, "kind": str, "concepts": list[str]}
        if jobs.scored
        else {"content_type": str, "kind": str}
    )
    return {"title": str, "url": str} | scores | {"language": str, "depth": int, "fetched_at": str}


def pages(jobs: Jobs) -> Table:
    return Table(page_columns(jobs), jobs.pages())


def can_rank_sites(jobs: Jobs) -> bool:
    return all(job.threshold is not None for job in jobs.jobs) and total_pages(jobs) <= MAX_RANKED


def sites(jobs: Jobs) -> Table:
    """By score or, for jobs that have none or are too large to rank, by their numbers of pages."""
    if can_rank_sites(jobs):
        return job_tables.sites(jobs)
    found, relevant = jobs.count_pages_by_site(), jobs.count_relevant_by_site()
    order = sorted(found, key=lambda site: (-relevant[site], -found[site], site))
    rows = [{"site": site, "pages": found[site], "relevant": relevant[site]} for site in order]
    return Table({"site": str, "pages": int} | ({"relevant": int} if jobs.scored else {}), rows)


def documents(jobs: Jobs) -> Table:
    jobs.require_content()
    columns, rows = read_table(jobs, "documents")
    return Table(columns | {"pages": int}, (row | {"pages": len(row["pages"])} for row in rows))


def records(jobs: Jobs) -> Table:
    """The fields come first, and the page that they are from last."""
    columns, rows = read_table(jobs, "records")
    return Table({name: kind for name, kind in columns.items() if name != "_url"} | {"_url": str}, rows)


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
