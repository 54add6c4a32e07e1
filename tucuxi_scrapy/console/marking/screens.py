"""Marking pages to make a wrapper, and reviewing what a wrapper's crawl was unsure of."""

import json
from contextlib import suppress
from pathlib import Path
from typing import Any

from starlette.responses import HTMLResponse, Response

from tucuxi_scrapy.console.launching import one_at_a_time
from tucuxi_scrapy.console.marking.changes import change_marks, last_change
from tucuxi_scrapy.console.marking.inert import POLICY, inert
from tucuxi_scrapy.console.marking.learning import learn_marks, save
from tucuxi_scrapy.console.marking.marks_file import SUFFIX, MarksFile
from tucuxi_scrapy.console.running.watching import start_again
from tucuxi_scrapy.console.views import FieldError, FormRequest, in_field, route
from tucuxi_scrapy.console.workspace import Workspace
from tucuxi_scrapy.errors import InputError, TucuxiError
from tucuxi_scrapy.job.reader import Job
from tucuxi_scrapy.job.status import Status
from tucuxi_scrapy.operations.marking import proposed_records, review_crawl, try_wrapper
from tucuxi_scrapy.operations.steering import resume_command
from tucuxi_scrapy.wrappers.page import PageMarkup
from tucuxi_scrapy.wrappers.records import read_wrapper

LISTED = 100  # pages to choose from


def mark(request: FormRequest) -> Response:
    if not request["wrapper"].strip():
        return _start(request)
    try:
        with in_field("Name of the wrapper"):
            marks = MarksFile(request.workspace, request["wrapper"])
    except FieldError as error:
        return _start(request, error)
    if not _is_job(request.workspace, request["job"]):
        request.values["job"] = _job_of(marks, request["url"])
    if not request["url"]:
        return _choose_page(request, marks) if _is_job(request.workspace, request["job"]) else _start(request)
    if not request.is_post:
        return _editor(request, marks)
    try:
        if request["do"] == "apply":
            return _apply(request, marks)
        if is_saving := request["do"] in ("save", "replace"):
            learned = learn_marks(request.workspace, marks, request["job"])
            save(learned.wrapper, marks, replace=request["do"] == "replace")
        else:
            change_marks(request)
    except TucuxiError as error:
        return _editor(request, marks, error)
    place = {name: request[name] for name in ("job", "wrapper", "url", "copy", "record")}
    return request.redirect("mark", **place, **{"saved" if is_saving else "changed": "1"})


def _apply(request: FormRequest, marks: MarksFile) -> Response:
    """Runs the crawl again with the saved wrapper."""
    folder = request.workspace.job(request["job"])
    with one_at_a_time(folder):
        with Job(folder) as job:
            command = resume_command(job, request["job"], {"wrapper": marks.wrapper})
        if not Status.of(folder).is_live:
            start_again(request, folder, command)
        elif not _has_wrapper(folder, marks):
            raise InputError("The crawl is running; stop it first, or wait until it has ended.")
    return request.redirect("watch", job=request["job"])


def _has_wrapper(folder: Path, marks: MarksFile) -> bool:
    with Job(folder) as job:
        return bool(job.fact("wrapper") == json.loads(read_wrapper(str(marks.wrapper_path)).to_json()))


def stored(request: FormRequest) -> Response:
    marks = MarksFile(request.workspace, request["wrapper"])
    page = marks.page(request["job"], request["url"], request["copy"])
    body = inert(PageMarkup(page.url, page.require_html()), page.texts)
    return HTMLResponse(body, headers={"Content-Security-Policy": POLICY})


def review(request: FormRequest) -> Response:
    if not (found := review_crawl(folder := request.workspace.job(request["job"]))):
        raise InputError(f"{request['job']} has no records to review; choose a wrapper's crawl.")
    wrapper = _wrapper_name(request.workspace, folder, found.wrapper)
    return request.render("review.html", review=found, wrapper=wrapper)


def _wrapper_name(workspace: Workspace, job: Path, argument: str) -> str:
    """The file that the crawl was given, from whichever folder above the job; else a name after the job."""
    files = workspace.files(".json")
    for folder in job.parents:
        with suppress(InputError):
            if (name := workspace.name(workspace.path(str(folder / argument)))) in files:
                return name
    return f"{job.name}.json"


def _is_job(workspace: Workspace, name: str) -> bool:
    with suppress(InputError):
        return bool(workspace.job(name))
    return False


def _job_of(marks: MarksFile, url: str) -> str:
    """The job that holds this marked page, or else the last one."""
    pages = [page for page in marks.pages.values() if page.url == url] or list(marks.pages.values())
    return pages[-1].job if pages else ""


def _start(request: FormRequest, error: FieldError | None = None) -> Response:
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
    return request.render(
        "mark_start.html",
        400 if error else 200,
        error=error,
        jobs=jobs,
        reviewable=reviewable,
        marks_files=marks_files,
    )


def _choose_page(request: FormRequest, marks: MarksFile) -> Response:
    with Job(request.workspace.job(request["job"])) as job:
        pages = job.html_titles(LISTED + 1, request["q"].strip())
    return request.render("mark_pages.html", marks=marks, pages=pages[:LISTED], has_more=len(pages) > LISTED)


def _editor(request: FormRequest, marks: MarksFile, error: TucuxiError | None = None) -> Response:
    page = marks.page(request["job"], request["url"], request["copy"])
    context: dict[str, Any] = {"marks": marks, "page": page, "trial": None, "problem": None, "lost": []}
    try:
        page.require_html()
        if marks.pages:
            context |= _trial(request, marks)
        elif not marks.wrapper_path.exists():
            with Job(request.workspace.job(request["job"])) as job:
                context["proposed"] = proposed_records(job, page.url)
    except InputError as problem:
        context["problem"] = str(problem)
    return request.render(
        "mark.html", 400 if error else 200, error=error, change=last_change(marks), **context
    )


def _trial(request: FormRequest, marks: MarksFile) -> dict[str, Any]:
    wrapper, lost = learn_marks(request.workspace, marks, request["job"])
    exists = marks.wrapper_path.is_file()
    with Job(request.workspace.job(request["job"])) as job:
        return {
            "trial": try_wrapper(wrapper, job, {page.url for page in marks.pages.values()}),
            "lost": lost,
            "sureness": wrapper.confidence(),
            "blank": [name for name, profile in wrapper.profiles.items() if not profile.values],
            "can_apply": not wrapper.fields.keys().isdisjoint(job.fact("fields") or ()),
            "exists": exists,
            "is_saved": exists and marks.wrapper_path.read_bytes() == wrapper.to_json().encode(),
        }


routes = [route("mark", mark, "GET", "POST"), route("stored", stored), route("review", review)]
