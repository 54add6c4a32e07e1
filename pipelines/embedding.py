"""Reads a page with the embedding model, which runs in a thread so that downloads go on meanwhile."""

import asyncio
from collections.abc import Collection

from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured

from tucuxi_scrapy.crawling.components import Stage
from tucuxi_scrapy.crawling.startup.setup import CrawlSetup
from tucuxi_scrapy.items import PageItem
from tucuxi_scrapy.relevance.hybrid.scorer import HybridScorer


class EmbeddingPipeline(Stage):
    provides = ("embedding",)

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        scorer = self.topic_arguments().page_scorer
        if not isinstance(scorer, HybridScorer):
            raise NotConfigured
        self._scorer = scorer

    @classmethod
    def needs_in(cls, setup: CrawlSetup) -> Collection[str]:
        return ("chains", "text") if setup.arguments.uses_model else ()

    async def process_page(self, page: PageItem) -> None:
        assert page.chains is not None
        page.embedding = embedding = self._scorer.read(page.blocks, page.chains)
        if any(excerpt.needs_model for excerpt in embedding.excerpts):
            await asyncio.to_thread(embedding.best)
