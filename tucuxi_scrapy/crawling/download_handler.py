"""Scrapy's HTTP handler, fitted for a long crawl of many hosts."""

import asyncio
import sys
from functools import partial
from tempfile import SpooledTemporaryFile
from typing import IO

from scrapy import Request
from scrapy.core.downloader.handlers import http11
from scrapy.crawler import Crawler
from scrapy.exceptions import IgnoreRequest, ResponseDataLossError
from scrapy.http import Response

from tucuxi_scrapy.crawling import internals
from tucuxi_scrapy.crawling.archiving import Archiver
from tucuxi_scrapy.crawling.limits import LARGE_BYTES, ReplyLimits
from tucuxi_scrapy.crawling.resolver import checked_addresses
from tucuxi_scrapy.crawling.scrapy_settings import is_set
from tucuxi_scrapy.web.certificates import bundled_roots
from tucuxi_scrapy.web.framing import is_whole

IDLE_CONNECTION_SECONDS = 5  # Twisted's four minutes would leave a socket open for every recent host

BUFFER_BYTES = 2**20  # in memory for each body on its way, as there may be hundreds
OPEN_FILES = 10_240

downloads_abandoned = object()
"""A signal that ends the downloads under way."""


class AbandonedError(IgnoreRequest):
    """The crawl closed before the reply came."""


class DownloadHandler(http11.HTTP11DownloadHandler):
    """A response has the headers and the body that were sent. Middlewares decompress and decode it."""

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        settings = crawler.settings
        self._limits = ReplyLimits.of(crawler)
        self._folder = str(self._limits.crawl.job.folder)  # the temporary one may be in memory
        self._judges_data_loss = not is_set(settings, "DOWNLOAD_FAIL_ON_DATALOSS")
        internals.remember_proxy_bypasses()
        internals.parse_leniently(self)
        self._archiver = crawler.get_extension(Archiver)
        if self._archiver:
            internals.record_wires(self, partial(SpooledTemporaryFile, BUFFER_BYTES, dir=self._folder))
        internals.add_roots(self, bundled_roots())
        pool = internals.connection_pool(self)
        pool.cachedConnectionTimeout = IDLE_CONNECTION_SECONDS
        # A proxy counts as one host.
        pool.maxPersistentPerHost = settings.getint("CONCURRENT_REQUESTS")
        _allow_open_files()
        self._downloads: set[asyncio.Timeout] = set()
        crawler.signals.connect(self._abandon, downloads_abandoned)

    async def download_request(self, request: Request) -> Response:
        download = asyncio.timeout(None)
        self._downloads.add(download)
        try:
            async with download:
                with SpooledTemporaryFile(BUFFER_BYTES, dir=self._folder) as file:
                    return await self._download(request, file)
        except TimeoutError:
            raise AbandonedError from None
        finally:
            self._downloads.discard(download)

    async def _download(self, request: Request, file: IO[bytes]) -> Response:
        """A large body arrives on disk, and stays there until there is room for it in memory."""
        judges_data_loss = self._judges_data_loss and "download_fail_on_dataloss" not in request.meta
        transfer = internals.Transfer(
            self,
            file,
            addresses=checked_addresses.get(request),
            size_limit=partial(self._limits.size, request),
            fair_rate=self._limits.fair_rate(request),
            keeps_short_body=judges_data_loss,
        )
        await transfer.run(request)
        if file.tell() > LARGE_BYTES:
            await self._limits.wait_for_memory(request)
        file.seek(0)
        response = transfer.response(request, file.read())
        is_short = "dataloss" in response.flags and not self._lacks_nothing(request, response)
        if self._archiver:
            self._archiver.add(request, response, transfer.wire, is_short)
        if judges_data_loss and is_short:
            raise transfer.timeout_error or ResponseDataLossError()
        return response

    def _lacks_nothing(self, request: Request, response: Response) -> bool:
        """A server may announce more than it has, such as the length before compression."""
        types = response.headers.getlist(b"Content-Type")
        is_redirect = 300 <= response.status < 400
        return is_redirect or is_whole(response.body, self._limits.size(request, types))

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
