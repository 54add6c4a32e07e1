"""Answers every request from the WARC files that the job is made from, so that none is sent."""

import asyncio
import time
from typing import NoReturn

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import DownloadCancelledError, IgnoreRequest
from scrapy.http import Headers, Response
from scrapy.responsetypes import responsetypes

from tucuxi_scrapy.crawling.archive.import_index import Capture
from tucuxi_scrapy.crawling.archive.reading import START_BYTES, UnreadableRecordError
from tucuxi_scrapy.crawling.archive.responses import NOT_MODIFIED, ArchivedResponse, may_be_page
from tucuxi_scrapy.crawling.components import Component
from tucuxi_scrapy.crawling.download.pacing import PAGE_REQUESTS, Pacing
from tucuxi_scrapy.crawling.importing import CAPTURE, Importer, fetched_at
from tucuxi_scrapy.crawling.limits import LARGE_BYTES, ReplyLimits
from tucuxi_scrapy.frontier.base import State
from tucuxi_scrapy.job.history import PageChange
from tucuxi_scrapy.web.urls.normalising import normalise

AT_ONCE = 16  # pages of one host, which keeps the parsers busy
INDEXING_WAIT = 0.5  # seconds
NEVER_FOLLOWED = "redirected to, but not captured by the crawl that made the archive"


class ArchivedRepliesMiddleware(Component):
    """It is the last, and stands where the network would."""

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        importer = Importer.of(crawler)
        self._importer, self._index, self._limits = importer, importer.index, ReplyLimits.of(crawler)

    async def process_request(self, request: Request) -> Request | Response:
        request.meta.pop(CAPTURE, None)  # copied from another response
        if visit := self.crawl.visit_of(request):
            if not self._importer.is_indexed:
                return visit.postpone(INDEXING_WAIT)
            visit.pacing = Pacing(concurrency=AT_ONCE, responded_at=time.monotonic())
        url = normalise(request.url)
        find = self._index.latest_like if PAGE_REQUESTS in request.meta else self._index.latest
        if not (capture := find(url, request.method, request.body) if url else None):
            self._defer(
                request, NEVER_FOLLOWED if visit and visit.meta.get("redirects") else "not in the archive"
            )
        link_visit, date = visit if visit and visit.policy.is_link else None, fetched_at(capture.date)
        old = self.crawl.job.page(capture.url) if link_visit else None
        if link_visit and old and not self._importer.replaces(old, capture.date, not capture.truncated):
            return link_visit.end(State.NO_PAGE)
        archived, holder = await self._response(request, capture)
        if link_visit and not may_be_page(capture.url, archived):
            return link_visit.end(State.NO_PAGE)
        if link_visit and old:
            link_visit.change = PageChange(old.url, None, date, old.title, old.id)
        request.meta[CAPTURE] = {
            "file": capture.path,
            "offset": capture.offset,
            "date": date,
            "truncated": holder.truncated,
        }
        self.crawler.stats.inc_value("downloader/response_bytes", len(archived.body))
        headers = Headers(archived.headers)
        kind = responsetypes.from_args(headers=headers, url=request.url, body=archived.body)
        return kind(
            request.url, status=archived.status, headers=headers, body=archived.body, flags=["archived"]
        )

    async def _response(self, request: Request, capture: Capture) -> tuple[ArchivedResponse, Capture]:
        """With the capture that holds its body."""
        archived = await self._read(request, capture)
        if not capture.refers_to:
            return archived, capture
        if original := self._index.original_of(capture):
            return archived.with_payload_of(await self._read(request, original)), original
        if archived.status < 300 or archived.status == NOT_MODIFIED:
            self._defer(request, "not in the archive: only a revisit record is, without its original")
        return archived, capture

    async def _read(self, request: Request, capture: Capture) -> ArchivedResponse:
        if capture.length > (most_bytes := max(self._limits.sizes(request)) + START_BYTES):
            raise DownloadCancelledError
        try:
            if capture.length > LARGE_BYTES:
                await self._limits.wait_for_memory(request)
                archived = await asyncio.to_thread(capture.read, most_bytes)
            else:
                archived = capture.read(most_bytes)
        except UnreadableRecordError:
            self._defer(request, f"the WARC file has changed or is gone: {capture.path}")
        if len(archived.body) > self._limits.size(request, archived.content_types):
            raise DownloadCancelledError
        return archived

    def _defer(self, request: Request, reason: str) -> NoReturn:
        """The next run tries again, as it may have more files."""
        raise visit.defer(reason) if (visit := self.crawl.visit_of(request)) else IgnoreRequest(reason)


class LinkedPartsMiddleware(Component):
    """It sees a page once it is rendered. A file that only scripts fetched is a page if that links to it."""

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._importer = Importer.of(crawler)

    def process_response(self, request: Request, response: Response) -> Response:
        if (visit := self.crawl.visit_of(request)) and visit.page and visit.page.links:
            visit.links += self._importer.links_to_parts(visit.page.url, list(visit.page.links))
        return response


class CaptureDateMiddleware(Component):
    """It sees a page once it is parsed, and before any pipeline does."""

    def process_response(self, request: Request, response: Response) -> Response:
        visit, capture = self.crawl.visit_of(request), request.meta.get(CAPTURE)
        if visit and visit.page and capture:
            visit.page.fetched_at = capture["date"]
            if capture["truncated"]:
                visit.page.extra["truncated"] = True
        return response
