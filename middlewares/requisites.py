"""Queues what a page needs in order to look right, so that the archive has it."""

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import IgnoreRequest, NotConfigured
from scrapy.http import Response

from tucuxi_scrapy.crawling.archive.reuse import AFRESH, REUSE, Reuse
from tucuxi_scrapy.crawling.archiving import REQUISITE, SHARED, Archiver
from tucuxi_scrapy.crawling.components import Component
from tucuxi_scrapy.crawling.download.responses import content_of
from tucuxi_scrapy.crawling.signing_in import ANONYMOUS
from tucuxi_scrapy.crawling.verdicts import describe_status
from tucuxi_scrapy.crawling.visit import Visit
from tucuxi_scrapy.frontier.admission import INTERNAL
from tucuxi_scrapy.frontier.base import KIND, REQUISITE_PRIORITY, Link, LinkKind, State
from tucuxi_scrapy.web.html.resources import file_requisites, names_files, requisites_of
from tucuxi_scrapy.web.urls.hosts import is_internal_host, registered_domain
from tucuxi_scrapy.web.urls.normalising import host_of

NAMED_COUNTERS = "named by stylesheets"
MOST_NAMED = 10_000  # by the stylesheets and scripts of one page, which may import one another without end


class RequisitesMiddleware(Component):
    """Requisites go before any page, even at `max_pages`. Each is fetched once, and in a refresh."""

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        if not (archiver := crawler.get_extension(Archiver)):
            raise NotConfigured
        self._archiver, self._refresh = archiver, archiver.refreshed_at
        self.crawl.frontier.has_exempt_links = True
        self.crawl.parser.require("requisites", requisites_of)

    def process_request(self, request: Request) -> None:
        if not (visit := self.crawl.visit_of(request)) or visit.kind is not LinkKind.REQUISITE:
            return
        host, page_host = host_of(request.url), host_of(visit.meta["page"])
        # That the user named a private host is no leave for other sites' pages.
        if is_internal_host(host) and not is_internal_host(page_host):
            raise IgnoreRequest(INTERNAL)
        request.headers["Accept"] = "*/*"
        reuse = None if visit.meta.get(AFRESH) else Reuse(needs_body=False)
        request.meta.update({REQUISITE: True, SHARED: True, REUSE: reuse, "allow_offsite": True})
        if (registered_domain(host) or host) != (registered_domain(page_host) or page_host):
            request.meta.update({ANONYMOUS: True, "dont_merge_cookies": True})

    def process_response(self, request: Request, response: Response) -> Request | Response:
        if not (visit := self.crawl.visit_of(request)):
            return response
        if visit.page:
            if (named := visit.page.parts.get("requisites")) is not None:
                self._archiver.note_named(visit.link.url, named)
            self._queue(visit, [*dict.fromkeys([*(named or ()), *visit.requisites])], visit.link.url)
        if visit.kind is not LinkKind.REQUISITE:
            return response
        if not 200 <= response.status < 300:
            return visit.end(visit.state or State.FAILED, describe_status(response.status))
        if names_files((content := content_of(response)).media_type):
            named = file_requisites(content, visit.link.url)
            self._archiver.note_named(visit.link.url, named)
            self._queue_named(visit, named)
        return visit.end(State.NO_PAGE)

    def _queue_named(self, visit: Visit, urls: list[str]) -> None:
        frontier, counter = self.crawl.frontier, f"{self._refresh} {visit.meta['page']}"
        if urls and frontier.counters(NAMED_COUNTERS, [counter]).get(counter, 0) < MOST_NAMED:
            self._queue(visit, urls, visit.meta["page"])
            with self.crawl.writing():
                frontier.increment_counters(NAMED_COUNTERS, {counter: len(urls)})

    def _queue(self, visit: Visit, urls: list[str], page: str) -> None:
        meta, depth = {KIND: LinkKind.REQUISITE, "page": page}, visit.link.depth + 1
        visit.links += (
            Link(
                url, REQUISITE_PRIORITY, depth, visit.link.url, None, meta, f"requisite {self._refresh} {url}"
            )
            for url in urls
        )
