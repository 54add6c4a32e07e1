"""Fits Scrapy's HTTP client for the open web: lenient parsing, bodies on disk, and the bytes as they came."""

# Twisted names its methods in camel case, and annotates few of them.
# ruff: noqa: N802, N803, N815
# mypy: allow-untyped-calls

import math
import re
import time
from collections.abc import Callable, Sequence
from functools import cached_property, partial
from typing import IO, Any

from scrapy import Request
from scrapy.core.downloader import contextfactory
from scrapy.core.downloader.handlers import http11
from scrapy.exceptions import DownloadTimeoutError
from scrapy.http import Response
from scrapy.utils._download_handlers import wrap_twisted_exceptions
from scrapy.utils.defer import maybe_deferred_to_future
from twisted.internet._sslverify import ClientTLSOptions
from twisted.internet.address import IPv4Address, IPv6Address
from twisted.internet.interfaces import IReactorPluggableNameResolver
from twisted.internet.ssl import platformTrust
from twisted.web._newclient import ParseError
from twisted.web.client import HTTPConnectionPool
from twisted.web.http import _ChunkedTransferDecoder
from twisted.web.http_headers import InvalidHeaderName
from twisted.web.iweb import IPolicyForHTTPS
from zope.interface import implementer

from tucuxi_scrapy.crawling.download.wire import Wire
from tucuxi_scrapy.web.http.framing import content_length, is_chunked, status_line

MAX_HEAD_BYTES = 2**20  # Chrome takes 256 KB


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
            self._growing = None  # it refers back to this
            if self.wire:
                self.wire.end_body()
        if write_error := self._write_error or (self.wire and self.wire.write_error):
            raise write_error

    def response(self, request: Request, body: bytes) -> Response:
        return super()._cb_bodydone(self._result | {"body": body}, request.url.partition("#")[0])

    def _get_agent(self, request: Request, timeout: float) -> Any:
        # Connecting gives up before the download does, so that a silent proxy is told from a slow site.
        connect_timeout = 0.8 * timeout if request.meta.get("proxy") else timeout
        agent, self._timeout = super()._get_agent(request, connect_timeout), timeout
        if self._addresses and not request.meta.get("proxy"):
            agent._endpointFactory._reactor = _ReactorWithAnswer(agent._reactor, self._addresses)
        return agent

    def _cb_bodyready(self, txresponse: Any, request: Request) -> Any:
        def deliver_to_file(reader: Any) -> None:
            reader._bodybuf, self._growing = self, None if has_length else reader
            type(txresponse).deliverBody(txresponse, reader)

        self.wire = getattr(txresponse, "wire", None)
        self.content_types = txresponse.headers.getRawHeaders(b"Content-Type", [])
        has_length = isinstance(txresponse.length, int)
        self._maxsize = self._size_limit(self.content_types, has_length)
        if has_length:
            self._fair_until = math.inf
        txresponse.deliverBody = deliver_to_file
        try:
            return super()._cb_bodyready(txresponse, request)
        finally:
            del txresponse.deliverBody  # a cycle, which would keep the whole exchange in memory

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
