"""Watches the seed file, and the seeds that the console adds, while a crawl runs."""

import logging
from pathlib import Path

from scrapy import signals
from scrapy.crawler import Crawler
from scrapy.exceptions import DontCloseSpider

from tucuxi_scrapy.crawling.startup.seeding import Steps
from tucuxi_scrapy.crawling.watchers import Watcher
from tucuxi_scrapy.errors import InputError
from tucuxi_scrapy.job.naming import SEEDS_TAKEN_FACT, seeds_added_at, with_added
from tucuxi_scrapy.web.seeds.files import SeedReader, file_version
from tucuxi_scrapy.web.seeds.model import Seeds

logger = logging.getLogger(__name__)


class SeedFileWatcher(Watcher):
    """Reads the files again once they have changed, and then stood still for a moment."""

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._source = self.crawl.arguments.seeds or ""
        added_at = self.crawl.job.fact(SEEDS_TAKEN_FACT)
        self._seen = self._read = self.crawl.arguments.seed_list.file_version, added_at
        crawler.signals.connect(self._idle, signals.spider_idle)

    def check(self) -> None:
        versions = self._versions()
        before, self._seen = self._seen, versions
        if versions == before != self._read:
            self._read = versions
            self.crawl.seeder.run("read", self._reread(*versions))

    def _idle(self) -> None:
        """Seeds that were added in the crawl's last moment are still to be read."""
        if self._versions() != self._read:
            raise DontCloseSpider

    def _versions(self) -> tuple[object, float]:
        return file_version(self._source), seeds_added_at(self.crawl.job.folder)

    def _reread(self, version: object, added_at: float) -> Steps:
        arguments = self.crawl.arguments
        try:
            if version and version != arguments.seed_list.file_version:
                seeds = Seeds()
                seeds.file_version = version
                yield from SeedReader(seeds, self._source).read_file(Path(self._source).expanduser())
                arguments.seed_list = seeds
            self.crawl.seeder.reseed(with_added(arguments.seed_list, self.crawl.job.folder))
            self.crawl.job.set_fact(SEEDS_TAKEN_FACT, added_at)
        except InputError as error:
            logger.warning("The change to the seeds is left out: %s", error)
