"""What the middlewares and pipelines are built on."""

import errno
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Collection
from typing import Any, ClassVar, Self

from scrapy.crawler import Crawler
from scrapy.exceptions import DropItem

from tucuxi_scrapy.crawling.crawl import Crawl
from tucuxi_scrapy.crawling.startup.arguments import ScoringArguments
from tucuxi_scrapy.crawling.startup.setup import CrawlSetup
from tucuxi_scrapy.crawling.visit import PageState, Visit
from tucuxi_scrapy.errors import InputError
from tucuxi_scrapy.frontier.base import State
from tucuxi_scrapy.items import PageItem

NO_ROOM = {errno.ENOSPC, errno.EDQUOT, errno.EFBIG}


class Component:
    """A middleware, pipeline or extension that works on the crawl."""

    def __init__(self, crawler: Crawler) -> None:
        self.crawler = crawler
        self.crawl = Crawl.of(crawler)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    @classmethod
    def of(cls, crawler: Crawler) -> Self:
        """For an extension that is never left out."""
        extension = crawler.get_extension(cls)
        assert extension is not None, "the add-on installs it"
        return extension


class Stage(Component, ABC):
    """A pipeline that works on pages, and passes every other item on untouched.

    `needs` and `provides` name fields of the page. A crawl does not start unless the parser or an earlier
    pipeline provides what each stage needs.
    """

    needs: ClassVar[Collection[str]] = ()
    provides: ClassVar[Collection[str]] = ()

    @classmethod
    def needs_in(cls, setup: CrawlSetup) -> Collection[str]:
        """For a stage whose needs depend on the crawl's arguments."""
        return cls.needs

    def topic_arguments(self) -> ScoringArguments:
        if not isinstance(self.crawl.arguments, ScoringArguments):
            raise InputError(
                f"{type(self).__name__} needs a thesaurus; use the focused profile, or take it out."
            )
        return self.crawl.arguments

    async def process_item(self, item: Any) -> Any:
        if isinstance(item, PageItem):
            item.stages_passed.add(self)
            try:
                if waiting := self.process_page(item):
                    await waiting
            except OSError as error:
                if error.errno not in NO_ROOM:
                    raise
                self.crawl.stop_for(error)  # every later page would fail too
                raise DropItem("The disk is full.", log_level="DEBUG") from None
        return item

    @abstractmethod
    def process_page(self, page: PageItem) -> Awaitable[None] | None:
        """Changes the page in place, or raises DropItem. It may be a coroutine."""


class FinalStage(Stage):
    """A stage that also gets the pages that an earlier pipeline dropped, just before their commit."""

    def open_spider(self) -> None:
        self.crawl.final_stages.append(self._process_if_missed)

    @abstractmethod
    def process_page(self, page: PageItem) -> None: ...

    def _process_if_missed(self, visit: Visit) -> None:
        if visit.page and visit.state is State.FETCHED and self not in visit.page.stages_passed:
            try:
                self.process_page(visit.page)
            except DropItem:
                visit.page_state = PageState.DROPPED
