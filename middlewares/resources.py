"""The last use of a page's tree, which is then freed: hundreds of pages may wait for the pipelines."""

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response

from tucuxi_scrapy.crawling.components import Component
from tucuxi_scrapy.web.formats.resources import resources_of


class ResourcesMiddleware(Component):
    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._all_links = crawler.settings.getbool("TUCUXI_ALL_LINKS") and self.crawl.arguments.follow

    def process_response(self, request: Request, response: Response) -> Response:
        visit = self.crawl.visits.get(request)
        if visit and visit.page:
            if self._all_links:
                visit.resources = resources_of(visit.page)
            visit.page.shed()
        return response
