"""The machine's browser, started when it is first needed and again if it dies."""

import asyncio
from base64 import b64decode, b64encode
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from functools import partial
from http.client import responses
from typing import Any

import psutil
from playwright.async_api import (
    Browser,
    BrowserContext,
    CDPSession,
    Error,
    Page,
    Playwright,
    async_playwright,
)

from tucuxi_scrapy.crawling.render.installed import BrowserUnavailableError, can_sandbox, lacks_sandbox
from tucuxi_scrapy.crawling.render.resources import Resource, ResourceRequest
from tucuxi_scrapy.crawling.render.window import BrowserWindow, RequestHandler, Visitor
from tucuxi_scrapy.utils.processes import cores

MAX_HEAP_MB = 512  # of one page's scripts
MAX_PAGE_BYTES = 2**30  # with its typed arrays, its DOM and its frames
_IDLE_WINDOW_BYTES = 2**27
_WATCH_SECONDS = 0.1
_OPENING_SECONDS = 30
_CLOSING_SECONDS = 5
_DISABLED_FEATURES = (
    # Each window would start one process for its address bar, and one in reserve.
    *("WebUIOmniboxPopup", "WebUIOmniboxAimPopup", "SpareRendererForSitePerProcess"),
    "RenderDocument",  # which builds a new frame and compositor for each page
    # This list replaces Playwright's. Its interception and input rely on these being off,
    *("HttpsUpgrades", "HttpsFirstBalancedModeAutoEnable", "AvoidCorsURLLoaderRestartOnRedirect"),
    *("AvoidUnnecessaryBeforeUnloadCheckSync", "DestroyProfileOnBrowserClose", "PaintHolding"),
    "ThirdPartyStoragePartitioning",
    # and these are services that no page needs.
    *("AimEnabled", "LensOverlay", "MediaRouter", "NetworkTimeServiceQuerying", "OptimizationHints"),
    *("PreconnectToSearch", "Translate"),
)
_ARGUMENTS = [
    # No name or address resolves, so a request that was not intercepted goes nowhere.
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--no-proxy-server",
    "--disable-quic",
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--disable-gpu",
    "--force-prefers-reduced-motion",  # of the toolbar; Playwright overrides it for pages
    f"--disable-features={','.join(_DISABLED_FEATURES)}",
    f"--js-flags=--max-old-space-size={MAX_HEAP_MB}",
]


class SharedBrowser:
    """It is driven through a pipe, and ends when that closes, so it cannot outlive this process."""

    def __init__(self, path: str, *, shows_images: bool = False) -> None:
        self._path = path
        self._arguments = [*_ARGUMENTS, f"--blink-settings=imagesEnabled={str(shows_images).lower()}"]
        self._playwright: Playwright | None = None
        self._browser: Browser | None = None
        self._starting = asyncio.Lock()
        self._most_windows = 2 * cores()  # a page spends most of its time waiting
        self._places = asyncio.Semaphore(self._most_windows)
        self._busy: dict[str, BrowserWindow] = {}  # by their main frames
        self._idle: list[BrowserWindow] = []  # the one that was used longest ago first
        self._watcher: asyncio.Task[None] | None = None

    @asynccontextmanager
    async def page(self, visitor: Visitor, handler: RequestHandler) -> AsyncIterator[Page]:
        """One that finds no cookies or storage of any other."""
        async with self._places:
            window = await self._window_for(visitor)
            window.handler, self._busy[window.frame_id] = handler, window
            is_reusable = False
            try:
                yield window.page
                with suppress(Error, TimeoutError):  # the page is read, whatever it does now
                    is_reusable = await asyncio.wait_for(window.empty(), _CLOSING_SECONDS)
            except Exception:  # the next try is to have a new process
                while self._idle:
                    await self._close_context(self._idle.pop().page.context)
                raise
            finally:
                try:
                    if is_reusable:
                        self._idle.append(window)
                    else:
                        await self._close_context(window.page.context)
                finally:
                    del self._busy[window.frame_id]

    async def close(self) -> None:
        playwright, self._playwright, self._browser = self._playwright, None, None
        self._idle.clear()
        if self._watcher:
            self._watcher.cancel()
        if playwright:
            with suppress(Exception):  # its driver may have died
                await asyncio.wait_for(playwright.stop(), _CLOSING_SECONDS)

    async def _window_for(self, visitor: Visitor) -> BrowserWindow:
        browser = await self._started()
        while crashed := next((window for window in self._idle if window.has_crashed), None):
            self._idle.remove(crashed)
            await self._close_context(crashed.page.context)
        for window in reversed(self._idle):
            if window.visitor == visitor:
                self._idle.remove(window)
                return window
        if self._idle and len(self._idle) + len(self._busy) >= self._most_windows:
            await self._close_context(self._idle.pop(0).page.context)
        context = await browser.new_context(
            user_agent=visitor.user_agent, service_workers="block", accept_downloads=False
        )
        try:
            return await asyncio.wait_for(BrowserWindow.open(context, visitor), _OPENING_SECONDS)
        except BaseException:
            await self._close_context(context)
            raise

    async def _close_context(self, context: BrowserContext) -> None:
        try:
            await asyncio.wait_for(context.close(), _CLOSING_SECONDS)
        except (Error, TimeoutError):
            if context.browser is self._browser:
                await self.close()

    async def _started(self) -> Browser:
        async with self._starting:
            if not (self._browser and self._browser.is_connected()):
                await self.close()
                try:
                    self._playwright = await async_playwright().start()
                except NotImplementedError:  # the event loop that Scrapy needs there starts no process
                    raise BrowserUnavailableError(f"{self._path} cannot be driven on Windows") from None
                try:
                    self._browser = await self._playwright.chromium.launch(
                        executable_path=self._path,
                        args=self._arguments,
                        chromium_sandbox=can_sandbox(),
                        handle_sigint=False,
                    )
                except Error as error:
                    cause = "has no sandbox here" if lacks_sandbox(error.message) else "does not start"
                    raise BrowserUnavailableError(f"{self._path} {cause}") from None
                # Playwright routes no request that follows a redirect, and sends it on to the network.
                session = await self._browser.new_browser_cdp_session()
                session.on("Fetch.requestPaused", partial(self._answer_redirected, session))
                await session.send("Fetch.enable")
                self._watcher = asyncio.ensure_future(self._watch_memory(session))
            return self._browser

    async def _answer_redirected(self, session: CDPSession, event: dict[str, Any]) -> None:
        request, named = event["request"], {"requestId": event["requestId"]}
        headers = {name.lower(): value for name, value in request["headers"].items()}
        body = b"".join(b64decode(part.get("bytes", "")) for part in request.get("postDataEntries", []))
        wanted = ResourceRequest(
            request["url"], request["method"], headers, body, event["resourceType"].lower()
        )
        window = self._busy.get(event.get("frameId", ""))
        resource = (
            await window.handler.resource(wanted) if window and window.handler else Resource(0, {}, b"")
        )
        with suppress(Error):  # the page may have closed
            if resource and resource.status:
                await session.send("Fetch.fulfillRequest", named | _as_protocol_response(resource))
            elif resource:
                await session.send("Fetch.failRequest", named | {"errorReason": "BlockedByClient"})

    async def _watch_memory(self, session: CDPSession) -> None:
        """No flag limits more than the heap, and an rlimit fails on the address space that V8 reserves."""
        with suppress(Exception):  # the browser has ended
            while True:
                await asyncio.sleep(_WATCH_SECONDS)
                if self._busy:
                    processes = (await session.send("SystemInfo.getProcessInfo"))["processInfo"]
                    most_bytes = (max(len(self._busy), 1) + 0.5) * MAX_PAGE_BYTES
                    _end_largest_if_over(processes, most_bytes + len(self._idle) * _IDLE_WINDOW_BYTES)


def _as_protocol_response(resource: Resource) -> dict[str, Any]:
    headers = resource.headers.items()
    return {
        "responseCode": resource.status,
        "responsePhrase": responses.get(resource.status, "Unknown"),
        "responseHeaders": [
            {"name": name, "value": line} for name, value in headers for line in value.split("\n")
        ],
        "body": b64encode(resource.body).decode(),
    }


def _end_largest_if_over(processes: list[dict[str, Any]], most_bytes: float) -> None:
    """A page may spread over several renderers, and keep blobs in the browser's own process."""
    sizes = {process["id"]: _private_bytes(process["id"]) for process in processes}
    if not (renderers := [process["id"] for process in processes if process["type"] == "renderer"]):
        return
    largest = max(renderers, key=sizes.__getitem__)
    if sizes[largest] > MAX_PAGE_BYTES or sum(sizes.values()) > most_bytes:
        with suppress(psutil.Error):
            # In a container of its own, the browser's numbers would name other processes.
            if psutil.Process() in (renderer := psutil.Process(largest)).parents():
                renderer.kill()


def _private_bytes(pid: int) -> int:
    try:
        memory = psutil.Process(pid).memory_info()
    except psutil.Error:
        return 0
    return int(memory.rss - getattr(memory, "shared", 0))
