"""What the middlewares and pipelines are built on."""

from abc import ABC, abstractmethod
from typing import Any, Self

from scrapy.crawler import Crawler

from tucuxi_scrapy.crawl import Crawl
from tucuxi_scrapy.items import PageItem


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
            await self.process_page(item)
        return item

    @abstractmethod
    async def process_page(self, item: PageItem) -> None: ...
