"""Renders one page, all of whose requests are answered by the crawler."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Hashable
from contextlib import suppress
from importlib.resources import files
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from playwright.async_api import BrowserContext, Error, Page, Request, Route

from tucuxi_scrapy.crawling.render.policy import MORE, THIN_TEXT
from tucuxi_scrapy.web.html.page import RENDERED

MAX_CACHED_BYTES = 64 * 2**20
MAX_CACHED = 5_000

MAX_REQUESTS = 300
MAX_BYTES = 100 * 2**20
MAX_LENGTHENINGS = 20  # scrolls to the end, or presses of "load more"
MAX_ANSWER_SECONDS = 15  # after which a page that does not answer counts as hung
_QUIET_POLLS = 5
_QUIET_POLLS_IF_UNBUILT = 25  # as a script may start on a timer
_POLL_SECONDS = 0.1
_WANTED = frozenset({"document", "script", "stylesheet", "xhr", "fetch", "other"})
_METHODS = frozenset({"GET", "HEAD", "POST"})  # applications read by POST too
_READING = (files(__package__) / "reading.js").read_text("utf-8")


class ResourceRequest(NamedTuple):
    url: str
    method: str
    headers: dict[str, str]
    body: bytes | None
    is_shared: bool  # other pages may be given the same response


class Resource(NamedTuple):
    status: int
    headers: dict[str, str]
    body: bytes


class ResourceCache:
    """Those that were used longest ago go first. A failure is not kept."""

    def __init__(self) -> None:
        self._held: dict[Hashable, asyncio.Future[Resource | None]] = {}
        self._sizes: dict[Hashable, int] = {}

    async def get(self, key: Hashable, download: Callable[[], Awaitable[Resource | None]]) -> Resource | None:
        future = self._held.pop(key) if key in self._held else asyncio.ensure_future(download())
        self._held[key] = future
        resource = await asyncio.shield(future)
        if not resource or resource.status >= 429:
            self._held.pop(key, None)
        elif key in self._held and key not in self._sizes:
            self._sizes[key] = len(resource.body)
            while len(self._held) > MAX_CACHED or sum(self._sizes.values()) > MAX_CACHED_BYTES:
                oldest = next(iter(self._held))
                del self._held[oldest]
                self._sizes.pop(oldest, None)
        return resource


Download = Callable[[ResourceRequest], Awaitable[Resource | None]]


class RenderedPage(NamedTuple):
    html: str
    moved_to: str | None = None  # where a script sent the reader instead


class BrowserTab:
    def __init__(self, url: str, html: str, download: Download, seconds: float) -> None:
        self._url, self._html, self._download, self._seconds = url, html, download, seconds
        self._is_served = self._is_lengthening = False
        self._moved_to: str | None = None
        self._requests = self._bytes = self._pending = 0

    async def render(self, context: BrowserContext) -> RenderedPage:
        """After its time, a page is taken as it stands. It raises if the page crashes or hangs."""
        self._deadline = time.monotonic() + self._seconds
        self._page: Page = await context.new_page()
        await context.route("**/*", self._answer)
        await self._page.goto(self._url, wait_until="commit", timeout=1000 * MAX_ANSWER_SECONDS)
        size = await self._settle(is_first=True)
        if urlsplit(self._page.url).path != urlsplit(self._url).path:  # its router has redirected
            self._moved_to = self._moved_to or self._page.url
        self._is_lengthening = True
        for _ in range(MAX_LENGTHENINGS):
            if (
                self._is_over()
                or not await self._ask("lengthen", MORE)
                or size == (size := await self._settle())
            ):
                break
        return (
            RenderedPage("", self._moved_to)
            if self._moved_to
            else RenderedPage(await self._ask("html", RENDERED))
        )

    async def _settle(self, *, is_first: bool = False) -> list[int]:
        """Waits until nothing has been asked for or added for a while. Gives the page's size."""
        size = first = await self._ask("size")
        quiet, requests = 0, self._requests  # looks in a row, as time says little on a busy machine
        while not self._is_over():
            await asyncio.sleep(_POLL_SECONDS)
            is_same = size == (size := await self._ask("size")) and requests == self._requests
            quiet, requests = quiet + 1 if is_same and not self._pending else 0, self._requests
            is_unbuilt = is_first and size[1] < THIN_TEXT and (not size[1] or size[1] == first[1])
            if quiet >= (_QUIET_POLLS_IF_UNBUILT if is_unbuilt else _QUIET_POLLS):
                break
        return list(size)

    def _is_over(self) -> bool:
        return bool(self._moved_to) or time.monotonic() > self._deadline

    async def _ask(self, action: str, argument: str = "") -> Any:
        return await asyncio.wait_for(self._page.evaluate(_READING, [action, argument]), MAX_ANSWER_SECONDS)

    async def _answer(self, route: Route, request: Request) -> None:
        with suppress(Error):  # the page may have closed
            if request.is_navigation_request() and (
                request.frame.parent_frame is None or request.method != "GET"
            ):
                await self._navigate(route, request)
            elif resource := await self._resource(request):
                await route.fulfill(status=resource.status, headers=resource.headers, body=resource.body)
            else:
                await route.abort("blockedbyclient")

    async def _navigate(self, route: Route, request: Request) -> None:
        """The page stays where it is. Where a script would take it is visited in its own turn."""
        if not self._is_served:
            self._is_served = True
            await route.fulfill(
                body=self._html.encode(errors="replace"), content_type="text/html; charset=utf-8"
            )
            return
        is_redirect = (
            request.frame is self._page.main_frame and request.method == "GET" and not self._is_lengthening
        )
        if is_redirect and request.url.partition("#")[0] != self._url.partition("#")[0]:
            self._moved_to = self._moved_to or request.url
        await route.fulfill(status=204)

    async def _resource(self, request: Request) -> Resource | None:
        is_within_limits = self._requests < MAX_REQUESTS and self._bytes < MAX_BYTES
        if not (is_within_limits and request.resource_type in _WANTED and request.method in _METHODS):
            return None
        self._requests += 1
        self._pending += 1
        try:
            is_shared = request.resource_type in ("script", "stylesheet") and request.method == "GET"
            wanted = ResourceRequest(
                request.url, request.method, request.headers, request.post_data_buffer, is_shared
            )
            resource = await self._download(wanted)
        finally:
            self._pending -= 1
        self._bytes += len(resource.body) if resource else 0
        return resource
