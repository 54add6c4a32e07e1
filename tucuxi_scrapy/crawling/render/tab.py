"""Renders one page, all of whose requests are answered by the crawler."""

import asyncio
from importlib.resources import files
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from playwright.async_api import Page, Request, Route

from tucuxi_scrapy.crawling.render.activity import PageActivity
from tucuxi_scrapy.crawling.render.clock import LoadAdjustedClock
from tucuxi_scrapy.crawling.render.policy import MORE, THIN_TEXT
from tucuxi_scrapy.crawling.render.resources import Failure, Resource, ResourceRequest, ResourceSource
from tucuxi_scrapy.web.html.page import RENDERED

MAX_REQUESTS = 300
MAX_BYTES = 100 * 2**20
MAX_LENGTHENINGS = 20  # scrolls to the end, or presses of "load more"
MAX_ANSWER_SECONDS = 15  # after which a page that does not answer counts as hung
_QUIET_LOOKS = 5
_QUIET_LOOKS_IF_UNBUILT = 25  # as a script may start on a timer
_QUIET_LOOKS_BEFORE_FAILURES = 2
_LOOK_SECONDS = 0.1
_WANTED = frozenset({"document", "script", "stylesheet", "xhr", "fetch", "other"})
_METHODS = frozenset({"GET", "HEAD", "POST"})  # applications read by POST too
_READING = (files(__package__) / "reading.js").read_text("utf-8")
TOO_LATE = Failure("no reply in time")
OVER_LIMITS = Failure("past the limits on what one page may load", may_pass=False)


class RenderedPage(NamedTuple):
    html: str
    activity: PageActivity
    moved_to: str | None = None  # where a script sent the reader instead
    is_out_of_time: bool = False


class BrowserTab:
    def __init__(self, url: str, html: str, cookies: list[str], resources: ResourceSource) -> None:
        self._url, self._html, self._cookies, self._resources = url, html, cookies, resources
        self._is_served = self._is_lengthening = False
        self._moved_to: str | None = None
        self._requests = self._bytes = 0
        self._activity = PageActivity()
        self._clock = LoadAdjustedClock()

    async def render(self, page: Page, seconds: float) -> RenderedPage:
        """After its time, a page is taken as it stands. It raises if the page crashes or hangs."""
        self._page = page
        opening = page.goto(self._url, wait_until="commit", timeout=1000 * MAX_ANSWER_SECONDS)
        await asyncio.wait_for(opening, 2 * MAX_ANSWER_SECONDS)
        self._deadline = self._clock.now() + seconds
        size = await self._settle(is_first=True)
        if urlsplit(self._page.url).path != urlsplit(self._url).path:  # its router has redirected
            self._moved_to = self._moved_to or self._page.url
        self._is_lengthening = True
        await self._lengthen(size)
        for wanted in self._activity.pending:
            self._activity.failures[wanted.url] = wanted, TOO_LATE
        is_out_of_time = self._clock.now() > self._deadline
        html = "" if self._moved_to else await self._ask("html", RENDERED)
        return RenderedPage(html, self._activity, self._moved_to, is_out_of_time)

    async def _lengthen(self, size: list[int]) -> None:
        for _ in range(MAX_LENGTHENINGS):
            if self._is_over() or not (action := await self._ask("lengthen", MORE)):
                return
            if action == "pressed":
                self._activity.expect_repeats()
            before, size = size, await self._settle()
            if not self._is_over() and await self._ask("findVirtualList"):
                await self._read_virtual_list()
                return
            if size == before:
                return

    async def _read_virtual_list(self) -> None:
        """It holds only the visible rows, so they are gathered a screen at a time."""
        await self._settle()
        ends = 0
        while ends < MAX_LENGTHENINGS and not self._is_over():
            if await self._ask("gatherRows"):
                if self._activity.is_waiting:
                    await self._settle()
                continue
            ends += 1
            await self._settle()
            if not await self._ask("gatherRows"):  # or more rows have come at its end
                return

    async def _settle(self, *, is_first: bool = False) -> list[int]:
        """Waits until nothing has been asked for or added for a while. Gives the page's size."""
        activity = self._activity
        size = first = await self._look()
        quiet, requests = 0, activity.requests  # looks in a row, as time says little on a busy machine
        while not self._is_over():
            began = self._clock.now()
            await asyncio.sleep(_LOOK_SECONDS)
            is_same = size == (size := await self._look()) and requests == activity.requests
            quiet, requests = quiet + 1 if is_same and not activity.pending else 0, activity.requests
            if activity.pending and self._resources.is_held_up:  # the crawler's manners cost the page no time
                self._deadline += self._clock.now() - began
            if quiet >= _QUIET_LOOKS_BEFORE_FAILURES and activity.release_failures():
                quiet = 0
            is_unbuilt = is_first and size[1] < THIN_TEXT and (not size[1] or size[1] == first[1])
            if quiet >= (_QUIET_LOOKS_IF_UNBUILT if is_unbuilt else _QUIET_LOOKS):
                break
        return size

    async def _look(self) -> list[int]:
        size: list[int] = await self._ask("size")
        self._activity.look(size[1])
        return size

    def _is_over(self) -> bool:
        return bool(self._moved_to) or self._clock.now() > self._deadline

    async def _ask(self, action: str, argument: str = "") -> Any:
        """A synchronous request stops the page, which has not hung while that waits for its turn."""
        asking = asyncio.ensure_future(self._page.evaluate(_READING, [action, argument]))
        try:
            seconds = 0
            while seconds < MAX_ANSWER_SECONDS:
                if (await asyncio.wait([asking], timeout=1))[0]:
                    return asking.result()
                seconds += not (self._activity.pending and self._resources.is_held_up)
            raise TimeoutError
        finally:
            asking.cancel()

    async def answer(self, route: Route, request: Request) -> None:
        if request.is_navigation_request() and (
            request.frame.parent_frame is None or request.method != "GET"
        ):
            await self._navigate(route, request)
            return
        headers, body = await request.all_headers(), request.post_data_buffer
        wanted = ResourceRequest(request.url, request.method, headers, body, request.resource_type)
        if not (resource := await self.resource(wanted)):
            return
        if request.failure:  # a script has given up on it
            self._activity.failures[wanted.url] = wanted, TOO_LATE
        if resource.status:
            await route.fulfill(status=resource.status, headers=resource.headers, body=resource.body)
        else:
            await route.abort("blockedbyclient")

    async def _navigate(self, route: Route, request: Request) -> None:
        """The page stays where it is. Where a script would take it is visited in its own turn."""
        if not self._is_served:
            self._is_served = True
            await route.fulfill(
                body=self._html.encode(errors="replace"),
                content_type="text/html; charset=utf-8",
                headers={"set-cookie": "\n".join(self._cookies)} if self._cookies else None,
            )
            return
        is_redirect = (
            request.frame is self._page.main_frame and request.method == "GET" and not self._is_lengthening
        )
        if is_redirect and request.url.partition("#")[0] != self._url.partition("#")[0]:
            self._moved_to = self._moved_to or request.url
        await route.fulfill(status=204)

    async def resource(self, wanted: ResourceRequest) -> Resource | None:
        """None if it is to stay unanswered, since a page might show a refusal."""
        if wanted.method not in _METHODS:
            return Resource.missing(Failure(f"the browser sends no {wanted.method} requests", may_pass=False))
        if wanted.kind not in _WANTED:
            return Resource.missing(Failure(f"the browser sends no {wanted.kind} requests", may_pass=False))
        if self._requests >= MAX_REQUESTS or self._bytes >= MAX_BYTES:
            return Resource.missing(OVER_LIMITS)
        if not self._activity.begin(wanted):
            return None
        self._requests += 1
        resource = await self._resources.download(wanted)
        self._bytes += len(resource.body)
        await self._activity.end(wanted, resource)
        return resource
