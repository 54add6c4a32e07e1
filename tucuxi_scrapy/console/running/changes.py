"""The tab of what refreshes have found, and a page's earlier versions."""

from datetime import date
from typing import get_args

from tucuxi_scrapy.console.tabs import Context, listing, tab
from tucuxi_scrapy.console.views import FieldError, FormRequest
from tucuxi_scrapy.job.history import ChangeFilter, ChangeKind
from tucuxi_scrapy.job.reader import Jobs
from tucuxi_scrapy.job.status import Status
from tucuxi_scrapy.tables.browsing import ResultPage, TableOptions

DAY_LABELS = {"since": "From", "until": "up to"}


def changes(request: FormRequest, jobs: Jobs) -> Context:
    from tucuxi_scrapy.operations.views.changes import find_changes

    [job] = jobs.jobs
    refresh = job.latest_refresh()

    def find(options: TableOptions) -> ResultPage:
        first, last = (_day(request[name].strip(), label) for name, label in DAY_LABELS.items())
        if last and first > last:
            raise FieldError(DAY_LABELS["since"], f"It is later than “{DAY_LABELS['until']}”; swap the two.")
        wanted = ChangeFilter(
            request["kind"], first, last, since_refresh=refresh if request["refresh"] else None
        )
        return find_changes(job, options, wanted)

    return listing(request, "changes", find) | {
        "kinds": get_args(ChangeKind),
        "day_labels": DAY_LABELS,
        "refresh": refresh,
        "crawl": Status.of(job.folder),
    }


def version(request: FormRequest, jobs: Jobs) -> Context:
    from tucuxi_scrapy.operations.views.changes import read_version

    return {"version": read_version(jobs.jobs[0], request["url"], request.number("id"), request.number("at"))}


def _day(text: str, label: str) -> str:
    try:
        return text and date.fromisoformat(text).isoformat()
    except ValueError:
        raise FieldError(label, f"{text[:50]!r} is no date; write it as 2025-03-01.") from None


routes = [tab("changes", "changes.html", changes), tab("version", "version.html", version, "Pages")]
