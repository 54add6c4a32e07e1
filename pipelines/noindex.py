"""Keeps a page that says `noindex` out of the job and of feeds. Its links are still followed."""

from scrapy.exceptions import DropItem

from tucuxi_scrapy.crawling.components import FinalStage
from tucuxi_scrapy.items import PageItem


class NoindexPipeline(FinalStage):
    def process_page(self, page: PageItem) -> None:
        if page.noindex:
            raise DropItem("The page says noindex.", log_level="DEBUG")
