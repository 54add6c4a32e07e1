"""Scores a page's chains against the thesaurus."""

from itemadapter import ItemAdapter
from scrapy.crawler import Crawler

from tucuxi_scrapy.arguments import FocusedArguments
from tucuxi_scrapy.component import Stage
from tucuxi_scrapy.items import PageItem
from tucuxi_scrapy.relevance.analysis import score_columns


class CohesionPipeline(Stage):
    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        arguments = self.crawl.arguments
        assert isinstance(arguments, FocusedArguments)
        self._scorer = arguments.scorer
        self._threshold = arguments.least_score

    async def process_page(self, item: PageItem) -> None:
        findings = item.visit.findings
        findings["relevance"] = self._scorer.score(findings["reading"])
        columns = score_columns(findings["reading"], findings["relevance"])
        ItemAdapter(item).update(columns, relevant=columns["score"] >= self._threshold)
