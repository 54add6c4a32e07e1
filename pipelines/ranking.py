"""Chooses the links to follow from a page, and gives them their priorities in the frontier."""

from collections.abc import Collection

from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured

from tucuxi_scrapy.crawling.components import FinalStage
from tucuxi_scrapy.crawling.crawl import visit_stored
from tucuxi_scrapy.crawling.startup.setup import CrawlSetup
from tucuxi_scrapy.crawling.visit import Visit
from tucuxi_scrapy.frontier.base import Outcome, State
from tucuxi_scrapy.items import PageItem
from tucuxi_scrapy.web.formats.references import header_references
from tucuxi_scrapy.web.html.page import resolve
from tucuxi_scrapy.web.html.resources import resources_of
from tucuxi_scrapy.web.http.media import without_media


class RankingPipeline(FinalStage):
    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        if not self.crawl.arguments.follow:
            raise NotConfigured
        self._order = self.crawl.link_order
        # An order that goes by anchors has none for a stylesheet.
        self._all_links = crawler.settings.getbool("TUCUXI_ALL_LINKS") and "anchors" not in self._order.needs
        if self._all_links:
            self.crawl.parser.require("resources", resources_of)
        crawler.signals.connect(self._learn, visit_stored)

    @classmethod
    def needs_in(cls, setup: CrawlSetup) -> Collection[str]:
        return setup.profile.link_order.needs if setup.arguments.follow else ()

    def process_page(self, page: PageItem) -> None:
        if page.nofollow or not (visit := self.crawl.visit_for(page.response)):
            return
        links, leads = page.valid_links(), self._leads(page)
        urls = without_media([*dict.fromkeys(links + leads)] if leads else links)
        visit.links += self._order.rank(visit.link, page, self._admitted(visit, urls))
        if page.sitemaps:
            visit.add_sitemaps(self._admitted(visit, page.sitemaps))

    def _leads(self, page: PageItem) -> list[str]:
        if not self._all_links:
            return page.leads
        in_headers = resolve(header_references(page.response.headers), page.url)
        return [*in_headers, *(page.part("resources") or ()), *page.leads]

    def _admitted(self, visit: Visit, urls: list[str]) -> list[str]:
        admitted, refused = self.crawl.admission.filter_links(urls)
        visit.refused |= refused
        return admitted

    def _learn(self, visit: Visit, outcome: Outcome) -> None:
        if visit.policy.is_new_link and outcome.state is not State.FORGOTTEN:
            with self.crawl.writing():
                self._order.learn(visit)

    def close_spider(self) -> None:
        with self.crawl.writing():
            self._order.save()
