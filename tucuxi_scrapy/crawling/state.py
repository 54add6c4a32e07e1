"""What the parts of one crawl share: its job, its frontier, and whether they may be written."""

import logging
import math
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager

from scrapy.crawler import Crawler

from tucuxi_scrapy.crawling import internals
from tucuxi_scrapy.crawling.links.limits import LinkLimits
from tucuxi_scrapy.crawling.startup.arguments import Arguments
from tucuxi_scrapy.errors import TucuxiError
from tucuxi_scrapy.frontier.admission import Admission
from tucuxi_scrapy.frontier.base import Frontier
from tucuxi_scrapy.job.writer import JobWriter, write_failure
from tucuxi_scrapy.web.seeds.scope import Scope

logger = logging.getLogger(__name__)


class CrawlState:
    def __init__(
        self, crawler: Crawler, arguments: Arguments, job: JobWriter, frontier: Frontier, scope: Scope
    ) -> None:
        self._crawler, settings = crawler, crawler.settings
        self.arguments, self.job, self.frontier = arguments, job, frontier
        self.admission = Admission(frontier, scope, settings.getint("URLLENGTH_LIMIT"))
        self.link_limits = LinkLimits(arguments, settings.getint("DEPTH_LIMIT"), scope, frontier, job)
        self.error: Exception | None = None
        self.paused: str | None = None  # why nothing is fetched for now
        self.deadline = math.inf  # of this run, by the monotonic clock
        self._uncommitted = 0  # pages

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
