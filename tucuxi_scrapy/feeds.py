"""Keeps a feed whole when its job is resumed."""

from typing import Self

from scrapy import Spider, signals
from scrapy.crawler import Crawler
from scrapy.extensions.feedexport import FeedExporter

from tucuxi_scrapy.crawl import Crawl
from tucuxi_scrapy.job.reader import Jobs


class FeedReplay:
    """`-O` starts its file afresh, so what earlier runs of the job found is written into it first."""

    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler
        crawler.signals.connect(self._replay, signals.engine_started)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    def _replay(self) -> None:
        exporter, spider = self._crawler.get_extension(FeedExporter), self._crawler.spider
        if (
            exporter
            and isinstance(spider, Spider)
            and all(f.get("overwrite") for f in exporter.feeds.values())
        ):
            crawl = Crawl.of(self._crawler)
            with Jobs([crawl.job.folder]) as jobs:
                for row in jobs.pages():
                    exporter.item_scraped(crawl.profile.item(**row), spider)
