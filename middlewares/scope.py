"""Holds every request to the scope and the link limits, which may have narrowed since its link was queued."""

from scrapy import Request
from scrapy.exceptions import IgnoreRequest

from tucuxi_scrapy.crawling.components import Component
from tucuxi_scrapy.crawling.visit import Visit
from tucuxi_scrapy.frontier.admission import OUT_OF_SCOPE
from tucuxi_scrapy.frontier.base import State
from tucuxi_scrapy.web.urls.normalising import normalise, origin_of


class ScopeMiddleware(Component):
    def process_request(self, request: Request) -> Request | None:
        if not (visit := self.crawl.visit_of(request)):
            self._check_unscheduled(request)
            return None
        if reason := self.crawl.link_limits.refusal(visit.link):
            return self._leave_out(visit, reason)
        if visit.policy.is_link and not self.crawl.admission.covers(visit.link):
            raise IgnoreRequest(OUT_OF_SCOPE)
        if visit.policy.is_embedded and not self.crawl.arguments.archive:
            raise visit.defer("it waits for a run with archive=true")
        return None

    def _leave_out(self, visit: Visit, reason: str) -> Request:
        if visit.policy.is_revisit:  # the job keeps the page as it is
            return visit.end(State.FORGOTTEN)
        if not self.crawl.link_limits.can_keep(visit.link):
            return visit.end(State.DEFERRED, reason)
        with self.crawl.writing():
            self.crawl.link_limits.keep([visit.link])
        visit.refused[visit.link.url] = reason
        return visit.end(State.FORGOTTEN)

    def _check_unscheduled(self, request: Request) -> None:
        """What a page's scripts or a pipeline download is part of a page, so only `exclude` applies."""
        patterns = self.crawl.link_limits.patterns
        url = normalise(request.url) if patterns else None
        if url and url != f"{origin_of(url)}/robots.txt" and (reason := patterns.exclusion(url)):
            raise IgnoreRequest(reason)
