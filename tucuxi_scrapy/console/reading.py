"""The tabs in which a job's results are read."""

from collections.abc import Callable
from functools import partial
from typing import Any

from starlette.responses import Response
from starlette.routing import Route

from tucuxi_scrapy.console import downloads, drawings, listings
from tucuxi_scrapy.console.background import NotReadyError, remembered
from tucuxi_scrapy.console.browsing import ROWS, ResultPage, SortableTable, TableOptions, find_pages, sheet_of
from tucuxi_scrapy.console.views import FormRequest, link, route
from tucuxi_scrapy.errors import InputError
from tucuxi_scrapy.job.reader import Jobs

PASSAGES = 20

Context = dict[str, Any]


def pages(call: FormRequest, jobs: Jobs) -> Context:
    choice = _choice(call)
    found = find_pages(jobs, choice, _score(call["min"]), _score(call["max"]))
    return _listing(call, "pages", choice, found) | {"has_scores": jobs.scored}


def worked_out(path: str, make: Callable[[Jobs], SortableTable], call: FormRequest, jobs: Jobs) -> Context:
    choice = _choice(call)
    return _listing(call, path, choice, remembered(make, jobs.jobs[0]).find(choice))


def page(call: FormRequest, jobs: Jobs) -> Context:
    from tucuxi_scrapy.console.highlighting import read_text
    from tucuxi_scrapy.web.formats.reading import File

    job = jobs.jobs[0]
    if not (stored := job.page(call["url"])):
        raise InputError(f"{call['url'][:200]} is not a page of this job; choose one from the list.")
    content = job.content(stored.id)
    text = read_text(job, File(stored.url, content, stored.content_type)) if content else None
    return {
        "page": stored,
        "text": text,
        "is_html": content and content.is_html,
        "has_parent": stored.parent and job.page(stored.parent),
        "map": text and text.explanation and drawings.concept_map(text.explanation),
    }


def passages(call: FormRequest, jobs: Jobs) -> Context:
    from tucuxi_scrapy.passages.search import search

    jobs.jobs[0].require_content()
    if not call["q"].strip():
        return {"passages": None}
    remembered(_index, jobs.jobs[0])
    return {"passages": search(jobs, call["q"], PASSAGES)}


def graph(call: FormRequest, jobs: Jobs) -> Context:
    return {"shape": remembered(drawings.shape, jobs.jobs[0])}


def offers(call: FormRequest, jobs: Jobs) -> Context:
    return {"offers": downloads.OFFERS, "lacks": downloads.lacks(jobs.jobs[0])}


def _index(jobs: Jobs) -> None:
    """Brings up to date all that a search of passages uses."""
    from tucuxi_scrapy.documents.store import entry_of
    from tucuxi_scrapy.passages.search import Searcher

    with Searcher(jobs):
        entry_of(jobs, [])


def _choice(call: FormRequest) -> TableOptions:
    return TableOptions(call["q"].strip(), call["sort"], call.number("start"))


def _score(text: str) -> float | None:
    try:
        return float(text) if text.strip() else None
    except ValueError:
        raise InputError(f"{text[:50]!r} is not a score; give a number from 0 to 1.") from None


def _listing(call: FormRequest, path: str, choice: TableOptions, found: ResultPage) -> Context:
    here = partial(link, path, **{name: call[name] for name in ("job", "q", "min", "max", "sort")})

    def sorter(name: str) -> str:
        first, second = "-+" if found.columns[name] in (int, float) else "+-"
        return here(sort=(second if choice.sort == first + name else first) + name)

    return {
        "found": found,
        "choice": choice,
        "sorter": sorter,
        "previous": choice.start and here(start=max(choice.start - ROWS, 0)),
        "next": found.has_more and here(start=choice.start + ROWS),
    }


def _open(call: FormRequest) -> Jobs:
    folder = call.workspace.job(call["job"])
    call.workspace.path(f"{call['job']}/derived")  # is written to, so it must not lead outside
    return Jobs([folder])


def _tab(path: str, template: str, view: Callable[[FormRequest, Jobs], Context], tab: str = "") -> Route:
    """What the job lacks, or is still working out, is said inside its frame."""

    def respond(call: FormRequest) -> Response:
        with _open(call) as jobs:
            frame = {"job": call["job"], "profile": jobs.jobs[0].fact("profile"), "tab": tab or path.title()}
            try:
                return call.render(template, **frame, **view(call, jobs))
            except NotReadyError:
                return call.render("reading.html", 202, **frame, lack=None)
            except InputError as error:
                lack = str(error).replace(str(jobs.jobs[0].folder), "This job")
                return call.render("reading.html", 400, **frame, lack=lack)

    return route(path, respond)


def _download(call: FormRequest) -> Response:
    with _open(call) as jobs:
        return downloads.download(call, jobs)


routes = [
    _tab("pages", "listing.html", pages),
    *(
        _tab(make.__name__, "listing.html", partial(worked_out, make.__name__, sheet_of(make)))
        for make in (listings.sites, listings.documents, listings.records)
    ),
    _tab("page", "page.html", page, "Pages"),
    _tab("passages", "passages.html", passages),
    _tab("graph", "graph.html", graph),
    _tab("downloads", "downloads.html", offers),
    route("download", _download),
]
