"""The machine's browser, started when it is first needed and again if it dies."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from importlib.resources import files

from playwright.async_api import Browser, BrowserContext, Error, Playwright, async_playwright

from tucuxi_scrapy.crawling.render.installed import BrowserUnavailableError, can_sandbox, lacks_sandbox
from tucuxi_scrapy.utils.processes import cores

MAX_HEAP_MB = 512  # of one page's scripts
_CLOSING_SECONDS = 5
_ARGUMENTS = [
    # No name or address resolves, so a request that was not intercepted goes nowhere.
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--no-proxy-server",
    "--disable-quic",
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--blink-settings=imagesEnabled=false",
    "--disable-gpu",
    f"--js-flags=--max-old-space-size={MAX_HEAP_MB}",
]


class SharedBrowser:
    """It is driven through a pipe, and ends when that closes, so it cannot outlive this process."""

    def __init__(self, path: str) -> None:
        self._path = path
        self._playwright: Playwright | None = None
        self._browser: Browser | None = None
        self._starting = asyncio.Lock()
        self._places = asyncio.Semaphore(2 * cores())  # a page spends most of its time waiting
        self._guard = (files(__package__) / "guard.js").read_text("utf-8")

    @asynccontextmanager
    async def context(self, user_agent: str) -> AsyncIterator[BrowserContext]:
        """One that shares nothing with any other."""
        async with self._places:
            browser = await self._started()
            context = await browser.new_context(
                user_agent=user_agent, service_workers="block", accept_downloads=False
            )
            try:
                await context.add_init_script(self._guard)
                yield context
            finally:
                try:
                    await asyncio.wait_for(context.close(), _CLOSING_SECONDS)
                except (Error, TimeoutError):
                    if browser is self._browser:
                        await self.close()

    async def close(self) -> None:
        playwright, self._playwright, self._browser = self._playwright, None, None
        if playwright:
            with suppress(Exception):  # its driver may have died
                await asyncio.wait_for(playwright.stop(), _CLOSING_SECONDS)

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
                        args=_ARGUMENTS,
                        chromium_sandbox=can_sandbox(),
                        handle_sigint=False,
                    )
                except Error as error:
                    cause = "has no sandbox here" if lacks_sandbox(error.message) else "does not start"
                    raise BrowserUnavailableError(f"{self._path} {cause}") from None
            return self._browser
