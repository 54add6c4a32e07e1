"""The state that the components of one crawl share."""

import logging
import math
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import Self

from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.http import Response
from twisted.python.failure import Failure

from tucuxi_scrapy.crawling import internals
from tucuxi_scrapy.crawling.link_limits import LinkLimits
from tucuxi_scrapy.crawling.link_orders import DepthOrder
from tucuxi_scrapy.crawling.parser import EXTRACTORS, PageParser
from tucuxi_scrapy.crawling.startup.arguments import Arguments
from tucuxi_scrapy.crawling.startup.opening import open_job
from tucuxi_scrapy.crawling.startup.seeding import Seeder
from tucuxi_scrapy.crawling.startup.setup import CrawlSetup, check_stages, exit_on_input_error
from tucuxi_scrapy.crawling.visit import TOKEN, Visit
from tucuxi_scrapy.errors import TucuxiError
from tucuxi_scrapy.frontier.admission import Admission
from tucuxi_scrapy.frontier.base import LinkKind, State
from tucuxi_scrapy.items import PageItem
from tucuxi_scrapy.job.writer import write_failure

logger = logging.getLogger(__name__)

visit_stored = object()
"""A signal, sent with `visit` and its `outcome` in the transaction that stores them."""
scores_changed = object()
"""A signal, sent with `are_final` once new scores of stored pages are committed."""


class Crawl:
    """An extension that opens the job and its frontier, and stores each visit in them."""

    def __init__(self, crawler: Crawler) -> None:
        self._crawler, settings = crawler, crawler.settings
        self.setup = CrawlSetup.of(crawler)
        self.setup.crawl = self
        self.profile, self.arguments = self.setup.profile, self.setup.arguments
        given = {"render": self.arguments.render or settings.get("TUCUXI_RENDER") or self.profile.render}
        self.render = Arguments.check(given).render
        self.error: Exception | None = None
        self.paused: str | None = None  # why nothing is fetched for now
        self.deadline = math.inf  # of this run, by the monotonic clock
        self.before_commit: list[Callable[[Visit], None]] = []  # each may still add to a visit
        self._visits: dict[int, Visit] = {}  # by token
        self._pages_per_commit = settings.getint("TUCUXI_COMMIT_PAGES")
        self._uncommitted = 0

        needed = check_stages(self.setup, settings) | ({"kind"} if self.arguments.tells_kinds else set())
        self.parser = PageParser(settings.getint("TUCUXI_PROCESSES"), self.arguments.least_score)
        for name in {"blocks" if name == "text" else name for name in needed} & EXTRACTORS.keys():
            self.parser.require(name)
        self.job, self.frontier, scope, self._worker = open_job(crawler, self.setup)
        self.admission = Admission(self.frontier, scope, settings.getint("URLLENGTH_LIMIT"))
        depth_limit = settings.getint("DEPTH_LIMIT")
        self.link_limits = LinkLimits(self.arguments, depth_limit, scope, self.frontier, self.job)
        if self._worker:
            self._worker.join(self)
        self.seeder = Seeder(crawler, self, self._worker.shared_seeds if self._worker else None)
        crawler.signals.connect(self._close, signals.engine_stopped)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        with exit_on_input_error(crawler):
            return cls(crawler)

    @classmethod
    def of(cls, crawler: Crawler) -> "Crawl":
        """Unlike `crawler.get_extension`, it works while later extensions are being made."""
        return CrawlSetup.of(crawler).crawl

    @cached_property
    def link_order(self) -> DepthOrder:
        return self.profile.link_order(self, self._crawler.settings)

    def begin_visit(self, visit: Visit) -> None:
        self._visits[visit.token] = visit
        visit.request.meta[TOKEN] = visit.token

    def visit_named_by(self, request: Request | None) -> Visit | None:
        """The visit of this request, or of the one that it was copied from."""
        return self._visits.get(request.meta.get(TOKEN, 0)) if request else None

    def visit_of(self, request: Request) -> Visit | None:
        """For a downloader middleware. None for a download that passed no scheduler, even a visit's copy."""
        visit = self._visits.get(request.meta.get(TOKEN, 0))
        return visit if visit and visit.request is request else None

    def visit_for(self, response: Response | Failure | None) -> Visit | None:
        return self.visit_named_by(getattr(response, "request", None))

    def pages_under_way(self) -> list[PageItem]:
        """Those that are fetched, but not yet stored."""
        return [visit.page for visit in self._visits.values() if visit.page]

    def commit_visit(self, visit: Visit) -> None:
        """Stores a finished visit: its page, its links and the end of its lease, or none of them."""
        for callback in self.before_commit:
            try:
                callback(visit)
            except Exception as error:
                logger.exception("Error processing %s", visit.link.url)
                visit.defer_for(error)
        self._visits.pop(visit.token, None)
        if self.error:
            return
        assert visit.state is not None
        # robots.txt is fetched again every day, and what is wrong with it shows in its pages' failures.
        is_repeated = visit.is_refresh or visit.kind in (LinkKind.ROBOTS, LinkKind.PROBE)
        is_forgotten = is_repeated and visit.state is not State.WAITING
        outcome = visit.outcome(State.FORGOTTEN if is_forgotten else visit.state)
        with self.writing():
            self._store(visit, outcome.state)
            outcome.links = self.link_limits.sift(outcome.links, visit.link if visit.page else None)
            if self.frontier.is_shared:  # a kill between the two then costs a second fetch, and no page
                self.job.commit()
            self.frontier.finish(visit.lease, outcome)
            self._uncommitted += visit.state is State.FETCHED
            self._crawler.signals.send_catch_log(visit_stored, visit=visit, outcome=outcome)
        if self._uncommitted >= self._pages_per_commit:
            self.commit()

    def _store(self, visit: Visit, state: State) -> None:
        url, job = visit.link.url, self.job
        if visit.failure and state is not State.FORGOTTEN:
            job.add_failures([(url, visit.failure)])
        elif state in (State.FETCHED, State.NO_PAGE):
            job.clear_failure(url)
        if visit.refused:
            job.add_failures(visit.refused.items())
        if visit.redirected_to:
            job.add_redirect(url, visit.redirected_to)
        if visit.items and visit.state is not State.DEFERRED:  # or the next run makes them again
            job.add_items(visit.items)
        if page := visit.stored_page:
            content = page.content if self.arguments.content else None
            job.add_page(page.row() | {"url": url, "parent": visit.link.parent}, content, page.signs)
        if visit.state is State.FETCHED and visit.page:
            if visit.records:
                visit.records.store(job, url)
            if visit.page.edges:
                job.add_links(url, visit.page.edges)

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
            internals.close_soon(self._crawler, "job_error")

    def _close(self) -> None:
        self.final_counts = self.frontier.link_counts()
        self.parser.close()
        self.job.close()
        if self._worker:
            self._worker.leave()
