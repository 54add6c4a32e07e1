"""Puts the page into the transaction that ends its lease."""

from itemadapter import ItemAdapter
from scrapy.exceptions import DropItem

from tucuxi_scrapy.crawling.components import Stage
from tucuxi_scrapy.items import PageItem, content_of


class CommitPipeline(Stage):
    async def process_page(self, item: PageItem) -> None:
        visit, response = item.visit, item.response
        if visit.noindex:
            raise DropItem("The page says noindex.", log_level="DEBUG")
        visit.row = dict(ItemAdapter(item), parent=visit.link.parent)
        if self.crawl.arguments.content:
            visit.content = content_of(response, is_html=visit.page is not None)
