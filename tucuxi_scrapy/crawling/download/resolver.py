"""Finds a host's IPv4 and IPv6 addresses."""

import asyncio
import socket
import time
from itertools import chain, zip_longest
from typing import Any
from weakref import WeakKeyDictionary

from scrapy import Request
from scrapy.exceptions import CannotResolveHostError, DownloadFailedError
from scrapy.resolver import CachingHostnameResolver, CachingThreadedResolver
from scrapy.settings import BaseSettings
from scrapy.utils.datatypes import LocalCache
from scrapy.utils.misc import load_object
from twisted.internet.abstract import isIPAddress
from twisted.internet.defer import Deferred
from twisted.internet.interfaces import IResolutionReceiver
from twisted.internet.threads import deferToThread
from zope.interface import implementer

NAME_LIFETIME = 3600
NO_SUCH_NAME = {
    socket.EAI_NONAME,
    getattr(socket, "EAI_NODATA", None),
    getattr(socket, "EAI_ADDRFAMILY", None),
}

checked_addresses: WeakKeyDictionary[Request, list[str]] = WeakKeyDictionary()
"""A request connects to one of these and looks nothing up, so its name cannot answer differently then."""


class Resolver:
    """Unlike Scrapy's, it tells a name that does not exist from a failure of DNS."""

    def __init__(self, settings: BaseSettings) -> None:
        stock = CachingThreadedResolver, CachingHostnameResolver
        self._look_up = (
            _ask_system if load_object(settings["TWISTED_DNS_RESOLVER"]) in stock else _ask_reactor
        )
        self._timeout = settings.getfloat("DNS_TIMEOUT")
        self._names: LocalCache[str, tuple[list[str], float]] = LocalCache(settings.getint("DNSCACHE_SIZE"))

    async def addresses(self, host: str) -> list[str]:
        """In the order to try them: the families take turns, as either may be unreachable."""
        addresses, expires = self._names.get(host, ([], 0.0))
        if time.monotonic() < expires:
            return addresses
        if ":" in host or isIPAddress(host):
            return [host]
        try:
            answer = self._look_up(host).asFuture(asyncio.get_running_loop())
            found = sorted(set(await asyncio.wait_for(answer, self._timeout)))
        except (OSError, UnicodeError) as error:
            if isinstance(error, UnicodeError) or error.errno in NO_SUCH_NAME:
                raise CannotResolveHostError(str(error)) from None
            raise DownloadFailedError(f"DNS gave no answer ({error})") from None
        if not found:
            raise CannotResolveHostError(host)
        families = [one for one in found if ":" not in one], [one for one in found if ":" in one]
        addresses = [one for one in chain(*zip_longest(*families)) if one]
        self._names[host] = addresses, time.monotonic() + NAME_LIFETIME
        return addresses

    def prefer(self, host: str, address: object) -> None:
        """The address that answered is tried first from now on."""
        addresses, _ = self._names.get(host, ([], 0.0))
        addresses.sort(key=str(address).__ne__)

    def forget(self, host: str) -> None:
        self._names.pop(host, None)


def _ask_system(host: str) -> Deferred[list[str]]:
    answer: Deferred[Any] = deferToThread(
        socket.getaddrinfo, host, None, socket.AF_UNSPEC, socket.SOCK_STREAM
    )
    return answer.addCallback(lambda entries: [entry[4][0] for entry in entries])


def _ask_reactor(host: str) -> Deferred[list[str]]:
    """It has the project's own TWISTED_DNS_RESOLVER."""
    from twisted.internet import reactor

    reactor.nameResolver.resolveHostName(receiver := _Receiver(), host)
    return receiver.answer


@implementer(IResolutionReceiver)
class _Receiver:
    def __init__(self) -> None:
        self.answer: Deferred[list[str]] = Deferred()
        self._found: list[str] = []

    def resolutionBegan(self, resolution: object) -> None:  # noqa: N802
        pass

    def addressResolved(self, address: Any) -> None:  # noqa: N802
        self._found.append(address.host)

    def resolutionComplete(self) -> None:  # noqa: N802
        self.answer.callback(self._found)
