"""Keeps a page's links, and ranks those that are to be followed."""

from itemadapter import ItemAdapter
from scrapy.crawler import Crawler

from tucuxi_scrapy.component import Stage
from tucuxi_scrapy.items import PageItem
from tucuxi_scrapy.strategies.base import Parent


class EdgesPipeline(Stage):
    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._strategy = self.crawl.arguments.make_strategy()

    async def process_page(self, item: PageItem) -> None:
        visit = item.visit
        if visit.page is None or visit.nofollow:
            return
        visit.edges = visit.page.links
        if self.crawl.arguments.follow:
            urls, visit.refused = self.crawl.admission.sift(visit.edges, visit.link.depth + 1)
            parent = Parent(visit.link, visit.page, ItemAdapter(item).get("score", 0.0))
            visit.links += self._strategy.rank(parent, urls, self.crawl.frontier)
