"""The tab of what a job's archive lacks, with the button that fetches it."""

from dataclasses import dataclass

from starlette.responses import Response

from tucuxi_scrapy.console.background import cached_result
from tucuxi_scrapy.console.launching import one_at_a_time
from tucuxi_scrapy.console.running.watching import start_again
from tucuxi_scrapy.console.tabs import Context, listing, tab
from tucuxi_scrapy.console.views import FormRequest, route
from tucuxi_scrapy.crawling.audit.findings import AuditSummary
from tucuxi_scrapy.crawling.audit.replay_log import last_replay_time
from tucuxi_scrapy.job.reader import Job, Jobs
from tucuxi_scrapy.job.status import Status
from tucuxi_scrapy.operations import steering
from tucuxi_scrapy.operations.views import audit
from tucuxi_scrapy.tables.browsing import SortableTable


def archive(request: FormRequest, jobs: Jobs) -> Context:
    [job] = jobs.jobs
    request.workspace.require_archive_inside(job.folder)
    summary, table = cached_result(_QuickAudit(last_replay_time(job.folder)), job)
    return listing(request, "archive", table.find) | {"audit": summary, "crawl": Status.of(job.folder)}


@dataclass(frozen=True)
class _QuickAudit:
    replayed_at: float | None  # part of the cache's key, as a replay leaves the job's revision as it is

    def __call__(self, jobs: Jobs) -> tuple[AuditSummary, SortableTable]:
        pages, summary = audit.quick_audit(jobs)
        return summary, SortableTable(audit.table_of_files(pages, summary))


def fetch_missing(request: FormRequest) -> Response:
    """The form names the end that it has seen, so sending it again begins no other run."""
    name, folder = request["job"], request.workspace.job(request["job"])
    request.workspace.require_inside(folder / "derived")
    with one_at_a_time(folder):
        status = Status.of(folder)
        if not status.is_live and request["after"] == str(status.updated_at):
            with Job(folder) as job:
                command = steering.resume_command(job, name) and ["audit", "--fetch", "--", name]
            start_again(request, folder, command)
    return request.redirect("watch", job=name)


routes = [tab("archive", "archive.html", archive), route("fetch-missing", fetch_missing, "POST")]
