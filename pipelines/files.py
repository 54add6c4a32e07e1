"""Reads what is not HTML in other processes, so that a slow or crashing file costs only itself."""

import asyncio

from scrapy.crawler import Crawler
from scrapy.exceptions import DropItem

from tucuxi_scrapy.crawling.components import Stage
from tucuxi_scrapy.crawling.limits import ReplyLimits
from tucuxi_scrapy.crawling.verdicts import TOO_LARGE
from tucuxi_scrapy.frontier.base import State
from tucuxi_scrapy.items import PageItem
from tucuxi_scrapy.utils.processes import WorkerDiedError
from tucuxi_scrapy.web.formats.document import TooLargeUnzippedError
from tucuxi_scrapy.web.formats.reading import READING_ERRORS, File, reading_pool


class FilesPipeline(Stage):
    provides = ("title", "text", "links", "anchors")

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._all_links = crawler.settings.getbool("TUCUXI_ALL_LINKS")
        self._limits = ReplyLimits.of(crawler)
        self._pool = reading_pool(crawler.settings.getint("TUCUXI_PROCESSES"))

    async def process_page(self, page: PageItem) -> None:
        if page.content.is_html or not (visit := self.crawl.visit_for(page.response)):
            return
        file = File(page.url, page.content, page.content_type, self._all_links, visit.is_sitemap)
        text_limit, _ = self._limits.sizes(visit.request)
        file = file._replace(max_unzipped=max(file.max_unzipped, text_limit))
        try:
            page.set_document(await asyncio.wrap_future(self._pool.submit(file)))
        except READING_ERRORS as error:
            kind = TOO_LARGE if isinstance(error, TooLargeUnzippedError) else "unreadable file"
            may_pass = isinstance(error, WorkerDiedError | TooLargeUnzippedError)
            visit.end(State.DEFERRED if may_pass else State.FAILED, f"{kind}: {error}")
            raise DropItem(f"The file is unreadable: {error}.", log_level="DEBUG") from None

    def close_spider(self) -> None:
        self._pool.close()
