"""Holds every request to the scope, which may have narrowed since its link was queued."""

from scrapy import Request
from scrapy.exceptions import IgnoreRequest

from tucuxi_scrapy.crawling.components import Component


class ScopeMiddleware(Component):
    def process_request(self, request: Request) -> None:
        visit = self.crawl.visits.get(request)
        if visit and visit.is_plain and not self.crawl.admission.covers(visit.link):
            raise IgnoreRequest("out of scope")
