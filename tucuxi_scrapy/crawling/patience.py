"""Ends a focused crawl that has stopped finding relevant pages."""

from scrapy import signals
from scrapy.crawler import Crawler
from scrapy.exceptions import CloseSpider, NotConfigured

from tucuxi_scrapy.crawling.components import Component
from tucuxi_scrapy.crawling.crawl import visit_stored
from tucuxi_scrapy.crawling.visit import Visit

OUT_OF_PATIENCE = "out_of_patience"


class Patience(Component):
    """It asks for no new page, but lets a refresh and an archive get the rest of theirs."""

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._patience: int = getattr(self.crawl.arguments, "patience", None) or 0
        if not self._patience:
            raise NotConfigured
        self._misses = 0
        crawler.signals.connect(self._count, visit_stored)
        crawler.signals.connect(self._idle, signals.spider_idle)

    def _count(self, visit: Visit) -> None:
        if (page := visit.stored_page) and not visit.policy.is_revisit:
            self._misses = 0 if page.relevant else self._misses + 1
            if self._misses == self._patience:
                self.crawl.frontier.wants_pages = False

    def _idle(self) -> None:
        if not self.crawl.frontier.wants_pages:
            raise CloseSpider(OUT_OF_PATIENCE)
