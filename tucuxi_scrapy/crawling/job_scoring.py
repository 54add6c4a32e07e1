"""Keeps a crawl's scores in line with its other pages and its judgements, and makes them final at its end."""

import asyncio
import logging
from pathlib import Path

from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured

from tucuxi_scrapy.crawling import internals
from tucuxi_scrapy.crawling.crawl import scores_changed, visit_stored
from tucuxi_scrapy.crawling.standalone.rescoring import add_missing_features, add_missing_features_in
from tucuxi_scrapy.crawling.startup.arguments import FocusedArguments
from tucuxi_scrapy.crawling.startup.setup import CrawlSetup
from tucuxi_scrapy.crawling.visit import Visit
from tucuxi_scrapy.crawling.watchers import Watcher
from tucuxi_scrapy.job.judgements import APPLIED_FACT, JudgementStore
from tucuxi_scrapy.job.reader import Job
from tucuxi_scrapy.relevance.job_scores.stored import (
    EARLIER_FACT,
    FINAL_FACT,
    has_final_scores,
    store_final_scores,
)
from tucuxi_scrapy.utils.terminal import counted

logger = logging.getLogger(__name__)

LATEST_PAGES = 2000  # among which a running crawl scores its pages, so that its memory and pace stay flat
LEAST_GROWTH = 4  # pages


class JobScorer(Watcher):
    def __init__(self, crawler: Crawler) -> None:
        arguments = CrawlSetup.of(crawler).arguments
        if not (isinstance(arguments, FocusedArguments) and arguments.uses_model):
            raise NotConfigured
        from threadpoolctl import threadpool_limits

        from tucuxi_scrapy.relevance.hybrid.scorer import HybridScorer

        if not isinstance(scorer := arguments.page_scorer, HybridScorer):
            raise NotConfigured
        super().__init__(crawler)
        # After each small product of matrices, the other threads would spin.
        self._thread_limit = threadpool_limits(1)
        add_missing_features(self.crawl.job)
        if self.crawl.job.fact(EARLIER_FACT):
            logger.warning("The job's earlier pages keep an earlier release's scores until `tucuxi rescore`.")
        self._scorer, self._store = scorer, JudgementStore(self.crawl.job)
        self._revision: int | None = None
        self._new_pages = 0
        self._due: asyncio.Handle | None = None
        if arguments.learned:
            self._inherit(arguments.learned)
        self._store.add_new([*scorer.examples, *arguments.taken_judgements])
        crawler.signals.connect(self._count, visit_stored)

    def check(self) -> None:
        if (revision := self._store.revision()) != self._revision:
            self._revision = revision
            if revision != self.crawl.job.fact(APPLIED_FACT, 0):
                with self.crawl.writing():
                    store_final_scores(self.crawl.job)
            self._score_again()
            if revision:
                logger.info("Scores follow %s.", counted(len(self._scorer.job_model.verdicts), "judgement"))

    def _count(self, visit: Visit) -> None:
        self._new_pages += visit.stored_page is not None
        known = len(self._scorer.job_model.pages)
        growth = min(0.1 + known / LATEST_PAGES, 0.5)  # early pages tell most
        if self._new_pages >= max(growth * known, LEAST_GROWTH):
            self._new_pages = 0
            # Not now, as the visit's transaction is still open.
            self._due = asyncio.get_running_loop().call_soon(self._score_again)

    def _score_again(self) -> None:
        from tucuxi_scrapy.relevance.job_scores.model import JobModel

        crawl, job, self._new_pages = self.crawl, self.crawl.job, 0
        with crawl.writing():
            pages = job.latest_features(LATEST_PAGES)
            self._scorer.job_model = model = JobModel(pages, self._store.judgements())
            if not has_final_scores(job):
                job.set_final_scores(model.scores(), self._store.verdicts())
                job.set_fact(FINAL_FACT, None)
            for page in crawl.pages_under_way():
                if page.features and not page.is_overruled:
                    page.score = page.own_score = model.score_of_new(page.url, page.features).score
            if crawl.arguments.follow:
                self._scorer.anchor_reader.learn(pages, scores := job.scores(LATEST_PAGES))
                crawl.link_order.reconsider(scores)
        self._announce(are_final=False)

    def _close(self) -> None:
        """After Ctrl-C a large job is left to its readers, who work the final scores out for themselves."""
        super()._close()
        if self._due:
            self._due.cancel()
        job = self.crawl.job
        if internals.is_interrupted() and job.count_pages() > LATEST_PAGES:
            logger.warning(
                "The scores in feeds and the summary are provisional; `tucuxi export` has the final ones."
            )
        elif not self.crawl.error:
            with self.crawl.writing():
                if not has_final_scores(job):
                    store_final_scores(job)
            self._announce(are_final=True)
        self._thread_limit.restore_original_limits()

    def _announce(self, *, are_final: bool) -> None:
        self.crawl.commit()
        self.crawler.signals.send_catch_log(scores_changed, are_final=are_final)

    def _inherit(self, folder: Path) -> None:
        add_missing_features_in([folder])
        with Job(folder) as job:
            earlier = JudgementStore(job)
            judgements = [
                each._replace(origin="learned", features=job.features(each.url) or each.features)
                for each in earlier.judgements()
                if each.origin != "example"
            ]
        if earlier.topic == self._store.topic:
            self._store.add_new(judgements)
        elif judgements:
            logger.warning("The judgements of %s are left out, as they are for another topic.", folder)
