"""Keeps the crawl out of the network that it runs in."""

from scrapy import Request
from scrapy.exceptions import CannotResolveHostError, IgnoreRequest
from scrapy.resolver import dnscache
from scrapy.utils.defer import maybe_deferred_to_future
from scrapy.utils.httpobj import urlparse_cached
from twisted.internet.abstract import isIPv6Address

from tucuxi_scrapy.component import Component
from tucuxi_scrapy.frontier.admission import INTERNAL
from tucuxi_scrapy.web.addresses import is_internal_host, is_public_address


class AddressMiddleware(Component):
    """Refuses private addresses, by number or by name, unless the user named them as seeds or to search."""

    async def process_request(self, request: Request) -> None:
        host = urlparse_cached(request).hostname or ""
        visit = self.crawl.visits.get(request)
        if self.crawl.admission.is_seeded(host) or (visit and visit.meta == {"errand": "search"}):
            return
        if is_internal_host(host):
            raise IgnoreRequest(INTERNAL)
        if request.meta.get("proxy") or isIPv6Address(host):
            return
        address = await _resolve(host)
        if not is_public_address(address):
            raise IgnoreRequest(INTERNAL)
        # The connection takes its address from this cache, so the name cannot answer differently then.
        dnscache.pop(host, None)
        dnscache[host] = address

    def process_exception(self, request: Request, exception: Exception) -> None:
        """The cache never expires, and the host may have moved."""
        dnscache.pop(urlparse_cached(request).hostname or "", None)


async def _resolve(host: str) -> str:
    from twisted.internet import reactor

    try:
        return await maybe_deferred_to_future(reactor.resolve(host))  # type: ignore[arg-type]
    except (OSError, UnicodeError) as error:
        raise CannotResolveHostError(str(error)) from None
