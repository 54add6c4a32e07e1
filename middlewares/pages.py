"""Sends a page through the pipelines before a spider's own callback gets it."""

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response

from tucuxi_scrapy.crawling.components import Component
from tucuxi_scrapy.crawling.page_flow import PageFlow


class PagesMiddleware(Component):
    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._flow = PageFlow.of(crawler)

    async def process_response(self, request: Request, response: Response) -> Response:
        if (visit := self.crawl.visit_of(request)) and (page := visit.page):
            assert response.request is not None
            if self.crawl.setup.yields_page(response.request.callback):
                response.meta.pop("tucuxi", None)  # copied from the last page
            else:
                await self._flow.run(visit, page)
                response.meta["tucuxi"] = dict(page)
        return response
