"""Gathers the results of jobs for a report."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import islice
from typing import Any, NamedTuple

from tucuxi_scrapy.crawling.audit.findings import AuditSummary
from tucuxi_scrapy.frontier.trap_detector import OVER_BUDGET
from tucuxi_scrapy.job.columns import Row
from tucuxi_scrapy.job.judgements import JudgementStore
from tucuxi_scrapy.job.reader import Job, Jobs
from tucuxi_scrapy.job.status import LEFT_OUT, Status
from tucuxi_scrapy.operations.export import job_tables
from tucuxi_scrapy.operations.export.manifest import build_manifest
from tucuxi_scrapy.operations.results import open_results
from tucuxi_scrapy.operations.views import result_tables
from tucuxi_scrapy.operations.views.audit import archive_summary
from tucuxi_scrapy.operations.views.endings import state_text
from tucuxi_scrapy.operations.views.host_links import HostLinks, recent_graph
from tucuxi_scrapy.operations.views.method import MethodEntry, describe_method
from tucuxi_scrapy.operations.views.result_tables import Charts, job_charts
from tucuxi_scrapy.tables.cells import Table

MAX_ROWS = 200
MAX_ERROR_KINDS = 20
MAX_CHARTED = 4  # jobs
MAX_DRAWN = 24  # hosts, each with its links
MAX_GROUPED = 20_000  # pages; grouping them into documents may parse each


class ReportSection(NamedTuple):
    name: str
    columns: dict[str, type]
    rows: list[Row]
    total: int
    of: str = ""  # the jobs that it covers, unless that is all of them
    problem: str | None = None  # why there is no table


class Report(NamedTuple):
    """It names no folder's path, as it is sent to other people."""

    jobs: list[tuple[str, str | None, str, Status]]  # each with its name, profile and state in words
    methods: list[tuple[str, list[MethodEntry]]]  # each after its jobs, unless those are all of them
    threshold: float | None
    relevant: int | None
    charted: list[tuple[str, Charts]]
    scored_jobs: int
    sections: list[ReportSection]
    errors: list[tuple[str, int]]  # the commonest kinds
    left_out: int  # of the failures, those that the arguments ruled out
    host_links: list[HostLinks]
    page_summary: dict[str, Any]
    is_graph_stale: bool
    audit: AuditSummary | None  # of the jobs that have an archive


def build_report(jobs: Jobs) -> Report:
    graph, scored = recent_graph(jobs), [job for job in jobs.jobs if job.threshold is not None]
    sections = [
        *_records(jobs),
        _section("pages", _pages(jobs), total=jobs.count_pages()),
        _section("sites", result_tables.sites(jobs)),
        _section("hosts", graph.table()),
        _documents(jobs),
        _section("failures", job_tables.failures(jobs)),
    ]
    errors = Counter(row["reason"].partition(":")[0] for row in jobs.failures())
    statuses = [(job, Status.of(job.folder)) for job in jobs.jobs]
    return Report(
        jobs=[(job.name, job.fact("profile"), state_text(job, status), status) for job, status in statuses],
        methods=list(_methods(jobs)),
        threshold=jobs.threshold,
        relevant=jobs.count_relevant(),
        charted=[(job.name, job_charts(job)) for job in scored[:MAX_CHARTED]],
        scored_jobs=len(scored),
        sections=sections,
        errors=errors.most_common(MAX_ERROR_KINDS),
        left_out=errors[LEFT_OUT] + errors[OVER_BUDGET],
        host_links=[graph.links_of(node["host"]) for node in graph.hosts(MAX_DRAWN)],
        page_summary=graph.page_summary,
        is_graph_stale=not graph.is_current(jobs),
        audit=archive_summary(job.folder for job in jobs.jobs),
    )


def _methods(jobs: Jobs) -> Iterator[tuple[str, list[MethodEntry]]]:
    """One for each crawl, which may have had several workers."""
    by_crawl: dict[object, list[Job]] = defaultdict(list)
    for job in jobs.jobs:
        by_crawl[job.fact("shared") or job].append(job)
    for workers in by_crawl.values():
        with open_results(job.folder for job in workers) as crawl:
            yield _names(workers, jobs), describe_method(build_manifest(crawl))


def _pages(jobs: Jobs) -> Table:
    """With the user's judgements, which set a score to 1 or 0."""
    columns, rows = result_tables.pages(jobs)
    judged = {
        url: "relevant" if verdict else "not relevant"
        for job in jobs.jobs
        for url, verdict in JudgementStore(job).verdicts().items()
        if verdict is not None
    }
    if judged:
        columns = {"title": str, "score": float, "judged": str} | columns
    return Table(columns, (row | {"judged": judged.get(row["url"])} for row in rows))


def _records(jobs: Jobs) -> Iterator[ReportSection]:
    """A table for each set of fields."""
    by_fields: dict[frozenset[str], list[Job]] = defaultdict(list)
    for job in jobs.jobs:
        if (fields := job.fact("fields")) is not None:
            by_fields[frozenset(fields)].append(job)
    for alike in by_fields.values():
        with Jobs((job.folder for job in alike), scored_alike="if scored") as some:
            yield _section("records", result_tables.records(some), _names(alike, jobs))


def _documents(jobs: Jobs) -> ReportSection:
    if not (kept := [job for job in jobs.jobs if job.has_content() or not job.count_pages()]):
        problem = "The crawl kept no content, so its pages are not grouped into documents."
    elif sum(job.count_pages() for job in kept) > MAX_GROUPED:
        problem = f"Left out above {MAX_GROUPED:,} pages; `tucuxi export JOB documents` has them."
    else:
        with Jobs((job.folder for job in kept), scored_alike="if scored") as some:
            return _section("documents", result_tables.documents(some), _names(kept, jobs))
    return ReportSection("documents", {}, [], 0, problem=problem)


def _section(name: str, table: Table, of: str = "", total: int = 0) -> ReportSection:
    """Without a `total`, every row is read."""
    rows = iter(table.rows)
    shown = list(islice(rows, MAX_ROWS))
    return ReportSection(name, table.columns, shown, total or len(shown) + sum(1 for _ in rows), of)


def _names(some: list[Job], jobs: Jobs) -> str:
    return "" if some == jobs.jobs else ", ".join(job.name for job in some)
