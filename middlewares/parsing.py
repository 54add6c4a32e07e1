"""Parses each page, once, after every other middleware has had the chance to change it."""

from scrapy import Request
from scrapy.http import Response

from tucuxi_scrapy.crawling.components import Component
from tucuxi_scrapy.crawling.visit import TOKEN
from tucuxi_scrapy.web.html.parsing import PARSING_ERRORS


class ParsingMiddleware(Component):
    async def process_response(self, request: Request, response: Response) -> Response:
        visit = self.crawl.visit_of(request)
        if visit and visit.policy.is_for_page and 200 <= response.status < 300:
            response.request = response.request or request  # a middleware may have downloaded another
            response.request.meta[TOKEN] = visit.token
            try:
                visit.page = await self.crawl.read_page(visit, response)
            except PARSING_ERRORS as error:
                raise visit.defer(f"markup too complex: {error}") from None
        return response
