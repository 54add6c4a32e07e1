"""A job's results as people read them, in the console and in a report."""

from collections import Counter

from tucuxi_scrapy.frontier.base import queue_of
from tucuxi_scrapy.job.reader import Jobs
from tucuxi_scrapy.operations.export import job_tables as tables
from tucuxi_scrapy.operations.export.writing import read_table
from tucuxi_scrapy.tables.table import Table

MAX_RANKED = 100_000  # pages; ranking sites holds them all in memory


def total_pages(jobs: Jobs) -> int:
    """A page that two jobs hold counts twice."""
    return sum(job.count_pages() for job in jobs.jobs)


def page_columns(jobs: Jobs) -> dict[str, type]:
    scores = {"score": float, "kind": str, "concepts": list[str]} if jobs.scored else {"content_type": str}
    return {"title": str, "url": str} | scores | {"language": str, "depth": int, "fetched_at": str}


def pages(jobs: Jobs) -> Table:
    return Table(page_columns(jobs), jobs.pages())


def sites(jobs: Jobs) -> Table:
    """By score or, for jobs that have none or are too large to rank, by their numbers of pages."""
    if all(job.threshold is not None for job in jobs.jobs) and total_pages(jobs) <= MAX_RANKED:
        return tables.sites(jobs)
    found, relevant = Counter[str](), Counter[str]()
    for page in jobs.pages():
        found[site := queue_of(page["url"])] += 1
        if page.get("relevant"):
            relevant[site] += 1
    order = sorted(found, key=lambda site: (-relevant[site], -found[site], site))
    rows = [{"site": site, "pages": found[site], "relevant": relevant[site]} for site in order]
    return Table({"site": str, "pages": int} | ({"relevant": int} if jobs.scored else {}), rows)


def documents(jobs: Jobs) -> Table:
    columns, rows = read_table(jobs, "documents")
    return Table(columns | {"pages": int}, (row | {"pages": len(row["pages"])} for row in rows))


def records(jobs: Jobs) -> Table:
    """The fields come first, and the page that they are from last."""
    columns, rows = read_table(jobs, "records")
    return Table({name: kind for name, kind in columns.items() if name != "_url"} | {"_url": str}, rows)
