"""What the middlewares and pipelines are built on."""

import errno
from abc import ABC, abstractmethod
from typing import Any, Self

from scrapy.crawler import Crawler
from scrapy.exceptions import DropItem

from tucuxi_scrapy.crawling.crawl import Crawl
from tucuxi_scrapy.items import PageItem

NO_ROOM = {errno.ENOSPC, errno.EDQUOT, errno.EFBIG}


class Component:
    def __init__(self, crawler: Crawler) -> None:
        self.crawler = crawler
        self.crawl = Crawl.of(crawler)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)


class Stage(Component, ABC):
    """A pipeline that works on pages, and passes every other item on untouched."""

    async def process_item(self, item: Any) -> Any:
        if isinstance(item, PageItem):
            try:
                await self.process_page(item)
            except OSError as error:
                if error.errno not in NO_ROOM:
                    raise
                self.crawl.stop_for(error)  # every later page would fail too
                raise DropItem("The disk is full.", log_level="DEBUG") from None
        return item

    @abstractmethod
    async def process_page(self, item: PageItem) -> None: ...
