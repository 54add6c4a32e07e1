"""Keeps the crawl out of the network that it runs in, and tells the frontier which hosts share a server."""

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import IgnoreRequest
from scrapy.http import Response
from scrapy.utils.httpobj import urlparse_cached

from tucuxi_scrapy.crawling import internals
from tucuxi_scrapy.crawling.components import Component
from tucuxi_scrapy.crawling.download.resolver import Resolver, checked_addresses
from tucuxi_scrapy.crawling.visit import Visit
from tucuxi_scrapy.frontier.admission import INTERNAL
from tucuxi_scrapy.web.urls.hosts import is_internal_host, is_public_address

SERVER_CONCURRENCY = 4


class AddressMiddleware(Component):
    """Refuses private addresses, by number or by name, unless the user named them as seeds or to search.

    With TUCUXI_PUBLIC_ONLY it refuses those too, for a crawl whose seeds are not the user's own.
    """

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        settings = crawler.settings
        takes_turns = settings.getbool("TUCUXI_SHARE_ADDRESSES") and settings.getfloat("DOWNLOAD_DELAY") > 0
        per_address = settings.getint("CONCURRENT_REQUESTS_PER_IP") or int(takes_turns)
        self._shares_gap = per_address > 0
        self.crawl.frontier.address_concurrency = per_address or SERVER_CONCURRENCY
        self._resolver = Resolver(settings)
        self._is_public_only = settings.getbool("TUCUXI_PUBLIC_ONLY")

    async def process_request(self, request: Request) -> Request | None:
        host, visit = _host(request), self.crawl.visit_of(request)
        if is_internal_host(host) and not self._was_named(host, visit):
            raise self._refusal(visit)
        if request.meta.get("proxy"):
            return None
        found = await self._resolver.addresses(host)
        addresses = list(filter(is_public_address, found))
        if addresses != found and self._was_named(host, visit):
            addresses = found.copy()
        if not addresses:
            raise self._refusal(visit)
        checked_addresses[request] = addresses
        # The same one, whichever answers.
        address = min(addresses, key=lambda address: (":" in address, address))
        internals.pin_address(host, address)
        if visit:
            port = None if self._shares_gap else urlparse_cached(request).port
            visit.pacing.address = f"{address} {port}" if port else address
            visit.pacing.shares_gap = self._shares_gap
            if visit.lease.address is None:
                return visit.postpone()
        return None

    def process_response(self, request: Request, response: Response) -> Response:
        if len(checked_addresses.get(request, ())) > 1:
            self._resolver.prefer(_host(request), response.ip_address)
        return response

    def process_exception(self, request: Request, exception: Exception) -> None:
        """The host may have moved."""
        self._resolver.forget(_host(request))

    def _was_named(self, host: str, visit: Visit | None) -> bool:
        if self._is_public_only:
            return False
        is_named = visit is not None and visit.policy.has_named_host and "redirects" not in visit.meta
        return is_named or self.crawl.admission.was_named(host)

    def _refusal(self, visit: Visit | None) -> IgnoreRequest:
        if not visit:
            return IgnoreRequest(INTERNAL)
        is_moved = (
            visit.policy.is_internal and "redirects" in visit.meta
        )  # and so the fault is another host's
        return visit.defer(f"it redirects to {INTERNAL}" if is_moved else INTERNAL)


def _host(request: Request) -> str:
    return urlparse_cached(request).hostname or ""
