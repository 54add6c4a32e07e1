"""Groups a job's pages when its crawl ends, so that the first request for documents need not wait.

It takes nothing from pages as they pass: their stored bodies hold all that grouping needs.
"""

import asyncio

from scrapy import signals
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured

from tucuxi_scrapy.crawling.components import Component
from tucuxi_scrapy.documents.store import documents
from tucuxi_scrapy.job.reader import Jobs


class DocumentsPipeline(Component):
    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        if not self.crawl.arguments.content:
            raise NotConfigured("Documents need content; crawl with -a content=true.")
        crawler.signals.connect(self._closed, signals.spider_closed)

    async def _closed(self, reason: str) -> None:
        if reason != "shutdown":  # whoever pressed Ctrl-C does not want to wait
            self.crawl.commit()
            await asyncio.to_thread(self._group)

    def _group(self) -> None:
        with Jobs([self.crawl.job.folder]) as jobs:
            documents(jobs)
