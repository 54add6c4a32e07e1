"""Indexes the WARC files that a job is made from, and queues their pages in place of seeds."""

import logging
from datetime import datetime

from scrapy import signals
from scrapy.crawler import Crawler

from tucuxi_scrapy.crawling.archive.import_index import CapturedUrl, ImportIndex
from tucuxi_scrapy.crawling.archive.sources import WarcSource, unpack
from tucuxi_scrapy.crawling.components import Component
from tucuxi_scrapy.crawling.startup.seeding import Steps
from tucuxi_scrapy.errors import InputError
from tucuxi_scrapy.frontier.base import Link
from tucuxi_scrapy.job.database import StoredPage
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

    def links_to_parts(self, page: str, links: list[str]) -> list[Link]:
        """For a page's links. What else they lead to is queued already."""
        parts = self.index.parts_among(page, links)
        return self._links([each for each in parts if self._is_wanted(each.url)])

    def replaces(self, page: StoredPage, date: str, is_whole: bool) -> bool:
        """Whether the archive's best capture does. A whole one may be older than a truncated page."""
        return page.fetched_at < fetched_at(date) or (is_whole and self.crawl.job.was_truncated(page.url))

    def _open(self) -> None:
        self.crawl.seeder.run("import", self._import())

    def _import(self) -> Steps:
        files, skipped = self.crawl.arguments.warc_files
        for file in files:  # an earlier run may have had a worse copy
            self.crawl.job.clear_failure(file.uri)
            self.crawl.job.clear_failure(file.path.as_uri())
        self.crawl.job.add_failures((uri, f"skipped file: {why}") for uri, why in skipped.items())
        logger.info("Indexing %s", counted(len(files), "WARC file"))
        for file in files:
            try:
                readable = yield from unpack(file, self.crawl.job.folder / "derived")
                yield from self.index.files.add(readable)
            except OSError as error:
                raise InputError(f"Cannot read {file.name} ({error.strerror}); restore it.") from None
            if (offset := self.index.files.damaged_at(readable)) is not None:
                self._report_damage(file, offset)
        yield from self.index.files.finish()
        self.is_indexed = True
        held = in_scope = 0
        for batch in self.index.page_urls():
            wanted = [each for each in batch if self._is_wanted(each.url)]
            self.crawl.frontier.add(self._links(wanted))
            held, in_scope = held + len(batch), in_scope + len(wanted)
            yield None
        if not held:
            no_pages = "The WARC files hold no web pages; give files with `response` records."
            raise InputError(next(iter(skipped.values()), no_pages))
        if not in_scope:
            raise InputError(
                "No page in the WARC files is in scope; widen or leave out scope, seeds, include and exclude."
            )
        left_out = f", and {held - in_scope:,} out of scope" if in_scope < held else ""
        logger.info("The archive has %s to read%s", counted(in_scope, "URL"), left_out)

    def _links(self, urls: list[CapturedUrl]) -> list[Link]:
        return [Link(each.url) for each in urls] + [
            _link_again(each) for each in urls if self._is_outdated(each)
        ]

    def _is_wanted(self, url: str) -> bool:
        return self.crawl.admission.scope.allows(url) and not self.crawl.link_limits.refusal(Link(url))

    def _is_outdated(self, captured: CapturedUrl) -> bool:
        """A URL that gave no page may give one now."""
        page = self.crawl.job.page(captured.url)
        return self.replaces(page, captured.date, captured.is_whole) if page else captured.is_superseded

    def _report_damage(self, file: WarcSource, offset: int) -> None:
        logger.warning(
            "%s is damaged or cut short at byte %d; its whole records are read, "
            "and a run with a better copy adds the rest.",
            file.name,
            offset,
        )
        self.crawl.job.add_failures([(file.uri, f"damaged WARC file: at byte {offset}")])


def fetched_at(date: str) -> str:
    """A capture's date as pages have it."""
    return datetime.fromisoformat(date).isoformat(timespec="seconds")


def _link_again(captured: CapturedUrl) -> Link:
    return Link(captured.url, key=f"capture {captured.date} {captured.url}")
