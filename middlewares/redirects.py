"""A redirect's target waits its turn in the frontier, under its own host's rules."""

from urllib.parse import quote_from_bytes

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response

from tucuxi_scrapy.crawling.components import Component
from tucuxi_scrapy.crawling.redirects import Redirector
from tucuxi_scrapy.frontier.base import LinkKind
from tucuxi_scrapy.web.urls import respell

REDIRECTS = frozenset({301, 302, 303, 307, 308})
ASCII = bytes(range(32, 127))


class RedirectMiddleware(Component):
    """For seeds, links and robots.txt. A spider's own requests are left to Scrapy's middleware."""

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._redirector = Redirector(self.crawl.admission, crawler.settings)

    def process_response(self, request: Request, response: Response) -> Request | Response:
        visit = self.crawl.visit_of(request)
        if response.status not in REDIRECTS or not visit or visit.kind is LinkKind.SPIDER:
            return response
        if not visit.is_internal and self._is_turned_off(request, response.status):
            return response
        location = response.headers.get(b"Location")
        self._redirector.move(
            visit, respell(quote_from_bytes(location, ASCII), visit.link.url) if location else None
        )
        if visit.link.depth == 0 and visit.redirected_to and not visit.refused:
            self.crawl.admission.seed_moved(visit.redirected_to)
        return request

    def _is_turned_off(self, request: Request, status: int) -> bool:
        meta, spider = request.meta, self.crawler.spider
        return (
            not self.crawler.settings.getbool("REDIRECT_ENABLED")
            or bool(meta.get("dont_redirect") or meta.get("handle_httpstatus_all"))
            or status
            in (*meta.get("handle_httpstatus_list", ()), *getattr(spider, "handle_httpstatus_list", ()))
        )
