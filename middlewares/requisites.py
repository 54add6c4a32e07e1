"""Fetches what a page needs in order to look right, so that the archive has it."""

import asyncio
import time
from urllib.parse import quote_from_bytes
from weakref import WeakValueDictionary

from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured
from scrapy.http import Response
from scrapy.utils.datatypes import LocalCache

from tucuxi_scrapy.crawling import internals
from tucuxi_scrapy.crawling.archiving import REQUISITE
from tucuxi_scrapy.crawling.components import Component
from tucuxi_scrapy.crawling.download_handler import downloads_abandoned
from tucuxi_scrapy.crawling.failures import describe, describe_status
from tucuxi_scrapy.crawling.responses import content_of
from tucuxi_scrapy.crawling.signing_in import ANONYMOUS
from tucuxi_scrapy.crawling.visit import Visit
from tucuxi_scrapy.frontier.base import queue_of
from tucuxi_scrapy.web.addresses import is_internal_host
from tucuxi_scrapy.web.directives import retry_after
from tucuxi_scrapy.web.domains import registered_domain
from tucuxi_scrapy.web.requisites import MAX_REQUISITES, requisites_of, stylesheet_requisites
from tucuxi_scrapy.web.urls import host_of, respell

REMEMBERED = 200_000  # URLs, and hosts
MAX_STEPS = 10  # redirects and imports, from the page
BUSY = (429, 503)
BUSY_SECONDS = 60.0  # for which a busy host is left alone, unless it names a time
ASCII = bytes(range(32, 127))


class RequisitesMiddleware(Component):
    """They are part of the page's visit, so no page is stored before them. A run fetches each once."""

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        if not self.crawl.arguments.archive:
            raise NotConfigured
        self.crawl.parser.require("requisites", requisites_of)
        self._asked: LocalCache[str, bool] = LocalCache(REMEMBERED)
        self._busy_until: LocalCache[str, float] = LocalCache(REMEMBERED)
        self._turns: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()
        self._under_way: set[asyncio.Task[None]] = set()
        crawler.signals.connect(self._abandon, downloads_abandoned)

    async def process_response(self, request: Request, response: Response) -> Request | Response:
        visit = self.crawl.visit_of(request)
        if not visit or not visit.page or not (urls := visit.page.parts.get("requisites")):
            return response
        if all(url in self._asked for url in urls):
            return response
        self._under_way.add(fetching := asyncio.ensure_future(self._fetch_all(visit, urls)))
        await asyncio.wait([fetching])
        self._under_way.discard(fetching)
        if fetching.cancelled():
            visit.page = None
            return visit.postpone()
        fetching.result()
        return response

    async def _fetch_all(self, visit: Visit, urls: list[str]) -> None:
        left = MAX_REQUISITES
        for _ in range(MAX_STEPS):
            new = [url for url in dict.fromkeys(urls) if url not in self._asked and _may_ask(visit, url)]
            new, left = new[:left], max(left - len(new), 0)
            for url in new:
                self._asked[url] = True
            named = await asyncio.gather(*(self._fetch(visit, url) for url in new))
            urls = [url for each in named for url in each]

    async def _fetch(self, visit: Visit, url: str) -> list[str]:
        """Returns the URLs that it leads to."""
        host, slot = queue_of(url), f"{REQUISITE} {url}"  # a slot of its own has no delay
        sites = {registered_domain(name) or name for name in map(host_of, (url, visit.link.url))}
        meta = {
            **dict.fromkeys(("dont_redirect", "dont_retry", "allow_offsite"), True),
            **dict.fromkeys((ANONYMOUS, "dont_merge_cookies"), len(sites) > 1),
            "cookiejar": visit.request.meta.get("cookiejar"),
            "download_slot": slot,
            REQUISITE: 0.0,
        }
        async with self._turns.setdefault(host, asyncio.Lock()):
            if self._busy_until.get(host, 0) > time.monotonic():
                return self._give_up(visit, url, "its host is busy")
            try:
                request = Request(url, headers={"Accept": "*/*"}, meta=meta)
                response = await self.crawler.engine.download_async(request)
            except Exception as error:  # each middleware and protocol has errors of its own
                visit.refused[url] = f"not archived: {describe(error)}"
                return []
            finally:
                internals.forget_slot(self.crawler, slot)
            self._note_reply(visit, host, response)
        if response.status in BUSY:
            return self._give_up(visit, url, describe_status(response.status))
        if 300 <= response.status < 400 and (location := response.headers.get(b"Location")):
            return [target] if (target := respell(quote_from_bytes(location, ASCII), url)) else []
        content = content_of(response)
        is_stylesheet = response.status == 200 and content.media_type == "text/css"
        return stylesheet_requisites(content.text, url) if is_stylesheet else []

    def _note_reply(self, visit: Visit, host: str, response: Response) -> None:
        rest = 0.0
        if response.status in BUSY:
            asked = (response.headers.get("Retry-After") or b"").decode("latin-1")
            rest = retry_after(asked, time.time(), None) or BUSY_SECONDS
            self._busy_until[host] = time.monotonic() + rest
        if host == visit.lease.host:
            visit.pacing.replied_at = time.monotonic()
            visit.pacing.rest(rest, "Retry-After")

    def _give_up(self, visit: Visit, url: str, reason: str) -> list[str]:
        """A later page may ask again."""
        visit.refused[url] = f"not archived: {reason}"
        self._asked.pop(url, None)
        return []

    def _abandon(self) -> None:
        for fetching in self._under_way:
            fetching.cancel()


class RequisiteGapMiddleware(Component):
    """Keeps a host's gap before and after a requisite, of which the frontier knows nothing."""

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        if not self.crawl.arguments.archive:
            raise NotConfigured
        self._delay = crawler.settings.getfloat("DOWNLOAD_DELAY")
        self._slots = crawler.settings.getdict("DOWNLOAD_SLOTS")
        # When each host last replied, and the gap that is due if that was to a requisite.
        self._last: LocalCache[str, tuple[float, float]] = LocalCache(REMEMBERED)
        crawler.signals.connect(self._note_reply, signals.request_left_downloader)

    async def process_request(self, request: Request) -> None:
        while last := self._last.get(queue_of(request.url)):
            if (left := last[0] + max(last[1], self._gap(request)) - time.monotonic()) <= 0:
                break
            await asyncio.sleep(left)

    def _note_reply(self, request: Request) -> None:
        self._last[queue_of(request.url)] = time.monotonic(), self._gap(request)

    def _gap(self, request: Request) -> float:
        if REQUISITE not in request.meta:
            return 0.0
        delay = self._slots.get(host_of(request.url), {}).get("delay", self._delay)
        return float(max(delay, request.meta[REQUISITE]))


def _may_ask(visit: Visit, url: str) -> bool:
    """That the user named a private host is no leave for other sites' pages."""
    return not is_internal_host(host_of(url)) or is_internal_host(host_of(visit.link.url))
