"""Scores a page against the topic, by the scorer that the argument `measure` names."""

import logging
from collections.abc import Collection

from scrapy.crawler import Crawler

from tucuxi_scrapy.crawling.components import Stage
from tucuxi_scrapy.crawling.startup.arguments import ScoringArguments
from tucuxi_scrapy.crawling.startup.setup import CrawlSetup
from tucuxi_scrapy.errors import InputError
from tucuxi_scrapy.items import SCORE_COLUMNS, PageItem
from tucuxi_scrapy.lexicon.wordnet import how_to_get, lexicon_path

logger = logging.getLogger(__name__)


class CohesionPipeline(Stage):
    provides = SCORE_COLUMNS

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._scorer, job = self.topic_arguments().page_scorer, self.crawl.job
        self._without_wordnet = job.languages_matched_by_labels()
        if gained := [language for language in self._without_wordnet if lexicon_path(language).exists()]:
            raise InputError(
                f"{job.folder} was scored without the wordnet for {gained[0]!r}; run `tucuxi rescore` first."
            )

    @classmethod
    def needs_in(cls, setup: CrawlSetup) -> Collection[str]:
        return setup.arguments.scorer_class.needs if isinstance(setup.arguments, ScoringArguments) else ()

    def process_page(self, page: PageItem) -> None:
        page.set_relevance(self._scorer.score(page))
        if page.matched_by == "labels" and page.language and page.language not in self._without_wordnet:
            self._without_wordnet.add(page.language)
            if advice := how_to_get(page.language):
                logger.warning("Some pages are matched on labels alone. %s", advice)
