"""Watches the seed file, and the seeds that the console adds, while a crawl runs."""

import logging
from pathlib import Path

from scrapy.crawler import Crawler

from tucuxi_scrapy.crawling.startup.seeding import Steps
from tucuxi_scrapy.crawling.watchers import Watcher
from tucuxi_scrapy.errors import InputError
from tucuxi_scrapy.job.naming import ADDED_SEEDS, with_added
from tucuxi_scrapy.web.seeds.files import SeedReader, file_version
from tucuxi_scrapy.web.seeds.model import Seeds

logger = logging.getLogger(__name__)


class SeedFileWatcher(Watcher):
    """Reads the files again once they have changed, and then stood still for a moment."""

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._source = self.crawl.arguments.seeds or ""
        self._read: object = self.crawl.arguments.seed_list.file_version, None
        self._seen: object = self._read

    def check(self) -> None:
        versions = file_version(self._source), file_version(str(self.crawl.job.folder / ADDED_SEEDS))
        before, self._seen = self._seen, versions
        if versions == before != self._read:
            self._read = versions
            self.crawl.seeder.run("read", self._reread(versions[0]))

    def _reread(self, version: object) -> Steps:
        arguments = self.crawl.arguments
        try:
            if version and version != arguments.seed_list.file_version:
                seeds = Seeds()
                seeds.file_version = version
                yield from SeedReader(seeds, self._source).read_file(Path(self._source).expanduser())
                arguments.seed_list = seeds
            self.crawl.seeder.reseed(with_added(arguments.seed_list, self.crawl.job.folder))
        except InputError as error:
            logger.warning("The change to the seeds is left out: %s", error)
