"""Holds every request to the scope, which may have narrowed since its link was queued."""

from scrapy import Request
from scrapy.exceptions import IgnoreRequest

from tucuxi_scrapy.crawling.components import Component
from tucuxi_scrapy.frontier.base import LinkKind, State


class ScopeMiddleware(Component):
    def process_request(self, request: Request) -> None:
        visit = self.crawl.visit_of(request)
        if visit and visit.kind is LinkKind.LINK and not self.crawl.admission.covers(visit.link):
            raise IgnoreRequest("out of scope")
        if visit and visit.kind is LinkKind.REQUISITE and not self.crawl.arguments.archive:
            visit.end(State.DEFERRED, "not archived: it waits for a run with archive=true")
            raise IgnoreRequest(visit.failure)
