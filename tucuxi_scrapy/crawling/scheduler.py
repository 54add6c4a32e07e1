"""Turns the frontier's leases into requests, and finished requests into commits."""

import asyncio
import logging
import math
import time
from itertools import takewhile

from scrapy import Request, Spider, signals
from scrapy.core.scheduler import BaseScheduler
from scrapy.crawler import Crawler
from scrapy.exceptions import IgnoreRequest

from tucuxi_scrapy.crawling import internals
from tucuxi_scrapy.crawling.components import Component
from tucuxi_scrapy.crawling.download.handler import downloads_abandoned
from tucuxi_scrapy.crawling.download.pacing import PacingSettings
from tucuxi_scrapy.crawling.download.redirects import Redirector
from tucuxi_scrapy.crawling.download.stored_requests import StoredRequests
from tucuxi_scrapy.crawling.internals.dispatch import shorten_calls
from tucuxi_scrapy.crawling.startup.scrapy_settings import is_set
from tucuxi_scrapy.crawling.startup.stored_settings import ONLY_MISSING
from tucuxi_scrapy.crawling.visit import TOKEN, Visit
from tucuxi_scrapy.frontier.base import Lease, State
from tucuxi_scrapy.job.status import OUT_OF_TIME
from tucuxi_scrapy.utils.clock import Repeater, steady_clock
from tucuxi_scrapy.web.urls.normalising import normalise, respell

logger = logging.getLogger(__name__)

TICK = 0.25  # seconds between commits, at most
SLOW_SECONDS = 2.0
INTERRUPTIONS = ("shutdown", OUT_OF_TIME)
GRACE = 2.0  # seconds that downloads get to end, once the crawl is closing


class Scheduler(Component, BaseScheduler):
    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        settings = crawler.settings
        self._frontier = self.crawl.frontier
        self._pacing = PacingSettings(settings)
        self._is_throttled = settings.getbool("AUTOTHROTTLE_ENABLED")
        # Pages that pile up before the pipelines would be fetched before their links could change the order.
        # With one request at a time none does, so that the order does not depend on the machine's speed.
        at_once = settings.getint("CONCURRENT_REQUESTS")
        self._most_visits = 1 if at_once == 1 else 4 * at_once or math.inf
        if not is_set(settings, "CONCURRENT_REQUESTS"):
            self._most_visits = settings.getint("TUCUXI_ACTIVE_REQUESTS")
        self._slow: set[Visit] = set()  # they take no place among those, so hanging hosts hold up no others
        self._requests = StoredRequests(crawler, self._frontier)
        self._redirector = Redirector(self.crawl, settings)
        self._under_way: dict[Request, Visit] = {}  # a middleware may have changed the request's meta
        self._ticks = Repeater(self._tick, TICK)
        self._alarm: asyncio.TimerHandle | None = None
        self._closing_since: float | None = None

    def open(self, spider: Spider) -> None:
        from twisted.internet import reactor

        # Or a clock that is set back would delay every timeout.
        setattr(reactor, "seconds", steady_clock())  # noqa: B010
        shorten_calls(self.crawler, self._yields_only_its_page)
        internals.watch_requests(self.crawler, self._continue_visit, self._end_visit)
        self.crawler.signals.connect(self._note_response, signals.request_left_downloader)
        self._requests.filter.open()
        self._ticks.start()

    def close(self, reason: str) -> None:
        self._ticks.stop()
        self._requests.filter.close(reason)
        # Another project's spider resumes its job only after an interruption.
        is_over = reason == "finished" or (self.crawl.setup.is_external and reason not in INTERRUPTIONS)
        if self._alarm:
            self._alarm.cancel()
        if not self.crawler.settings.getbool(ONLY_MISSING):
            with self.crawl.writing():
                self.crawl.job.set_fact("finished", is_over)
        self.crawl.commit()

    def has_pending_requests(self) -> bool:
        return bool(self._under_way) or self._frontier.has_work()

    def enqueue_request(self, request: Request) -> bool:
        request.meta.pop(TOKEN, None)  # copied from a response
        with self.crawl.writing():
            if self._requests.add(request):
                self.crawler.stats.inc_value("scheduler/enqueued")
                return True
        return False

    def next_request(self) -> Request | None:
        if (
            self.crawl.error
            or self.crawl.paused
            or len(self._under_way) - len(self._slow) >= self._most_visits
        ):
            return None
        with self.crawl.writing():
            while lease := self._frontier.lease():
                try:
                    request = self._requests.request_for(lease)
                except (AttributeError, TypeError, ValueError) as error:
                    self._give_up(lease, f"the request could not be restored: {error}")
                    continue
                self._under_way[request] = visit = Visit(lease, request, self._pacing.start(lease, request))
                self.crawl.begin_visit(visit)
                self.crawler.stats.inc_value("scheduler/dequeued")
                return request
            self._set_alarm()
        return None

    def _give_up(self, lease: Lease, reason: str) -> None:
        logger.warning("Dropped %s, as %s.", lease.link.url, reason)
        self.crawl.commit_visit(Visit(lease, Request(lease.link.url), state=State.FAILED, failure=reason))

    def _set_alarm(self) -> None:
        if self._alarm:
            self._alarm.cancel()
        if (seconds := self._frontier.next_wake()) is not None:
            self._alarm = asyncio.get_running_loop().call_later(
                max(seconds, 0.002), internals.wake, self.crawler
            )

    def _note_response(self, request: Request) -> None:
        if visit := self.crawl.visit_named_by(request):
            visit.pacing.responded_at = time.monotonic()

    def _continue_visit(self, request: Request, returned: Request) -> bool:
        """A request that a middleware returns takes the link's next turn, or moves it to another URL."""
        visit = self._under_way[request]
        if returned is request and visit.state is not None:  # one of Tucuxi's has decided
            return True
        visit.state = visit.failure = None
        if normalise(returned.url) == normalise(request.url):
            self._requests.remember(visit.lease, returned)
            visit.postpone()
            return True
        if returned.meta.get("download_slot") == request.meta.get("download_slot"):
            returned.meta.pop("download_slot", None)  # it was chosen for the other host
        if visit.policy.is_spiders:
            return False
        try:
            self._redirector.move(
                visit, respell(returned.url), {"replacement": self._requests.dump(returned)}
            )
        except IgnoreRequest as error:
            visit.end(State.FAILED, str(error))
        return True

    def _yields_only_its_page(self, request: Request) -> bool:
        visit = self._under_way.get(request)
        return bool(visit and visit.page) and self.crawl.setup.yields_page(request.callback)

    def _end_visit(self, request: Request, result: internals.Result) -> None:
        visit = self._under_way.pop(request)
        self._slow.discard(visit)
        slot = request.meta.get("download_slot", "")
        if self._is_throttled:
            visit.pacing.gap = max(visit.pacing.gap, internals.slot_delay(self.crawler, slot))
        elif not visit.policy.is_spiders:  # a pipeline's downloads are paced by the slot alone
            internals.forget_slot(self.crawler, slot)
        self.crawl.end_visit(visit, result)
        if visit.state is not State.WAITING:
            self._requests.forget(visit.lease)

    def _note_slow_visits(self) -> None:
        since = time.monotonic() - SLOW_SECONDS
        old = takewhile(lambda visit: visit.began_at < since, self._under_way.values())
        if self._most_visits > 1 and (
            slow := {visit for visit in old if visit.pacing.responded_at is None} - self._slow
        ):
            self._slow |= slow
            internals.wake(self.crawler)

    def _tick(self) -> None:
        self.crawl.commit()
        self._note_slow_visits()
        if internals.is_closing(self.crawler):
            self._closing_since = self._closing_since or time.monotonic()
            if time.monotonic() - self._closing_since > GRACE:
                self.crawler.signals.send_catch_log(downloads_abandoned)
