"""Scores a page's chains against the thesaurus."""

import logging

from itemadapter import ItemAdapter
from scrapy.crawler import Crawler

from tucuxi_scrapy.crawling.arguments import FocusedArguments
from tucuxi_scrapy.crawling.components import Stage
from tucuxi_scrapy.errors import InputError
from tucuxi_scrapy.items import PageItem
from tucuxi_scrapy.lexicon.wordnet import how_to_get, lexicon_path
from tucuxi_scrapy.relevance.analysis import score_columns

logger = logging.getLogger(__name__)


class CohesionPipeline(Stage):
    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        arguments = self.crawl.arguments
        assert isinstance(arguments, FocusedArguments)
        self._scorer = arguments.scorer
        self._threshold = arguments.least_score
        job = self.crawl.job
        self._without_wordnet = job.languages_matched_by_labels()
        if gained := [language for language in self._without_wordnet if lexicon_path(language).exists()]:
            raise InputError(
                f"{job.folder} was scored without the wordnet for {gained[0]!r}; run `tucuxi rescore` first."
            )

    async def process_page(self, item: PageItem) -> None:
        reading = item.visit.findings["analysis"].reading
        item.visit.findings["relevance"] = relevance = self._scorer.score(reading)
        if not reading.by_meaning and reading.language not in self._without_wordnet:
            self._without_wordnet.add(reading.language)
            if advice := how_to_get(reading.language):
                logger.warning("Some pages are matched on labels alone. %s", advice)
        columns = score_columns(reading, relevance)
        ItemAdapter(item).update(columns, relevant=columns["score"] >= self._threshold)
