"""A redirect's target waits its turn in the frontier, under its own host's rules."""

from urllib.parse import quote_from_bytes

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response

from tucuxi_scrapy.crawling.components import Component
from tucuxi_scrapy.crawling.download.redirects import (
    COOKIES,
    MAX_COOKIES,
    ChainCookies,
    Redirector,
    new_cookies,
    send_cookies,
)
from tucuxi_scrapy.crawling.signing_in import RENEWED
from tucuxi_scrapy.web.urls.normalising import respell, route_of

REDIRECTS = frozenset({301, 302, 303, 307, 308})
ASCII = bytes(range(32, 127))


class RedirectMiddleware(Component):
    """For seeds, links and robots.txt. Scrapy's middleware follows the rest, with the cookies kept here."""

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._redirector = Redirector(self.crawl, crawler.settings)
        self._has_jar = crawler.settings.getbool("COOKIES_ENABLED")

    def process_request(self, request: Request) -> None:
        if not self._has_jar and (cookies := self._cookies(request)):
            send_cookies(request, cookies)

    def process_response(self, request: Request, response: Response) -> Request | Response:
        visit = self.crawl.visit_of(request)
        is_always_followed = visit is not None and not visit.policy.is_for_page
        if response.status not in REDIRECTS or (
            not is_always_followed and self._is_turned_off(request, response.status)
        ):
            request.meta.pop(COOKIES, None)
            return response
        location = response.headers.get(b"Location")
        target = respell(quote_from_bytes(location, ASCII), request.url) if location else None
        earlier = self._cookies(request)
        new = [] if request.meta.get("dont_merge_cookies") else new_cookies(response, earlier)
        carried = {COOKIES: (earlier + new)[-MAX_COOKIES:]} if earlier or new else {}
        is_renewed = RENEWED in response.flags
        if not visit or visit.policy.is_spiders:
            request.meta.update(carried)
            chain = map(respell, (request.url, *request.meta.get("redirect_urls", ())))
            if (carried or is_renewed) and target in chain:
                request.dont_filter = True  # which its redirect inherits
            return response
        target = target and target + route_of(request.url)  # as a browser keeps the fragment
        self._redirector.move(visit, target, carried, sets_cookie=bool(new) or is_renewed)
        if visit.redirected_to and not visit.refused:
            self.crawl.admission.follow_redirect(visit.link, visit.redirected_to)
        return request

    def process_exception(self, request: Request, exception: Exception) -> None:
        request.meta.pop(COOKIES, None)

    def _cookies(self, request: Request) -> ChainCookies:
        visit = self.crawl.visit_of(request)
        return request.meta.get(COOKIES) or (visit.meta.get(COOKIES, []) if visit else [])

    def _is_turned_off(self, request: Request, status: int) -> bool:
        meta, spider = request.meta, self.crawler.spider
        return (
            not self.crawler.settings.getbool("REDIRECT_ENABLED")
            or bool(meta.get("dont_redirect") or meta.get("handle_httpstatus_all"))
            or status
            in (*meta.get("handle_httpstatus_list", ()), *getattr(spider, "handle_httpstatus_list", ()))
        )
