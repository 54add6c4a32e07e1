"""Keeps the crawl out of the network that it runs in, and tells the frontier which hosts share an address."""

import asyncio
import socket
import time

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import CannotResolveHostError, DownloadFailedError, IgnoreRequest
from scrapy.resolver import CachingThreadedResolver
from scrapy.utils.datatypes import LocalCache
from scrapy.utils.httpobj import urlparse_cached
from scrapy.utils.misc import load_object
from twisted.internet.threads import deferToThread

from tucuxi_scrapy.crawling import internals
from tucuxi_scrapy.crawling.components import Component
from tucuxi_scrapy.crawling.visit import Visit
from tucuxi_scrapy.frontier.admission import INTERNAL
from tucuxi_scrapy.frontier.base import LinkKind
from tucuxi_scrapy.web.addresses import is_internal_host, is_public_address

NAME_LIFETIME = 3600
NO_SUCH_NAME = {
    socket.EAI_NONAME,
    getattr(socket, "EAI_NODATA", None),
    getattr(socket, "EAI_ADDRFAMILY", None),
}


class AddressMiddleware(Component):
    """Refuses private addresses, by number or by name, unless the user named them as seeds or to search."""

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        settings = crawler.settings
        self._shares = settings.getbool("TUCUXI_SHARE_ADDRESSES") and settings.getfloat("DOWNLOAD_DELAY") > 0
        if per_address := settings.getint("CONCURRENT_REQUESTS_PER_IP"):
            self._shares, self.crawl.frontier.address_concurrency = True, per_address
        self._pins = load_object(settings["TWISTED_DNS_RESOLVER"]) is CachingThreadedResolver
        self._timeout = settings.getfloat("DNS_TIMEOUT")
        self._names: LocalCache[str, tuple[str, float]] = LocalCache(settings.getint("DNSCACHE_SIZE"))

    async def process_request(self, request: Request) -> Request | None:
        host, visit = urlparse_cached(request).hostname or "", self.crawl.visit_of(request)
        if is_internal_host(host):
            self._refuse_unless_named(host, visit)
        if request.meta.get("proxy"):
            return None
        address = host if ":" in host else await self._resolve(host)
        if not is_public_address(address):
            self._refuse_unless_named(host, visit)
        if self._pins:
            internals.pin_address(host, address)
        if visit and self._shares:
            visit.pacing.address = address
            if visit.lease.address is None:
                return visit.postpone()
        return None

    def process_exception(self, request: Request, exception: Exception) -> None:
        """The host may have moved."""
        self._names.pop(urlparse_cached(request).hostname or "", None)

    def _refuse_unless_named(self, host: str, visit: Visit | None) -> None:
        if not (
            self.crawl.admission.was_named(host)
            or (visit and visit.kind is LinkKind.SEARCH and "redirects" not in visit.meta)
        ):
            raise IgnoreRequest(INTERNAL)

    async def _resolve(self, host: str) -> str:
        """Unlike Scrapy's resolver, this tells a name that does not exist from a failure of DNS."""
        address, expires = self._names.get(host, ("", 0.0))
        if time.monotonic() < expires:
            return address
        look_up = deferToThread(socket.getaddrinfo, host, None, socket.AF_INET, socket.SOCK_STREAM)
        try:
            found = await asyncio.wait_for(look_up.asFuture(asyncio.get_running_loop()), self._timeout)
        except (OSError, UnicodeError) as error:
            if isinstance(error, UnicodeError) or error.errno in NO_SUCH_NAME:
                raise CannotResolveHostError(str(error)) from None
            raise DownloadFailedError(f"DNS gave no answer ({error})") from None
        address = min(str(entry[4][0]) for entry in found)  # the same one, however DNS rotates them
        self._names[host] = address, time.monotonic() + NAME_LIFETIME
        return address
