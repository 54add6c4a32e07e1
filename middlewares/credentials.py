"""Sends a seed's password, and the user's cookies and headers, to their own site."""

import logging
from weakref import WeakKeyDictionary

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response

from tucuxi_scrapy.crawling.components import Component
from tucuxi_scrapy.crawling.signing_in import ANONYMOUS, RENEWED, SignIn
from tucuxi_scrapy.web.http.headers import merged_cookies
from tucuxi_scrapy.web.urls.normalising import origin_of, respell

logger = logging.getLogger(__name__)


class CredentialsMiddleware(Component):
    """The last before the download, and the first after it.

    It takes the secrets off the request and the response, so that no cache, redirect, jar or job gets them.
    """

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._sign_in = crawler.get_extension(SignIn)
        self._replaced: WeakKeyDictionary[Request, dict[str, list[bytes]]] = WeakKeyDictionary()
        self._warned: set[str] = set()

    def process_request(self, request: Request) -> None:
        logins = self.crawl.admission.scope.seeds.credentials
        if not (logins or self._sign_in) or request.meta.get(ANONYMOUS) or not (url := respell(request.url)):
            return
        headers = {k: v.encode() for k, v in logins.headers_for(url).items() if k not in request.headers}
        if self._sign_in and self._sign_in.covers(url):
            headers |= {k: v.encode() for k, v in self._sign_in.headers.headers_for(url).items()}
            session = self._sign_in.jars.header_for(url).encode("latin-1")
            if cookies := merged_cookies(
                request.headers.get("Cookie") or b"", headers.get("Cookie", b""), session
            ):
                headers["Cookie"] = cookies
        self._warn_if_withheld(url)
        self._replaced[request] = {name: request.headers.getlist(name) for name in headers}
        request.headers.update(headers)

    def process_response(self, request: Request, response: Response) -> Response:
        self._take_off(request)
        if self._sign_in and (url := self._sign_in.url_of(request)):
            if values := response.headers.pop(b"Set-Cookie", None):
                self._sign_in.jars.renew(url, [value.decode("latin-1") for value in values])
                response.flags.append(RENEWED)
            for name in self._sign_in.headers.headers_for(url):
                if not name.startswith("Content-"):  # a site may repeat or renew a token
                    response.headers.pop(name.encode(), None)
        return response

    def process_exception(self, request: Request, exception: Exception) -> None:
        self._take_off(request)

    def _take_off(self, request: Request) -> None:
        for name, values in self._replaced.pop(request, {}).items():
            request.headers.pop(name, None)
            if values:
                request.headers.setlist(name, values)

    def _warn_if_withheld(self, url: str) -> None:
        if not self._sign_in or (origin := origin_of(url)) in self._warned:
            return
        given = self._sign_in.headers.headers_for
        if not given(url) and given(url.replace("http:", "https:", 1)):
            self._warned.add(origin)
            logger.warning("Your headers go by https alone; to send them unencrypted, write [%s].", origin)
