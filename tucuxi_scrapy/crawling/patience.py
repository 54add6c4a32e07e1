"""Ends a focused crawl that has stopped finding relevant pages."""

from typing import Self

from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured

from tucuxi_scrapy.addon import Addon
from tucuxi_scrapy.crawling.crawl import visit_settled
from tucuxi_scrapy.crawling.internals import close_soon
from tucuxi_scrapy.crawling.visit import Visit

OUT_OF_PATIENCE = "out_of_patience"


class Patience:
    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler
        self._patience: int = getattr(Addon.of(crawler).arguments, "patience", None) or 0
        if not self._patience:
            raise NotConfigured
        self._misses = 0
        crawler.signals.connect(self._count, visit_settled)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    def _count(self, visit: Visit) -> None:
        if visit.row:
            self._misses = 0 if visit.row["relevant"] else self._misses + 1
            if self._misses == self._patience:
                close_soon(self._crawler, OUT_OF_PATIENCE)
