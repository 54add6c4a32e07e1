"""Scrapy's decompression, within Tucuxi's limits, and with `Content-Encoding` taken as a hint."""

import asyncio
import logging
from typing import Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.downloadermiddlewares import httpcompression
from scrapy.exceptions import IgnoreRequest
from scrapy.http import Response

from tucuxi_scrapy.crawling import internals
from tucuxi_scrapy.crawling.download.responses import DamagedError, decompress, is_compressed, with_body
from tucuxi_scrapy.crawling.limits import LARGE_BYTES, ReplyLimits
from tucuxi_scrapy.crawling.verdicts import TOO_LARGE
from tucuxi_scrapy.frontier.base import State

logger = logging.getLogger(__name__)


class CompressionMiddleware(httpcompression.HttpCompressionMiddleware):
    _crawler: Crawler
    _limits: ReplyLimits

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        middleware = super().from_crawler(crawler)
        middleware._crawler, middleware._limits = crawler, ReplyLimits.of(crawler)
        return middleware

    async def process_response(self, request: Request, response: Response) -> Request | Response:  # type: ignore[override]
        if request.method == "HEAD" or not is_compressed(response):
            return response
        limit = self._limits.size(request, response.headers.getlist(b"Content-Type"))
        visit = self._limits.crawl.visit_of(request)
        try:
            body = decompress(response, min(limit, LARGE_BYTES))
            if body is None and limit > LARGE_BYTES:
                await self._limits.wait_for_memory(request)
                if visit and internals.is_closing(self._crawler):
                    return visit.postpone()
                body = await asyncio.to_thread(decompress, response, limit)
        except DamagedError as error:
            if visit:
                visit.end(State.DEFERRED, str(error))
            raise
        if body is None:
            logger.warning("%s is %s once decompressed.", request.url, TOO_LARGE)
            raise IgnoreRequest(f"{TOO_LARGE}: once decompressed")
        self._count(request, len(response.body), len(body))
        headers = response.headers.copy()
        headers.pop(b"Content-Encoding", None)
        return with_body(response, body, headers)

    def _count(self, request: Request, before: int, after: int) -> None:
        self._crawler.stats.inc_value("httpcompression/response_bytes", after)
        self._crawler.stats.inc_value("httpcompression/response_count")
        warn_size = request.meta.get("download_warnsize", self._crawler.settings.getint("DOWNLOAD_WARNSIZE"))
        if before < warn_size <= after:
            logger.warning("%s is larger than DOWNLOAD_WARNSIZE once decompressed.", request.url)
