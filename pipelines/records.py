"""Extracts and verifies a page's records. A troubled page is held until the wrapper has been repaired."""

import asyncio
from functools import partial

from scrapy import signals
from scrapy.crawler import Crawler
from scrapy.exceptions import DontCloseSpider

from tucuxi_scrapy.crawling import internals
from tucuxi_scrapy.crawling.arguments import WrapperArguments
from tucuxi_scrapy.crawling.components import Stage
from tucuxi_scrapy.crawling.repairer import Repairer
from tucuxi_scrapy.items import PageItem
from tucuxi_scrapy.wrappers.records import Record

FIRST_REPAIR = 40  # held pages; each later try waits for twice as many


class RecordsPipeline(Stage):
    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        assert isinstance(self.crawl.arguments, WrapperArguments)
        self._workshop = Repairer(self.crawl, self.crawl.arguments.learned_wrapper)
        self._held, self._next_repair = 0, FIRST_REPAIR
        self._mending: asyncio.Future[None] | None = None
        self._is_mended = False
        crawler.signals.connect(self._idle, signals.spider_idle)

    async def process_page(self, item: PageItem) -> None:
        if not item.visit.page:
            return
        item.visit.harvest = harvest = self._workshop.read(item.url, item.response.text)
        self._held += harvest.held is not None
        self._is_mended = False
        if self._held >= self._next_repair and self._start_mending(is_last=False):
            self._next_repair *= 2

    def _idle(self) -> None:
        if not self._is_mended:
            self._is_mended = self._start_mending(is_last=True)
        if self._mending and not self._mending.done():
            raise DontCloseSpider

    def _start_mending(self, *, is_last: bool) -> bool:
        if self._mending and not self._mending.done():
            return False
        emit = partial(internals.process_item, self.crawler)
        self._mending = asyncio.ensure_future(self._workshop.mend(emit, is_last=is_last))
        self._mending.add_done_callback(self._mended)
        return True

    def _mended(self, mending: asyncio.Future[None]) -> None:
        if not mending.cancelled() and isinstance(error := mending.exception(), Exception):
            self.crawl.stop_for(error)
        internals.wake(self.crawler)

    async def close_spider(self) -> None:
        """After a limit such as CLOSESPIDER_PAGECOUNT, pipelines are closing, but feeds are still open."""
        if self._mending:
            self._mending.cancel()
        if not (self._is_mended or self.crawl.error or internals.is_interrupted()):
            await self._workshop.mend(self._send_to_feeds, is_last=True)

    def _send_to_feeds(self, record: Record) -> None:
        send = self.crawler.signals.send_catch_log
        send(signals.item_scraped, item=record, response=None, spider=self.crawler.spider)
