"""Puts last the links that are likely to give copies, whichever strategy ranked them, and whenever."""

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured
from scrapy.http import Response

from tucuxi_scrapy.crawling.components import Component
from tucuxi_scrapy.crawling.visit import Visit
from tucuxi_scrapy.strategies.copies import CopyDetector
from tucuxi_scrapy.web.html.fingerprints import sentence_sketch
from tucuxi_scrapy.web.html.page import HtmlPage


class CopiesMiddleware(Component):
    """A link is checked when its turn comes. A strategy that ranks it anew thus has it checked anew."""

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        if not self.crawl.arguments.follow or self.crawl.arguments.warc:
            raise NotConfigured
        self._detector = CopyDetector(self.crawl.frontier)
        self.crawl.parser.require("sketch", sentence_sketch)
        self.crawl.parser.require("canonical", HtmlPage.canonical_url)

    def process_request(self, request: Request) -> Request | None:
        if not (visit := self._visit_of(request)) or not visit.link.depth:
            return None
        if (priority := self._detector.lowered_priority(visit.link)) is None:
            return None
        self.crawler.stats.inc_value("tucuxi/copies_put_last")
        visit.retry_priority = priority
        return visit.postpone()

    def process_response(self, request: Request, response: Response) -> Response:
        if (visit := self._visit_of(request)) and (page := visit.page):
            sketch, canonical = page.parts.get("sketch", ""), page.parts.get("canonical")
            visit.notes |= self._detector.learn(visit.link, sketch, canonical, page.links)
        return response

    def _visit_of(self, request: Request) -> Visit | None:
        visit = self.crawl.visit_of(request)
        return visit if visit and visit.policy.is_new_link else None
