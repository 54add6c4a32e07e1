"""Extensions that watch the machine while a long crawl runs."""

import logging
import os
import shutil
from abc import ABC, abstractmethod
from typing import Self

from scrapy import signals
from scrapy.crawler import Crawler
from scrapy.utils.asyncio import create_looping_call

from tucuxi_scrapy.crawl import Crawl
from tucuxi_scrapy.engine import wake
from tucuxi_scrapy.errors import InputError
from tucuxi_scrapy.web.seeds import read_seeds

logger = logging.getLogger(__name__)

SECONDS = 0.5


class Watcher(ABC):
    def __init__(self, crawler: Crawler) -> None:
        self.crawler = crawler
        self._looks = create_looping_call(self.look)
        crawler.signals.connect(self._open, signals.spider_opened)
        crawler.signals.connect(self._close, signals.spider_closed)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    @abstractmethod
    def look(self) -> None: ...

    def _open(self) -> None:
        self.crawl = Crawl.of(self.crawler)
        self.look()
        self._looks.start(SECONDS, now=False)

    def _close(self) -> None:
        if self._looks.running:
            self._looks.stop()


class DiskWatcher(Watcher):
    """Pauses the crawl while the job's disk is nearly full."""

    def look(self) -> None:
        least = self.crawler.settings.getint("TUCUXI_MIN_FREE_MB")
        is_low = shutil.disk_usage(self.crawl.job.folder).free < least * 2**20
        if is_low and not self.crawl.paused:
            self.crawl.paused = f"less than {least:,} MB free on the job's disk"
            logger.warning("Paused until there is room: %s.", self.crawl.paused)
        elif self.crawl.paused and not is_low:
            self.crawl.paused = None
            logger.info("There is room on the disk again.")
            wake(self.crawler)


class SeedFileWatcher(Watcher):
    """Reads the seed file again once it has changed, and then stood still for a moment."""

    _read: tuple[int, int] | None = None
    _seen: tuple[int, int] | None = None

    def look(self) -> None:
        source = self.crawl.arguments.seeds or ""
        try:
            stat = os.stat(os.path.expanduser(source))  # noqa: PTH111, PTH116 (Path raises on a long URL)
        except (OSError, ValueError):
            return
        before, self._seen = self._seen, (stat.st_mtime_ns, stat.st_size)
        if self._seen != before or self._seen == self._read:
            return
        self._read = self._seen
        try:
            added = self.crawl.reseed(read_seeds(source))
        except InputError as error:
            logger.warning("The change to the seeds is left out: %s", error)
            return
        if added:
            logger.info("%d new seeds in %s", added, source)
        wake(self.crawler)
