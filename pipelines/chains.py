"""Reads a page into lexical chains, in other processes, so that downloads go on meanwhile."""

from functools import partial

from scrapy.crawler import Crawler

from tucuxi_scrapy.crawling.components import Stage
from tucuxi_scrapy.items import PageItem
from tucuxi_scrapy.relevance.chains import chains_analyzer


class ChainsPipeline(Stage):
    provides = ("chains", "language")

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        arguments = self.topic_arguments()
        self.crawl.parser.add_analyzer("chains", partial(chains_analyzer, arguments.topic, arguments.scoring))

    async def process_page(self, page: PageItem) -> None:
        page.chains = chains = await self.crawl.parser.analysis(page, "chains")
        page.language = chains.language
