"""Has a page that scripts must build rendered in a browser, and parsed again."""

import asyncio
from functools import cached_property
from typing import TYPE_CHECKING

from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.exceptions import IgnoreRequest, NotConfigured
from scrapy.http import Response

from tucuxi_scrapy.crawling.components import Component
from tucuxi_scrapy.crawling.download.handler import downloads_abandoned
from tucuxi_scrapy.crawling.parser import APPEARANCE, EXTRACTION
from tucuxi_scrapy.crawling.render.installed import (
    HOW_TO_GET,
    NEEDS_BROWSER,
    BrowserUnavailableError,
    NotRenderedError,
    find_browser,
)
from tucuxi_scrapy.crawling.render.policy import Appearance, RenderingPolicy, ScriptDependence
from tucuxi_scrapy.crawling.verdicts import Verdict, verdict_on_page, wall_on
from tucuxi_scrapy.crawling.visit import Visit
from tucuxi_scrapy.items import PageItem
from tucuxi_scrapy.web.html.wall_signs import Wall

if TYPE_CHECKING:
    from tucuxi_scrapy.crawling.render.renderer import PageRenderer


class RenderingMiddleware(Component):
    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        if self.crawl.render == "never":
            raise NotConfigured
        self._policy = RenderingPolicy(self.crawl.frontier)
        self._path = find_browser(crawler.settings.get("TUCUXI_BROWSER"))
        self._no_browser = None if self._path else HOW_TO_GET
        self._under_way: set[asyncio.Task[Request | PageItem]] = set()
        crawler.signals.connect(self._abandon, downloads_abandoned)
        crawler.signals.connect(self._close, signals.spider_closed)

    async def process_response(self, request: Request, response: Response) -> Request | Response:
        visit = self.crawl.visit_of(request)
        if not visit or not (page := visit.page) or not (appearance := APPEARANCE.of(page)):
            return response
        if wall_on(page) is Wall.CHALLENGE:  # running its scripts would be a try to get past it
            return response
        dependence, is_shell = _dependence_of(page, appearance), Verdict.SHELL in verdict_on_page(page)
        if self.crawl.render != "always" and not self._policy.should_render(page.url, dependence):
            return response
        try:
            if not self._no_browser:
                return await self._render(visit, page, dependence)
        except BrowserUnavailableError as error:
            self._no_browser = f"{error}; {HOW_TO_GET}"
        except NotRenderedError as error:
            if is_shell:
                raise self._deferral(visit, page, f"could not be rendered: {error}") from None
            return response
        if is_shell or self.crawl.render == "always":
            raise self._deferral(visit, page, f"{NEEDS_BROWSER}: {self._no_browser}")
        return response

    async def _render(self, visit: Visit, page: PageItem, dependence: ScriptDependence) -> Request | Response:
        """A crawl that is closing does not wait for it."""
        self._under_way.add(
            rendering := asyncio.ensure_future(self._renderer.render(visit, page, dependence))
        )
        await asyncio.wait([rendering])
        self._under_way.discard(rendering)
        if rendering.cancelled():
            return visit.postpone()
        if isinstance(result := rendering.result(), Request):
            return result
        visit.page = result
        return result.response

    def _deferral(self, visit: Visit, plain: PageItem, reason: str) -> IgnoreRequest:
        """The page is left for the next run. Its links are followed meanwhile."""
        self.crawl.follow_links_of(visit, plain)
        return visit.defer(reason)

    @cached_property
    def _renderer(self) -> "PageRenderer":
        from tucuxi_scrapy.crawling.render.renderer import PageRenderer

        assert self._path
        return PageRenderer(self.crawler, self._path, self._policy)

    def _abandon(self) -> None:
        for rendering in self._under_way:
            rendering.cancel()

    async def _close(self) -> None:
        if "_renderer" in vars(self):
            await self._renderer.close()


def _dependence_of(page: PageItem, appearance: Appearance) -> ScriptDependence:
    """A page on which a wrapper misses a value may get it from a script."""
    extraction = EXTRACTION.of(page)
    is_lacking = extraction and extraction.needs_repair and appearance.dependence is ScriptDependence.FINISHED
    return ScriptDependence.DOUBTFUL if is_lacking else appearance.dependence
