"""Yes and no beside pages, and the Teach tab: pages that would teach most, the sample and all judgements."""

from starlette.responses import Response

from tucuxi_scrapy.console.tabs import Context, listing, open_job, tab
from tucuxi_scrapy.console.views import FormRequest, link, route
from tucuxi_scrapy.crawling.standalone.rescoring import add_missing_features_in
from tucuxi_scrapy.errors import InputError
from tucuxi_scrapy.job import judgements
from tucuxi_scrapy.job.reader import Job, Jobs
from tucuxi_scrapy.job.sampling import sample_result
from tucuxi_scrapy.operations import judge
from tucuxi_scrapy.tables.browsing import ROWS, ResultPage, SortableTable, TableOptions
from tucuxi_scrapy.tables.cells import truth_of

ASKED = 5
USUAL_SAMPLE = 60


def verdict_context(request: FormRequest, job: Job, path: str, **shown: str) -> Context:
    """What the yes and no buttons need. `shown` makes the screen that they lead back to keep its rows."""
    verdicts, back = judge.verdicts_of(job), link(path, **{**request.values, **shown})
    return {"judging": None if verdicts is None else {"verdicts": verdicts, "back": back}}


def teach(request: FormRequest, jobs: Jobs) -> Context:
    """The pages that were offered stay until the user asks for others, so that any answer can be undone."""
    job = jobs.jobs[0]
    if not (urls := request["offered"].split()[:ASKED]):
        add_missing_features_in([job.folder])
        jobs.release_logs()
        with Jobs([job.folder]).release_logs() as current:
            urls = [row["url"] for row in judge.pages_to_ask(current, ASKED).rows]
    verdicts = judge.verdicts_of(job) or {}
    return {
        "columns": {"title": str, "url": str, "language": str, "score": float},
        "rows": [stored._asdict() for url in urls if (stored := job.page(url))],
        "judging": {"verdicts": verdicts, "back": link("teach", job=request["job"], offered=" ".join(urls))},
        "is_answered": all(verdicts.get(url) is not None for url in urls),
        "judged": sum(verdict is not None for verdict in verdicts.values()),
        "relevant": job.count_relevant() or 0,
    }


def sample(request: FormRequest, jobs: Jobs) -> Context:
    """In the order in which it was drawn, as only its answered start counts."""
    job = jobs.jobs[0]
    drawn = judgements.JudgementStore(job).sample()

    def find(options: TableOptions) -> ResultPage:
        shown = drawn[options.start : options.start + ROWS]
        rows = [{"url": each.url, "title": (page := job.page(each.url)) and page.title} for each in shown]
        return ResultPage({}, rows, len(drawn), options.start + ROWS < len(drawn))

    sizes = {"size": len(drawn) or USUAL_SAMPLE, "least": judge.MIN_SAMPLE, "most": judge.MAX_SAMPLE}
    found = listing(request, "sample", find) | verdict_context(request, job, "sample")
    return found | sizes | {"result": sample_result(job)}


def judged(request: FormRequest, jobs: Jobs) -> Context:
    job = jobs.jobs[0]
    table = SortableTable(judge.judged_pages(job))
    return listing(request, "judgements", table.find) | verdict_context(request, job, "judgements")


def _draw(request: FormRequest) -> Response:
    with open_job(request).release_logs() as jobs:
        request.workspace.require_inside(jobs.jobs[0].folder / judgements.FILE_NAME)
        judge.pages_to_sample(jobs, request.number("size"))
    return request.redirect("sample", job=request["job"])


def _judge(request: FormRequest) -> Response:
    """A button names the verdict that it sets, so a second click changes nothing."""
    if (relevant := truth_of(request["relevant"])) is None and request["relevant"] != "withdraw":
        raise InputError("That is no judgement; choose yes or no.")
    folder = request.workspace.job(request["job"])
    request.workspace.require_inside(folder / judgements.FILE_NAME)
    judge.judge([folder], {request["url"]: relevant})
    return request.redirect(request["back"] or link("pages", job=request["job"]))


routes = [
    tab("teach", "teach.html", teach),
    tab("sample", "sample.html", sample, "Teach"),
    tab("judgements", "judgements.html", judged, "Teach"),
    route("draw", _draw, "POST"),
    route("judge", _judge, "POST"),
]
