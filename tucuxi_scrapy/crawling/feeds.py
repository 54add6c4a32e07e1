"""Keeps feeds whole across a crash, and gives them the final scores."""

import json
import os
from collections.abc import Iterator
from pathlib import Path
from tempfile import SpooledTemporaryFile
from typing import Any

from scrapy import signals
from scrapy.crawler import Crawler
from scrapy.extensions.feedexport import FeedExporter

from tucuxi_scrapy.crawling import internals
from tucuxi_scrapy.crawling.components import Component
from tucuxi_scrapy.crawling.crawl import pages_replaced, scores_changed
from tucuxi_scrapy.items import OTHER_FIELDS, PageItem
from tucuxi_scrapy.job.reader import Jobs
from tucuxi_scrapy.job.values import decode
from tucuxi_scrapy.web.formats.reading import File, read_document
from tucuxi_scrapy.web.http.content import Content
from tucuxi_scrapy.wrappers.records import Record


class FeedResumer(Component):
    """`-O` starts its file afresh, so it is first given what the job holds."""

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._texts = _ExportedTexts(self.crawl.job.folder)
        crawler.signals.connect(self._open, signals.engine_started)

    def _open(self) -> None:
        spider = self.crawler.spider
        if not spider or not (exporter := self.crawler.get_extension(FeedExporter)):
            return
        self._exporter = exporter
        self.crawler.signals.connect(self._flush, signals.item_scraped)
        feeds = internals.feed_options(exporter)
        self._needs_content = any(name in OTHER_FIELDS for feed in feeds for name in feed.get("fields") or ())
        if self.crawl.setup.yields_page(None):
            self.crawler.signals.connect(self._write_again, scores_changed)
        self.crawler.signals.connect(self._write_again, pages_replaced)
        if self._needs_content:
            self.crawler.signals.connect(self._texts.add, signals.item_scraped)
        if all(feed.get("overwrite") for feed in feeds):
            for item in self._earlier_items():
                internals.write_to_feeds(exporter, item, spider)

    def _write_again(self, are_final: bool = True) -> None:
        if are_final and self.crawler.spider:
            internals.rewrite_feeds(self._exporter, self._earlier_items(), self.crawler.spider)

    def _earlier_items(self) -> Iterator[Any]:
        if self.crawl.setup.yields_page(None):
            with Jobs([self.crawl.job.folder]) as jobs:
                for row in jobs.pages():
                    page = PageItem(row["url"])
                    page.update(row)
                    if self._needs_content and (found := jobs.find_page(page.url)):
                        _read_again(page, found[0].content(found[1].id))
                        self._texts.restore(page)
                    yield page
        yield from map(Record, self.crawl.job.released_records())
        for item in self.crawl.job.items():
            yield decode(json.loads(item))

    def _flush(self) -> None:
        """Once its page is committed, nothing brings an item to an appending feed again."""
        internals.flush_feeds(self._exporter)


class _ExportedTexts:
    """The text and the links of this run's pages, as the pipelines left them. The job has only the bodies."""

    def __init__(self, folder: Path) -> None:
        self._file = SpooledTemporaryFile(2**20, dir=str(folder))  # noqa: SIM115
        self._offsets: dict[str, int] = {}

    def add(self, item: Any) -> None:
        if isinstance(item, PageItem):
            self._offsets[item.url] = self._file.seek(0, os.SEEK_END)
            self._file.write(f"{json.dumps([item.text, item.links], default=str)}\n".encode())

    def restore(self, page: PageItem) -> None:
        if page.url in self._offsets:
            self._file.seek(self._offsets[page.url])
            page.text, page.links = json.loads(self._file.readline())


def _read_again(page: PageItem, content: Content | None) -> None:
    if content:
        title, kind = page.title, page.kind
        page.set_document(read_document(File(page.url, content, page.content_type, with_anchors=True)))
        page.title, page.kind = title, kind
