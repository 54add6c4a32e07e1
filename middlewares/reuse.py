"""Answers from the job's archive what it already holds, before the request has to wait for its host."""

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured
from scrapy.http import Response

from tucuxi_scrapy.crawling.archive.reuse import Reuse
from tucuxi_scrapy.crawling.archiving import Archiver
from tucuxi_scrapy.crawling.components import Component
from tucuxi_scrapy.frontier.base import LinkKind


class ReuseMiddleware(Component):
    """A link may lead to a file or a frame that a page has embedded, and a browser reads robots.txt too."""

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        if not (archiver := crawler.get_extension(Archiver)):
            raise NotConfigured
        self._held = archiver.held
        # A guest's or an old session's capture must not stand for a page.
        self._kinds = {LinkKind.ROBOTS} if archiver.has_secrets else {LinkKind.ROBOTS, LinkKind.LINK}

    def process_request(self, request: Request) -> Response | None:
        visit = self.crawl.visit_of(request)
        if not (visit and visit.kind in self._kinds and not visit.lease.attempts):
            return self._held.response_to(request)
        return self._held.response_to(request, Reuse(only_shared=True))
