"""Brings seeds into the frontier a batch at a time, so that a long list holds up no page."""

import asyncio
import logging
import time
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING

from scrapy import signals
from scrapy.crawler import Crawler
from scrapy.exceptions import DontCloseSpider

from tucuxi_scrapy.crawling.internals import wake
from tucuxi_scrapy.crawling.state import CrawlState
from tucuxi_scrapy.frontier.base import SEED_PRIORITY, Link
from tucuxi_scrapy.web.seeds.model import Seeds

if TYPE_CHECKING:
    from tucuxi_scrapy.frontier.shared_seeds import SharedSeeds

logger = logging.getLogger(__name__)

PAUSED_SECONDS = 0.5

Steps = Iterator[object]
"""Work that is done by iterating over it. It yields a future to wait for that."""


class Seeder:
    """The scope knows every seed from the start. Only their way into the frontier takes time."""

    def __init__(
        self,
        crawler: Crawler,
        crawl: CrawlState,
        shared: "SharedSeeds | None",
        follow_stored_links: Callable[[], Steps],
    ) -> None:
        self._follow_stored_links = follow_stored_links
        self._crawler, self._crawl, self._shared = crawler, crawl, shared
        self._tasks: dict[str, asyncio.Task[None]] = {}
        self._first_steps = self._queue(crawl.admission.scope.seeds, announce=False)
        next(self._first_steps, None)  # all of a short list, which then goes before anything else
        crawler.signals.connect(self._open, signals.spider_opened)
        crawler.signals.connect(self._idle, signals.spider_idle)
        crawler.signals.connect(self._close, signals.spider_closed)

    def reseed(self, seeds: Seeds) -> None:
        """Takes the seeds and directives as they now stand."""
        if not self._shared:  # or else they add to those of all workers
            self._crawl.admission.scope.set_seeds(seeds)
            with self._crawl.writing():
                self._crawl.job.set_seeds(seeds)
        self.run("queue", self._requeue(seeds))

    def run(self, name: str, steps: Steps) -> None:
        """In the background, in place of any unfinished steps of this name."""
        if earlier := self._tasks.get(name):
            earlier.cancel()
        self._tasks[name] = asyncio.ensure_future(self._take_turns(steps))

    async def _take_turns(self, steps: Steps) -> None:
        """After each step, the crawl gets as much time as the step took."""
        with self._crawl.writing():
            began = time.monotonic()
            for step in steps:
                wake(self._crawler)
                await asyncio.sleep(time.monotonic() - began)
                if isinstance(step, asyncio.Future):
                    await asyncio.gather(step, return_exceptions=True)
                while self._crawl.paused:  # perhaps for want of disk
                    await asyncio.sleep(PAUSED_SECONDS)
                began = time.monotonic()
                if self._crawl.error:
                    return
        wake(self._crawler)

    def _requeue(self, seeds: Seeds) -> Steps:
        yield from self._queue(seeds, announce=True)  # only then does a worker's scope have them
        self.run("stored links", self._follow_stored_links())

    def _queue(self, seeds: Seeds, *, announce: bool) -> Steps:
        added, self._crawl.admission.is_seeding = 0, True
        for count in self._shared.share(seeds) if self._shared else self._queue_in_job():
            added += count
            yield count
        self._crawl.admission.is_seeding = False
        if added and announce:
            logger.info("New seeds: %d", added)

    def _queue_in_job(self) -> Iterator[int]:
        while urls := self._crawl.job.take_unqueued_seeds():
            yield self._crawl.frontier.add([Link(url, SEED_PRIORITY) for url in urls])

    def _open(self) -> None:
        self.run("queue", self._first_steps)
        self.run("left out", self._crawl.link_limits.queue_kept())
        self.run("stored links", self._follow_stored_links())

    def _idle(self) -> None:
        frontier = self._crawl.frontier
        is_busy = not all(task.done() for task in self._tasks.values())
        if is_busy and not (frontier.max_pages and frontier.link_counts().fetched >= frontier.max_pages):
            raise DontCloseSpider

    def _close(self) -> None:
        for task in self._tasks.values():
            task.cancel()
