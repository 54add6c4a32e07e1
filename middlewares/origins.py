"""A spider middleware that notes where each of a spider's own requests came from."""

import logging
from collections import Counter
from collections.abc import AsyncIterator
from typing import Any

from scrapy import Request
from scrapy.http import Response
from scrapy.utils.httpobj import urlparse_cached

from tucuxi_scrapy.crawling.components import Component
from tucuxi_scrapy.crawling.download.stored_requests import origins
from tucuxi_scrapy.crawling.visit import Visit
from tucuxi_scrapy.web.urls.normalising import normalise

logger = logging.getLogger(__name__)


class OriginsMiddleware(Component):
    """With that, a `dont_filter` request is not doubled when a crash makes its callback run again."""

    async def process_start(self, start: AsyncIterator[Any]) -> AsyncIterator[Any]:
        # Start requests are mostly distinct, and may come in another order next time.
        repeats = Counter[bytes]()
        async for output in start:
            if isinstance(output, Request):
                fingerprint = self.crawler.request_fingerprinter.fingerprint(output)
                repeats[fingerprint] += 1
                origins[output] = None, f"start {repeats[fingerprint]}"
                self.crawl.admission.name_host(urlparse_cached(output).hostname or "")
            yield output

    async def process_spider_output(
        self, response: Response, result: AsyncIterator[Any]
    ) -> AsyncIterator[Any]:
        visit, number = self.crawl.visit_for(response), 0
        async for output in result:
            if visit and isinstance(output, Request):
                if self._is_forbidden(output, visit):
                    logger.info("Not following %s: its page says nofollow.", output)
                    visit.refused[output.url] = "its page says nofollow"
                    continue
                number += 1
                origins[output] = visit.link.url, f"{visit.lease.key} {number}"
            yield output

    def _is_forbidden(self, request: Request, visit: Visit) -> bool:
        if not (visit.page and visit.page.nofollow and self.crawler.settings.getbool("ROBOTSTXT_OBEY")):
            return False
        is_link = request.method == "GET" and normalise(request.url) in visit.page.links
        return is_link and not request.meta.get("dont_obey_robotstxt")
