"""Reads what is not HTML in other processes, so that a slow or crashing file costs only itself."""

import asyncio

from scrapy.crawler import Crawler
from scrapy.exceptions import DropItem

from tucuxi_scrapy.crawling.components import Stage
from tucuxi_scrapy.frontier.base import State
from tucuxi_scrapy.items import PageItem, content_of
from tucuxi_scrapy.web.formats.reading import READING_ERRORS, File, reading_pool


class FilesPipeline(Stage):
    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._all_links = crawler.settings.getbool("TUCUXI_ALL_LINKS")
        self._pool = reading_pool(crawler.settings.getint("TUCUXI_PROCESSES"))

    async def process_page(self, item: PageItem) -> None:
        visit = item.visit
        if visit.page:
            return
        content = content_of(item.response, is_html=False)
        file = File(item.url, content, item.content_type, self._all_links, visit.is_sitemap)
        try:
            visit.document = await asyncio.wrap_future(self._pool.submit(file))
        except READING_ERRORS as error:
            visit.end(State.FAILED, f"unreadable file: {error}")
            raise DropItem(f"The file is unreadable: {error}.", log_level="DEBUG") from None
        item.title = visit.document.title or None

    def close_spider(self) -> None:
        self._pool.close()
