"""Leaves a response that was too large for a run with a higher limit, and does not ask for it until then."""

import json

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import DownloadCancelledError

from tucuxi_scrapy.crawling.components import Component
from tucuxi_scrapy.crawling.crawl import visit_stored
from tucuxi_scrapy.crawling.limits import ReplyLimits
from tucuxi_scrapy.crawling.verdicts import TOO_LARGE
from tucuxi_scrapy.crawling.visit import Visit

LOG = "too large"


class LimitsMiddleware(Component):
    """An entry of the log holds a link's key, and the limits that refused it."""

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._limits = ReplyLimits.of(crawler)
        self._refused = {key: sizes for key, *sizes in map(json.loads, self.crawl.frontier.read_log(LOG))}
        crawler.signals.connect(self._note, visit_stored)

    def process_request(self, request: Request) -> None:
        if self._refused and (visit := self.crawl.visit_of(request)) and self._was_refused(visit):
            raise DownloadCancelledError("An earlier run found it larger than DOWNLOAD_MAXSIZE.")

    def _was_refused(self, visit: Visit) -> bool:
        before = self._refused.get(visit.lease.key, (0, 0))
        return all(now <= then for now, then in zip(self._limits.sizes(visit.request), before, strict=True))

    def _note(self, visit: Visit) -> None:
        is_too_large = visit.failure and visit.failure.startswith(TOO_LARGE)
        if is_too_large and not visit.policy.is_internal and not self._was_refused(visit):
            with self.crawl.writing():
                self.crawl.frontier.append_log(
                    LOG, json.dumps([visit.lease.key, *self._limits.sizes(visit.request)])
                )
