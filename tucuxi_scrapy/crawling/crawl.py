"""The state that the components of one crawl share."""

import logging
import secrets
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from typing import Self

from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.settings import SETTINGS_PRIORITIES

from tucuxi_scrapy.addon import Addon
from tucuxi_scrapy.crawling.internals import close_soon
from tucuxi_scrapy.crawling.visit import Visit
from tucuxi_scrapy.errors import InputError, TucuxiError
from tucuxi_scrapy.frontier.admission import Admission
from tucuxi_scrapy.frontier.base import SEED_PRIORITY, Frontier, Link, State
from tucuxi_scrapy.frontier.sqlite import SqliteFrontier
from tucuxi_scrapy.job.naming import default_job
from tucuxi_scrapy.job.writer import JobWriter, write_failure
from tucuxi_scrapy.web.seeds import Seeds

logger = logging.getLogger(__name__)

visit_settled = object()
"""A signal, sent with `visit` and its `outcome` once they are stored."""


class Crawl:
    """An extension that opens the job and its frontier, and stores each visit in them."""

    def __init__(self, crawler: Crawler) -> None:
        addon = Addon.of(crawler)
        assert crawler.spider is not None
        self._crawler = crawler
        self.profile = addon.profile
        self.arguments = arguments = addon.arguments
        self.visits: dict[Request, Visit] = {}
        self.error: Exception | None = None
        self.paused: str | None = None  # why nothing is fetched for now
        self._pages_per_commit = crawler.settings.getint("TUCUXI_COMMIT_PAGES")
        self._uncommitted = 0

        is_worker = bool(crawler.settings["REDIS_URL"])
        if is_worker and not arguments.seeds:
            arguments.seed_list = Seeds()
        # Input files are read first, so that a mistake in one leaves no job behind.
        seeds, scope = arguments.seed_list.urls, arguments.make_scope(arguments.seed_list)
        fixed = {"profile": addon.profile_name} | arguments.fixed_facts()
        facts = arguments.current_facts() | {"finished": False}
        name, jobid = crawler.spider.name, getattr(crawler.spider, "_job", None)  # scrapyd's
        self._worker = None
        if is_worker:
            from tucuxi_scrapy.crawling.workers import Worker

            self._worker = Worker(crawler, arguments, fixed)
        shared = self._worker.crawl_id if self._worker else None
        command = [fixed, facts, shared]
        self.job = JobWriter(arguments.job) if arguments.job else default_job(name, command, jobid)
        if crawler.settings.getbool("COOKIES_ENABLED"):
            (self.job.folder).chmod(0o700)  # it will hold sessions, and perhaps a login form
        try:
            self._hold_to_frontier(shared)
            self.job.fix_facts(fixed)
            for name, value in facts.items():
                self.job.set_fact(name, value)
            self.job.set_fact("run", _describe_run(crawler))
            self.frontier: Frontier = (
                self._worker.frontier if self._worker else SqliteFrontier(self.job.frontier_connection)
            )
            self.frontier.max_pages = arguments.page_limit
            if not self._worker:
                self.frontier.add([Link(url, SEED_PRIORITY) for url in seeds])
            self.job.commit()
        except sqlite3.OperationalError as error:
            raise write_failure(self.job.folder, error) from None
        self.admission = Admission(
            self.frontier, scope, arguments.seed_list.vouched, crawler.settings.getint("DEPTH_LIMIT")
        )
        if self._worker:
            self._worker.join(self)
        crawler.signals.connect(self._close, signals.engine_stopped)

    def _hold_to_frontier(self, shared: str | None) -> None:
        """A job's pages make sense only beside the frontier that led to them."""
        job = self.job
        if job.fact("profile") and (before := job.fact("shared")) != shared:
            if not before:
                problem = "was made without Redis; leave out REDIS_URL"
            elif not shared:
                problem = "is a worker's job; add -s REDIS_URL=… as before"
            else:
                problem = "belongs to a crawl that is not in this Redis; restore its data"
            raise InputError(f"{job.folder} {problem}, or name a new job.")
        if shared:
            job.set_fact("shared", shared)
            job.set_fact("worker", job.fact("worker") or secrets.token_hex(8))

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    @classmethod
    def of(cls, crawler: Crawler) -> Self:
        crawl = crawler.get_extension(cls)
        assert crawl is not None, "the add-on installs it"
        return crawl

    def settle(self, visit: Visit) -> None:
        """Stores a finished visit: its page, its links and the end of its lease, or none of them."""
        if self.error:
            return
        assert visit.state is not None
        url, job = visit.link.url, self.job
        # robots.txt is fetched again every day, and what is wrong with it shows in its pages' failures.
        state = (
            State.FORGOTTEN if visit.errand == "robots" and visit.state is not State.WAITING else visit.state
        )
        outcome = visit.outcome(state)
        with self.writing():
            if visit.failure and state is not State.FORGOTTEN:
                job.add_failures([(url, visit.failure)])
            elif state in (State.FETCHED, State.PASSED):
                job.clear_failure(url)
            if visit.refused:
                job.add_failures(visit.refused.items())
            if visit.moved_to:
                job.add_redirect(url, visit.moved_to)
            if visit.row and state is State.FETCHED:
                job.add_page(visit.row, visit.content)
            if visit.items and state is not State.DEFERRED:  # or the next run makes them again
                job.add_items(visit.items)
            if visit.harvest and state is State.FETCHED:
                visit.harvest.store(job, url)
            if visit.edges:
                job.add_links(url, visit.edges)
            if self.frontier.is_shared:  # a kill between the two then costs a second fetch, and no page
                job.commit()
            self.frontier.finish(visit.lease, outcome)
            self._uncommitted += state is State.FETCHED
            self._crawler.signals.send_catch_log(visit_settled, visit=visit, outcome=outcome)
        if self._uncommitted >= self._pages_per_commit:
            self.commit()

    def reseed(self, seeds: Seeds) -> int:
        """Takes the seeds and directives as they now stand, and returns how many seeds are new."""
        if self._worker:
            return self._worker.seedbed.share(seeds)
        self.admission.reseed(self.arguments.make_scope(seeds), seeds.vouched)
        with self.writing():
            self.job.set_fact("seeds", asdict(seeds))
            return self.frontier.add([Link(url, SEED_PRIORITY) for url in seeds.urls])
        return 0

    def commit(self) -> None:
        if not self.error:
            self._uncommitted = 0
            with self.writing():
                self.job.commit()

    @contextmanager
    def writing(self) -> Iterator[None]:
        """After a write that failed halfway, nothing more is committed, and the crawl stops."""
        try:
            yield
        except Exception as error:
            self.stop_for(error)

    def stop_for(self, error: Exception) -> None:
        if not self.error:
            is_full = isinstance(error, sqlite3.OperationalError | OSError)
            self.error = write_failure(self.job.folder, error) if is_full else error
            if isinstance(error, TucuxiError):
                logger.error("%s", error)
            else:
                logger.error("The job cannot be written: %s", error, exc_info=not is_full)
            close_soon(self._crawler, "job_error")

    def _close(self) -> None:
        self.final_tally = self.frontier.link_counts()
        self.job.close()
        if self._worker:
            self._worker.leave()


def _describe_run(crawler: Crawler) -> dict[str, object]:
    """Enough for the console to tell whether it can repeat the command. Settings may hold passwords."""
    settings = crawler.settings
    given = [name for name in settings if settings.getpriority(name) == SETTINGS_PRIORITIES["cmdline"]]
    return {"spider": crawler.spidercls.name, "delay": settings.getfloat("DOWNLOAD_DELAY"), "settings": given}
