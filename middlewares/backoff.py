"""Slowing down, retries and `Retry-After`. The host rests in the frontier, so no other is held up."""

import logging
import time

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.downloadermiddlewares.retry import RetryMiddleware
from scrapy.exceptions import CannotResolveHostError, IgnoreRequest
from scrapy.http import Response
from scrapy.utils.misc import load_object

from tucuxi_scrapy.crawling.components import Component
from tucuxi_scrapy.crawling.download_handler import AbandonedError
from tucuxi_scrapy.crawling.failures import describe, describe_status, is_refusal
from tucuxi_scrapy.crawling.scrapy_settings import is_set
from tucuxi_scrapy.crawling.visit import Visit
from tucuxi_scrapy.frontier.base import LinkKind, State
from tucuxi_scrapy.frontier.retries import Retries, is_down
from tucuxi_scrapy.web.directives import retry_after

logger = logging.getLogger(__name__)

MOST_SLOWING = 10  # times DOWNLOAD_DELAY


class BackoffMiddleware(Component):
    """Takes the place of Scrapy's RetryMiddleware, and reads its settings."""

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        settings = crawler.settings
        is_on = settings.getbool("RETRY_ENABLED") and "RetryMiddleware" not in self.crawl.setup.turned_off
        times = settings.getint("RETRY_TIMES") if is_on else 0
        delays = settings.getfloat("TUCUXI_RETRY_DELAY"), settings.getfloat("TUCUXI_RETRY_DELAY_MAX")
        self._brief = Retries(min(times, settings.getint("TUCUXI_BRIEF_RETRY_TIMES", times)), *delays)
        steady = settings.getfloat("TUCUXI_NETWORK_RETRY_DELAY")
        self._patient = Retries(times, steady, steady) if steady else Retries(times, *delays)
        self._statuses = {int(status) for status in settings.getlist("RETRY_HTTP_CODES")}
        self._errors = tuple(map(load_object, settings.getlist("RETRY_EXCEPTIONS")))
        # For downloads that pass no scheduler, such as a files pipeline's.
        self._stock = RetryMiddleware.from_crawler(crawler) if times else None
        is_adjusted = is_set(settings, "RETRY_PRIORITY_ADJUST")
        self._adjustment = settings.getint("RETRY_PRIORITY_ADJUST") if is_adjusted else 0
        self._give_up_level = logging.getLevelName(settings["RETRY_GIVE_UP_LOG_LEVEL"])
        self._slowing = settings.getfloat("TUCUXI_DELAY_FACTOR")

    def process_request(self, request: Request) -> None:
        visit = self.crawl.visit_of(request)
        if visit and is_down(visit.lease.host_failures, self._patient):
            visit.pacing.host_failed = True
            visit.end(State.DEFERRED, "the host has stopped answering")
            raise IgnoreRequest(visit.failure)

    def process_response(self, request: Request, response: Response) -> Request | Response:
        visit = self.crawl.visit_of(request)
        if not visit:
            return self._stock.process_response(request, response) if self._stock else response
        if "cached" in response.flags:
            return response
        pacing = visit.pacing
        pacing.host_failed = False
        slowed = self._slowing * request.meta.get("download_latency", 0)
        pacing.gap = min(max(pacing.gap, slowed), MOST_SLOWING * pacing.gap)
        if response.status >= 300 and (asked := response.headers.get(b"Retry-After")):
            date = (response.headers.get(b"Date") or b"").decode("latin-1") or None
            pacing.rest(retry_after(asked.decode("latin-1"), time.time(), date) or 0, "Retry-After")
        if response.status in self._statuses:
            # One broken page is not worth a long wait, but without robots.txt the whole host is lost.
            retries = self._patient if visit.kind is LinkKind.ROBOTS else self._brief
            return self._retry(visit, describe_status(response.status), retries) or response
        return response

    def process_exception(self, request: Request, exception: Exception) -> Request | Response | None:
        visit = self.crawl.visit_of(request)
        if not visit:
            return self._stock.process_exception(request, exception) if self._stock else None
        if isinstance(exception, AbandonedError):
            return visit.postpone()
        if not isinstance(exception, self._errors):
            return None
        visit.pacing.host_failed = "download_latency" not in request.meta
        if is_refusal(exception):
            return self._retry(visit, describe(exception), None)
        is_lasting = isinstance(exception, CannotResolveHostError) or not visit.pacing.host_failed
        return self._retry(visit, describe(exception), self._brief if is_lasting else self._patient)

    def _retry(self, visit: Visit, reason: str, retries: Retries | None) -> Request | None:
        meta, lease = visit.request.meta, visit.lease
        # The tries of a host that gives no reply count for all its links, or each would wait as long again.
        tries = max(lease.attempts, lease.host_failures if visit.pacing.host_failed else 0)
        visit.attempted = True
        if retries and not meta.get("dont_retry") and tries < meta.get("max_retry_times", retries.times):
            self.crawler.stats.inc_value("retry/count")
            if adjustment := meta.get("priority_adjust", self._adjustment):
                visit.retry_priority = visit.link.priority + adjustment
            return visit.postpone(retries.wait(tries), reason)
        self.crawler.stats.inc_value("retry/max_reached")
        logger.log(self._give_up_level, "Gave up on %s: %s", visit.link.url, reason)
        visit.end(State.DEFERRED, reason)
        return None
