"""Takes the signs by which pages are grouped into documents, so that grouping need not parse them again."""

from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured

from tucuxi_scrapy.crawling.components import Stage
from tucuxi_scrapy.documents.signs import SIGNS_VERSION, no_signs, pack_signs, packed_signs_of
from tucuxi_scrapy.items import PageItem


class DocumentsPipeline(Stage):
    provides = ("signs",)

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        if not self.crawl.arguments.content:
            raise NotConfigured
        self.crawl.parser.require("signs", packed_signs_of)

    def process_page(self, page: PageItem) -> None:
        page.signs = SIGNS_VERSION, page.part("signs") or pack_signs(no_signs(page.url, page.title))
