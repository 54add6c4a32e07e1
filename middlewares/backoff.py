"""Slowing down, retries and `Retry-After`. The host rests in the frontier, so no other is held up."""

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.downloadermiddlewares.retry import RetryMiddleware
from scrapy.exceptions import IgnoreRequest
from scrapy.http import Response
from scrapy.utils.misc import load_object

from tucuxi_scrapy.crawling.components import Component
from tucuxi_scrapy.crawling.download.handler import AbandonedError
from tucuxi_scrapy.crawling.download.pacing import asked_rest
from tucuxi_scrapy.crawling.download.retry_policy import RetryPolicy
from tucuxi_scrapy.frontier.base import RETRY_AFTER, LinkKind, State

MOST_SLOWING = 10  # times DOWNLOAD_DELAY


class BackoffMiddleware(Component):
    """Takes the place of Scrapy's RetryMiddleware, and reads its settings."""

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        settings = crawler.settings
        self._policy = RetryPolicy(crawler)
        self._statuses = {int(status) for status in settings.getlist("RETRY_HTTP_CODES")}
        self._errors = tuple(map(load_object, settings.getlist("RETRY_EXCEPTIONS")))
        # For downloads that pass no scheduler, such as a files pipeline's.
        self._stock = RetryMiddleware.from_crawler(crawler) if self._policy.is_on else None
        self._slowing = settings.getfloat("TUCUXI_DELAY_FACTOR")

    def process_request(self, request: Request) -> Request | None:
        if not (visit := self.crawl.visit_of(request)) or not self._policy.passes_over(visit):
            return None
        if visit.state is State.WAITING:
            return request
        raise IgnoreRequest(visit.failure)

    def process_response(self, request: Request, response: Response) -> Request | Response:
        visit = self.crawl.visit_of(request)
        if not visit:
            return self._stock.process_response(request, response) if self._stock else response
        if "cached" in response.flags:
            return response
        pacing, slowed = visit.pacing, self._slowing * request.meta.get("download_latency", 0)
        pacing.gap = min(max(pacing.gap, slowed), MOST_SLOWING * pacing.gap)
        pacing.rest(asked_rest(response), RETRY_AFTER)
        if response.status in self._statuses:
            self._policy.after_status(visit, response.status)
        else:
            self._policy.after_success(visit)
        return request if visit.state is State.WAITING or visit.kind is LinkKind.PROBE else response

    def process_exception(self, request: Request, exception: Exception) -> Request | Response | None:
        visit = self.crawl.visit_of(request)
        if not visit:
            return self._stock.process_exception(request, exception) if self._stock else None
        if isinstance(exception, AbandonedError):
            return visit.postpone()
        if isinstance(exception, self._errors):
            self._policy.after_error(visit, exception)
        return request if visit.state is State.WAITING else None
