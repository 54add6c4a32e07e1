"""Loads archived pages in a browser that has no network, as the crawl loaded them."""

import asyncio
import hashlib
import logging
import re
from collections import deque
from collections.abc import Iterator
from pathlib import Path

from scrapy.http import Headers, Response

from tucuxi_scrapy.crawling.archive.holdings import Need
from tucuxi_scrapy.crawling.archive.page_loads import PageLoad, Sight
from tucuxi_scrapy.crawling.archive.reading import UnreadableRecordError
from tucuxi_scrapy.crawling.audit.auditor import LEADS_TO_MORE, ArchivedPage, Auditor
from tucuxi_scrapy.crawling.audit.findings import (
    FETCHED_SINCE,
    NO_PICTURE,
    NOT_LOADED,
    Lack,
    PageFindings,
    Replay,
)
from tucuxi_scrapy.crawling.audit.likeness import differences
from tucuxi_scrapy.crawling.audit.reasons import UNREADABLE, fault_of
from tucuxi_scrapy.crawling.audit.replay_resources import ReplayResources
from tucuxi_scrapy.crawling.download.responses import content_of, with_type_and_encoding
from tucuxi_scrapy.crawling.render.browser import SharedBrowser
from tucuxi_scrapy.crawling.render.installed import BrowserUnavailableError, NotRenderedError
from tucuxi_scrapy.crawling.render.recording import RecordingTab
from tucuxi_scrapy.crawling.render.window import Visitor
from tucuxi_scrapy.job.reader import Jobs
from tucuxi_scrapy.tables.output import replacing
from tucuxi_scrapy.utils.processes import cores
from tucuxi_scrapy.web.urls.normalising import origin_of

logger = logging.getLogger(__name__)

CRASHED = "it does not replay: its scripts hung, took too much memory or crashed the browser"


def replayed_findings(
    jobs: Jobs, browser_path: str, seconds: float, screenshots: Path | None
) -> Iterator[PageFindings]:
    """In the order of the pages, of which a few are open at a time."""
    with Auditor(jobs) as auditor, asyncio.Runner() as runner:
        browser = SharedBrowser(browser_path, shows_images=True)
        replayer = Replayer(auditor, browser, seconds, screenshots)
        tasks: deque[asyncio.Task[PageFindings]] = deque()
        try:
            for page in auditor.pages():
                tasks.append(runner.get_loop().create_task(replayer.examine(page)))
                if len(tasks) >= 2 * cores():
                    yield runner.run(asyncio.wait_for(tasks.popleft(), None))
            while tasks:
                yield runner.run(asyncio.wait_for(tasks.popleft(), None))
        finally:
            runner.run(_close(tasks, browser))


async def _close(tasks: deque[asyncio.Task[PageFindings]], browser: SharedBrowser) -> None:
    for task in tasks:
        task.cancel()
    await asyncio.gather(*tasks, return_exceptions=True)
    await browser.close()


class Replayer:
    def __init__(
        self, auditor: Auditor, browser: SharedBrowser, seconds: float, screenshots: Path | None
    ) -> None:
        self._auditor, self._browser = auditor, browser
        self._seconds, self._screenshots = seconds, screenshots

    async def examine(self, page: ArchivedPage) -> PageFindings:
        if not (page.is_html and page.capture) or fault_of(page.capture):
            return self._auditor.examine(page)
        needs = self._auditor.needs_of(page)
        replay = Replay(NOT_LOADED)
        try:
            load, lacks = await self._load(page, needs)
            page.log.add(page.url, page.capture, load.requests)
            found_different, replay = await self._compare(page, needs, load)
            lacks += found_different
        except UnreadableRecordError:
            lacks = [Lack(page.url, UNREADABLE)]
        except NotRenderedError:
            lacks = [Lack(None, CRASHED)]
        found = self._auditor.examine(page)
        return found._replace(lacks=list(dict.fromkeys(found.lacks + lacks)), replay=replay)

    async def _compare(
        self, page: ArchivedPage, needs: list[Need], load: PageLoad
    ) -> tuple[list[Lack], Replay]:
        """What the crawl's browser went without, and has been fetched since, is no fault of the replay."""
        if not ((seen := page.holdings.seen(page.url)) and load.sight):
            return [], Replay(NOT_LOADED if seen else NO_PICTURE)
        answered = {asked.url for asked in load.requests if asked.is_answered}
        at_crawl = filter(None, (need.request for need in page.holdings.needs_of(page.url)))
        gained = {asked.kind for asked in at_crawl if not asked.is_answered and asked.url in answered}
        if gained & (LEADS_TO_MORE | {"stylesheet"}):
            return [], Replay(FETCHED_SINCE)
        seen = seen._replace(screenshot=b"") if gained else seen
        if not differences(seen, load.sight):
            return [], Replay()
        again, _ = await self._load(page, needs)
        pictures = 0
        if (lacks := differences(seen, load.sight, again.sight)) and self._screenshots:
            pictures = _save(self._screenshots, page.url, crawl=seen, replay=load.sight)
        return lacks, Replay(pictures=pictures)

    async def _load(self, page: ArchivedPage, needs: list[Need]) -> tuple[PageLoad, list[Lack]]:
        assert page.capture
        status, headers, body = page.holdings.response(page.capture)
        user_agent = page.holdings.request_of(page.capture).agent.decode("latin-1")
        response = Response(page.url, status=status, headers=Headers(headers), body=body)
        cookies = [value.decode("latin-1") for value in response.headers.getlist("Set-Cookie")]
        resources = ReplayResources(self._auditor.collection, page.holdings, needs)
        tab = RecordingTab(page.url, content_of(with_type_and_encoding(response)).text, cookies, resources)
        try:
            async with self._browser.page(Visitor(origin_of(page.url), user_agent), tab) as window:
                await tab.render(window, self._seconds)
        except BrowserUnavailableError:
            raise
        except Exception as error:  # a driver that has died raises no Error of Playwright's
            logger.debug("Replaying %s failed: %r", page.url, error)
            raise NotRenderedError from None
        load = tab.page_load(page.url)
        unreadable = [Lack(url, UNREADABLE) for url in resources.unreadable]
        return load._replace(requests=list(map(resources.as_known, load.requests))), unreadable


def _save(folder: Path, url: str, **sights: Sight) -> int:
    """Returns the number of pictures."""
    words = re.sub(r"[^A-Za-z0-9]+", "-", url.partition("://")[2])[:100].strip("-")
    for name, sight in sights.items():
        if sight.screenshot:
            path = folder / f"{words}-{hashlib.sha256(url.encode()).hexdigest()[:8]}-{name}.jpg"
            with replacing(path) as file:
                file.write(sight.screenshot)
    return sum(bool(sight.screenshot) for sight in sights.values())
