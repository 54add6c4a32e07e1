"""Has a page that scripts must build rendered in a browser, and parsed again.

For an archive, any other page with scripts is loaded there too, for what it requests.
"""

import asyncio
import logging
from collections.abc import Awaitable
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
    what_to_install,
)
from tucuxi_scrapy.crawling.render.policy import Appearance, RenderingPolicy, ScriptDependence
from tucuxi_scrapy.crawling.verdicts import Verdict, verdict_on_page, wall_on
from tucuxi_scrapy.crawling.visit import Visit
from tucuxi_scrapy.items import PageItem
from tucuxi_scrapy.web.html.wall_signs import Wall
from tucuxi_scrapy.web.urls.normalising import route_of

if TYPE_CHECKING:
    from tucuxi_scrapy.crawling.render.renderer import PageRenderer

logger = logging.getLogger(__name__)


class RenderingMiddleware(Component):
    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        if self.crawl.render == "never":
            raise NotConfigured
        self._policy = RenderingPolicy(self.crawl.frontier)
        self._path = find_browser(crawler.settings.get("TUCUXI_BROWSER"))
        self._no_browser = what_to_install(crawler.settings.get("TUCUXI_BROWSER"))
        self._loads_for_archive = self.crawl.arguments.archive and self.crawl.profile.loads_for_archive
        self._under_way: set[asyncio.Future[Request | PageItem]] = set()
        crawler.signals.connect(self._abandon, downloads_abandoned)
        crawler.signals.connect(self._close, signals.spider_closed)

    async def process_response(self, request: Request, response: Response) -> Request | Response:
        visit = self.crawl.visit_of(request)
        if not visit or not (page := visit.page) or not (appearance := APPEARANCE.of(page)):
            return response
        if wall_on(page) is Wall.CHALLENGE:  # running its scripts would be a try to get past it
            return response
        dependence = _dependence_of(page, appearance)
        # What the server sends must not take the place of a page that scripts have built.
        was_rendered = visit.policy.is_revisit and self.crawl.job.was_rendered(page.url)
        is_called_for = self.crawl.render == "always" or was_rendered or route_of(request.url)
        if dependence is ScriptDependence.NO_SCRIPTS:
            return response
        if not (is_called_for or self._policy.should_render(page.url, dependence)):
            return await self._load_for_archive(visit, page) if self._loads_for_archive else response
        needs_scripts = was_rendered or Verdict.SHELL in verdict_on_page(page)
        try:
            if not self._no_browser:
                return await self._await(visit, self._renderer.render(visit, page, dependence, needs_scripts))
        except BrowserUnavailableError as error:
            self._no_browser = f"{error}; {HOW_TO_GET}"
        except NotRenderedError as error:
            if needs_scripts or not appearance.can_stand_alone:
                raise self._deferral(visit, page, f"could not be rendered: {error}") from None
            logger.info("%s is stored as it was sent, as it could not be rendered: %s", page.url, error)
            return response
        if needs_scripts or self.crawl.render == "always":
            raise self._deferral(visit, page, f"{NEEDS_BROWSER}: {self._no_browser}")
        return response

    async def _load_for_archive(self, visit: Visit, page: PageItem) -> Request | Response:
        try:
            if not self._no_browser:
                return await self._await(visit, self._renderer.load_for_archive(visit, page))
        except BrowserUnavailableError as error:
            self._no_browser = f"{error}; {HOW_TO_GET}"
        if self._loads_for_archive:
            self._loads_for_archive = False
            logger.warning("Without a browser, the archive lacks what scripts request: %s.", self._no_browser)
        return page.response

    async def _await(self, visit: Visit, work: Awaitable[Request | PageItem]) -> Request | Response:
        """A crawl that is closing does not wait for it."""
        self._under_way.add(rendering := asyncio.ensure_future(work))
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
