"""The tab of the URLs that gave no page, with what each kind of failure means."""

from functools import partial

from tucuxi_scrapy.console.running.watching import latest_refresh_id
from tucuxi_scrapy.console.tabs import Context, listing, tab
from tucuxi_scrapy.console.views import FormRequest
from tucuxi_scrapy.job.history import NOT_REFRESHED
from tucuxi_scrapy.job.reader import Jobs
from tucuxi_scrapy.job.status import LEFT_OUT, Status
from tucuxi_scrapy.operations import steering

MEANINGS = {  # by the start of a kind
    "wall": "The site gave something else in place of the page, such as a bot challenge, a sign-in form or "
    "a consent form. It is not kept as a page, and may be gone when you try again.",
    "soft error": "The site reported success, but sent an empty page or its page for unknown URLs.",
    LEFT_OUT: "Patterns or the depth rule these out. To fetch them, change those under Watch and resume.",
    NOT_REFRESHED: "The latest visit failed, so the job keeps the page as it was.",
}


def failures(request: FormRequest, jobs: Jobs) -> Context:
    [job] = jobs.jobs
    status = Status.of(job.folder)
    is_free = not (status.is_live or steering.is_refreshing(job))
    kinds = [(kind, count, _meaning(kind)) for kind, count in status.errors.items()]
    return listing(request, "failures", partial(job.find_failures, kind=request["kind"])) | {
        "kinds": kinds,
        "can_retry": is_free and steering.resume_command(job, request["job"]),
        "latest_refresh": latest_refresh_id(job),
    }


def _meaning(kind: str) -> str:
    return next((meaning for start, meaning in MEANINGS.items() if kind.startswith(start)), "")


routes = [tab("failures", "failures.html", failures)]
