"""Tells a bad URL from a bad host, and decides how long each is tried.

A link that fails goes behind its host's others, and has only a few tries. A host is bad when its links fail
one after another, or when it no longer gives even its robots.txt: only that is worth a long wait.
"""

import logging
import math
import time
from typing import NamedTuple

from scrapy.crawler import Crawler
from scrapy.exceptions import CannotResolveHostError

from tucuxi_scrapy.crawling.crawl import Crawl
from tucuxi_scrapy.crawling.verdicts import (
    PROXY_UNREACHABLE,
    STOPPED_ANSWERING,
    describe,
    describe_status,
    is_refusal,
)
from tucuxi_scrapy.crawling.visit import Visit
from tucuxi_scrapy.frontier.base import INTERNAL_PRIORITY, KIND, Link, LinkKind, State
from tucuxi_scrapy.web.urls.normalising import origin_of

FAILING_FROM = 10  # failures in a row, after which a host is asked for only a sample of its links
SAMPLE_GROWTH = 8  # further failures for each link more that is passed over between two that are tried

logger = logging.getLogger(__name__)

MOST_DOUBLINGS = 3  # of the rest of a host whose links keep failing
TOO_MANY_REQUESTS = 429
PROXY_FAILURE = (
    "tucuxi/proxy_failure"  # in the stats: the reason, if a URL was given up for want of the proxy
)


class Retries(NamedTuple):
    times: int
    first_wait: float
    longest_wait: float

    def wait(self, earlier_tries: int) -> float:
        return min(self.first_wait * 2.0 ** min(earlier_tries, 30), self.longest_wait)


def is_passed_over(host_failures: int) -> bool:
    """Whether a link counts as failed without a request.

    The sample thins out, so a dead host costs under a hundred requests however many links it has, while a
    run of good links after a run of bad ones is still found.
    """
    return host_failures % max((host_failures - FAILING_FROM) // SAMPLE_GROWTH, 1) != 0


class RetryPolicy:
    """Each method leaves the visit WAITING if its link gets another try."""

    def __init__(self, crawler: Crawler) -> None:
        settings, self._stats = crawler.settings, crawler.stats
        turned_off = Crawl.of(crawler).setup.turned_off
        is_on = settings.getbool("RETRY_ENABLED") and "RetryMiddleware" not in turned_off
        times = settings.getint("RETRY_TIMES") if is_on else 0
        delays = settings.getfloat("TUCUXI_RETRY_DELAY"), settings.getfloat("TUCUXI_RETRY_DELAY_MAX")
        steady = settings.getfloat("TUCUXI_NETWORK_RETRY_DELAY")
        self.is_on = times > 0
        self._for_links = Retries(min(times, settings.getint("TUCUXI_BRIEF_RETRY_TIMES", times)), *delays)
        self._for_hosts = Retries(times, steady, steady) if steady else Retries(times, *delays)
        self._adjustment = settings.getint("RETRY_PRIORITY_ADJUST")
        self._give_up_level = logging.getLevelName(settings["RETRY_GIVE_UP_LOG_LEVEL"])
        self._last_success = -math.inf  # on any host
        self._outages: dict[str, str] = {}  # for each host that is failing in this run, whose fault it is

    def passes_over(self, visit: Visit) -> bool:
        outage = self._outages.get(visit.lease.host)  # that of an earlier run may be over
        if visit.policy.is_internal or not outage or not is_passed_over(visit.lease.host_failures):
            return False
        self._fail(visit, outage, self._for_links, 0)
        visit.retry_priority = visit.link.priority + self._adjustment / 4  # ahead of those that did fail
        return True

    def after_success(self, visit: Visit) -> None:
        if visit.kind is LinkKind.PROBE:
            visit.end(State.NO_PAGE)
        # A host may serve robots.txt and nothing else, so that counts only as the end of an outage.
        if not visit.policy.is_internal or visit.lease.attempts:
            visit.pacing.host_failed, self._last_success = False, time.monotonic()
            self._outages.pop(visit.lease.host, None)

    def after_status(self, visit: Visit, status: int) -> None:
        self._retry(visit, describe_status(status), is_asked_to_wait=status == TOO_MANY_REQUESTS)

    def after_failure(self, visit: Visit, reason: str) -> None:
        """Of something that the page needs."""
        self._retry(visit, reason)

    def after_error(self, visit: Visit, error: Exception) -> None:
        if is_refusal(error):
            self._fail(visit, describe(error), self._for_links._replace(times=0), 0)
        elif isinstance(error, CannotResolveHostError):
            self._fail(visit, describe(error), self._for_links, self._rest(visit))
        else:
            self._retry(visit, describe(error))
            had_no_response = "download_latency" not in visit.request.meta
            is_first = visit.lease.host_failures <= self._for_links.times
            if (
                had_no_response
                and is_first
                and not visit.policy.is_internal
                and self._for_hosts != self._for_links
            ):
                visit.links.append(_probe_of(origin_of(visit.link.url)))

    def _retry(self, visit: Visit, reason: str, *, is_asked_to_wait: bool = False) -> None:
        if visit.policy.tests_host:
            self._fail(visit, reason, self._for_hosts, self._for_hosts.wait(visit.lease.attempts))
        else:
            self._fail(visit, reason, self._for_links, self._rest(visit, is_asked_to_wait))

    def _rest(self, visit: Visit, is_asked_to_wait: bool = False) -> float:
        """A host that keeps failing is waited for only while that delays nothing, as others are at work."""
        failures = max(visit.lease.attempts, visit.lease.host_failures)
        seconds = self._for_links.wait(min(failures, max(MOST_DOUBLINGS, visit.lease.attempts)))
        is_free = time.monotonic() - self._last_success < seconds
        return seconds if failures < self._for_links.times or is_free or is_asked_to_wait else 0.0

    def _fail(self, visit: Visit, reason: str, retries: Retries, rest: float) -> None:
        meta = visit.request.meta
        visit.attempted = visit.pacing.host_failed = True
        is_proxys = reason.startswith(PROXY_UNREACHABLE)
        self._outages[visit.lease.host] = reason if is_proxys else STOPPED_ANSWERING
        if meta.get("dont_retry") or visit.lease.attempts >= meta.get("max_retry_times", retries.times):
            if is_proxys:
                self._stats.set_value(PROXY_FAILURE, reason)
            self._stats.inc_value("retry/max_reached")
            logger.log(self._give_up_level, "Gave up on %s: %s", visit.link.url, reason)
            visit.end(State.DEFERRED, reason)
        else:
            self._stats.inc_value("retry/count")
            visit.retry_priority = visit.link.priority + meta.get("priority_adjust", self._adjustment)
            visit.postpone(rest, visit.pacing.why or reason)  # a host's own wish outlasts the run


def _probe_of(origin: str) -> Link:
    """It goes before the host's links, so they wait for as long as it fails."""
    return Link(f"{origin}/robots.txt", INTERNAL_PRIORITY, meta={KIND: LinkKind.PROBE}, key=f"probe {origin}")
