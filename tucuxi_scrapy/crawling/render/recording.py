"""Loads a page for the archive: with its images and fonts, and with a note of all that it asks for."""

import asyncio
from contextlib import suppress
from copy import copy

from playwright.async_api import Error, Page

from tucuxi_scrapy.crawling.archive.page_loads import BrowserRequest, PageLoad, Sight
from tucuxi_scrapy.crawling.archive.warc_index import request_digest
from tucuxi_scrapy.crawling.render.resources import Resource, ResourceRequest, ResourceSource
from tucuxi_scrapy.crawling.render.tab import (
    MAX_ANSWER_SECONDS,
    MAX_BYTES,
    OVER_LIMITS,
    TOO_LATE,
    BrowserTab,
    RenderedPage,
)
from tucuxi_scrapy.web.html.resources import MAX_REQUISITES
from tucuxi_scrapy.web.urls.normalising import respell

MAX_NOTED = 3 * MAX_REQUISITES  # requests of one page
MAX_SCREENS = 100  # through which a page is scrolled
MAX_TEXT = 2**22  # characters
_DISPLAY_AT_ONCE = 2  # which leaves the page's scripts places of their own
_DISPLAY_KINDS = frozenset({"image", "font", "texttrack", "manifest"})  # a page's text needs none of them
_FILE_KINDS = _DISPLAY_KINDS | {"script", "stylesheet", "media", "other"}
_POLL_SECONDS = 0.05


async def sight_of(page: Page) -> Sight:
    reading = page.evaluate("most => (document.body?.innerText ?? '').slice(0, most)", MAX_TEXT)
    text, screenshot = await asyncio.wait_for(reading, MAX_ANSWER_SECONDS), b""
    with suppress(Error):
        screenshot = await page.screenshot(
            type="jpeg", quality=60, caret="initial", timeout=1000 * MAX_ANSWER_SECONDS
        )
    return Sight(text, screenshot)


def files_of(load: PageLoad) -> list[str]:
    """What can be fetched without the page: not its data, which may need its scripts' headers."""
    return [each.url for each in load.requests if each.method == "GET" and each.kind in _FILE_KINDS]


class RecordingTab(BrowserTab):
    """What it does for the archive has limits and time of its own, and so costs the page's text nothing."""

    def __init__(self, url: str, html: str, cookies: list[str], resources: ResourceSource) -> None:
        super().__init__(url, html, cookies, resources)
        self._noted: dict[tuple[str, str, str], BrowserRequest] = {}
        self._sight: Sight | None = None
        self._display_places = asyncio.Semaphore(_DISPLAY_AT_ONCE)
        self._display_requests = self._display_bytes = self._display_pending = 0

    def page_load(self, url: str) -> PageLoad:
        return PageLoad(url, list(self._noted.values()), self._sight)

    async def render(self, page: Page, seconds: float) -> RenderedPage:
        self._seconds = seconds
        rendered = await super().render(page, seconds)
        activity = copy(rendered.activity)  # as it stood when the page was taken
        activity.failures = activity.failures.copy()
        with suppress(Error, TimeoutError):  # the page is built, whatever becomes of it now
            await self._scroll_through()
        return rendered._replace(activity=activity)

    async def resource(self, wanted: ResourceRequest) -> Resource | None:
        if not (url := respell(wanted.url)):
            return await super().resource(wanted)
        key = url, wanted.method, request_digest(wanted.body)
        is_private = wanted.body and "authorization" in wanted.headers
        asked = BrowserRequest(url, wanted.method, None if is_private else key[2], wanted.kind)
        if key not in self._noted and len(self._noted) < MAX_NOTED:
            self._noted[key] = asked._replace(refusal=TOO_LATE.reason)
        elif key in self._noted and self._noted[key].kind == "other":  # it was prefetched, and is now used
            self._noted[key] = self._noted[key]._replace(kind=wanted.kind)
        is_for_display = wanted.kind in _DISPLAY_KINDS
        resource = await (self._for_display(wanted) if is_for_display else super().resource(wanted))
        if resource and (noted := self._noted.get(key)) and (resource.status or not noted.status):
            is_refused = not resource.status and wanted.kind != "media"  # which is queued instead
            refusal = resource.failure.reason if resource.failure and is_refused else None
            self._noted[key] = noted._replace(status=resource.status, refusal=refusal)
        return resource

    async def _for_display(self, wanted: ResourceRequest) -> Resource:
        self._display_requests += 1
        if self._display_requests > MAX_REQUISITES:
            return Resource.missing(OVER_LIMITS)
        self._display_pending += 1
        try:
            async with self._display_places:
                if self._display_bytes >= MAX_BYTES:
                    return Resource.missing(OVER_LIMITS)
                resource = await self._resources.download(wanted)
        finally:
            self._display_pending -= 1
        self._display_bytes += len(resource.body)
        return resource

    async def _lengthen(self, size: list[int]) -> None:
        began = self._clock.now()
        if not self._moved_to:
            await self._wait_for_display(began + self._seconds)
            with suppress(Error, TimeoutError):
                self._sight = await sight_of(self._page)
        self._deadline += self._clock.now() - began
        await super()._lengthen(size)

    async def _scroll_through(self) -> None:
        """A lazy image is asked for only when it comes into view."""
        self._deadline = self._clock.now() + self._seconds
        requests = self._activity.requests
        for screen in range(MAX_SCREENS):
            if self._is_over() or not await self._ask("showScreen", str(screen)):
                break
        if requests != self._activity.requests:
            await self._settle()
        await self._wait_for_display(self._deadline)

    async def _wait_for_display(self, deadline: float) -> None:
        """What has not come by then is queued, and fetched without the browser."""
        while self._display_pending and self._clock.now() < deadline:
            await asyncio.sleep(_POLL_SECONDS)
