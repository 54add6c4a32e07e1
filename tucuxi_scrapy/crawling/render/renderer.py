"""Renders a visit's page in the crawl's browser."""

import logging
from contextlib import suppress

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import HtmlResponse, Response

from tucuxi_scrapy.crawling.archiving import Archiver
from tucuxi_scrapy.crawling.crawl import Crawl
from tucuxi_scrapy.crawling.download.pacing import MAX_REST_WAIT
from tucuxi_scrapy.crawling.download.retry_policy import RetryPolicy
from tucuxi_scrapy.crawling.parser import APPEARANCE, EXTRACTION
from tucuxi_scrapy.crawling.render.activity import PageActivity
from tucuxi_scrapy.crawling.render.browser import SharedBrowser
from tucuxi_scrapy.crawling.render.installed import BrowserUnavailableError, NotRenderedError
from tucuxi_scrapy.crawling.render.page_resources import PageResources
from tucuxi_scrapy.crawling.render.policy import (
    NO_TEXT,
    THIN_TEXT,
    RenderingPolicy,
    ScriptDependence,
    has_grown,
)
from tucuxi_scrapy.crawling.render.recording import RecordingTab, files_of
from tucuxi_scrapy.crawling.render.resources import Failure, ResourceCache
from tucuxi_scrapy.crawling.render.tab import BrowserTab, RenderedPage
from tucuxi_scrapy.crawling.render.window import Visitor
from tucuxi_scrapy.crawling.signing_in import ANONYMOUS
from tucuxi_scrapy.crawling.visit import Visit
from tucuxi_scrapy.frontier.base import RETRY_AFTER, State
from tucuxi_scrapy.items import PageItem
from tucuxi_scrapy.web.html.parsing import PARSING_ERRORS
from tucuxi_scrapy.web.urls.normalising import normalise, origin_of, route_of

logger = logging.getLogger(__name__)

TRIES = 2
LONGEST_ERROR = 500  # characters; a page that shows more after a failure has done without that request


class PageRenderer:
    def __init__(self, crawler: Crawler, browser_path: str, policy: RenderingPolicy) -> None:
        self._crawler, self._crawl, self._policy = crawler, Crawl.of(crawler), policy
        self._archiver = crawler.get_extension(Archiver) if self._crawl.profile.loads_for_archive else None
        self._browser = SharedBrowser(browser_path, shows_images=bool(self._archiver))
        self._cache = ResourceCache()
        self._retries = RetryPolicy(crawler)
        self._seconds = crawler.settings.getfloat("TUCUXI_RENDER_TIMEOUT")

    async def render(
        self, visit: Visit, plain: PageItem, dependence: ScriptDependence, needs_scripts: bool
    ) -> Request | PageItem:
        """The better page, or the next request. Raises BrowserUnavailableError or NotRenderedError."""
        rendered, resources = await self._in_browser(visit, plain, is_stored=True)
        if rendered.moved_to:
            # A page that has something to say itself is kept, and so is one that only loads itself again.
            if _characters(plain) >= THIN_TEXT or normalise(rendered.moved_to) == normalise(plain.url):
                return plain
            return visit.request.replace(url=rendered.moved_to, method="GET", body=b"")
        page = await self._parsed(visit, plain.response, rendered.html)
        if failure := _decisive_failure(rendered.activity, resources, plain, page, needs_scripts):
            return self._retry(visit, failure)
        if dependence is ScriptDependence.SHELL and not (
            _characters(page) or page.links or "<img" in rendered.html
        ):
            raise NotRenderedError("it stayed empty")
        if rendered.is_out_of_time:
            logger.warning("%s may be incomplete: it was still changing at TUCUXI_RENDER_TIMEOUT.", plain.url)
        self._policy.learn(plain.url, dependence, _is_worth_it(plain, page))
        self._crawler.stats.inc_value("tucuxi/rendered")
        if self._crawl.render != "always" and not _adds_anything(plain, page):
            return plain
        page.fetched_at, page.extra = plain.fetched_at, plain.extra | {"rendered": True}
        if "requisites" in plain.parts:  # the archive has the page as it was sent
            visit.requisites += page.parts["requisites"]
            page.parts["requisites"] = plain.parts["requisites"]
        return page

    async def load_for_archive(self, visit: Visit, plain: PageItem) -> PageItem:
        """The page stays as it is. Raises BrowserUnavailableError."""
        with suppress(NotRenderedError):
            await self._in_browser(visit, plain, is_stored=False)
        return plain

    async def close(self) -> None:
        await self._browser.close()

    def _retry(self, visit: Visit, failure: Failure) -> Request:
        """Raises NotRenderedError once no try is left. Another host's long rest must not stop this one."""
        if failure.may_pass and failure.rest <= max(MAX_REST_WAIT, visit.pacing.pause):
            self._retries.after_failure(visit, failure.reason)
            visit.pacing.host_failed = False  # it has sent the page, so its other pages are still worth a try
            if visit.state is State.WAITING:
                return visit.postpone(failure.rest, RETRY_AFTER)
            visit.state = visit.failure = None  # the caller decides what becomes of the page
        raise NotRenderedError(failure.reason)

    async def _in_browser(
        self, visit: Visit, plain: PageItem, is_stored: bool
    ) -> tuple[RenderedPage, PageResources]:
        user_agent = (visit.request.headers.get("User-Agent") or b"").decode("latin-1")
        url = visit.link.url.partition("#")[0] + route_of(visit.request.url)
        account = visit.request.meta.get("cookiejar"), bool(visit.request.meta.get(ANONYMOUS))
        visitor = Visitor(origin_of(url), user_agent, account)
        for _ in range(TRIES if is_stored else 1):
            resources = PageResources(self._crawler, visit, self._cache, is_stored)
            kind = RecordingTab if self._archiver else BrowserTab
            tab = kind(url, plain.content.text, resources.first_cookies(plain.response), resources)
            try:
                async with self._browser.page(visitor, tab) as page:
                    rendered = await tab.render(page, self._seconds)
            except BrowserUnavailableError:
                raise
            except Exception as error:  # a driver that has died raises no Error of Playwright's
                logger.debug("Rendering %s failed: %r", visit.link.url, error)
                rendered = None
            finally:
                resources.close()
            self._record(visit, tab)
            if rendered:
                return rendered, resources
        raise NotRenderedError("its scripts hung, took too much memory or crashed the browser")

    def _record(self, visit: Visit, tab: BrowserTab) -> None:
        if self._archiver and isinstance(tab, RecordingTab):
            self._archiver.add_page_load(load := tab.page_load(visit.link.url))
            visit.requisites += files_of(load)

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


def _decisive_failure(
    activity: PageActivity, resources: PageResources, plain: PageItem, page: PageItem, needs_scripts: bool
) -> Failure | None:
    """The failed request for want of which the page shows an error, or is not built."""
    failures = [each for each in activity.failures.values() if each[0].kind != "stylesheet"]
    if not failures or not (appearance := APPEARANCE.of(page)):
        return None
    wanted, failure = max(failures, key=lambda f: (f[1].may_pass, resources.is_own(f[0].url), f[0].is_data))
    is_own, gain = resources.is_own(wanted.url), appearance.characters - _characters(plain)
    shows_error = activity.reaction is not None and activity.reaction < LONGEST_ERROR
    if gain - (max(activity.reaction or 0, 0) if shows_error else 0) >= THIN_TEXT:
        return None  # it got its text
    has_nothing_new = gain <= 0 and set(page.links) <= set(plain.links) and not activity.has_shown_data
    if not failure.may_pass:  # such as the 401 that any guest gets
        is_decisive = needs_scripts and (has_nothing_new or (shows_error and not activity.has_shown_data))
    elif shows_error:
        is_decisive = True
    elif needs_scripts:
        lacks_data = is_own and (not activity.has_shown_data or appearance.characters < NO_TEXT)
        is_decisive = has_nothing_new or lacks_data or appearance.is_waiting
    else:
        is_decisive = is_own and wanted.is_data and appearance.has_hole and not activity.has_shown_data
    return (
        failure._replace(reason=f"{wanted.url.partition('?')[0]}: {failure.reason}") if is_decisive else None
    )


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
