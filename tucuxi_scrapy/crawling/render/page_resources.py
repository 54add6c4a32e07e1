"""Downloads what a rendered page asks for, through the middlewares that any request passes."""

import asyncio
import logging
from collections.abc import Iterable, Iterator
from functools import partial
from http.cookiejar import Cookie
from itertools import count

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.downloadermiddlewares.cookies import CookiesMiddleware
from scrapy.exceptions import DownloadCancelledError, IgnoreRequest
from scrapy.http import Response

from tucuxi_scrapy.crawling import internals
from tucuxi_scrapy.crawling.archive.reuse import REUSE, Reuse
from tucuxi_scrapy.crawling.archiving import SHARED
from tucuxi_scrapy.crawling.download.handler import AbandonedError
from tucuxi_scrapy.crawling.download.pacing import PAGE_REQUESTS, HostRestingError, PageRequests, asked_rest
from tucuxi_scrapy.crawling.download.redirects import COOKIES
from tucuxi_scrapy.crawling.render.resources import Failure, Resource, ResourceCache, ResourceRequest
from tucuxi_scrapy.crawling.signing_in import ANONYMOUS, RENEWED, SignIn
from tucuxi_scrapy.crawling.verdicts import describe, describe_status
from tucuxi_scrapy.crawling.visit import Visit
from tucuxi_scrapy.frontier.admission import INTERNAL
from tucuxi_scrapy.web.http.framing import is_passing_failure
from tucuxi_scrapy.web.urls.hosts import is_internal_host, registered_domain
from tucuxi_scrapy.web.urls.normalising import host_of, respell

logger = logging.getLogger(__name__)

AT_ONCE = 4  # of one page's requests
MAX_BYTES = 32 * 2**20  # of one response, unless DOWNLOAD_MAXSIZE is less
_NOT_SENT = ("user-agent", "host", "connection", "content-length", "accept-encoding", "sec-", "proxy-", "if-")
_NOT_SHOWN = (
    "content-length",
    "content-encoding",
    "transfer-encoding",
    "content-disposition",
    "link",
    "refresh",
)
_slots = count()


class PageResources:
    """The browser keeps the page's cookies and follows its redirects. Each hop comes here."""

    def __init__(self, crawler: Crawler, visit: Visit, cache: ResourceCache, is_stored: bool = True) -> None:
        """`is_stored` says whether the job may keep the page that the browser builds."""
        self._is_stored = is_stored
        self._crawler, self._visit, self._cache = crawler, visit, cache
        self._host = host_of(visit.link.url)
        self._places = asyncio.Semaphore(AT_ONCE)
        self._most_bytes = min(crawler.settings.getint("DOWNLOAD_MAXSIZE") or MAX_BYTES, MAX_BYTES)
        self._requests = PageRequests()

    @property
    def is_held_up(self) -> bool:
        """Whether a request waits for its host's Crawl-delay."""
        return self._requests.waiting > 0

    def is_own(self, url: str) -> bool:
        """Whether it is on the page's site."""
        host = host_of(spelt) if (spelt := respell(url)) else ""
        return host == self._host or registered_domain(host) == registered_domain(self._host)

    def first_cookies(self, response: Response) -> list[str]:
        """Set-Cookie values that bring the browser to where the crawler stands after the page's response."""
        url, request = self._visit.link.url, self._visit.request
        lines = [line for at, line in self._visit.meta.get(COOKIES, []) if self.is_own(at)]
        if jars := self._crawler.get_downloader_middleware(CookiesMiddleware):
            lines += _for_scripts(jars.jars[request.meta.get("cookiejar")].jar, url)
        lines += [value.decode("latin-1") for value in response.headers.getlist("Set-Cookie")]
        return lines + self._users_cookies(url)

    async def download(self, wanted: ResourceRequest) -> Resource:
        if wanted.is_shared:
            return await self._cache.get((self._host, wanted.url), partial(self._download, wanted))
        return await self._download(wanted)

    def close(self) -> None:
        """What the page has not been able to ask for yet is dropped."""
        self._requests.is_closed = True

    async def _download(self, wanted: ResourceRequest) -> Resource:
        try:
            response = await self._fetch(wanted)
        except HostRestingError as error:
            return Resource.missing(Failure(describe(error), rest=error.seconds))
        except Exception as error:  # each middleware and protocol has errors of its own
            logger.debug("%s did not get %s: %s", self._visit.link.url, wanted.url, error)
            is_refused = isinstance(error, IgnoreRequest | DownloadCancelledError)
            return Resource.missing(
                Failure(describe(error), isinstance(error, AbandonedError) or not is_refused)
            )
        resource = as_resource(response)
        if RENEWED in response.flags and (cookies := self._users_cookies(response.url)):
            resource.headers["set-cookie"] = "\n".join(cookies)
        return resource

    async def _fetch(self, wanted: ResourceRequest) -> Response:
        url = respell(wanted.url)
        # That the user named a private host is no leave for other sites' scripts.
        if not url or (is_internal_host(host_of(url)) and not is_internal_host(self._host)):
            raise IgnoreRequest(INTERNAL)
        slot = f"rendering {next(_slots)}"  # a slot of its own has no delay
        meta = {
            **dict.fromkeys(("dont_redirect", "dont_retry", "allow_offsite"), True),
            **dict.fromkeys((ANONYMOUS, "dont_merge_cookies"), not self.is_own(url)),
            "cookiejar": self._visit.request.meta.get("cookiejar"),
            "download_slot": slot,
            "download_maxsize": self._most_bytes,
            PAGE_REQUESTS: self._requests,
            REUSE: Reuse(only_static=wanted.is_data and self._is_stored),
            SHARED: not wanted.is_data,
        }
        headers = {name: value for name, value in wanted.headers.items() if not name.startswith(_NOT_SENT)}
        async with self._places:
            if self._requests.is_closed:
                raise AbandonedError
            try:
                request = Request(url, method=wanted.method, headers=headers, body=wanted.body, meta=meta)
                return await self._crawler.engine.download_async(request)
            finally:
                internals.forget_slot(self._crawler, slot)

    def _users_cookies(self, url: str) -> list[str]:
        sign_in = self._crawler.get_extension(SignIn)
        return list(_for_scripts(sign_in.jars.jar_for(url), url)) if sign_in and sign_in.covers(url) else []


def _for_scripts(jar: Iterable[Cookie], url: str) -> Iterator[str]:
    """Those that a script at the URL may read. The browser needs no others, as the jars send them."""
    host = host_of(url)
    for cookie in jar:
        is_wide = cookie.domain.startswith(".")
        is_for_host = (
            f".{host}".endswith(cookie.domain) if is_wide else cookie.domain in (host, f"{host}.local")
        )
        is_hidden = "httponly" in map(str.lower, vars(cookie)["_rest"])
        if is_for_host and not is_hidden and not cookie.is_expired():
            attributes = f"; Domain={cookie.domain}" * is_wide + "; Secure" * cookie.secure
            yield f"{cookie.name}={cookie.value or ''}; Path={cookie.path}{attributes}"


def as_resource(response: Response) -> Resource:
    headers = {
        name: ("\n" if name == "set-cookie" else ", ").join(value.decode("latin-1") for value in values)
        for raw, values in response.headers.items()
        if (name := raw.decode("latin-1").lower()) not in _NOT_SHOWN
    }
    # Or Playwright would add one that lets any page read any site.
    headers.setdefault("access-control-allow-origin", "https://none.invalid")
    status = response.status
    failure = Failure(describe_status(status), is_passing_failure(status), asked_rest(response))
    return Resource(status, headers, response.body, failure if status >= 400 else None)
