"""A window of the browser, with cookies and storage of its own. It shows one origin's pages, one at a time.

Opening a window costs more CPU than rendering most pages, so one is emptied and used again.
"""

from collections.abc import Hashable
from contextlib import suppress
from importlib.resources import files
from typing import NamedTuple, Protocol, Self

from playwright.async_api import BrowserContext, CDPSession, Error, Frame, Page, Request, Route

from tucuxi_scrapy.crawling.render.resources import Resource, ResourceRequest

MAX_PAGES = 100  # in one window, as its process does not give all memory back
_GUARD = (files(__package__) / "guard.js").read_text("utf-8")


class Visitor(NamedTuple):
    """Pages that differ in any of this never share a window, or its process."""

    origin: str
    user_agent: str
    account: Hashable = None  # whose cookies the page is given


class RequestHandler(Protocol):
    async def answer(self, route: Route, request: Request) -> None: ...

    async def resource(self, wanted: ResourceRequest) -> Resource | None: ...


class BrowserWindow:
    def __init__(self, visitor: Visitor, page: Page, devtools: CDPSession, frame_id: str) -> None:
        self.visitor, self.page, self.frame_id = visitor, page, frame_id
        self.handler: RequestHandler | None = None  # without one, every request is refused
        self._devtools = devtools
        self._pages = self._open_requests = 0
        self._has_shown_other_origin = False
        self.has_crashed = False
        page.on("framenavigated", self._note_origin)
        page.on("crash", self._note_crash)

    @classmethod
    async def open(cls, context: BrowserContext, visitor: Visitor) -> Self:
        await context.add_init_script(_GUARD)
        page = await context.new_page()
        devtools = await context.new_cdp_session(page)
        target = (await devtools.send("Target.getTargetInfo"))["targetInfo"]
        window = cls(visitor, page, devtools, target["targetId"])
        await context.route("**/*", window._answer)  # which also turns the browser's caches off
        return window

    async def empty(self) -> bool:
        """Ends the page and erases what it has stored. False if the next page could still find a trace."""
        self.handler = None
        self._pages += 1
        if self._pages >= MAX_PAGES or self._open_requests or self._has_other_storage():
            return False
        # A blank page that a script opens keeps the origin, and so can reach the tab's session storage.
        async with self.page.expect_navigation(url="about:blank", wait_until="commit"):
            await self._devtools.send("Runtime.evaluate", {"expression": "location.replace('about:blank')"})
        await self.page.evaluate("sessionStorage.clear(); name = ''")
        everything = {"origin": self.visitor.origin, "storageTypes": "all"}
        await self._devtools.send("Storage.clearDataForOrigin", everything)
        await self._devtools.send("Network.clearBrowserCookies")
        await self._devtools.send("Page.resetNavigationHistory")
        return not self._has_other_storage()

    def _has_other_storage(self) -> bool:
        return self._has_shown_other_origin or len(self.page.context.pages) > 1

    def _note_origin(self, frame: Frame) -> None:
        if frame.url.startswith("http") and not frame.url.startswith(f"{self.visitor.origin}/"):
            self._has_shown_other_origin = True

    def _note_crash(self, _: Page) -> None:
        self.has_crashed = True

    async def _answer(self, route: Route, request: Request) -> None:
        self._open_requests += 1
        try:
            with suppress(Error):  # the page may have closed
                await (self.handler.answer(route, request) if self.handler else route.abort("aborted"))
        finally:
            self._open_requests -= 1
