"""Takes up the judgements that are made while a crawl runs, or were made before it."""

import logging
from pathlib import Path

from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured

from tucuxi_scrapy.crawling.arguments import FocusedArguments
from tucuxi_scrapy.crawling.crawl import scores_changed
from tucuxi_scrapy.crawling.setup import CrawlSetup
from tucuxi_scrapy.crawling.visit import Visit
from tucuxi_scrapy.crawling.watchers import Watcher
from tucuxi_scrapy.job.judgements import APPLIED_FACT, JudgementStore
from tucuxi_scrapy.job.reader import Job
from tucuxi_scrapy.utils.terminal import counted

logger = logging.getLogger(__name__)


class JudgementWatcher(Watcher):
    def __init__(self, crawler: Crawler) -> None:
        arguments = CrawlSetup.of(crawler).arguments
        if not (isinstance(arguments, FocusedArguments) and arguments.uses_model):
            raise NotConfigured
        from tucuxi_scrapy.relevance.hybrid import HybridScorer

        if not isinstance(scorer := arguments.page_scorer, HybridScorer):
            raise NotConfigured
        super().__init__(crawler)
        self._scorer, self._store, self._revision = scorer, JudgementStore(self.crawl.job), 0
        if arguments.learned:
            self._inherit(arguments.learned)
        self._store.add_new(scorer.examples)
        self.crawl.before_commit.append(self._keep_verdict)

    def check(self) -> None:
        from tucuxi_scrapy.relevance.judged_scores import apply_judgements, correction_of

        if (revision := self._store.revision()) == self._revision:
            return
        crawl, self._revision = self.crawl, revision
        with crawl.writing():
            is_applied = crawl.job.fact(APPLIED_FACT) == revision  # before this run
            correction = correction_of(crawl.job) if is_applied else apply_judgements(crawl.job)
            self._scorer.correction = correction
            for page in crawl.pages_under_way():
                if page.stored_embedding:
                    page.score = round(
                        correction.score(page.url, page.stored_embedding, page.language or ""), 6
                    )
            if crawl.arguments.follow:
                crawl.link_order.reconsider()
        crawl.commit()
        self.crawler.signals.send_catch_log(scores_changed)
        logger.info("Scores follow %s.", counted(len(correction.verdicts), "judgement"))

    def _inherit(self, folder: Path) -> None:
        with Job(folder) as job:
            earlier = JudgementStore(job)
        judgements = [
            each._replace(origin="learned") for each in earlier.judgements() if each.origin != "example"
        ]
        if earlier.topic == self._store.topic:
            self._store.add_new(judgements)
        elif judgements:
            logger.warning("The judgements of %s are left out, as they are for another topic.", folder)

    def _keep_verdict(self, visit: Visit) -> None:
        if visit.page and (verdict := self._scorer.correction.verdicts.get(visit.page.url)) is not None:
            visit.page.relevant = verdict
