"""Extensions that watch the clock, the disk and the job's folder while a crawl runs."""

import logging
import shutil
import time
from abc import ABC, abstractmethod

from scrapy import signals
from scrapy.crawler import Crawler

from tucuxi_scrapy.crawling.components import Component
from tucuxi_scrapy.crawling.internals import close_soon, wake
from tucuxi_scrapy.job.naming import PAUSE, STOP
from tucuxi_scrapy.job.status import ON_REQUEST, OUT_OF_TIME
from tucuxi_scrapy.utils.clock import Repeater

logger = logging.getLogger(__name__)

SECONDS = 0.5


class Watcher(Component, ABC):
    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._checks = Repeater(self.check, SECONDS)
        crawler.signals.connect(self._open, signals.spider_opened)
        crawler.signals.connect(self._close, signals.spider_closed)

    @abstractmethod
    def check(self) -> None: ...

    def _open(self) -> None:
        self._checks.start(now=True)

    def _close(self) -> None:
        self._checks.stop()


class TimeWatcher(Watcher):
    """Ends the run after `max_time`, as Ctrl-C would."""

    def _open(self) -> None:
        if seconds := self.crawl.arguments.max_time:
            self.crawl.deadline = time.monotonic() + seconds
            super()._open()

    def check(self) -> None:
        if time.monotonic() >= self.crawl.deadline:
            close_soon(self.crawler, OUT_OF_TIME)


class PauseWatcher(Watcher):
    """Pauses the crawl while the job's disk is nearly full or it is asked to, and stops it when asked."""

    def _open(self) -> None:
        for name in (PAUSE, STOP):  # they were meant for an earlier run
            (self.crawl.job.folder / name).unlink(missing_ok=True)
        super()._open()

    def check(self) -> None:
        folder, least = self.crawl.job.folder, self.crawler.settings.getint("TUCUXI_MIN_FREE_MB")
        if (folder / STOP).exists():
            close_soon(self.crawler, "shutdown")
        reason = ON_REQUEST if (folder / PAUSE).exists() else None
        if shutil.disk_usage(folder).free < least * 2**20:
            reason = f"less than {least:,} MB free on the job's disk"
        if reason != self.crawl.paused:
            self.crawl.paused = reason
            logger.warning(f"Paused: {reason}." if reason else "Going on again.")
            wake(self.crawler)
