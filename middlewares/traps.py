"""Cuts off calendars, endless near-identical pages, and hosts that have had their budget."""

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import IgnoreRequest
from scrapy.http import Response

from tucuxi_scrapy.crawling.components import Component
from tucuxi_scrapy.crawling.visit import Visit
from tucuxi_scrapy.frontier.base import Link, State
from tucuxi_scrapy.frontier.trap_detector import TrapDetector


class TrapsMiddleware(Component):
    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._lookout = TrapDetector(
            self.crawl.frontier,
            self.crawl.arguments.max_host_pages,
            content_traps=crawler.settings.getbool("TUCUXI_CONTENT_TRAPS"),
        )

    def process_request(self, request: Request) -> None:
        visit = self.crawl.visits.get(request)
        if visit and visit.is_plain:
            record = visit.findings["host record"] = self._lookout.record_of(visit.link)
            if reason := self._lookout.refusal(_as_found(visit), record):
                visit.end(State.DEFERRED, reason)  # so that a run with other limits takes it up
                raise IgnoreRequest(reason)

    def process_response(self, request: Request, response: Response) -> Response:
        visit = self.crawl.visits.get(request)
        if visit and 200 <= response.status < 300 and (record := visit.findings.get("host record")):
            visit.notes |= self._lookout.learn(_as_found(visit), record, visit.page, len(response.body))
        return response


def _as_found(visit: Visit) -> Link:
    """The link with the page that held it as its parent, whatever redirects came between."""
    return visit.link._replace(parent=visit.meta["found_on"]) if "found_on" in visit.meta else visit.link
