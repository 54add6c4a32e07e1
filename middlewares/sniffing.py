"""Gives each response the type and the encoding that a browser would find."""

from scrapy import Request
from scrapy.http import Response

from tucuxi_scrapy.crawling.download.responses import with_type_and_encoding


class SniffingMiddleware:
    def process_response(self, request: Request, response: Response) -> Response:
        return with_type_and_encoding(response)
