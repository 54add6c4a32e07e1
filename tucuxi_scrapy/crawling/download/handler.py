"""Scrapy's HTTP handler, fitted for a long crawl of many hosts."""

import asyncio
import sys
from functools import partial
from tempfile import SpooledTemporaryFile
from typing import IO

from scrapy import Request
from scrapy.core.downloader.handlers import http11
from scrapy.crawler import Crawler
from scrapy.exceptions import (
    DownloadCancelledError,
    DownloadTimeoutError,
    IgnoreRequest,
    ResponseDataLossError,
    StopDownload,
)
from scrapy.http import Response

from tucuxi_scrapy.crawling import internals
from tucuxi_scrapy.crawling.archive.reuse import REUSE
from tucuxi_scrapy.crawling.archiving import Archiver
from tucuxi_scrapy.crawling.download.resolver import checked_addresses
from tucuxi_scrapy.crawling.internals import http
from tucuxi_scrapy.crawling.limits import LARGE_BYTES, ReplyLimits, is_for_archive_only
from tucuxi_scrapy.crawling.startup.scrapy_settings import is_set
from tucuxi_scrapy.crawling.verdicts import proxy_failure
from tucuxi_scrapy.web.http.certificates import bundled_roots
from tucuxi_scrapy.web.http.framing import is_whole

IDLE_CONNECTION_SECONDS = 5  # Twisted's four minutes would leave a socket open for every recent host

BUFFER_BYTES = 2**20  # in memory for each body on its way, as there may be hundreds
OPEN_FILES = 10_240
# WARC's words for why a body is not whole.
TRUNCATIONS: dict[type[Exception], str] = {
    DownloadCancelledError: "length",
    DownloadTimeoutError: "time",
    ResponseDataLossError: "disconnect",
}

downloads_abandoned = object()
"""A signal that ends the downloads under way."""


class AbandonedError(IgnoreRequest):
    """The crawl closed before the response came."""


class DownloadHandler(http11.HTTP11DownloadHandler):
    """A response has the headers and the body that were sent. Middlewares decompress and decode it."""

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        settings = crawler.settings
        self._limits = ReplyLimits.of(crawler)
        self._folder = str(self._limits.crawl.job.folder)  # the temporary one may be in memory
        self._judges_data_loss = not is_set(settings, "DOWNLOAD_FAIL_ON_DATALOSS")
        internals.remember_proxy_bypasses()
        http.parse_leniently(self)
        self._archiver = crawler.get_extension(Archiver)
        if self._archiver:
            http.record_wires(self, partial(SpooledTemporaryFile, BUFFER_BYTES, dir=self._folder))
        http.add_roots(self, bundled_roots())
        pool = http.connection_pool(self)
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
                if not (self._archiver and REUSE in request.meta):
                    return await self._download(request)
                async with self._archiver.held.lock_for(request):
                    return self._archiver.held.response_to(request) or await self._download(request)
        except TimeoutError:
            raise AbandonedError from None
        finally:
            self._downloads.discard(download)

    async def _download(self, request: Request) -> Response:
        with SpooledTemporaryFile(BUFFER_BYTES, dir=self._folder) as file:
            return await self._download_to(request, file)

    async def _download_to(self, request: Request, file: IO[bytes]) -> Response:
        judges_data_loss = self._judges_data_loss and "download_fail_on_dataloss" not in request.meta
        transfer = http.Transfer(
            self,
            file,
            addresses=checked_addresses.get(request),
            size_limit=partial(self._limits.download_size, request),
            fair_rate=self._limits.fair_rate(request),
            stream_seconds=self._limits.stream_seconds(request),
            keeps_short_body=judges_data_loss,
        )
        try:
            response, loss = await self._receive(request, transfer, file)
        except Exception as error:
            await self._archive(request, transfer, file, error)
            if failure := proxy_failure(request, error):
                raise failure from error
            raise
        else:
            is_stopped = "download_stopped" in response.flags
            await self._archive(request, transfer, file, loss or (StopDownload() if is_stopped else None))
        finally:
            if transfer.wire:
                transfer.wire.close()
        if judges_data_loss and loss:
            raise loss
        return response

    async def _receive(
        self, request: Request, transfer: http.Transfer, file: IO[bytes]
    ) -> tuple[Response, Exception | None]:
        """The response, and why its body is short if it is.

        A large body arrives on disk. It stays there until there is room for it in memory, or for good if only
        the archive needs it: the response is then empty.
        """
        await transfer.run(request)
        is_large = file.tell() > LARGE_BYTES
        stays_on_disk = is_large and is_for_archive_only(request, transfer.content_types)
        if is_large and not stays_on_disk:
            await self._limits.wait_for_memory(request)
        file.seek(0)
        response = transfer.response(request, b"" if stays_on_disk else file.read())
        is_short = "dataloss" in response.flags and not self._lacks_nothing(request, response)
        return response, (transfer.timeout_error or ResponseDataLossError()) if is_short else None

    async def _archive(
        self, request: Request, transfer: http.Transfer, file: IO[bytes], ended_by: Exception | None
    ) -> None:
        if not (self._archiver and transfer.wire):
            return
        if isinstance(ended_by, OSError):  # the disk is full, and the response must be asked for again
            self._limits.crawl.stop_for(ended_by)
        else:
            truncated = TRUNCATIONS.get(type(ended_by), "unspecified") if ended_by else None
            await self._archiver.add(request, transfer.wire, file, truncated)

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
