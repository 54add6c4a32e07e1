"""Puts last the links with an extension that has given only unreadable files on their host."""

from pathlib import PurePosixPath
from urllib.parse import urlsplit

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured

from tucuxi_scrapy.crawling.components import Component
from tucuxi_scrapy.crawling.crawl import visit_stored
from tucuxi_scrapy.crawling.visit import Visit
from tucuxi_scrapy.strategies.base import CRAWL_COUNTERS
from tucuxi_scrapy.strategies.copies import Redundancy, lowered

ENOUGH_FILES = 3  # fewer may be scans among PDFs that have text
LONGEST_SUFFIX = 8


class UnreadableMiddleware(Component):
    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        if not self.crawl.arguments.follow or self.crawl.arguments.warc:
            raise NotConfigured
        crawler.signals.connect(self._learn, visit_stored)

    def process_request(self, request: Request) -> Request | None:
        if not (visit := self.crawl.visit_of(request)) or not visit.link.depth or not (kind := _kind(visit)):
            return None
        counts = self.crawl.frontier.counters(CRAWL_COUNTERS, [f"readable {kind}", f"unreadable {kind}"])
        if counts.get(f"readable {kind}") or counts.get(f"unreadable {kind}", 0) < ENOUGH_FILES:
            return None
        if (priority := lowered(visit.link, Redundancy.COPY)) is None:
            return None
        visit.retry_priority = priority
        return visit.postpone()

    def _learn(self, visit: Visit) -> None:
        if (page := visit.page) and (kind := _kind(visit)):
            verdict = "readable" if page.content.is_html or page.links or page.has_text else "unreadable"
            with self.crawl.writing():
                self.crawl.frontier.increment_counters(CRAWL_COUNTERS, {f"{verdict} {kind}": 1})


def _kind(visit: Visit) -> str | None:
    suffix = PurePosixPath(urlsplit(visit.link.url).path).suffix.lower()
    is_extension = suffix[1:2].isalpha() and len(suffix) <= LONGEST_SUFFIX
    return f"{visit.lease.host} {suffix}" if is_extension and visit.policy.is_new_link else None
