"""Keeps a page's hyperlinks as edges of the link graph."""

from tucuxi_scrapy.crawling.components import FinalStage
from tucuxi_scrapy.items import PageItem


class EdgesPipeline(FinalStage):
    needs = ("links",)
    provides = ("edges",)

    def process_page(self, page: PageItem) -> None:
        page.edges = [] if page.nofollow else page.valid_links()
