"""Extensions that watch the disk and the job's folder while a crawl runs."""

import logging
import os
import shutil
from abc import ABC, abstractmethod

from scrapy import signals
from scrapy.crawler import Crawler

from tucuxi_scrapy.crawling.components import Component
from tucuxi_scrapy.crawling.internals import close_soon, wake
from tucuxi_scrapy.crawling.timers import Repeater
from tucuxi_scrapy.errors import InputError
from tucuxi_scrapy.job.controls import ADDED_SEEDS, PAUSE, STOP, with_added
from tucuxi_scrapy.web.seeds import read_seeds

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
        reason = "on request" if (folder / PAUSE).exists() else None
        if shutil.disk_usage(folder).free < least * 2**20:
            reason = f"less than {least:,} MB free on the job's disk"
        if reason != self.crawl.paused:
            self.crawl.paused = reason
            logger.warning(f"Paused: {reason}." if reason else "Going on again.")
            wake(self.crawler)


class SeedFileWatcher(Watcher):
    """Reads the seed files again once they have changed, and then stood still for a moment."""

    _read: tuple[object, ...] | None = None
    _seen: tuple[object, ...] | None = None

    def check(self) -> None:
        source, folder = self.crawl.arguments.seeds or "", self.crawl.job.folder
        before, self._seen = self._seen, (_version(source), _version(str(folder / ADDED_SEEDS)))
        # Seeds that were added in an earlier run must be back before a link is judged by the scope.
        is_due = self._seen == before or (before is None and self._seen[1])
        if not is_due or not any(self._seen) or self._seen == self._read:
            return
        self._read = self._seen
        try:
            seeds = read_seeds(source) if self._seen[0] else self.crawl.arguments.seed_list
            added = self.crawl.reseed(with_added(seeds, folder))
        except InputError as error:
            logger.warning("The change to the seeds is left out: %s", error)
            return
        if added:
            logger.info("New seeds: %d", added)
        wake(self.crawler)


def _version(name: str) -> tuple[int, int] | None:
    try:
        stat = os.stat(os.path.expanduser(name))  # noqa: PTH111, PTH116 (Path raises on a long URL)
    except (OSError, ValueError):
        return None
    return stat.st_mtime_ns, stat.st_size
