"""Retries and `Retry-After`. The host rests in the frontier, so no other host is held up."""

import time

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response
from scrapy.utils.misc import load_object

from tucuxi_scrapy.component import Component
from tucuxi_scrapy.failures import describe, describe_status, is_certificate_error
from tucuxi_scrapy.frontier.base import State
from tucuxi_scrapy.handler import AbandonedError
from tucuxi_scrapy.visit import Visit
from tucuxi_scrapy.web.directives import retry_after


class BackoffMiddleware(Component):
    """Takes the place of Scrapy's RetryMiddleware, and reads its settings."""

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        settings = crawler.settings
        self._retries = settings.getint("RETRY_TIMES") if settings.getbool("RETRY_ENABLED") else 0
        self._statuses = {int(status) for status in settings.getlist("RETRY_HTTP_CODES")}
        self._errors = tuple(map(load_object, settings.getlist("RETRY_EXCEPTIONS")))
        self._first_wait = settings.getfloat("TUCUXI_RETRY_DELAY")
        self._longest_wait = settings.getfloat("TUCUXI_RETRY_DELAY_MAX")

    def process_response(self, request: Request, response: Response) -> Request | Response:
        visit = self.crawl.visits.get(request)
        if not visit or "cached" in response.flags:
            return response
        visit.replied_at = time.monotonic()
        if response.status >= 300 and (asked := response.headers.get(b"Retry-After")):
            date = (response.headers.get(b"Date") or b"").decode("latin-1")
            visit.rest_host(
                retry_after(asked.decode("latin-1"), time.time(), date or None) or 0, "Retry-After"
            )
        if response.status in self._statuses:
            return self._retry(visit, describe_status(response.status)) or response
        return response

    def process_exception(self, request: Request, exception: Exception) -> Request | None:
        visit = self.crawl.visits.get(request)
        if not visit:
            return None
        if "download_latency" in request.meta or isinstance(exception, self._errors):
            visit.replied_at = time.monotonic()
        if isinstance(exception, AbandonedError):
            return visit.postpone()
        if isinstance(exception, self._errors):
            return self._retry(visit, describe(exception), hopeless=is_certificate_error(exception))
        return None

    def _retry(self, visit: Visit, reason: str, *, hopeless: bool = False) -> Request | None:
        attempts, meta = visit.lease.attempts, visit.request.meta
        visit.attempted = True
        if hopeless or meta.get("dont_retry") or attempts >= meta.get("max_retry_times", self._retries):
            self.crawler.stats.inc_value("retry/max_reached")
            visit.end(State.DEFERRED, reason)
            return None
        self.crawler.stats.inc_value("retry/count")
        return visit.postpone(min(self._first_wait * 2 ** min(attempts, 20), self._longest_wait), reason)
