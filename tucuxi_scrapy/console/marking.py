"""Marking pages to make a wrapper, and reviewing what a wrapper's crawl was unsure of."""

from contextlib import suppress
from threading import Lock
from typing import Any

from starlette.responses import HTMLResponse, Response

from tucuxi_scrapy.console.inert import POLICY, inert
from tucuxi_scrapy.console.marks_file import SUFFIX, MarksFile
from tucuxi_scrapy.console.views import FormRequest, route
from tucuxi_scrapy.errors import InputError
from tucuxi_scrapy.job.reader import Job
from tucuxi_scrapy.operations.marking import checked_value, review_crawl, save_wrapper, try_wrapper
from tucuxi_scrapy.operations.wrappers import learn_on_job
from tucuxi_scrapy.wrappers.examples import Example, texts_of
from tucuxi_scrapy.wrappers.learning import learn
from tucuxi_scrapy.wrappers.page import PageMarkup
from tucuxi_scrapy.wrappers.records import WRAPPER_FACT
from tucuxi_scrapy.wrappers.wrapper import Wrapper

LISTED = 100  # pages to choose from
_changing = Lock()  # two tabs may mark for one wrapper


def mark(request: FormRequest) -> Response:
    if not (request["job"] and request["wrapper"].strip()):
        return _start(request)
    if not request["url"]:
        return _choose_page(request)
    if not request.is_post:
        return _editor(request)
    try:
        with _changing:
            _change(request, MarksFile(request.workspace, request["wrapper"]))
    except InputError as error:
        return _editor(request, str(error))
    return request.redirect("mark", **{name: request[name] for name in ("job", "wrapper", "url", "record")})


def stored(request: FormRequest) -> Response:
    marked = MarksFile(request.workspace, request["wrapper"]).records(request["url"])
    values = [text for record in marked for value in record.values() for text in texts_of(value)]
    return HTMLResponse(inert(_page(request), values), headers={"Content-Security-Policy": POLICY})


def review(request: FormRequest) -> Response:
    if not (found := review_crawl(request.workspace.job(request["job"]))):
        raise InputError(f"{request['job']} has no records to review; choose a wrapper's crawl.")
    return request.render("review.html", **found._asdict())


def _start(request: FormRequest) -> Response:
    jobs, reviewable, marks_files = [], [], []
    for name in request.workspace.jobs():
        # The list of crawls says what is wrong with a job that cannot be opened.
        with suppress(InputError), Job(request.workspace.job(name)) as job:
            if job.fact("fields") is not None:
                reviewable.append(name)
            if job.html_titles(1):
                jobs.append(name)
    for name in request.workspace.files(SUFFIX):
        with suppress(InputError):  # it was written by hand
            marks_files.append(MarksFile(request.workspace, name.removesuffix(SUFFIX)))
    return request.render("mark_start.html", jobs=jobs, reviewable=reviewable, marks_files=marks_files)


def _choose_page(request: FormRequest) -> Response:
    with Job(request.workspace.job(request["job"])) as job:
        pages = job.html_titles(LISTED + 1, request["q"].strip())
    marks = MarksFile(request.workspace, request["wrapper"])
    return request.render("mark_pages.html", marks=marks, pages=pages[:LISTED], has_more=len(pages) > LISTED)


def _editor(request: FormRequest, error: str | None = None) -> Response:
    marks = MarksFile(request.workspace, request["wrapper"])
    context: dict[str, Any] = {"marks": marks, "trial": None, "problem": None, "has_page": False}
    try:
        _stored_html(request, request["job"], request["url"])
        context["has_page"] = True
        if marks.pages:
            context |= _trial(request, marks)
    except InputError as problem:
        context["problem"] = str(problem)
    return request.render("mark.html", 400 if error else 200, error=error, **context)


def _trial(request: FormRequest, marks: MarksFile) -> dict[str, Any]:
    wrapper, exists = _learn(request, marks), marks.wrapper_path.is_file()
    with Job(request.workspace.job(request["job"])) as job:
        return {
            "trial": try_wrapper(wrapper, job, marks.pages),
            "sureness": wrapper.confidence(),
            "exists": exists,
            "is_saved": exists and marks.wrapper_path.read_bytes() == wrapper.to_json().encode(),
        }


def _learn(request: FormRequest, marks: MarksFile) -> Wrapper:
    """Marks on a wrapper's own crawl add to what that crawl has read and repaired."""
    examples = [
        Example(
            url, _stored_html(request, page.job or request["job"], url), page.records, "", (*page.without,)
        )
        for url, page in marks.pages.items()
    ]
    with Job(folder := request.workspace.job(request["job"])) as job:
        shares_fields = not set(job.fact("fields") or ()).isdisjoint(marks.fields) and job.fact(WRAPPER_FACT)
    return learn_on_job(examples, folder) if shares_fields else learn(examples)


def _page(request: FormRequest) -> PageMarkup:
    return PageMarkup(request["url"], _stored_html(request, request["job"], request["url"]))


def _stored_html(request: FormRequest, job_name: str, url: str) -> str:
    with Job(request.workspace.job(job_name)) as job:
        job.require_content()
        if (html := job.html_of(url)) is None:
            raise InputError(f"{job_name} holds no HTML page {url[:200]}; choose one of its stored pages.")
        return html


def _change(request: FormRequest, marks: MarksFile) -> None:
    place = request["url"], request.number("record"), request["field"].strip()
    match request["do"]:
        case "mark":
            marks.mark(request["job"], *place, _value(request))
        case "add":
            marks.mark(request["job"], *place, [_value(request)])
        case "none":
            marks.mark(request["job"], *place, None)
        case "empty":
            marks.mark_empty(request["job"], request["url"])
        case "without":
            marks.leave_out(request["job"], request["url"], checked_value(_page(request), request["value"]))
        case "unmark":
            marks.unmark(*place)
        case "forget":
            marks.forget(request["page"])
        case "save" | "replace":
            save_wrapper(
                _learn(request, marks), marks.wrapper_path, marks.wrapper, replace=request["do"] == "replace"
            )


def _value(request: FormRequest) -> str:
    return checked_value(_page(request), request["value"], request.number("at") or None)


routes = [route("mark", mark, "GET", "POST"), route("stored", stored), route("review", review)]
