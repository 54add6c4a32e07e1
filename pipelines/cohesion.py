"""Scores a page's chains against the thesaurus."""

from itemadapter import ItemAdapter
from scrapy.crawler import Crawler

from tucuxi_scrapy.arguments import FocusedArguments
from tucuxi_scrapy.component import Stage
from tucuxi_scrapy.items import PageItem


class CohesionPipeline(Stage):
    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        arguments = self.crawl.arguments
        assert isinstance(arguments, FocusedArguments)
        self._scorer = arguments.scorer
        self._threshold = arguments.least_score

    async def process_page(self, item: PageItem) -> None:
        relevance = self._scorer.score(item.visit.findings["reading"])
        score = round(relevance.score, 6)
        ItemAdapter(item).update(score=score, relevant=score >= self._threshold, concepts=relevance.concepts)
