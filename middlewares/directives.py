"""`noindex` and `nofollow`, from a page's meta tags and its X-Robots-Tag headers."""

from scrapy import Request
from scrapy.exceptions import IgnoreRequest
from scrapy.http import Response

from tucuxi_scrapy.crawling.components import Component
from tucuxi_scrapy.web.directives import read_directives
from tucuxi_scrapy.web.html import PageTooComplex


class DirectivesMiddleware(Component):
    def process_response(self, request: Request, response: Response) -> Response:
        visit = self.crawl.visits.get(request)
        if visit and not visit.errand and 200 <= response.status < 300:
            try:
                page = visit.parse(response)
            except PageTooComplex as error:
                raise IgnoreRequest(f"markup too complex: {error}") from None
            values = [value.decode("latin-1") for value in response.headers.getlist(b"X-Robots-Tag")]
            directives = read_directives(values + (page.robots if page else []))
            visit.noindex, visit.nofollow = directives.noindex, directives.nofollow
        return response
