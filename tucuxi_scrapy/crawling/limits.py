"""How large and how slow a response may be, and how many large ones are in memory at once."""

import asyncio
import math
import shutil
from collections.abc import Sequence

from scrapy import Request
from scrapy.crawler import Crawler

from tucuxi_scrapy.crawling.archiving import REQUISITE
from tucuxi_scrapy.crawling.components import Component
from tucuxi_scrapy.crawling.startup.scrapy_settings import is_set
from tucuxi_scrapy.web.formats.document import MAX_TEXT_BYTES
from tucuxi_scrapy.web.html.resources import names_files
from tucuxi_scrapy.web.http.mime import declared_type, is_text

LARGE_BYTES = 4 * 2**20
LARGE_AT_ONCE = 3
FAIR_RATE = 16 * 1024  # bytes a second
ARCHIVED_BYTES = 20 * 2**30  # of what a page embeds
# For such a response of no announced length, which may be live radio or a camera.
STREAM_BYTES = 2**30
STREAM_SECONDS = 3600

NO_LIMIT = 2**62


def is_for_archive_only(request: Request, content_types: Sequence[bytes]) -> bool:
    """Of all that a page embeds, the crawl reads only stylesheets and scripts."""
    return REQUISITE in request.meta and not names_files(declared_type(*content_types).essence)


class ReplyLimits(Component):
    """An extension. A DOWNLOAD_MAXSIZE or DOWNLOAD_TIMEOUT of the user's holds for every response alike."""

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        settings = crawler.settings
        self._bytes = getattr(crawler.spider, "download_maxsize", settings.getint("DOWNLOAD_MAXSIZE"))
        is_given = is_set(settings, "DOWNLOAD_MAXSIZE") or hasattr(crawler.spider, "download_maxsize")
        self._text_bytes = self._bytes if is_given else MAX_TEXT_BYTES
        self._archived_bytes = self._bytes if is_given else ARCHIVED_BYTES
        self._stream_bytes = self._bytes if is_given else STREAM_BYTES
        self._kept_free = settings.getint("TUCUXI_MIN_FREE_MB") * 2**20
        self._seconds = None if is_set(settings, "DOWNLOAD_TIMEOUT") else settings["DOWNLOAD_TIMEOUT"]
        self._room = asyncio.Semaphore(LARGE_AT_ONCE)

    def sizes(self, request: Request) -> tuple[int, int]:
        """The most bytes of text, and of anything else."""
        text = request.meta.get("download_maxsize", self._text_bytes)
        other = request.meta.get("download_maxsize", self._bytes)
        return text or NO_LIMIT, other or NO_LIMIT

    def size(self, request: Request, content_types: Sequence[bytes]) -> int:
        text, other = self.sizes(request)
        return text if is_text(declared_type(*content_types).essence) else other

    def download_size(self, request: Request, content_types: Sequence[bytes], has_length: bool) -> int:
        """As `size`, but more for a body that need not fit in memory, as far as the disk now has room."""
        if not is_for_archive_only(request, content_types):
            return self.size(request, content_types)
        most = request.meta.get(
            "download_maxsize", self._archived_bytes if has_length else self._stream_bytes
        )
        spare = shutil.disk_usage(self.crawl.job.folder).free - self._kept_free
        return min(most or NO_LIMIT, max(spare // 2, LARGE_BYTES))  # it will be copied to the archive

    def stream_seconds(self, request: Request) -> float:
        return STREAM_SECONDS if REQUISITE in request.meta else math.inf

    def fair_rate(self, request: Request) -> float | None:
        """At which the timeout stands still, unless the user chose that."""
        return FAIR_RATE if self._seconds and request.meta.get("download_timeout") == self._seconds else None

    async def wait_for_memory(self, request: Request) -> None:
        """Before a large body is loaded. The room is taken until the visit is committed.

        A download that passed no scheduler never waits, as the visit that asked for it may be holding room.
        """
        if (visit := self.crawl.visit_of(request)) and not visit.release_memory:
            await self._room.acquire()
            visit.release_memory = self._room.release
