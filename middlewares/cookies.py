"""Scrapy's cookies, kept in the frontier, so that a session outlives a crash and serves every worker."""

import json
from http.cookiejar import Cookie
from typing import Any, Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.downloadermiddlewares import cookies
from scrapy.http import Response
from scrapy.utils.httpobj import urlparse_cached

from tucuxi_scrapy.crawling.crawl import Crawl
from tucuxi_scrapy.crawling.download.pacing import PAGE_REQUESTS
from tucuxi_scrapy.frontier.base import Frontier
from tucuxi_scrapy.job.values import decode, encode
from tucuxi_scrapy.web.http.headers import merged_cookies
from tucuxi_scrapy.web.urls.hosts import registered_domain

LOG = "cookies"


class CookiesMiddleware(cookies.CookiesMiddleware):
    """An entry of the log holds all that one jar has for one site, as it then stood."""

    _frontier: Frontier
    _entries_read = 0

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        middleware = super().from_crawler(crawler)
        middleware._frontier = Crawl.of(crawler).frontier
        return middleware

    def process_request(self, request: Request) -> None:  # type: ignore[override]
        self._catch_up()
        browsers = request.headers.get("Cookie") if PAGE_REQUESTS in request.meta else None
        super().process_request(request)
        if browsers:  # which Scrapy drops. They are the newer, as a script may have set them
            request.headers["Cookie"] = merged_cookies(request.headers.get("Cookie") or b"", browsers)
        if request.cookies:
            self._store(request)

    def process_response(self, request: Request, response: Response) -> Response:  # type: ignore[override]
        if b"Set-Cookie" in response.headers:
            self._catch_up()
        super().process_response(request, response)
        if b"Set-Cookie" in response.headers:
            self._store(request)
        return response

    def _store(self, request: Request) -> None:
        name, host = request.meta.get("cookiejar"), urlparse_cached(request).hostname or ""
        site = registered_domain(host)
        try:
            entry = encode([name, site, [vars(cookie) for cookie in self._cookies(name, site)]])
        except TypeError:  # a jar named by an object is this process's alone, like its requests
            return
        self._frontier.append_log(LOG, json.dumps(entry))

    def _catch_up(self) -> None:
        for entry in self._frontier.read_log(LOG, self._entries_read):
            name, site, stored = decode(json.loads(entry))
            jar = self.jars[name].jar
            for cookie in self._cookies(name, site):
                jar.clear(cookie.domain, cookie.path, cookie.name)
            for fields in stored:
                jar.set_cookie(Cookie(rest=fields.pop("_rest"), **fields))
            self._entries_read += 1

    def _cookies(self, name: Any, site: str) -> list[Cookie]:
        ends = f".{site}", f".{site}.local"  # the latter for a host with no dot
        return [cookie for cookie in self.jars[name].jar if f".{cookie.domain}".endswith(ends)]
