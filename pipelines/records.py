"""Extracts and verifies a page's records. A page that does not fit is held for a repair."""

import asyncio
from functools import partial

from scrapy import signals
from scrapy.crawler import Crawler
from scrapy.exceptions import DontCloseSpider

from tucuxi_scrapy.crawling import internals
from tucuxi_scrapy.crawling.components import Stage
from tucuxi_scrapy.crawling.parser import EXTRACTION
from tucuxi_scrapy.crawling.repairer import Repairer
from tucuxi_scrapy.crawling.startup.arguments import WrapperArguments
from tucuxi_scrapy.errors import InputError
from tucuxi_scrapy.items import PageItem
from tucuxi_scrapy.wrappers.records import Record

FIRST_REPAIR = 40  # held pages; each later try waits for twice as many


class RecordsPipeline(Stage):
    provides = ("records",)

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        if not isinstance(self.crawl.arguments, WrapperArguments):
            raise InputError("RecordsPipeline needs a wrapper; use the wrapper profile, or take it out.")
        self._repairer = Repairer(self.crawl, self.crawl.arguments.learned_wrapper)
        self._held, self._next_repair = 0, FIRST_REPAIR
        self._repairing: asyncio.Future[None] | None = None
        self._is_repaired = False
        crawler.signals.connect(self._idle, signals.spider_idle)

    def process_page(self, page: PageItem) -> None:
        if not (extraction := EXTRACTION.of(page)):
            return
        page.records = self._repairer.records_of(page.url, page.content.text, extraction)
        self._held += page.records.held is not None
        self._is_repaired = False
        if self._held >= self._next_repair and self._start_repairing(is_last=False):
            self._next_repair *= 2

    def _idle(self) -> None:
        if not self._is_repaired:
            self._is_repaired = self._start_repairing(is_last=True)
        if self._repairing and not self._repairing.done():
            raise DontCloseSpider

    def _start_repairing(self, *, is_last: bool) -> bool:
        if self._repairing and not self._repairing.done():
            return False
        emit = partial(internals.emit_item, self.crawler)
        self._repairing = asyncio.ensure_future(self._repairer.repair(emit, is_last=is_last))
        self._repairing.add_done_callback(self._repaired)
        return True

    def _repaired(self, repairing: asyncio.Future[None]) -> None:
        if not repairing.cancelled() and isinstance(error := repairing.exception(), Exception):
            self.crawl.stop_for(error)
        internals.wake(self.crawler)

    async def close_spider(self) -> None:
        """After a limit such as CLOSESPIDER_PAGECOUNT, pipelines are closing, but feeds are still open."""
        if self._repairing:
            self._repairing.cancel()
        if not (self._is_repaired or self.crawl.error or internals.is_interrupted()):
            await self._repairer.repair(self._send_to_feeds, is_last=True)

    async def _send_to_feeds(self, record: Record) -> None:
        send = self.crawler.signals.send_catch_log
        send(signals.item_scraped, item=record, response=None, spider=self.crawler.spider)
