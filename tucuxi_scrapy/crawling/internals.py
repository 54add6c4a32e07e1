"""All that Tucuxi needs of Scrapy and Twisted beyond their documented interfaces.

tests/crawl/test_internals.py names what each function relies on. It is why Scrapy's minor version is pinned.
"""

# Twisted names its methods in camel case, and annotates few of them.
# ruff: noqa: N802, N803, N815
# mypy: allow-untyped-calls

import logging
import math
import re
import signal
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property, lru_cache, partial
from pathlib import Path
from typing import IO, Any
from urllib.request import proxy_bypass

from scrapy import Request, Spider
from scrapy.core.downloader import contextfactory
from scrapy.core.downloader.handlers import http11
from scrapy.crawler import Crawler
from scrapy.downloadermiddlewares import cookies, httpproxy
from scrapy.downloadermiddlewares.httpcompression import HttpCompressionMiddleware
from scrapy.exceptions import DownloadTimeoutError
from scrapy.extensions.feedexport import BlockingFeedStorage, FeedExporter, FileFeedStorage
from scrapy.http import Response, TextResponse
from scrapy.resolver import dnscache
from scrapy.utils._compression import _DecompressionMaxSizeExceeded
from scrapy.utils._download_handlers import wrap_twisted_exceptions
from scrapy.utils.defer import deferred_from_coro, maybe_deferred_to_future
from scrapy.utils.log import get_scrapy_root_handler
from twisted.internet._sslverify import ClientTLSOptions
from twisted.internet.address import IPv4Address, IPv6Address
from twisted.internet.defer import Deferred, succeed
from twisted.internet.interfaces import IReactorPluggableNameResolver
from twisted.internet.ssl import platformTrust
from twisted.python.failure import Failure
from twisted.web._newclient import ParseError
from twisted.web.client import HTTPConnectionPool
from twisted.web.http import _ChunkedTransferDecoder
from twisted.web.http_headers import InvalidHeaderName
from twisted.web.iweb import IPolicyForHTTPS
from zope.interface import implementer

from tucuxi_scrapy.crawling.download.wire import Wire
from tucuxi_scrapy.web.http.framing import content_length, is_chunked, status_line
from tucuxi_scrapy.web.urls.hosts import domain_splitter

Result = Request | Response | Failure

MAX_HEAD_BYTES = 2**20  # Chrome takes 256 KB


def wake(crawler: Crawler) -> None:
    """An engine that was handed no request otherwise sleeps until its heartbeat, five seconds on."""
    if slot := crawler.engine._slot:
        slot.nextcall.schedule()


def is_closing(crawler: Crawler) -> bool:
    """No signal is sent until the last download has ended."""
    slot = crawler.engine._slot
    return slot is None or slot.closing is not None


def is_interrupted() -> bool:
    """Whether Ctrl-C was pressed, even if the event loop has not run since: Scrapy swaps its handler."""
    return getattr(signal.getsignal(signal.SIGINT), "__name__", "") == "_signal_kill"


def close_soon(crawler: Crawler, reason: str) -> None:
    if not is_closing(crawler):
        deferred_from_coro(crawler.engine.close_spider_async(reason=reason))


def watch_requests(
    crawler: Crawler,
    takes_back: Callable[[Request, Request], bool],
    on_done: Callable[[Request, Result], None],
) -> None:
    """Scrapy tells a scheduler nothing of a request once it has handed it over.

    `takes_back` may claim what a middleware returns in its place, which is otherwise scheduled as new.
    `on_done` is called when its callback or errback has run and its items are through.
    """
    handle = crawler.engine._handle_downloader_output

    def handle_and_report(result: Result, request: Request) -> Deferred[None]:
        def report(handled: Failure | None) -> Failure | None:
            on_done(request, handled or result)
            return handled

        is_claimed = isinstance(result, Request) and takes_back(request, result)
        return (succeed(None) if is_claimed else handle(result, request)).addBoth(report)

    crawler.engine._handle_downloader_output = handle_and_report  # type: ignore[method-assign]


def slot_delay(crawler: Crawler, key: str) -> float:
    """As AutoThrottle has left it."""
    slot = crawler.engine.downloader.slots.get(key)
    return slot.delay if slot else 0.0


def forget_slot(crawler: Crawler, key: str) -> None:
    """Scrapy keeps each host's slot for minutes."""
    slots = crawler.engine.downloader.slots
    if (slot := slots.get(key)) and not slot.active:
        slots.pop(key).close()


def pipelines(crawler: Crawler) -> Sequence[Any]:
    return crawler.engine.scraper.itemproc.middlewares


async def run_pipelines(crawler: Crawler, item: object) -> Any:
    """Without the signals that would put the item in feeds."""
    return await crawler.engine.scraper.itemproc.process_item_async(item)


async def emit_item(crawler: Crawler, item: object) -> None:
    """Sends an item that no callback made through the pipelines, and into feeds."""
    await crawler.engine.scraper.start_itemproc_async(item, response=None)


def write_to_feeds(exporter: FeedExporter, item: object, spider: Spider) -> None:
    """Without the pipelines, the stats or any other listener."""
    exporter.item_scraped(item, spider)


def rewrite_feeds(exporter: FeedExporter, items: Iterable[object], spider: Spider) -> None:
    """Starts those feeds afresh that overwrite one file. The others cannot take back what they have."""
    others, afresh = [], []
    for slot in exporter.slots:
        options, storage = slot.feed_options, slot.storage
        if isinstance(storage, FileFeedStorage):
            overwrites = options.get("overwrite") and not _is_stream(Path(storage.path))
        else:  # one that uploads a file at the end
            overwrites = options.get("overwrite", True) and isinstance(storage, BlockingFeedStorage)
        if not overwrites or options["batch_item_count"]:
            others.append(slot)
            continue
        if slot.file:
            slot.finish_exporting()
            exporter._get_file(slot).close()
        afresh.append(exporter._start_new_batch(1, slot.uri, options, spider, slot.uri_template))
    exporter.slots = afresh
    for item in items if afresh else ():
        exporter.item_scraped(item, spider)
    exporter.slots += others


def _is_stream(path: Path) -> bool:
    return path.exists() and not path.is_file()


def feed_options(exporter: FeedExporter) -> list[dict[str, Any]]:
    return list(exporter.feeds.values())


def flush_feeds(exporter: FeedExporter) -> None:
    for slot in exporter.slots:
        with suppress(AttributeError):  # not open yet, or post-processed
            slot.file.flush()  # type: ignore[union-attr]


def connection_pool(handler: http11.HTTP11DownloadHandler) -> HTTPConnectionPool:
    return handler._pool


def parse_leniently(handler: http11.HTTP11DownloadHandler) -> None:
    handler._pool._factory = _LenientFactory


def record_wires(handler: http11.HTTP11DownloadHandler, new_file: Callable[[], IO[bytes]]) -> None:
    """As `parse_leniently`, and each Transfer then has a `wire`."""
    handler._pool._factory = partial(_RecordingFactory, new_file)  # type: ignore[assignment]


def add_roots(handler: http11.HTTP11DownloadHandler, file: str | None) -> None:
    """Unless certificates are not checked, or the project has a context factory of its own."""
    factory = handler._contextFactory
    if type(factory) is contextfactory._ScrapyClientContextFactory and factory._verify_certificates:
        handler._contextFactory = _SharedTlsContext(factory._get_cert_options_kwargs(), file)  # type: ignore[assignment]


def use_bundled_suffixes() -> None:
    """Scrapy's cookies would download the public suffix list."""
    cookies._split_domain = domain_splitter()  # type: ignore[assignment]


def remember_proxy_bypasses() -> None:
    """Behind a proxy, Scrapy would read the whole environment for every request."""
    httpproxy.proxy_bypass = lru_cache(10_000)(proxy_bypass)  # type: ignore[attr-defined]


def has_given_encoding(response: Response) -> bool:
    return isinstance(response, TextResponse) and response._encoding is not None


def give_encoding(response: TextResponse, encoding: str) -> None:
    """A copy would cost a hundredth of the time that a crawl spends on a page."""
    response._encoding, response._cached_ubody, response._cached_selector = encoding, None, None


def decompress(body: bytes, coding: bytes, most_bytes: int) -> bytes | None:
    """None if it would be larger."""
    try:
        return HttpCompressionMiddleware._decode(body, coding, most_bytes)
    except _DecompressionMaxSizeExceeded:
        return None


def pin_address(host: str, address: str) -> None:
    """For a project that uses Scrapy's own download handler, whose connections look here first."""
    dnscache.pop(host, None)
    dnscache[host] = address


def causes(error: BaseException | None) -> Iterator[BaseException]:
    """An error and those behind it. Twisted keeps them in lists of failures."""
    if error is not None:
        yield error
        yield from causes(error.__cause__)
        for reason in getattr(error, "reasons", ()):
            yield from causes(reason.value)


def is_too_large_decompressed(error: BaseException | None) -> bool:
    return any(isinstance(cause, _DecompressionMaxSizeExceeded) for cause in causes(error))


def is_refused_by_proxy(error: BaseException) -> bool:
    """A tunnel's error has the proxy's status only in its message."""
    return isinstance(error, http11.TunnelError) and "'status': 4" in str(error)


def log_to_current_stderr() -> None:
    """A live display swaps sys.stderr for a stream that prints above it."""
    handler = get_scrapy_root_handler()
    if isinstance(handler, logging.StreamHandler) and not isinstance(handler, logging.FileHandler):
        handler.setStream(sys.stderr)


class Transfer(http11._ScrapyAgent):
    """One download of a handler's, whose body is written to a file.

    It connects to one of `addresses`, if there are any. `size_limit` is given the Content-Type headers and
    whether a length was announced. If none was, it is asked again as the body grows.
    Bytes that come at `fair_rate` win back the time that they took, but only for `stream_seconds` if no
    length was announced. With `keeps_short_body`, a body that ends or stalls too soon is flagged "dataloss".
    """

    timeout_error: DownloadTimeoutError | None = None  # of a body that stalled
    wire: Wire | None = None  # once the response's head has come
    content_types: Sequence[bytes] = ()
    _growing: Any = None  # the reader of a body of no announced length

    def __init__(
        self,
        handler: http11.HTTP11DownloadHandler,
        file: IO[bytes],
        *,
        addresses: Sequence[str] | None,
        size_limit: Callable[[Sequence[bytes], bool], int],
        fair_rate: float | None,
        stream_seconds: float,
        keeps_short_body: bool,
    ) -> None:
        super().__init__(
            contextFactory=handler._contextFactory,
            bindAddress=handler._bind_address,
            pool=handler._pool,
            warnsize=handler._default_warnsize,
            fail_on_dataloss=handler._fail_on_dataloss and not keeps_short_body,
            crawler=handler._crawler,
            tls_verbose_logging=handler._tls_verbose_logging,
        )
        self._file, self._addresses, self._size_limit, self._fair_rate = (
            file,
            addresses,
            size_limit,
            fair_rate,
        )
        self._keeps_stalled_body = keeps_short_body and fair_rate is not None
        self._fair_until = time.monotonic() + stream_seconds
        self._write_error: OSError | None = None

    async def run(self, request: Request) -> None:
        try:
            with wrap_twisted_exceptions():
                self._result: Any = await maybe_deferred_to_future(self.download_request(request))
        except DownloadTimeoutError as error:
            if not (self._keeps_stalled_body and self._txresponse):
                raise
            self._result, self.timeout_error = {"txresponse": self._txresponse, "flags": ["dataloss"]}, error
        finally:
            if self.wire:
                self.wire.end_body()
        if write_error := self._write_error or (self.wire and self.wire.write_error):
            raise write_error

    def response(self, request: Request, body: bytes) -> Response:
        return super()._cb_bodydone(self._result | {"body": body}, request.url.partition("#")[0])

    def _get_agent(self, request: Request, timeout: float) -> Any:
        agent, self._timeout = super()._get_agent(request, timeout), timeout
        if self._addresses and not request.meta.get("proxy"):
            agent._endpointFactory._reactor = _ReactorWithAnswer(agent._reactor, self._addresses)
        return agent

    def _cb_bodyready(self, txresponse: Any, request: Request) -> Any:
        def deliver_to_file(reader: Any) -> None:
            del txresponse.deliverBody
            reader._bodybuf, self._growing = self, None if has_length else reader
            txresponse.deliverBody(reader)

        self.wire = getattr(txresponse, "wire", None)
        self.content_types = txresponse.headers.getRawHeaders(b"Content-Type", [])
        has_length = isinstance(txresponse.length, int)
        self._maxsize = self._size_limit(self.content_types, has_length)
        if has_length:
            self._fair_until = math.inf
        txresponse.deliverBody = deliver_to_file
        return super()._cb_bodyready(txresponse, request)

    def _cb_bodydone(self, result: Any, url: str) -> Any:
        return result

    # What Scrapy's reader asks of its buffer.

    def write(self, data: bytes) -> None:
        try:
            self._file.write(data)
        except OSError as error:  # Twisted would take it for the end of the body
            self._write_error = error
            raise
        if self._growing and self._file.tell() % 2**20 < len(data):  # once in each megabyte
            self._growing._maxsize = self._size_limit(self.content_types, False)
        timer: Any = self._timeout_cl
        if self._fair_rate and timer.active() and time.monotonic() < self._fair_until:
            used = self._timeout - (timer.getTime() - timer.seconds())
            timer.delay(max(min(len(data) / self._fair_rate, used), 0))

    def getvalue(self) -> bytes:
        return b""

    def truncate(self, size: int) -> None:
        pass


@implementer(IReactorPluggableNameResolver)
class _ReactorWithAnswer:
    """Its resolver gives these addresses for any name. Twisted tries the next one every 0.3 seconds."""

    def __init__(self, reactor: Any, addresses: Sequence[str]) -> None:
        self._reactor, self._addresses = reactor, addresses

    def __getattr__(self, name: str) -> Any:
        return self if name == "nameResolver" else getattr(self._reactor, name)

    def resolveHostName(self, receiver: Any, name: str, portNumber: int) -> None:
        for address in self._addresses:
            receiver.addressResolved(
                (IPv6Address if ":" in address else IPv4Address)("TCP", address, portNumber)
            )
        receiver.resolutionComplete()


@implementer(IPolicyForHTTPS)
class _SharedTlsContext:
    """Scrapy would read every root certificate again for each connection."""

    def __init__(self, options: dict[str, Any], roots: str | None) -> None:
        self._given, self._roots = options, roots

    def creatorForNetloc(self, hostname: bytes, port: int) -> ClientTLSOptions:
        return ClientTLSOptions(self._options._makeTLSConnection, hostname.decode("ascii"))

    @cached_property
    def _options(self) -> Any:
        options = contextfactory._ScrapyCertificateOptions(trustRoot=platformTrust(), **self._given)
        if self._roots:
            options.getContext().load_verify_locations(self._roots)
        return options


class _LenientChunks(_ChunkedTransferDecoder):
    """Takes spaces round a chunk's size, and lines that end in LF alone."""

    _size_line = re.compile(rb"[ \t]*+([0-9a-fA-F]++)(?:[ \t]*+;[^\n]*+|[ \t]*+\r?)\n").match

    def _dataReceived_CHUNK_LENGTH(self) -> bool:
        if line := self._size_line(self._buffer):
            self._buffer[: line.end()], self._start = line[1] + b"\r\n", 0
        return super()._dataReceived_CHUNK_LENGTH()

    def _dataReceived_CRLF(self) -> bool:
        self._complete_line_end()
        return super()._dataReceived_CRLF()

    def _dataReceived_TRAILER(self) -> bool:
        self._complete_line_end()
        return super()._dataReceived_TRAILER()

    def _complete_line_end(self) -> None:
        if self._buffer.startswith(b"\n"):
            self._buffer[:0] = b"\r"


class _LenientParser(http11._LenientHTTPClientParser):
    """Takes what browsers take. Headers that Twisted would refuse stay among the response's."""

    MAX_LENGTH = MAX_HEAD_BYTES
    _transferDecoders = {b"chunked": _LenientChunks}  # noqa: RUF012
    _head_bytes = 0

    def lineReceived(self, line: bytes) -> None:
        self._head_bytes += len(line) + 1
        if self._head_bytes > MAX_HEAD_BYTES:
            raise ParseError("the headers are too long", b"")
        if self.state != "STATUS":
            super().lineReceived(line if self._partialHeader else line.lstrip(b" \t"))
        elif line.strip():
            super().lineReceived(status_line(line))

    def headerReceived(self, name: bytes, value: bytes) -> None:
        try:
            super().headerReceived(name.rstrip(), value)
        except InvalidHeaderName:
            self.headers._rawHeaders.setdefault(name, []).append(value)

    def allHeadersReceived(self) -> None:
        if lengths := self.connHeaders.getRawHeaders(b"Content-Length"):
            self._reframe(b"Content-Length", lengths, content_length(lengths))
        if codings := self.connHeaders.getRawHeaders(b"Transfer-Encoding"):
            self._reframe(b"Transfer-Encoding", codings, b"chunked" if is_chunked(codings) else None)
        super().allHeadersReceived()

    def _reframe(self, name: bytes, sent: Sequence[bytes], meant: bytes | None) -> None:
        if meant is None:
            self.connHeaders.removeHeader(name)
            self.headers.setRawHeaders(name, sent)
        elif sent != [meant]:
            self.connHeaders.setRawHeaders(name, [meant])


class _LenientProtocol(http11._LenientHTTP11ClientProtocol):
    def request(self, request: Any) -> Any:
        response = super().request(request)
        self._parser.__class__ = _LenientParser  # as Scrapy does, since Twisted names the class
        return response


class _LenientFactory(http11._LenientHTTP11ClientFactory):
    def buildProtocol(self, addr: Any) -> _LenientProtocol:
        return _LenientProtocol(self._quiescentCallback)


class _RecordingProtocol(_LenientProtocol):
    new_file: Callable[[], IO[bytes]]
    _wire: Wire | None = None

    def request(self, request: Any) -> Any:
        def write_headers(transport: Any, framing: bytes | None) -> None:
            del request._writeHeaders
            request._writeHeaders(wire, framing)
            transport.write(wire.sent)

        def attach(response: Any) -> Any:
            is_chunked = isinstance(parser.bodyDecoder, _LenientChunks)
            wire.end_head(response.code, parser._head_bytes, self.new_file() if is_chunked else None)
            response.wire = wire
            return response

        connection: Any = self.transport
        self._wire = wire = Wire(connection.getPeer().host)
        request._writeHeaders = write_headers
        response = super().request(request)
        parser: Any = self._parser
        return response.addCallback(attach)

    def dataReceived(self, bytes: bytes) -> None:
        if self._wire:
            self._wire.receive(bytes)
        super().dataReceived(bytes)


class _RecordingFactory(_LenientFactory):
    def __init__(self, new_file: Callable[[], IO[bytes]], *arguments: Any) -> None:
        super().__init__(*arguments)
        self._new_file = new_file

    def buildProtocol(self, addr: Any) -> _RecordingProtocol:
        protocol = _RecordingProtocol(self._quiescentCallback)
        protocol.new_file = self._new_file
        return protocol
