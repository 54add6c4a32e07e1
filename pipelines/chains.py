"""Reads a page into lexical chains."""

from scrapy.crawler import Crawler

from tucuxi_scrapy.arguments import FocusedArguments
from tucuxi_scrapy.component import Stage
from tucuxi_scrapy.items import PageItem
from tucuxi_scrapy.lexicon.wordnet import load_lexicon
from tucuxi_scrapy.relevance.chains import Chainer


class ChainsPipeline(Stage):
    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        arguments = self.crawl.arguments
        assert isinstance(arguments, FocusedArguments)
        self._chainer = Chainer(load_lexicon(), arguments.topic, arguments.nouns)

    async def process_page(self, item: PageItem) -> None:
        page = item.visit.page
        item.visit.findings["reading"] = self._chainer.read(page.blocks() if page else [])
