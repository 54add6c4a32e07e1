"""Renders a visit's page in the crawl's browser."""

import asyncio
import logging

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import HtmlResponse, Response

from tucuxi_scrapy.crawling.crawl import Crawl
from tucuxi_scrapy.crawling.download.retry_policy import RetryPolicy
from tucuxi_scrapy.crawling.parser import APPEARANCE, EXTRACTION
from tucuxi_scrapy.crawling.render.browser import SharedBrowser
from tucuxi_scrapy.crawling.render.installed import BrowserUnavailableError, NotRenderedError
from tucuxi_scrapy.crawling.render.page_resources import PageResources
from tucuxi_scrapy.crawling.render.policy import THIN_TEXT, RenderingPolicy, ScriptDependence, has_grown
from tucuxi_scrapy.crawling.render.tab import MAX_ANSWER_SECONDS, BrowserTab, RenderedPage, ResourceCache
from tucuxi_scrapy.crawling.visit import Visit
from tucuxi_scrapy.frontier.base import State
from tucuxi_scrapy.items import PageItem
from tucuxi_scrapy.web.html.parsing import PARSING_ERRORS
from tucuxi_scrapy.web.urls.normalising import normalise, route_of

logger = logging.getLogger(__name__)

TRIES = 2


class PageRenderer:
    def __init__(self, crawler: Crawler, browser_path: str, policy: RenderingPolicy) -> None:
        self._crawler, self._crawl, self._policy = crawler, Crawl.of(crawler), policy
        self._browser, self._cache = SharedBrowser(browser_path), ResourceCache()
        self._retries = RetryPolicy(crawler)
        self._seconds = crawler.settings.getfloat("TUCUXI_RENDER_TIMEOUT")

    async def render(self, visit: Visit, plain: PageItem, dependence: ScriptDependence) -> Request | PageItem:
        """The better page, or the next request. Raises BrowserUnavailableError or NotRenderedError."""
        rendered, resources = await self._in_browser(visit, plain.content.text)
        if rendered is None:
            self._policy.learn(plain.url, dependence, has_changed=False)
            raise NotRenderedError("its scripts hung or crashed the browser")
        if rendered.moved_to:
            # A page that has something to say itself is kept, and so is one that only loads itself again.
            if _characters(plain) >= THIN_TEXT or normalise(rendered.moved_to) == normalise(plain.url):
                return plain
            return visit.request.replace(url=rendered.moved_to, method="GET", body=b"")
        page = await self._parsed(visit, plain.response, rendered.html)
        is_unfinished = _characters(page) < THIN_TEXT or visit.pacing.overloaded_host
        if resources.failure and dependence is ScriptDependence.SHELL and is_unfinished:
            if resources.may_pass:
                self._retries.after_failure(visit, resources.failure)
            if visit.state is State.WAITING:
                return visit.request
            if resources.may_pass or _characters(page) <= _characters(plain):
                raise NotRenderedError(resources.failure)
        self._policy.learn(plain.url, dependence, _is_worth_it(plain, page))
        if dependence is ScriptDependence.SHELL and not (
            _characters(page) or page.links or "<img" in rendered.html
        ):
            raise NotRenderedError("it stayed empty")
        self._crawler.stats.inc_value("tucuxi/rendered")
        if self._crawl.render != "always" and not _adds_anything(plain, page):
            return plain
        page.fetched_at, page.extra = plain.fetched_at, plain.extra | {"rendered": True}
        return page

    async def close(self) -> None:
        await self._browser.close()

    async def _in_browser(self, visit: Visit, html: str) -> tuple[RenderedPage | None, PageResources]:
        user_agent = (visit.request.headers.get("User-Agent") or b"").decode("latin-1")
        url = visit.link.url.partition("#")[0] + route_of(visit.request.url)
        for _ in range(TRIES):
            resources = PageResources(self._crawler, visit, self._cache)
            tab = BrowserTab(url, html, resources.download, self._seconds)
            try:
                async with self._browser.context(user_agent) as context:
                    limit = self._seconds + 3 * MAX_ANSWER_SECONDS
                    return await asyncio.wait_for(tab.render(context), limit), resources
            except BrowserUnavailableError:
                raise
            except Exception as error:  # a driver that has died raises no Error of Playwright's
                logger.debug("Rendering %s failed: %r", visit.link.url, error)
            finally:
                resources.close()
        return None, resources

    async def _parsed(self, visit: Visit, plain: Response, html: str) -> PageItem:
        # A page that is written in a legacy encoding keeps it, as its links' queries are sent in it.
        encoding = getattr(plain, "encoding", "utf-8")
        encoding = "utf-8" if encoding.startswith("utf") or plain.body.isascii() else encoding
        headers, body = plain.headers.copy(), html.encode(encoding, "xmlcharrefreplace")
        headers["Content-Type"] = f"text/html; charset={encoding}"
        response = plain.replace(cls=HtmlResponse, body=body, headers=headers, encoding=encoding)
        try:
            return await self._crawl.read_page(visit, response)
        except PARSING_ERRORS as error:
            raise NotRenderedError(f"its markup is too complex ({error})") from None


def _characters(page: PageItem) -> int:
    return appearance.characters if (appearance := APPEARANCE.of(page)) else 0


def _values(page: PageItem) -> int:
    """How many a wrapper reads."""
    extraction = EXTRACTION.of(page)
    return sum(bool(value) for record in extraction.records for value in record.values()) if extraction else 0


def _adds_anything(plain: PageItem, rendered: PageItem) -> bool:
    has_more = _characters(rendered) != _characters(plain) or not set(rendered.links) <= set(plain.links)
    return _values(rendered) > _values(plain) or (has_more and _values(rendered) == _values(plain))


def _is_worth_it(plain: PageItem, rendered: PageItem) -> bool:
    return (
        has_grown(_characters(plain), _characters(rendered))
        or has_grown(len(plain.links), len(rendered.links))
        or _values(rendered) > _values(plain)
    )
