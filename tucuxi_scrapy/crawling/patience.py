"""Ends a focused crawl that has stopped finding relevant pages."""

from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured

from tucuxi_scrapy.crawling.components import Component
from tucuxi_scrapy.crawling.crawl import visit_stored
from tucuxi_scrapy.crawling.internals import close_soon
from tucuxi_scrapy.crawling.visit import Visit

OUT_OF_PATIENCE = "out_of_patience"


class Patience(Component):
    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._patience: int = getattr(self.crawl.arguments, "patience", None) or 0
        if not self._patience:
            raise NotConfigured
        self._misses = 0
        crawler.signals.connect(self._count, visit_stored)

    def _count(self, visit: Visit) -> None:
        if (page := visit.stored_page) and not visit.is_refresh:
            self._misses = 0 if page.relevant else self._misses + 1
            if self._misses == self._patience:
                close_soon(self.crawler, OUT_OF_PATIENCE)
