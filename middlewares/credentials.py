"""Sends a seed's user name and password to its origin."""

from weakref import WeakKeyDictionary

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response

from tucuxi_scrapy.crawling.components import Component
from tucuxi_scrapy.web.urls import respell


class CredentialsMiddleware(Component):
    """The last before the download. It takes its headers off again, so no cache or redirect gets them."""

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._added: WeakKeyDictionary[Request, list[str]] = WeakKeyDictionary()

    def process_request(self, request: Request) -> None:
        credentials = self.crawl.admission.scope.seeds.credentials
        if credentials and (url := respell(request.url)):
            headers = {k: v for k, v in credentials.headers_for(url).items() if k not in request.headers}
            request.headers.update(headers)
            self._added[request] = list(headers)

    def process_response(self, request: Request, response: Response) -> Response:
        self._take_off(request)
        return response

    def process_exception(self, request: Request, exception: Exception) -> None:
        self._take_off(request)

    def _take_off(self, request: Request) -> None:
        for name in self._added.pop(request, ()):
            request.headers.pop(name, None)
