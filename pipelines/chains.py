"""Reads a page into lexical chains, in other processes, so that downloads go on meanwhile."""

import asyncio
from functools import partial

from scrapy.crawler import Crawler

from tucuxi_scrapy.crawling.components import Stage
from tucuxi_scrapy.items import PageItem
from tucuxi_scrapy.relevance.analysis import BATCH, ChainsWorker, PageBlocks
from tucuxi_scrapy.relevance.chains import LexicalChains
from tucuxi_scrapy.utils.processes import Pool


class ChainsPipeline(Stage):
    needs = ("text",)
    provides = ("chains",)

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        arguments = self.topic_arguments()
        worker = partial(ChainsWorker, arguments.topic, arguments.scoring)
        self._pool = Pool(worker, crawler.settings.getint("TUCUXI_PROCESSES"), batch=BATCH)
        self.crawl.parser.fallbacks["chains"] = self._read_now

    async def process_page(self, page: PageItem) -> None:
        page.chains = chains = await asyncio.wrap_future(
            self._pool.submit(PageBlocks(page.blocks, page.language))
        )
        page.language = chains.language

    def _read_now(self, page: PageItem) -> LexicalChains:
        """For an earlier pipeline that reads them."""
        return self._pool.submit(PageBlocks(page.blocks, page.language)).result()

    def close_spider(self) -> None:
        self._pool.close()
