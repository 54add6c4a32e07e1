"""`noindex` and `nofollow`, from a page's meta tags and its X-Robots-Tag headers."""

from functools import partial

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response

from tucuxi_scrapy.crawling.components import Component
from tucuxi_scrapy.web.html.page import HtmlPage
from tucuxi_scrapy.web.http.headers import read_directives


class DirectivesMiddleware(Component):
    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._agents = self.crawl.setup.agents
        self.crawl.parser.require("robots_tags", partial(HtmlPage.robots_tags, agents=self._agents))

    def process_response(self, request: Request, response: Response) -> Response:
        if (visit := self.crawl.visit_of(request)) and (page := visit.page):
            values = [value.decode("latin-1") for value in response.headers.getlist(b"X-Robots-Tag")]
            page.noindex, page.nofollow = read_directives(
                values + (page.part("robots_tags") or []), self._agents
            )
        return response
