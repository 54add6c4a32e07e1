"""Turns the frontier's leases into requests, and finished requests into outcomes."""

import asyncio
import logging
import math
import time

from scrapy import Request, Spider, signals
from scrapy.core.scheduler import BaseScheduler
from scrapy.crawler import Crawler
from scrapy.http import Response
from scrapy.utils.asyncio import create_looping_call
from twisted.python.failure import Failure

from tucuxi_scrapy.addon import Addon
from tucuxi_scrapy.crawling import internals
from tucuxi_scrapy.crawling.components import Component
from tucuxi_scrapy.crawling.download_handler import downloads_abandoned
from tucuxi_scrapy.crawling.failures import describe, describe_status
from tucuxi_scrapy.crawling.spider_requests import SpiderRequests
from tucuxi_scrapy.crawling.visit import Visit
from tucuxi_scrapy.frontier.base import Lease, State

logger = logging.getLogger(__name__)

TICK = 0.25  # seconds between commits, at most
GRACE = 2.0  # seconds that downloads get to end, once the crawl is closing


class Scheduler(Component, BaseScheduler):
    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._frontier = self.crawl.frontier
        self._gap = crawler.settings.getfloat("DOWNLOAD_DELAY")
        # Pages that pile up before the pipelines would be fetched with no word from their links.
        # With one request at a time none does, so that the order does not depend on the machine's speed.
        at_once = crawler.settings.getint("CONCURRENT_REQUESTS")
        self._most_visits = 1 if at_once == 1 else 4 * at_once or math.inf
        self._own = SpiderRequests(crawler, self._frontier)
        self._ticks = create_looping_call(self._tick)
        self._alarm: asyncio.TimerHandle | None = None
        self._closing_since: float | None = None

    def open(self, spider: Spider) -> None:
        internals.on_request_done(self.crawler, self._done)
        self.crawler.signals.connect(self._crashed, signals.spider_error)
        self.crawler.signals.connect(self._crashed, signals.item_error)
        self._own.filter.open()
        self._ticks.start(TICK, now=False)

    def close(self, reason: str) -> None:
        self._ticks.stop()
        self._own.filter.close(reason)
        # A guest that closes itself expects to start afresh next time.
        is_over = reason == "finished" or (Addon.of(self.crawler).is_guest and reason != "shutdown")
        if self._alarm:
            self._alarm.cancel()
        with self.crawl.writing():
            self.crawl.job.set_fact("finished", is_over)
        self.crawl.commit()

    def has_pending_requests(self) -> bool:
        return bool(self.crawl.visits) or self._frontier.has_work()

    def enqueue_request(self, request: Request) -> bool:
        if visit := self.crawl.visits.get(request):  # handed back by a middleware
            if visit.state is None and request.dont_filter:
                visit.postpone()
                self._own.update(visit.lease, request)
            return visit.state is not None
        if request.errback is _ignore:  # a middleware's copy of a request for a link
            request = request.replace(errback=None)
        with self.crawl.writing():
            if self._own.add(request):
                self.crawler.stats.inc_value("scheduler/enqueued")
                return True
        return False

    def next_request(self) -> Request | None:
        if self.crawl.error or self.crawl.paused or len(self.crawl.visits) >= self._most_visits:
            return None
        with self.crawl.writing():
            while lease := self._frontier.lease():
                try:
                    request = self._request_for(lease)
                except (AttributeError, TypeError, ValueError) as error:
                    self._give_up(lease, f"the request could not be restored: {error}")
                    continue
                self.crawl.visits[request] = Visit(lease, request, self._gap)
                self.crawler.stats.inc_value("scheduler/dequeued")
                return request
            self._set_alarm()
        return None

    def _request_for(self, lease: Lease) -> Request:
        if own := self._own.request_for(lease):
            return own
        meta = {"verbatim_url": True, "download_slot": lease.host, "depth": lease.link.depth}
        return Request(lease.link.url, meta=meta | {"dont_redirect": True}, errback=_ignore, dont_filter=True)

    def _give_up(self, lease: Lease, reason: str) -> None:
        logger.warning("Dropped %s, as %s.", lease.link.url, reason)
        self.crawl.settle(Visit(lease, Request(lease.link.url), 0, state=State.FAILED, failure=reason))

    def _set_alarm(self) -> None:
        if self._alarm:
            self._alarm.cancel()
        if (seconds := self._frontier.next_wake()) is not None:
            self._alarm = asyncio.get_running_loop().call_later(
                max(seconds, 0.002), internals.wake, self.crawler
            )

    def _done(self, request: Request, result: internals.Result) -> None:
        visit = self.crawl.visits.pop(request)
        if visit.state is None:
            if isinstance(result, Failure):
                visit.end(State.FAILED, describe(result.value))
            elif isinstance(result, Request):
                visit.end(State.PASSED)
            elif 200 <= result.status < 300:
                visit.end(State.FETCHED)
            else:
                visit.end(State.FAILED, describe_status(result.status))
        self.crawl.settle(visit)
        if visit.state is not State.WAITING:
            self._own.forget(visit.lease)
        if "request" not in visit.meta:  # a pipeline's downloads are paced by the slot alone
            internals.forget_slot(self.crawler, visit.lease.host, self._gap)

    def _crashed(self, failure: Failure, response: Response | Failure | None) -> None:
        """A page that a callback or a pipeline could not handle is tried again by the next run."""
        request = getattr(response, "request", None)
        if request and (visit := self.crawl.visits.get(request)):
            visit.end(State.DEFERRED, f"could not be processed: {failure.value!r}")

    def _tick(self) -> None:
        self.crawl.commit()
        if internals.is_closing(self.crawler):
            self._closing_since = self._closing_since or time.monotonic()
            if time.monotonic() - self._closing_since > GRACE:
                self.crawler.signals.send_catch_log(downloads_abandoned)


def _ignore(failure: Failure) -> None:
    """The `failures` table has it, so it needs no traceback in the log."""
