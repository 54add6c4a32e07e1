"""The tabs in which a job's results are read."""

from collections.abc import Callable
from datetime import date
from functools import partial
from typing import Any, get_args
from urllib.parse import urlencode

from starlette.responses import Response
from starlette.routing import Route

from tucuxi_scrapy.console import downloads
from tucuxi_scrapy.console.background import NotReadyError, cached_result
from tucuxi_scrapy.console.views import FormRequest, link, route
from tucuxi_scrapy.errors import InputError
from tucuxi_scrapy.job import judgements
from tucuxi_scrapy.job.history import ChangeFilter, ChangeKind
from tucuxi_scrapy.job.reader import Jobs
from tucuxi_scrapy.operations import diagrams, judge, listings
from tucuxi_scrapy.operations.answers import WORDS
from tucuxi_scrapy.tables.browsing import ROWS, ResultPage, SortableTable, TableOptions
from tucuxi_scrapy.tables.table import Table

PASSAGES = 20
ASKED = 5
FILTERS = ("q", "min", "max", "kind", "since", "until")

Context = dict[str, Any]


def pages(request: FormRequest, jobs: Jobs) -> Context:
    options = _table_options(request)
    scores = _score(request["min"]), _score(request["max"])
    found = jobs.jobs[0].find_pages(listings.page_columns(jobs), options, scores)
    return (
        _listing(request, "pages", options, found)
        | {"has_scores": jobs.scored}
        | _judging(request, jobs, "pages")
    )


def _sortable_view(make: Callable[[Jobs], Table]) -> Callable[[FormRequest, Jobs], Context]:
    """The view of a table that has to be computed first."""

    def copy(jobs: Jobs) -> SortableTable:
        return SortableTable(make(jobs))

    def view(request: FormRequest, jobs: Jobs) -> Context:
        options = _table_options(request)
        return _listing(request, make.__name__, options, cached_result(copy, jobs.jobs[0]).find(options))

    return view


def changes(request: FormRequest, jobs: Jobs) -> Context:
    from tucuxi_scrapy.operations.changes import find_changes

    options = _table_options(request)
    wanted = ChangeFilter(request["kind"], _day(request["since"]), _day(request["until"]))
    found = find_changes(jobs.jobs[0], options, wanted)
    return _listing(request, "changes", options, found) | {"kinds": get_args(ChangeKind)}


def version(request: FormRequest, jobs: Jobs) -> Context:
    from tucuxi_scrapy.operations.changes import read_version

    return {"version": read_version(jobs.jobs[0], request["url"], request.number("id"))}


def page(request: FormRequest, jobs: Jobs) -> Context:
    from tucuxi_scrapy.operations.changes import page_history
    from tucuxi_scrapy.operations.highlighting import highlighted_text
    from tucuxi_scrapy.web.formats.reading import File

    job = jobs.jobs[0]
    url, options = request["url"], _table_options(request)
    stored, versions = job.page(url), page_history(job, url, options.start)
    if not url or not (stored or versions.rows):
        raise InputError(f"{url[:200]} is not a page of this job; choose one from the list.")
    history = _listing(request, "page", options, versions) | {
        "page": stored,
        "has_content": job.has_content(),
    }
    if not stored:
        return history | {"template": "gone.html", "reason": job.failure(url)}
    content = job.content(stored.id)
    text = (
        highlighted_text(job, stored.id, File(stored.url, content, stored.content_type)) if content else None
    )
    return (
        history
        | {
            "text": text,
            "is_html": content and content.is_html,
            "has_parent": stored.parent and job.page(stored.parent),
            "map": text and text.explanation and diagrams.concept_map(text.explanation),
        }
        | _judging(request, jobs, "page")
    )


def teach(request: FormRequest, jobs: Jobs) -> Context:
    """The pages that were offered stay until all are judged, so that none moves under the pointer."""
    job = jobs.jobs[0]
    verdicts, urls = judge.verdicts_of(job) or {}, request["offered"].split()[:ASKED]
    if all(verdicts.get(url) is not None for url in urls):
        urls = [row["url"] for row in judge.pages_to_ask(jobs, ASKED).rows]
    back = link("teach", job=request["job"], offered=" ".join(urls))
    return {
        "columns": {"title": str, "url": str, "language": str, "score": float},
        "rows": [stored._asdict() for url in urls if (stored := job.page(url))],
        "judging": {"verdicts": verdicts, "back": back},
        "judged": sum(verdict is not None for verdict in verdicts.values()),
        "relevant": job.count_relevant() or 0,
    }


def passages(request: FormRequest, jobs: Jobs) -> Context:
    from tucuxi_scrapy.operations.passages import update_indexes
    from tucuxi_scrapy.passages.search import search

    jobs.jobs[0].require_content()
    if not request["q"].strip():
        return {"passages": None}
    cached_result(update_indexes, jobs.jobs[0])
    return {"passages": search(jobs, request["q"], PASSAGES)}


def graph(request: FormRequest, jobs: Jobs) -> Context:
    return {"diagram": cached_result(diagrams.host_diagram, jobs.jobs[0])}


def download_list(request: FormRequest, jobs: Jobs) -> Context:
    return {"downloads": downloads.DOWNLOADS, "missing": downloads.missing_from(jobs.jobs[0])}


def _judging(request: FormRequest, jobs: Jobs, path: str) -> Context:
    """What the yes and no buttons need."""
    verdicts, back = judge.verdicts_of(jobs.jobs[0]), f"{path}?{urlencode(request.values)}"
    return {"judging": None if verdicts is None else {"verdicts": verdicts, "back": back}}


def _judge(request: FormRequest) -> Response:
    """A button names the verdict that it sets, so a second click changes nothing."""
    if request["relevant"] not in WORDS:
        raise InputError("That is no judgement; choose yes or no.")
    folder = request.workspace.job(request["job"])
    request.workspace.require_inside(folder / judgements.FILE_NAME)
    judge.judge([folder], {request["url"]: WORDS[request["relevant"]]})
    return request.redirect(request["back"] or link("pages", job=request["job"]))


def _table_options(request: FormRequest) -> TableOptions:
    return TableOptions(request["q"].strip(), request["sort"], request.number("start"))


def _score(text: str) -> float | None:
    try:
        return float(text) if text.strip() else None
    except ValueError:
        raise InputError(f"{text[:50]!r} is not a score; give a number from 0 to 1.") from None


def _day(text: str) -> str:
    try:
        return text.strip() and date.fromisoformat(text.strip()).isoformat()
    except ValueError:
        raise InputError(f"{text[:50]!r} is no date; write it as 2025-03-01.") from None


def _listing(request: FormRequest, path: str, options: TableOptions, found: ResultPage) -> Context:
    here = partial(link, path, **{name: request[name] for name in ("job", "url", "sort", *FILTERS)})

    def sorter(name: str) -> str:
        first, second = "-+" if found.columns[name] in (int, float) else "+-"
        return here(sort=(second if options.sort == first + name else first) + name)

    return {
        "found": found,
        "options": options,
        "sorter": sorter,
        "is_narrowed": options.start or any(request[name] for name in FILTERS),
        "previous": options.start and here(start=max(options.start - ROWS, 0)),
        "next": found.has_more and here(start=options.start + ROWS),
    }


def _open(request: FormRequest) -> Jobs:
    folder = request.workspace.job(request["job"])
    request.workspace.require_inside(folder / "derived")  # is written to, so it must not lead outside
    return Jobs([folder])


def _tab(path: str, template: str, view: Callable[[FormRequest, Jobs], Context], tab: str = "") -> Route:
    """If the job lacks what the tab needs, or that is still being computed, the tab says so.

    A view may name another `template`.
    """

    def respond(request: FormRequest) -> Response:
        with _open(request) as jobs:
            frame = {
                "job": request["job"],
                "profile": jobs.jobs[0].fact("profile"),
                "tab": tab or path.title(),
            }
            try:
                context = view(request, jobs)
                return request.render(context.pop("template", template), **frame, **context)
            except NotReadyError:
                return request.render("reading.html", 202, **frame, problem=None)
            except InputError as error:
                problem = str(error).replace(str(jobs.jobs[0].folder), "This job")
                return request.render("reading.html", 400, **frame, problem=problem)

    return route(path, respond)


def _download(request: FormRequest) -> Response:
    with _open(request) as jobs:
        return downloads.download(request, jobs)


routes = [
    _tab("pages", "listing.html", pages),
    *(
        _tab(make.__name__, "listing.html", _sortable_view(make))
        for make in (listings.sites, listings.documents, listings.records)
    ),
    _tab("page", "page.html", page, "Pages"),
    _tab("version", "version.html", version, "Pages"),
    _tab("changes", "changes.html", changes),
    _tab("teach", "teach.html", teach),
    route("judge", _judge, "POST"),
    _tab("passages", "passages.html", passages),
    _tab("graph", "graph.html", graph),
    _tab("downloads", "downloads.html", download_list),
    route("download", _download),
]
