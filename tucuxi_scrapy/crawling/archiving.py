"""Puts every download in the job's web archive, without the user's secrets."""

import re

from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured
from scrapy.http import Response

from tucuxi_scrapy.archive.records import without_headers
from tucuxi_scrapy.archive.writer import ArchiveWriter, Exchange
from tucuxi_scrapy.crawling.components import Component
from tucuxi_scrapy.crawling.internals import Wire
from tucuxi_scrapy.crawling.signing_in import SignIn

SECRET = frozenset({b"cookie", b"authorization", b"proxy-authorization"})
REQUISITE = "tucuxi_requisite"  # in the `meta` of a request for what a page needs: its host's Crawl-delay

_blank_line = re.compile(rb"\n\r?\n(?=\s*+\S)")


class Archiver(Component):
    """An extension, which the download handler calls."""

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        if not self.crawl.arguments.archive:
            raise NotConfigured
        self._writer = ArchiveWriter(self.crawl.job.folder)
        self._has_jar = crawler.settings.getbool("COOKIES_ENABLED")  # a spider may sign in by itself
        crawler.signals.connect(self._close, signals.engine_stopped)

    def add(self, request: Request, response: Response, wire: Wire, is_short: bool) -> None:
        sign_in = self.crawler.get_extension(SignIn)
        signed_in_at = sign_in.url_of(request) if sign_in else None
        given = sign_in.headers.headers_for(signed_in_at) if sign_in and signed_in_at else {}
        names = {name.lower().encode() for name in given}
        sent = without_headers(wire.sent, SECRET | names)
        head = _blank_line.split(wire.head)[-1].lstrip()  # after any interim replies, such as 103
        is_private = bool(signed_in_at) or self._has_jar or b"Authorization" in request.headers
        if is_private:
            repeated = {name for name in names if not name.startswith(b"content-")}
            head = without_headers(head, SECRET | repeated | {b"set-cookie"})
        is_stopped = "download_stopped" in response.flags
        with self.crawl.writing():
            exchange = Exchange(
                response.url,
                wire.date,
                None if request.meta.get("proxy") else wire.address,
                sent if is_private else sent + request.body,
                response.status,
                head,
                response.body,
                wire.chunks(),
                "disconnect" if is_short else "unspecified" if is_stopped else None,
                lacks_request_body=is_private and bool(request.body),
            )
            self._writer.add(exchange)

    def _close(self) -> None:
        with self.crawl.writing():
            self._writer.close()
