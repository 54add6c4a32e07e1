"""How long a host is left alone after a visit, and how many requests it gets at once."""

import math
import random
import time
from dataclasses import dataclass
from typing import Any

from scrapy import Request
from scrapy.exceptions import IgnoreRequest
from scrapy.http import Response
from scrapy.settings import BaseSettings
from scrapy.utils.httpobj import urlparse_cached

from tucuxi_scrapy.crawling.startup.scrapy_settings import is_set
from tucuxi_scrapy.frontier.base import Lease, Outcome, State
from tucuxi_scrapy.web.http.headers import retry_after
from tucuxi_scrapy.web.urls.normalising import host_of

# In the `meta` of a download that passes no scheduler.
CRAWL_DELAY = "tucuxi_crawl_delay"
PAGE_REQUESTS = "tucuxi_page_requests"  # a rendered page has asked for it

MAX_REST_WAIT = 60.0  # seconds for which a visit waits on a host that is not its own, or for a file


class HostRestingError(IgnoreRequest):
    def __init__(self, seconds: float) -> None:
        super().__init__("its host asked for a rest")
        self.seconds = seconds


@dataclass(slots=True)
class PageRequests:
    """Those of one rendered page. They keep no DOWNLOAD_DELAY, only what their hosts ask for."""

    waiting: int = 0  # for a host's Crawl-delay
    is_closed: bool = False  # those that wait are dropped


def asked_rest(response: Response) -> float:
    """The seconds of its Retry-After."""
    if response.status < 300 or not (asked := response.headers.get(b"Retry-After")):
        return 0.0
    date = (response.headers.get(b"Date") or b"").decode("latin-1") or None
    return retry_after(asked.decode("latin-1"), time.time(), date) or 0.0


@dataclass(slots=True)
class Pacing:
    """It starts from the settings, and the middlewares add what the host asks for."""

    gap: float = 0.0  # the least time from the host's response to the next request
    concurrency: int = 1
    crawl_delay: float = 0.0  # the gap that the host asks for, which does not bind others at its address
    pause: float = 0.0
    why: str = ""  # of the pause
    responded_at: float | None = None  # by the monotonic clock; None if no request was sent
    host_failed: bool | None = None
    address: str | None = None
    shares_gap: bool = False  # with the other hosts at that address

    def rest(self, seconds: float, why: str) -> None:
        if seconds > self.pause:
            self.pause, self.why = seconds, why

    def outcome(self, state: State) -> Outcome:
        since_response = math.inf if self.responded_at is None else time.monotonic() - self.responded_at
        gap_left = max(self.gap - since_response, 0.0)
        outcome = Outcome(state, max(gap_left, self.crawl_delay - since_response, self.pause), self.why)
        outcome.host_failed, outcome.address = self.host_failed, self.address
        outcome.address_wait = gap_left if self.shares_gap else 0.0
        if self.responded_at is not None:
            outcome.concurrency, outcome.gap = self.concurrency, max(self.gap, self.crawl_delay)
        if self.concurrency == 1 or self.crawl_delay or self.pause or self.host_failed:
            outcome.concurrency = 1
        return outcome


class PacingSettings:
    """DOWNLOAD_DELAY, its jitter, CONCURRENT_REQUESTS_PER_DOMAIN, and DOWNLOAD_SLOTS in their place."""

    def __init__(self, settings: BaseSettings) -> None:
        jitter = settings.getfloat("DOWNLOAD_DELAY_JITTER")
        if is_set(settings, "RANDOMIZE_DOWNLOAD_DELAY") and not is_set(settings, "DOWNLOAD_DELAY_JITTER"):
            jitter = 0.5 * settings.getbool("RANDOMIZE_DOWNLOAD_DELAY")
        self._defaults = {
            "delay": settings.getfloat("DOWNLOAD_DELAY"),
            "concurrency": settings.getint("CONCURRENT_REQUESTS_PER_IP")
            or settings.getint("CONCURRENT_REQUESTS_PER_DOMAIN"),
            "jitter": jitter,
        }
        self._slots: dict[str, dict[str, Any]] = settings.getdict("DOWNLOAD_SLOTS")

    def start(self, lease: Lease, request: Request) -> Pacing:
        """Also puts the request in its slot. Those that no setting names are told apart by port, too."""
        named = self._slots and host_of(lease.link.url) in self._slots
        key = request.meta.setdefault("download_slot", host_of(lease.link.url) if named else lease.host)
        return self._in_slot(key)

    def outside_visits(self, request: Request) -> Pacing:
        """Where several may go at once, Scrapy's slot keeps the delay between their starts."""
        pacing = self._in_slot(request.meta.get("download_slot") or urlparse_cached(request).hostname or "")
        return pacing if pacing.concurrency == 1 else Pacing(concurrency=pacing.concurrency)

    def _in_slot(self, key: str) -> Pacing:
        given = self._slots.get(key, {})
        slot = self._defaults | given
        jitter = 0.5 * given["randomize_delay"] if "randomize_delay" in given else slot["jitter"]
        return Pacing(slot["delay"] * max(1 + random.uniform(-jitter, jitter), 0), int(slot["concurrency"]))
