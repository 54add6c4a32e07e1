"""Reads a page into lexical chains, in other processes, so that downloads go on meanwhile."""

import asyncio
from functools import partial

from scrapy.crawler import Crawler

from tucuxi_scrapy.crawling.arguments import FocusedArguments
from tucuxi_scrapy.crawling.components import Stage
from tucuxi_scrapy.items import PageItem
from tucuxi_scrapy.relevance.analysis import Analyst, Source
from tucuxi_scrapy.utils.processes import Pool


class ChainsPipeline(Stage):
    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        arguments = self.crawl.arguments
        assert isinstance(arguments, FocusedArguments)
        analyst = partial(Analyst, arguments.topic, arguments.scoring)
        self._pool = Pool(analyst, crawler.settings.getint("TUCUXI_PROCESSES"))

    async def process_page(self, item: PageItem) -> None:
        source = Source(item.url, item.visit.document or item.response.text, self.crawl.arguments.follow)
        item.visit.findings["analysis"] = await asyncio.wrap_future(self._pool.submit(source))

    def close_spider(self) -> None:
        self._pool.close()
