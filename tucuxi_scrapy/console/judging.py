"""Yes and no beside pages, and the tab that offers the pages that would teach most."""

from urllib.parse import urlencode

from starlette.responses import Response

from tucuxi_scrapy.console.tabs import Context, tab
from tucuxi_scrapy.console.views import FormRequest, link, route
from tucuxi_scrapy.crawling.standalone.rescoring import add_missing_features_in
from tucuxi_scrapy.errors import InputError
from tucuxi_scrapy.job import judgements
from tucuxi_scrapy.job.reader import Jobs
from tucuxi_scrapy.operations import judge
from tucuxi_scrapy.tables.cells import truth_of

ASKED = 5


def verdict_context(request: FormRequest, jobs: Jobs, path: str) -> Context:
    """What the yes and no buttons need."""
    verdicts, back = judge.verdicts_of(jobs.jobs[0]), f"{path}?{urlencode(request.values)}"
    return {"judging": None if verdicts is None else {"verdicts": verdicts, "back": back}}


def teach(request: FormRequest, jobs: Jobs) -> Context:
    """The pages that were offered stay until all are judged, so that none moves under the pointer."""
    job = jobs.jobs[0]
    verdicts, urls = judge.verdicts_of(job) or {}, request["offered"].split()[:ASKED]
    if all(verdicts.get(url) is not None for url in urls):
        add_missing_features_in([job.folder])
        jobs.release_logs()
        with Jobs([job.folder]).release_logs() as current:
            urls = [row["url"] for row in judge.pages_to_ask(current, ASKED).rows]
    back = link("teach", job=request["job"], offered=" ".join(urls))
    return {
        "columns": {"title": str, "url": str, "language": str, "score": float},
        "rows": [stored._asdict() for url in urls if (stored := job.page(url))],
        "judging": {"verdicts": verdicts, "back": back},
        "judged": sum(verdict is not None for verdict in verdicts.values()),
        "relevant": job.count_relevant() or 0,
    }


def _judge(request: FormRequest) -> Response:
    """A button names the verdict that it sets, so a second click changes nothing."""
    if (relevant := truth_of(request["relevant"])) is None and request["relevant"] != "withdraw":
        raise InputError("That is no judgement; choose yes or no.")
    folder = request.workspace.job(request["job"])
    request.workspace.require_inside(folder / judgements.FILE_NAME)
    judge.judge([folder], {request["url"]: relevant})
    return request.redirect(request["back"] or link("pages", job=request["job"]))


routes = [tab("teach", "teach.html", teach), route("judge", _judge, "POST")]
