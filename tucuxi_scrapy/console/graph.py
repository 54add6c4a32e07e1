"""The tab of a job's hosts and the links between them."""

from typing import TYPE_CHECKING

from tucuxi_scrapy.console.background import cached_result
from tucuxi_scrapy.console.tabs import Context, listing, tab
from tucuxi_scrapy.console.views import FormRequest
from tucuxi_scrapy.job.reader import Jobs
from tucuxi_scrapy.tables.browsing import SortableTable

if TYPE_CHECKING:
    from tucuxi_scrapy.operations.host_links import HostGraph


def graph(request: FormRequest, jobs: Jobs) -> Context:
    hosts, table = cached_result(_hosts, jobs.jobs[0])
    links = hosts.links_of(request["host"] or hosts.ranked[0]["host"]) if hosts.ranked else None
    return listing(request, "graph", table.find) | {"links": links, "summary": hosts.page_summary}


def _hosts(jobs: Jobs) -> tuple["HostGraph", SortableTable]:
    from tucuxi_scrapy.operations.host_links import HostGraph

    hosts = HostGraph(jobs)
    return hosts, SortableTable(hosts.table())


routes = [tab("graph", "graph.html", graph)]
