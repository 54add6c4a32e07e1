"""Scrapy's HTTP handler, fitted for a long crawl of many hosts."""

import asyncio
import sys

from scrapy import Request
from scrapy.core.downloader.handlers import http11
from scrapy.crawler import Crawler
from scrapy.exceptions import IgnoreRequest
from scrapy.http import Response

from tucuxi_scrapy.crawling import internals

MAX_HEADER_LINE = 256 * 1024
IDLE_CONNECTION_SECONDS = 5  # Twisted's four minutes would leave a socket open for every recent host

OPEN_FILES = 10_240

downloads_abandoned = object()
"""A signal that ends the downloads under way."""


class AbandonedError(IgnoreRequest):
    """The crawl closed before the reply came."""


class DownloadHandler(http11.HTTP11DownloadHandler):
    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        # Browsers take header lines of this length, such as long content security policies.
        internals.allow_header_lines(MAX_HEADER_LINE)
        pool = internals.connection_pool(self)
        pool.cachedConnectionTimeout = IDLE_CONNECTION_SECONDS
        # A proxy counts as one host.
        pool.maxPersistentPerHost = crawler.settings.getint("CONCURRENT_REQUESTS")
        _allow_open_files()
        self._downloads: set[asyncio.Timeout] = set()
        crawler.signals.connect(self._abandon, downloads_abandoned)

    async def download_request(self, request: Request) -> Response:
        download = asyncio.timeout(None)
        self._downloads.add(download)
        try:
            async with download:
                return await super().download_request(request)
        except TimeoutError:
            raise AbandonedError from None
        finally:
            self._downloads.discard(download)

    def _abandon(self) -> None:
        while self._downloads:
            self._downloads.pop().reschedule(0)


def _allow_open_files() -> None:
    """The usual 256 or 1,024 are too few for the sockets of a broad crawl."""
    if sys.platform != "win32":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        if 0 < soft < OPEN_FILES:
            resource.setrlimit(
                resource.RLIMIT_NOFILE, (min(OPEN_FILES, hard) if hard > 0 else OPEN_FILES, hard)
            )
