"""Sends every page through the pipelines, and notes on its visit what became of it."""

import logging
from typing import Any

from itemadapter import ItemAdapter, is_item
from scrapy import signals
from scrapy.crawler import Crawler
from scrapy.exceptions import DropItem
from scrapy.http import Response
from twisted.python.failure import Failure

from tucuxi_scrapy.crawling import internals
from tucuxi_scrapy.crawling.components import Component, Stage
from tucuxi_scrapy.crawling.visit import PageState, Visit
from tucuxi_scrapy.items import PageItem
from tucuxi_scrapy.job.values import item_as_json
from tucuxi_scrapy.wrappers.records import Record

logger = logging.getLogger(__name__)


class PageFlow(Component):
    """A page takes one of two ways.

    Where pages are what feeds get, the spider yields it like any item. Where the spider has a callback of its
    own, `run` sends it through the same pipelines first, so that the callback knows its score.
    """

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        # Another project's pipelines were written for its own items.
        self._stages_only = self.crawl.setup.is_external and not crawler.settings.getbool("TUCUXI_PAGE_ITEMS")
        self._has_warned = False
        crawler.signals.connect(self._scraped, signals.item_scraped)
        crawler.signals.connect(self._dropped, signals.item_dropped)
        crawler.signals.connect(self._crashed, signals.spider_error)
        crawler.signals.connect(self._crashed, signals.item_error)

    async def run(self, visit: Visit, page: PageItem) -> None:
        visit.page_state = PageState.KEPT
        try:
            if self._stages_only:
                for pipeline in internals.pipelines(self.crawler):
                    if isinstance(pipeline, Stage):
                        await pipeline.process_item(page)
            else:
                self._take_columns(page, await internals.run_pipelines(self.crawler, page))
        except DropItem as reason:
            logger.debug("Dropped %s: %s", page.url, reason)
            visit.page_state = PageState.DROPPED
        except Exception as error:
            logger.exception("Error processing %s", page.url)
            visit.defer_for(error)

    def _scraped(self, item: Any, response: Response | Failure | None) -> None:
        if not (visit := self.crawl.visit_for(response)):
            return
        page = visit.page
        if page and visit.page_state is PageState.PARSED and (item is page or page.stages_passed):
            visit.page_state = PageState.KEPT
            self._take_columns(page, item)
        elif not isinstance(item, PageItem | Record):
            visit.items.append(item_as_json(item))  # so that a feed can be written again

    def _take_columns(self, page: PageItem, output: Any) -> None:
        """From what a pipeline returned in place of the page."""
        if output is page:
            return
        if is_item(output):
            page.update(
                {
                    name: value
                    for name, value in ItemAdapter(output).items()
                    if name != "url" and (name not in page or page[name] != value)
                }
            )
        if not self._has_warned:
            self._has_warned = True
            logger.warning(
                "A pipeline returned %s for a page, so later stages skip it.", type(output).__name__
            )

    def _dropped(self, item: Any, response: Response | Failure | None) -> None:
        if (visit := self.crawl.visit_for(response)) and item is visit.page:
            visit.page_state = PageState.DROPPED

    def _crashed(self, failure: Failure, response: Response | Failure | None) -> None:
        if visit := self.crawl.visit_for(response):
            visit.defer_for(failure.value)
