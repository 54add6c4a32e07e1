"""Hangs up on images, audio, video, archives, fonts and executables once their headers have come."""

from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.exceptions import IgnoreRequest, StopDownload
from scrapy.http import Headers, Response

from tucuxi_scrapy.crawling.components import Component
from tucuxi_scrapy.crawling.download.responses import type_in
from tucuxi_scrapy.web.http.media import is_media


class MediaMiddleware(Component):
    """The reply goes on without its body, so the host's gap, retries and redirects work as for any other."""

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        crawler.signals.connect(self._headers_received, signals.headers_received)

    def process_response(self, request: Request, response: Response) -> Response:
        if 200 <= response.status < 300 and self._is_unwanted(request, response.headers):
            raise IgnoreRequest(f"skipped: {type_in(response.headers).essence}")
        return response

    def _headers_received(self, headers: Headers, request: Request) -> None:
        if self._is_unwanted(request, headers):
            raise StopDownload(fail=False)

    def _is_unwanted(self, request: Request, headers: Headers) -> bool:
        content_type = type_in(headers).essence
        if not content_type or not is_media(content_type, request.url):
            return False
        visit = self.crawl.visit_of(request)
        return (
            visit is not None
            and visit.policy.is_link
            and not (
                (visit.is_sitemap or visit.is_seed)
                and ("gzip" in content_type or request.url.endswith(".gz"))
            )
        )
