"""Downloads an input file, before any crawl is there to do it."""

import asyncio
import re
import socket
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import aiohttp

from tucuxi_scrapy.errors import InputError
from tucuxi_scrapy.version import __version__
from tucuxi_scrapy.web import AGENT
from tucuxi_scrapy.web.auth.credentials import without_logins
from tucuxi_scrapy.web.http.certificates import client_context
from tucuxi_scrapy.web.urls.hosts import is_internal_host, is_public_address

MAX_BYTES = 100 * 2**20
TIMEOUT = aiohttp.ClientTimeout(total=120, connect=20, sock_read=30)

_SUFFIXES = {"text/turtle": ".ttl", "application/rdf+xml": ".rdf", "text/csv": ".csv"}


class Download(NamedTuple):
    body: bytes
    suffix: str  # that a file of its format would have
    is_public: bool
    content_type: str


def download(url: str, *, is_public: bool = False) -> Download:
    """With `is_public`, a public host named the URL, so that it may not be a private one."""
    try:
        with ThreadPoolExecutor(1) as thread:  # the caller's may be running an event loop
            return thread.submit(asyncio.run, _get(url, is_public)).result()
    except InputError as error:
        cause = str(error)
    except TimeoutError:
        cause = "it took too long"
    except aiohttp.TooManyRedirects:
        cause = "it redirects too often"
    except aiohttp.ClientProxyConnectionError as error:
        cause = f"proxy unreachable: {error.host}:{error.port}"
    except aiohttp.ClientResponseError as error:
        cause = f"HTTP {error.status}"
    except aiohttp.RedirectClientError:
        cause = "it redirects to what is not an http(s) URL"
    except (aiohttp.InvalidURL, ValueError) as error:
        cause = "its certificate is not valid" if isinstance(error, OSError) else "it is not a valid URL"
    except aiohttp.ClientError as error:
        cause = " ".join(str(error).split())[:200]
    shown, cause = without_logins(url)[:200], without_logins(cause)
    raise InputError(f"Cannot download {shown} ({cause}); check the address, or give a file.")


async def _get(url: str, is_public: bool) -> Download:
    route, body = _Route(), bytearray()
    route.is_public = is_public
    async with (
        aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(
                force_close=True, ssl=client_context(), socket_factory=route.open_socket
            ),
            middlewares=[route.send],
            headers={"User-Agent": f"{AGENT}/{__version__}"},
            timeout=TIMEOUT,
            trust_env=True,
            raise_for_status=True,
        ) as session,
        session.get(url) as response,
    ):
        async for chunk in response.content.iter_any():
            body += chunk
            if len(body) > MAX_BYTES:
                raise InputError(f"it is larger than {MAX_BYTES >> 20} MB")
    named = re.search(r"\.\w{1,8}$", (response.history or [response])[0].url.path)
    suffix = _SUFFIXES.get(response.content_type, named[0] if named else "")
    return Download(bytes(body), suffix, route.is_public, response.headers.get("Content-Type", ""))


class _Route:
    """Once on a public host, a download stays on public ones.

    The address that is judged is the one connected to, so a name cannot answer differently in between.
    """

    is_public = False
    _by_proxy = False

    async def send(
        self, request: aiohttp.ClientRequest, handler: aiohttp.ClientHandlerType
    ) -> aiohttp.ClientResponse:
        self._by_proxy = request.proxy is not None
        if self._by_proxy:
            self._step(not is_internal_host(request.url.host or ""))
        return await handler(request)

    def open_socket(self, target: aiohttp.AddrInfoType) -> socket.socket:
        family, kind, protocol, _, address = target
        if not self._by_proxy:
            self._step(is_public_address(address[0]))
        return socket.socket(family, kind, protocol)

    def _step(self, is_public: bool) -> None:
        if self.is_public and not is_public:
            raise InputError("it leads from a public host to a private address")
        self.is_public = is_public
