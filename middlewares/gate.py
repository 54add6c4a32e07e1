"""The last check before any download: what its host has asked for holds, whoever makes the request.

The frontier paces visits. A download that passes no scheduler, such as a files pipeline's or a rendered
page's, cannot wait there, as its visit may hold the host. It waits here, and a visit in turn respects it.
"""

import asyncio
import json
import math
import sys
import time
from dataclasses import dataclass, field

from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.http import Response
from scrapy.utils.datatypes import LocalCache

from tucuxi_scrapy.crawling.components import Component
from tucuxi_scrapy.crawling.download.handler import AbandonedError, downloads_abandoned
from tucuxi_scrapy.crawling.download.pacing import (
    CRAWL_DELAY,
    MAX_REST_WAIT,
    PAGE_REQUESTS,
    HostRestingError,
    Pacing,
    PacingSettings,
    PageRequests,
    asked_rest,
)
from tucuxi_scrapy.crawling.visit import Visit
from tucuxi_scrapy.frontier.base import RETRY_AFTER, LogReader, queue_of
from tucuxi_scrapy.web.urls.normalising import respell

LOG = "rests"  # that no visit brings to the frontier, for later runs and other workers
REMEMBERED_HOSTS = 10_000
POLL_SECONDS = 0.02


@dataclass(slots=True)
class HostTraffic:
    """Times are by the monotonic clock."""

    under_way: int = 0
    responded_at: float = -math.inf
    is_last_unscheduled: bool = False
    rests_until: float = -math.inf
    rests_since: float = math.inf  # the first of its rests in a row
    pacing: Pacing | None = None  # of its latest visit
    queue: asyncio.Lock = field(default_factory=asyncio.Lock)

    def rest(self, seconds: float) -> None:
        now = time.monotonic()
        self.rests_until, self.rests_since = max(self.rests_until, now + seconds), min(self.rests_since, now)


class GateMiddleware(Component):
    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._pacing = PacingSettings(crawler.settings)
        self._usual_rest = crawler.settings.getfloat("TUCUXI_RETRY_DELAY")
        self._hosts: LocalCache[str, HostTraffic] = LocalCache(REMEMBERED_HOSTS)
        self._under_way: dict[Request, HostTraffic] = {}
        self._rests = LogReader(self.crawl.frontier, LOG)
        self._is_abandoned = False
        self._read_rests()
        crawler.signals.connect(self._began, signals.request_reached_downloader)
        crawler.signals.connect(self._responded, signals.response_downloaded)
        crawler.signals.connect(self._ended, signals.request_left_downloader)
        crawler.signals.connect(self._abandon, downloads_abandoned)

    async def process_request(self, request: Request) -> Request | None:
        traffic = self._traffic(_host_of(request))
        if visit := self.crawl.visit_of(request):
            return self._admit(visit, traffic)
        self._read_rests()
        page: PageRequests | None = request.meta.get(PAGE_REQUESTS)
        pacing = Pacing(concurrency=sys.maxsize) if page else self._pacing.outside_visits(request)
        if crawl_delay := request.meta.get(CRAWL_DELAY):
            pacing = Pacing(max(pacing.gap, crawl_delay))
        if page:
            page.waiting += 1
        try:
            async with traffic.queue:
                while (seconds := self._wait(request, traffic, pacing)) > 0:
                    if self._is_abandoned or (page and page.is_closed):
                        raise AbandonedError
                    await asyncio.sleep(min(seconds, 10 * POLL_SECONDS))
        finally:
            if page:
                page.waiting -= 1
        return None

    def _admit(self, visit: Visit, traffic: HostTraffic) -> Request | None:
        now, delay, traffic.pacing = time.monotonic(), visit.pacing.crawl_delay, visit.pacing
        if not traffic.is_last_unscheduled:
            return None  # the frontier knows all
        if traffic.rests_until > now:
            return visit.postpone(traffic.rests_until - now, RETRY_AFTER)
        seconds = delay if traffic.under_way else traffic.responded_at + delay - now
        return visit.postpone(seconds) if seconds > 0 else None

    def _wait(self, request: Request, traffic: HostTraffic, pacing: Pacing) -> float:
        """Seconds until it is worth looking again. Raises HostRestingError."""
        now = time.monotonic()
        if (rest := traffic.rests_until - now) > 0:
            if request.meta.get("dont_retry") or traffic.rests_until - traffic.rests_since > MAX_REST_WAIT:
                raise HostRestingError(rest)
            return rest
        if traffic.under_way >= pacing.concurrency:
            return POLL_SECONDS
        return traffic.responded_at + pacing.gap - now

    def _began(self, request: Request) -> None:
        traffic = self._under_way[request] = self._traffic(_host_of(request))
        traffic.under_way += 1
        traffic.is_last_unscheduled = not self.crawl.visit_of(request)

    def _responded(self, response: Response, request: Request) -> None:
        traffic, is_unscheduled = self._under_way[request], not self.crawl.visit_of(request)
        seconds = asked_rest(response)
        if is_unscheduled and response.status == 429:
            seconds = seconds or self._usual_rest
        if not seconds:
            if traffic.rests_until < time.monotonic():
                traffic.rests_since = math.inf
            return
        traffic.rest(seconds)
        if is_unscheduled:
            traffic.is_last_unscheduled = True
            if traffic.pacing:
                traffic.pacing.rest(seconds, RETRY_AFTER)
            with self.crawl.writing():
                entry = [_host_of(request), self.crawl.frontier.now() + seconds]
                self.crawl.frontier.append_log(LOG, json.dumps(entry))

    def _ended(self, request: Request) -> None:
        if traffic := self._under_way.pop(request, None):
            traffic.under_way -= 1
            traffic.responded_at = time.monotonic()
            if traffic.pacing and traffic.is_last_unscheduled:  # the host's next gap is counted from here
                traffic.pacing.responded_at = traffic.responded_at

    def _read_rests(self) -> None:
        for entries in self._rests.new_batches():
            for host, until in map(json.loads, entries):
                if (seconds := until - self.crawl.frontier.now()) > 0:
                    traffic = self._traffic(host)
                    traffic.rest(seconds)
                    traffic.is_last_unscheduled = True

    def _traffic(self, host: str) -> HostTraffic:
        if host not in self._hosts:
            self._hosts[host] = HostTraffic()
        self._hosts.move_to_end(host)
        return self._hosts[host]

    def _abandon(self) -> None:
        self._is_abandoned = True


def _host_of(request: Request) -> str:
    return queue_of(url) if (url := respell(request.url)) else ""
