"""Keeps a page that says `noindex` out of the job and of feeds. Its links are still followed."""

from scrapy.exceptions import DropItem

from tucuxi_scrapy.crawling.components import FinalStage
from tucuxi_scrapy.items import PageItem
from tucuxi_scrapy.job.status import NOFOLLOW_PAGES, NOINDEX_PAGES


class NoindexPipeline(FinalStage):
    def process_page(self, page: PageItem) -> None:
        if page.nofollow and page.links and self.crawl.arguments.follow:
            self.crawler.stats.inc_value(NOFOLLOW_PAGES)
        if page.noindex:
            self.crawler.stats.inc_value(NOINDEX_PAGES)
            raise DropItem("The page says noindex.", log_level="DEBUG")
