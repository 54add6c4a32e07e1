"""Puts every download in the job's web archive, without the user's secrets."""

import asyncio
import re
from concurrent.futures import ThreadPoolExecutor
from typing import IO

from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured

from tucuxi_scrapy.crawling.archive.holdings import Holdings
from tucuxi_scrapy.crawling.archive.page_loads import PageLoad
from tucuxi_scrapy.crawling.archive.records import Description, header_names, size_of, without_headers
from tucuxi_scrapy.crawling.archive.reuse import HeldResponses
from tucuxi_scrapy.crawling.archive.writer import ArchiveWriter, Exchange
from tucuxi_scrapy.crawling.components import Component
from tucuxi_scrapy.crawling.download.pacing import PAGE_REQUESTS
from tucuxi_scrapy.crawling.download.wire import Wire
from tucuxi_scrapy.crawling.signing_in import SignIn

STREAMED_BYTES = 2**21  # a larger body is archived from its file, by a thread
SECRET = frozenset({b"cookie", b"authorization", b"proxy-authorization"})
# A page's scripts may put a token in a header of any name, so only these of theirs are archived.
HARMLESS = frozenset(
    b"accept accept-encoding accept-language cache-control connection content-length content-type from host "
    b"origin pragma range referer user-agent x-requested-with".split()
)
REQUISITE = "tucuxi_requisite"  # in the `meta` of a request for what a page needs
SHARED = "tucuxi_shared"  # in that of one whose response a link to its URL would get too

_blank_line = re.compile(rb"\n\r?\n(?=\s*+\S)")


class Archiver(Component):
    """An extension, which the download handler calls."""

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        if not self.crawl.arguments.archive:
            raise NotConfigured
        description = Description.of(vars(self.crawl.arguments))
        self._writer = ArchiveWriter(self.crawl.job.folder, description=description)
        self.refreshed_at = latest.began_at if (latest := self.crawl.job.latest_refresh()) else 0
        self.held = HeldResponses(Holdings(self.crawl.job.folder, self._writer.index), self.refreshed_at)
        self._thread = ThreadPoolExecutor(1, "archive")
        self._has_jar = crawler.settings.getbool("COOKIES_ENABLED")  # a spider may sign in by itself
        crawler.signals.connect(self._close, signals.engine_stopped)

    async def add(self, request: Request, wire: Wire, body: IO[bytes], truncated: str | None) -> None:
        """To cancel it, close `body` too: the thread then gives up, and takes back what it has written."""
        with self.crawl.writing():
            exchange = self._exchange(request, wire, body, truncated)
            if max(size_of(body), size_of(wire.chunks or b"")) > STREAMED_BYTES:
                await asyncio.wrap_future(self._thread.submit(self._writer.add, exchange))
            else:
                self._writer.add(
                    exchange._replace(body=_read(body), chunks=_read(wire.chunks) if wire.chunks else None)
                )

    def add_page_load(self, load: PageLoad) -> None:
        """A digest would let a reader test guesses at a private request's body."""
        if self._has_jar or self.has_secrets:
            requests = [r._replace(request_digest=None) if r.request_digest else r for r in load.requests]
            load = load._replace(requests=requests)
        with self.crawl.writing():
            self._writer.add_page_load(load)

    def note_named(self, url: str, urls: list[str]) -> None:
        with self.crawl.writing():
            self._writer.note_named(url, urls)

    @property
    def has_secrets(self) -> bool:
        return bool(self.crawler.get_extension(SignIn) or self.crawl.admission.scope.seeds.credentials)

    def _exchange(self, request: Request, wire: Wire, body: IO[bytes], truncated: str | None) -> Exchange:
        sign_in = self.crawler.get_extension(SignIn)
        signed_in_at = sign_in.url_of(request) if sign_in else None
        given = sign_in.headers.headers_for(signed_in_at) if sign_in and signed_in_at else {}
        names = {name.lower().encode() for name in given}
        if PAGE_REQUESTS in request.meta:
            names |= header_names(wire.sent) - HARMLESS
        sent = without_headers(wire.sent, SECRET | names)
        head = _blank_line.split(wire.head)[-1].lstrip()  # after any interim responses, such as 103
        is_private = bool(signed_in_at) or self._has_jar or b"Authorization" in request.headers
        # A signed-in page's scripts may send its cookies to any site.
        hides_body = is_private or (PAGE_REQUESTS in request.meta and self.has_secrets)
        repeated = {name for name in names if not name.startswith(b"content-")}
        head = without_headers(head, repeated | SECRET | {b"set-cookie"} if is_private else repeated)
        return Exchange(
            request.url.partition("#")[0],
            wire.date,
            None if request.meta.get("proxy") else wire.address,
            sent if hides_body else sent + request.body,
            wire.status,
            head,
            body,
            wire.chunks,
            truncated,
            lacks_request_body=hides_body and bool(request.body),
            is_shared=request.meta.get(SHARED, False),
        )

    def _close(self) -> None:
        self._thread.shutdown()
        with self.crawl.writing():
            self._writer.close()


def _read(file: IO[bytes]) -> bytes:
    file.seek(0)
    return file.read()
