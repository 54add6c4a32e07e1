"""Follows the links of stored pages that a change of the scope has brought into it.

The job notes the scope to which its links were held, and how far they have been looked at again. A run with
that scope does nothing here, or carries on where the last one stopped.
"""

import asyncio
from collections.abc import Generator, Iterator
from contextlib import suppress
from typing import NamedTuple

from tucuxi_scrapy.crawling.links.orders import DepthOrder
from tucuxi_scrapy.crawling.parser import ACTIONS, PageParser
from tucuxi_scrapy.crawling.startup.stored_setup import IMPORTED_FACT
from tucuxi_scrapy.crawling.state import CrawlState
from tucuxi_scrapy.frontier.admission import OUT_OF_SCOPE
from tucuxi_scrapy.frontier.base import Link, State
from tucuxi_scrapy.items import PageItem
from tucuxi_scrapy.web.html.parsing import PARSING_ERRORS
from tucuxi_scrapy.web.http.media import without_media

FACT = "followed links"
UNCHECKED = "it may act, and the page that would tell was not kept"
FAILURES_PER_READ = 500


class _Progress(NamedTuple):
    scope: str  # its digest
    done: int  # the last row of links that was looked at
    last: int  # later rows were stored under this scope


class StoredLinks:
    def __init__(self, crawl: CrawlState, parser: PageParser, order: DepthOrder) -> None:
        self._crawl, self._parser, self._order = crawl, parser, order
        self._job, self._frontier, self._scope = crawl.job, crawl.frontier, crawl.admission.scope

    def follow(self) -> Iterator[object]:
        """It yields after each page, and yields a future to wait for it."""
        progress, scope = _Progress(*self._job.fact(FACT, ("", 0, 0))), self._scope.digest()
        if progress.scope != scope:
            last = self._job.last_links_row()
            is_first_live_run = not progress.scope and self._job.fact(IMPORTED_FACT)  # which widens nothing
            progress = _Progress(scope, last if is_first_live_run else -1, last)
            self._job.set_fact(FACT, progress)
        if progress.done < 0:
            yield from self._requeue_refused()
            self._job.set_fact(FACT, progress := progress._replace(done=0))
        while row := self._job.links_row_after(progress.done, progress.last):
            number, source, targets = row
            yield from self._follow_page(source, targets, f"{FACT} {scope}")
            self._job.set_fact(FACT, progress := progress._replace(done=number))
            yield None

    def _requeue_refused(self) -> Iterator[None]:
        """Those that were out of scope when their turn came, as a redirect's target may be."""
        for refused in self._job.failed_urls(OUT_OF_SCOPE, FAILURES_PER_READ):
            urls = list(filter(self._scope.allows, refused))
            self._frontier.requeue([Link(url) for url in urls], State.FAILED)
            for url in urls:
                self._job.clear_failure(url)
            yield None

    def _follow_page(self, source: str, targets: list[str], queued_here: str) -> Iterator[object]:
        """`queued_here` names the counters of the links to which every parent may add its evidence."""
        urls = without_media(list(filter(self._scope.allows, targets)))
        known = self._frontier.evidence(urls)
        ours = self._frontier.counters(queued_here, [url for url in known if known[url] is not None])
        urls, refused = self._crawl.admission.filter_links(u for u in urls if u not in known or u in ours)
        self._job.add_failures(refused.items())
        if not urls:
            return
        page = yield from self._read(source)
        actions = ACTIONS.of(page) or {}  # the page may have been stored before the crawl signed in
        if self._job.is_private and not page.parts:
            actions = dict.fromkeys(urls, UNCHECKED)
        self._job.add_failures((url, actions[url]) for url in urls if url in actions)
        urls = [url for url in urls if url not in actions]
        links = self._crawl.link_limits.sift(
            self._order.rank_stored(Link(source, depth=page.depth), page, urls)
        )
        self._frontier.add(links)
        self._frontier.increment_counters(queued_here, {link.url: 1 for link in links if link.evidence})

    def _read(self, url: str) -> Generator[object, None, PageItem]:
        """As much of the page as the job has, which is only its links if it said noindex."""
        if not (stored := self._job.page(url)):
            return PageItem(url, depth=self._depth_of(url))
        page = PageItem(url, language=stored.language, depth=stored.depth, score=stored.score)
        page.concepts = self._job.concepts_of(stored.id)
        if (content := self._job.content(stored.id)) and content.is_html:
            yield (parts := asyncio.ensure_future(self._parser.parts_of(url, content)))
            with suppress(*PARSING_ERRORS):
                page.parts = parts.result()
        return page

    def _depth_of(self, url: str) -> int:
        if url in self._scope.seeds:
            return 0
        depth = self._job.queued_depth(url)
        return self._crawl.link_limits.least_depth(url) if depth is None else depth
