"""Downloads what a rendered page asks for, through the middlewares that any request passes."""

import asyncio
import logging
from functools import partial

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import IgnoreRequest
from scrapy.http import Response

from tucuxi_scrapy.crawling import internals
from tucuxi_scrapy.crawling.render.tab import Resource, ResourceCache, ResourceRequest
from tucuxi_scrapy.crawling.signing_in import ANONYMOUS
from tucuxi_scrapy.crawling.verdicts import describe, describe_status
from tucuxi_scrapy.crawling.visit import Visit
from tucuxi_scrapy.web.urls.hosts import is_internal_host, registered_domain
from tucuxi_scrapy.web.urls.normalising import host_of, respell

logger = logging.getLogger(__name__)

AT_ONCE = 4  # of one page's requests
MAX_REDIRECTS = 10
MAX_BYTES = 32 * 2**20  # of one response, unless DOWNLOAD_MAXSIZE is less
_REDIRECTS = (301, 302, 303, 307, 308)
_NOT_SENT = (
    "user-agent",
    "cookie",
    "host",
    "connection",
    "content-length",
    "accept-encoding",
    "sec-",
    "proxy-",
    "if-",
)
_NOT_SHOWN = (
    "content-length",
    "content-encoding",
    "transfer-encoding",
    "content-disposition",
    "link",
    "refresh",
)


class PageResources:
    """They are part of the page's visit: none waits for its turn, and the host rests after the last."""

    def __init__(self, crawler: Crawler, visit: Visit, cache: ResourceCache) -> None:
        self._crawler, self._visit, self._cache = crawler, visit, cache
        self._host = host_of(visit.link.url)
        self._site = registered_domain(self._host)
        self._places = asyncio.Semaphore(AT_ONCE)
        self._most_bytes = min(crawler.settings.getint("DOWNLOAD_MAXSIZE") or MAX_BYTES, MAX_BYTES)
        self._is_closed = False
        self.failure: str | None = None  # of something that the page asked for
        self.may_pass = False  # the failure

    async def download(self, wanted: ResourceRequest) -> Resource | None:
        """None if it is refused, or fails."""
        if wanted.is_shared:
            return await self._cache.get((self._host, wanted.url), partial(self._follow, wanted))
        return await self._follow(wanted)

    def close(self) -> None:
        """What the page has not been able to ask for yet is dropped."""
        self._is_closed = True

    async def _follow(self, wanted: ResourceRequest) -> Resource | None:
        """Redirects are followed here, since the browser would follow them by itself."""
        url = respell(wanted.url)
        for _ in range(MAX_REDIRECTS):
            if not url or not (response := await self._fetch(url, wanted)):
                break
            if response.status not in _REDIRECTS:
                return _as_resource(response)
            before, url = url, respell((response.headers.get("Location") or b"").decode("latin-1"), url)
            if url and host_of(url) != host_of(before):
                wanted = wanted._replace(headers={"accept": wanted.headers.get("accept", "*/*")})
            if response.status <= 303 and wanted.method == "POST":
                wanted = wanted._replace(method="GET", body=None)
        return None

    async def _fetch(self, url: str, wanted: ResourceRequest) -> Response | None:
        host = host_of(url)
        if is_internal_host(host) and not is_internal_host(self._host):
            return None  # that the user named it is no leave for other sites' scripts
        is_own = host == self._host or registered_domain(host) == self._site
        slot = f"{self._visit.token} {id(wanted)}"  # a slot of its own has no delay
        meta = {
            **dict.fromkeys(("dont_redirect", "dont_retry", "allow_offsite"), True),
            **dict.fromkeys((ANONYMOUS, "dont_merge_cookies"), not is_own),
            **{
                name: self._visit.request.meta[name]
                for name in ("cookiejar",)
                if name in self._visit.request.meta
            },
            "download_slot": slot,
            "download_maxsize": self._most_bytes,
        }
        headers = {name: value for name, value in wanted.headers.items() if not name.startswith(_NOT_SENT)}
        async with self._places:
            if self._is_closed:
                return None
            try:
                request = Request(url, method=wanted.method, headers=headers, body=wanted.body, meta=meta)
                if not is_own:
                    return await self._crawler.engine.download_async(request)
                response = await self._visit.pacing.download(self._crawler, request, keeps_gap=False)
            except Exception as error:  # each middleware and protocol has errors of its own
                logger.debug("%s did not get %s: %s", self._visit.link.url, url, error)
                if (is_own or wanted.is_shared) and not self.may_pass:
                    self.failure = f"{url}: {describe(error)}"
                    self.may_pass = not isinstance(error, IgnoreRequest)
                return None
            finally:
                internals.forget_slot(self._crawler, slot)
        if response.status in (429, 500, 502, 503, 504):
            self.failure, self.may_pass = f"{response.url}: {describe_status(response.status)}", True
        return response


def _as_resource(response: Response) -> Resource:
    headers = {
        name: ("\n" if name == "set-cookie" else ", ").join(value.decode("latin-1") for value in values)
        for raw, values in response.headers.items()
        if (name := raw.decode("latin-1").lower()) not in _NOT_SHOWN
    }
    # Or Playwright would add one that lets any page read any site.
    headers.setdefault("access-control-allow-origin", "https://none.invalid")
    return Resource(response.status, headers, response.body)
