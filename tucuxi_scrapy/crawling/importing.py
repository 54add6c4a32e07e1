"""Indexes the WARC files that a job is made from, and queues their pages in place of seeds."""

import logging
from datetime import datetime

from scrapy import signals
from scrapy.crawler import Crawler

from tucuxi_scrapy.crawling.archive.captures import CapturedUrl, ImportIndex
from tucuxi_scrapy.crawling.components import Component
from tucuxi_scrapy.crawling.startup.seeding import Steps
from tucuxi_scrapy.errors import InputError
from tucuxi_scrapy.frontier.base import Link
from tucuxi_scrapy.utils.terminal import counted

logger = logging.getLogger(__name__)

CAPTURE = "warc"  # the key of `request.meta` that describes the record which answered it


class Importer(Component):
    """An extension. Queueing is done afresh by every run, as the frontier ignores what it has had."""

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self.index = ImportIndex(self.crawl.job)
        self.is_indexed = False  # until then, which capture is the latest is not known
        self.crawl.admission.is_offline = True
        crawler.signals.connect(self._open, signals.spider_opened)
        crawler.signals.connect(self.index.close, signals.engine_stopped)

    def _open(self) -> None:
        self.crawl.seeder.run("import", self._import())

    def _import(self) -> Steps:
        files = self.crawl.arguments.warc_files
        logger.info("Indexing %s", counted(len(files), "WARC file"))
        for file in files:
            try:
                yield from self.index.add(file)
            except OSError as error:
                raise InputError(f"Cannot read {file.path} ({error.strerror}); restore it.") from None
        self._report_damage()
        self.is_indexed = True
        held = in_scope = 0
        for batch in self.index.page_urls():
            wanted = [each for each in batch if self._is_wanted(each.url)]
            self.crawl.frontier.add([Link(each.url) for each in wanted])
            self.crawl.frontier.add([_link_again(each) for each in wanted if self._is_outdated(each)])
            held, in_scope = held + len(batch), in_scope + len(wanted)
            yield None
        if not held:
            raise InputError("The WARC files hold no web pages; give files with `response` records.")
        if not in_scope:
            raise InputError(
                "No page in the WARC files is in scope; widen or leave out scope, seeds, include and exclude."
            )
        left_out = f", and {held - in_scope:,} out of scope" if in_scope < held else ""
        logger.info("The archive has %s to read%s", counted(in_scope, "URL"), left_out)

    def _is_wanted(self, url: str) -> bool:
        return self.crawl.admission.scope.allows(url) and not self.crawl.link_limits.refusal(Link(url))

    def _is_outdated(self, captured: CapturedUrl) -> bool:
        """A URL that gave no page may give one now."""
        page = self.crawl.job.page(captured.url)
        return page.fetched_at < fetched_at(captured.date) if page else captured.is_superseded

    def _report_damage(self) -> None:
        for path in dict.fromkeys(file.path for file in self.crawl.arguments.warc_files):
            if (offset := self.index.damaged_at(path)) is None:
                self.crawl.job.clear_failure(path.as_uri())
                continue
            logger.warning(
                "%s is damaged or cut short at byte %d; its whole records are read, "
                "and a run with a better copy adds the rest.",
                path,
                offset,
            )
            self.crawl.job.add_failures([(path.as_uri(), f"damaged WARC file: at byte {offset}")])


def fetched_at(date: str) -> str:
    """A capture's date as pages have it."""
    return datetime.fromisoformat(date).isoformat(timespec="seconds")


def _link_again(captured: CapturedUrl) -> Link:
    return Link(captured.url, key=f"capture {captured.date} {captured.url}")
