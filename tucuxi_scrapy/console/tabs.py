"""What the tabs that read a job are built on."""

import re
from collections.abc import Callable
from functools import partial
from typing import Any

from starlette.responses import Response
from starlette.routing import Route

from tucuxi_scrapy.console.background import NotReadyError, timely_reply
from tucuxi_scrapy.console.labels import in_form_words
from tucuxi_scrapy.console.views import FormRequest, link, route
from tucuxi_scrapy.errors import InputError
from tucuxi_scrapy.job.reader import Job, Jobs
from tucuxi_scrapy.operations.results import finish_killed_scoring
from tucuxi_scrapy.tables.browsing import ROWS, ResultPage, TableOptions

FILTERS = ("q", "site", "min", "max", "kind", "since", "until", "refresh")
LARGE_JOB = 20_000  # pages; a smaller one is read through in less time than a request may wait

Context = dict[str, Any]


def open_job(request: FormRequest) -> Jobs:
    folder = request.workspace.job(request["job"])
    request.workspace.require_inside(folder / "derived")  # is written to, so it must not lead outside
    finish_killed_scoring(folder)
    return Jobs([folder])


def tab(path: str, template: str, view: Callable[[FormRequest, Jobs], Context], name: str = "") -> Route:
    """If the job lacks what the tab needs, the tab says so.

    A view may name another `template`, and an `error` to show above it.
    """
    name = name or path.title()

    def respond(request: FormRequest) -> Response:
        with open_job(request) as jobs:
            frame = _frame(request, jobs.jobs[0], name)
            try:
                context = view(request, jobs)
                status = 400 if context.get("error") else 200
                return request.render(context.pop("template", template), status, **frame, **context)
            except InputError as error:
                problem = re.sub(
                    f"^{re.escape(str(jobs.jobs[0].folder))} ", "This job ", in_form_words(error)
                )
                return request.render("reading.html", 400, **frame, problem=request.in_shown_names(problem))

    return route(path, in_time(respond, name))


def in_time(view: Callable[[FormRequest], Response], tab_name: str) -> Callable[[FormRequest], Response]:
    """While a job's view is not ready, its tab says so, and the browser asks again."""

    def respond(request: FormRequest) -> Response:
        with Job(request.workspace.job(request["job"])) as job:
            frame, is_large = _frame(request, job, tab_name), job.count_pages() >= LARGE_JOB
        try:
            if request.is_post or not is_large:
                return view(request)
            return timely_reply((view, job.folder, *request.values.multi_items()), partial(view, request))
        except NotReadyError:
            return request.render("reading.html", 202, **frame, problem=None)

    return respond


def _frame(request: FormRequest, job: Job, tab_name: str) -> Context:
    return {
        "job": request["job"],
        "profile": job.fact("profile"),
        "threshold": job.threshold,
        "tab": tab_name,
    }


def listing(request: FormRequest, path: str, find: Callable[[TableOptions], ResultPage]) -> Context:
    """A screen of a table, and the links that sort and page it. A refused search leaves its form as typed."""
    options = TableOptions(request["q"].strip(), request["sort"], request.number("start"))
    here = partial(
        link, path, **{name: request[name] for name in ("job", "url", "host", "type", "sort", *FILTERS)}
    )
    try:
        found, error = find(options), None
    except InputError as refusal:
        found, error = ResultPage({}, [], None, False), refusal

    def sorter(name: str) -> str:
        first, second = "-+" if found.columns[name] in (int, float) else "+-"
        return here(sort=(second if options.sort == first + name else first) + name)

    return {
        "found": found,
        "error": error,
        "options": options,
        "here": here,
        "sorter": sorter,
        "is_narrowed": options.start or any(request[name] for name in FILTERS),
        "previous": options.start and here(start=max(options.start - ROWS, 0)),
        "next": found.has_more and here(start=options.start + ROWS),
    }
