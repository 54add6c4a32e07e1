"""The tabs that list a job's pages, sites, hosts, documents, records and declared data."""

from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING, get_args

from starlette.routing import Route

from tucuxi_scrapy.console.background import NotReadyError, cached_result
from tucuxi_scrapy.console.judging import verdict_context
from tucuxi_scrapy.console.tabs import Context, listing, tab
from tucuxi_scrapy.console.views import FieldError, FormRequest
from tucuxi_scrapy.job.page_search import PageFilter, ScoreRange
from tucuxi_scrapy.job.reader import Job, Jobs
from tucuxi_scrapy.operations.views import result_tables
from tucuxi_scrapy.operations.views.declared import DeclaredTypes
from tucuxi_scrapy.operations.views.record_order import sort_values
from tucuxi_scrapy.tables.browsing import ROWS, ResultPage, SortableTable, TableOptions
from tucuxi_scrapy.tables.writers import WRITERS
from tucuxi_scrapy.web.html.page_kinds import PageKind

if TYPE_CHECKING:
    from tucuxi_scrapy.operations.views.host_links import HostGraph

MAX_TYPES = 100  # of declared data, to choose from
SCORE_LABELS = {"min": "Score from", "max": "up to"}


def pages(request: FormRequest, jobs: Jobs) -> Context:
    job, columns = jobs.jobs[0], result_tables.page_columns(jobs)

    def find(options: TableOptions) -> ResultPage:
        return job.find_pages(
            columns, options, PageFilter(_scores(request), request["site"], request["kind"])
        )

    context = listing(request, "pages", find)
    if held := [int(each) for each in request["held"].split()[:ROWS] if each.isdecimal() and len(each) < 16]:
        context |= _with_rows_held(context, job, held)
    shown = " ".join(str(row["id"]) for row in context["found"].rows)
    filters = {"score_labels": SCORE_LABELS if jobs.scored else {}, "kinds": get_args(PageKind)}
    return context | filters | verdict_context(request, job, "pages", held=shown)


def _with_rows_held(context: Context, job: Job, ids: list[int]) -> Context:
    """A judgement changes every score, but the rows stay as they were. Next skips none that moved up."""
    found = context["found"]
    rows = job.find_pages(found.columns, TableOptions(), PageFilter(ids=ids)).rows if found.columns else []
    unseen = next((place for place, row in enumerate(found.rows) if row["id"] not in ids), None)
    return {
        "found": found._replace(rows=sorted(rows, key=lambda row: ids.index(row["id"])), total=None),
        "next": context["next"]
        if unseen is None
        else context["here"](start=context["options"].start + unseen),
    }


def _scores(request: FormRequest) -> ScoreRange:
    low, high = (_score(request[name].strip(), label) for name, label in SCORE_LABELS.items())
    if low is not None and high is not None and low > high:
        raise FieldError(SCORE_LABELS["min"], f"It is above “{SCORE_LABELS['max']}”; swap the two.")
    return low, high


def _score(text: str, label: str) -> float | None:
    if not text:
        return None
    with suppress(ValueError):
        if 0 <= float(text) <= 1:
            return float(text)
    raise FieldError(label, f"{text[:50]!r} is no score; give a number from 0 to 1.")


def _computed(path: str, make: Callable[[Jobs], SortableTable]) -> Route:
    """The tab of a table that has to be computed first."""

    def view(request: FormRequest, jobs: Jobs) -> Context:
        return listing(request, path, cached_result(make, jobs.jobs[0]).find)

    return tab(path, "listing.html", view)


def sites(request: FormRequest, jobs: Jobs) -> Context:
    table = cached_result(_site_table, jobs.jobs[0], is_quick=not result_tables.can_rank_sites(jobs))
    return listing(request, "sites", table.find)


def _site_table(jobs: Jobs) -> SortableTable:
    return SortableTable(result_tables.sites(jobs))


def data(request: FormRequest, jobs: Jobs) -> Context:
    declared = cached_result(DeclaredTypes, jobs.jobs[0])
    types = dict(declared.counts.most_common(MAX_TYPES))
    chosen = request["type"] or next(iter(types), "")
    found = listing(request, "data", lambda options: declared.table(chosen).find(options))
    return found | {
        "types": types,
        "more_types": len(declared.counts) - len(types),
        "chosen": chosen,
        "formats": WRITERS,
    }


def graph(request: FormRequest, jobs: Jobs) -> Context:
    hosts, table = _latest_graph(jobs)
    is_unknown = request["host"] and hosts.pages_of(request["host"]) is None
    unknown = request.values.pop("host") if is_unknown else None  # so that the table's links lose it
    links = next((hosts.links_of(request["host"] or best["host"]) for best in hosts.hosts(1)), None)
    found = listing(request, "graph", table.find)
    if unknown:
        found["error"] = f"{unknown[:300]} is not a host of this graph; choose one from the table."
    return found | {"links": links, "summary": hosts.page_summary, "is_stale": not hosts.is_current(jobs)}


def _latest_graph(jobs: Jobs) -> tuple["HostGraph", SortableTable]:
    """While a large job's graph is worked out again, this is the one from before."""
    from tucuxi_scrapy.operations.views.host_links import SLOW_PAGES

    job = jobs.jobs[0]
    hosts, table = cached_result(_stored_graph, job, is_quick=True)
    if hosts.is_current(jobs):
        return hosts, table
    waits = not hosts.page_summary.get("nodes") or job.count_pages() < SLOW_PAGES
    try:
        return cached_result(_updated_graph, job, is_quick=True, waits=waits)
    except NotReadyError:
        if waits:
            raise
        return hosts, table


def _stored_graph(jobs: Jobs) -> tuple["HostGraph", SortableTable]:
    from tucuxi_scrapy.operations.views.host_links import HostGraph

    hosts = HostGraph(jobs)
    return hosts, SortableTable(hosts.table())


def _updated_graph(jobs: Jobs) -> tuple["HostGraph", SortableTable]:
    from tucuxi_scrapy.operations.views.host_links import graph_for_server

    jobs.jobs[0].close()  # which lets go of a running crawl's log
    hosts = graph_for_server(jobs.jobs[0].folder)
    return hosts, SortableTable(hosts.table())


routes = [
    tab("pages", "pages.html", pages),
    tab("sites", "listing.html", sites),
    _computed("documents", lambda jobs: SortableTable(result_tables.documents(jobs))),
    _computed("records", lambda jobs: SortableTable(result_tables.records(jobs), sort_values(jobs))),
    tab("data", "data.html", data),
    tab("graph", "graph.html", graph),
]
