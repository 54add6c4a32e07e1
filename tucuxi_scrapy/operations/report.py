"""Gathers the results of jobs for a report."""

from collections import Counter
from collections.abc import Callable
from itertools import islice
from typing import NamedTuple

from tucuxi_scrapy.errors import InputError
from tucuxi_scrapy.job.columns import Row
from tucuxi_scrapy.job.reader import Jobs
from tucuxi_scrapy.job.status import Status
from tucuxi_scrapy.operations import listings, tables
from tucuxi_scrapy.operations.charts import Charts, job_charts
from tucuxi_scrapy.operations.diagrams import HostDiagram, host_diagram
from tucuxi_scrapy.tables.table import Table

MAX_ROWS = 200
MAX_ERROR_KINDS = 20
MAX_CHARTED = 4  # jobs
MAX_GROUPED = 20_000  # pages; grouping them into documents may parse each


class ReportSection(NamedTuple):
    name: str
    columns: dict[str, type]
    rows: list[Row]
    total: int
    problem: str | None = None  # why there is no table


class Report(NamedTuple):
    jobs: list[tuple[str, str | None, Status]]  # each with its name and profile
    threshold: float | None
    relevant: int | None
    charted: list[Charts]
    sections: dict[str, ReportSection]
    errors: list[tuple[str, int]]  # the commonest kinds
    diagram: HostDiagram


def build_report(jobs: Jobs) -> Report:
    makers: dict[str, Callable[[Jobs], Table]] = {
        "pages": listings.pages,
        "sites": listings.sites,
        "documents": _documents,
        "failures": tables.failures,
    }
    if all(job.fact("fields") is not None for job in jobs.jobs):
        makers = {"records": listings.records, **makers}
    return Report(
        jobs=[(job.folder.resolve().name, job.fact("profile"), Status.of(job.folder)) for job in jobs.jobs],
        threshold=jobs.threshold,
        relevant=sum(bool(page.get("relevant")) for page in jobs.pages()) if jobs.scored else None,
        charted=[job_charts(job) for job in jobs.jobs[:MAX_CHARTED] if jobs.scored],
        sections={name: _section(name, make, jobs) for name, make in makers.items()},
        errors=Counter(row["reason"].partition(":")[0] for row in jobs.failures()).most_common(
            MAX_ERROR_KINDS
        ),
        diagram=host_diagram(jobs),
    )


def _documents(jobs: Jobs) -> Table:
    """Its errors name no folder, as a report is sent to other people."""
    if listings.total_pages(jobs) > MAX_GROUPED:
        raise InputError(f"Left out above {MAX_GROUPED:,} pages; `tucuxi export JOB documents` has them.")
    try:
        return listings.documents(jobs)
    except InputError:
        raise InputError("The crawl kept no content, so its pages are not grouped into documents.") from None


def _section(name: str, make: Callable[[Jobs], Table], jobs: Jobs) -> ReportSection:
    try:
        table = make(jobs)
    except InputError as error:
        return ReportSection(name, {}, [], 0, str(error))
    rows = iter(table.rows)
    shown = list(islice(rows, MAX_ROWS))
    return ReportSection(name, table.columns, shown, len(shown) + sum(1 for _ in rows))
