"""Scrapy's responses, decompressed and decoded as a browser does it, whatever their headers get wrong."""

import re
from typing import Any

from scrapy.exceptions import IgnoreRequest
from scrapy.http import Headers, HtmlResponse, Response, TextResponse, XmlResponse
from scrapy.responsetypes import responsetypes
from scrapy.utils.python import binary_is_text

from tucuxi_scrapy.crawling import internals
from tucuxi_scrapy.web.formats.reading import is_mislabelled
from tucuxi_scrapy.web.http.content import Content
from tucuxi_scrapy.web.http.encodings import encoding_of
from tucuxi_scrapy.web.http.framing import GZIP
from tucuxi_scrapy.web.http.mime import (
    FEED_TYPES,
    HTML,
    HTML_TYPES,
    DeclaredType,
    declared_type,
    is_text,
    media_type,
)

MAX_CODINGS = 4

_codings = re.compile(rb"gzip|deflate|\bbr\b|zstd").findall
_PLAIN_STARTS = (b"%PDF-", b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"\xff\xfe", b"\xfe\xff")


def type_in(headers: Headers) -> DeclaredType:
    return declared_type(*headers.getlist(b"Content-Type"))


def with_type_and_encoding(response: Response) -> Response:
    """One that a middleware made with an encoding, or that is still compressed, is left as it is."""
    if internals.has_given_encoding(response) or b"Content-Encoding" in response.headers:
        return response
    declared, charset = type_in(response.headers)
    kind, cls = media_type(declared, response.body), type(response)
    if kind in HTML_TYPES and not issubclass(cls, HtmlResponse | XmlResponse):
        cls = HtmlResponse
    elif not issubclass(cls, TextResponse):
        if not is_text(kind):
            return response
        cls = TextResponse
    if issubclass(cls, HtmlResponse) and not kind.endswith("xml"):  # Scrapy goes by the URL, too
        kind = HTML
    if cls is not type(response):
        response = _copy(response, cls)
    assert isinstance(response, TextResponse)
    internals.give_encoding(response, encoding_of(response.body, kind, charset, response.url))
    return response


def with_body(response: Response, body: bytes, headers: Headers) -> Response:
    """Its class is chosen anew."""
    cls = responsetypes.from_args(headers=headers, url=response.url, body=body)
    return _copy(response, cls, body=body, headers=headers)


def content_of(response: Response) -> Content:
    kind = media_type(type_in(response.headers).essence, response.body)
    may_be_html = kind in HTML_TYPES or (isinstance(response, HtmlResponse) and kind not in FEED_TYPES)
    is_html = may_be_html and isinstance(response, TextResponse) and not is_mislabelled(response.body)
    return Content(response.headers.to_string(), getattr(response, "encoding", None), response.body, is_html)


def _copy(response: Response, cls: type[Response], **changes: Any) -> Response:
    """`Response.replace` would run Scrapy's own detection of the encoding, over the whole body."""
    names = (name for name in cls.attributes if name != "encoding" and name in response.attributes)
    return cls(**{name: getattr(response, name) for name in names} | changes)


class DamagedError(IgnoreRequest):
    """A page that is neither text nor compressed as it says."""


def is_compressed(response: Response) -> bool:
    return b"Content-Encoding" in response.headers or _is_gzipped_page(response, response.body)


def decompress(response: Response, most_bytes: int) -> bytes | None:
    """None if it would be larger."""
    named = _codings(b",".join(response.headers.getlist(b"Content-Encoding")).lower())[-MAX_CODINGS:]
    body, has_failed = response.body, False
    for _ in range(MAX_CODINGS):
        coding = named.pop() if named else b"gzip" if _is_gzipped_page(response, body) else None
        if not (coding and body):
            break
        try:
            plain = internals.decompress(body, b"gzip" if body.startswith(GZIP) else coding, most_bytes)
        except Exception:  # each library has errors of its own
            has_failed = True
            continue
        if plain is None:
            return None
        if plain or not binary_is_text(body[:512]):  # text may pass for the start of a stream
            body = plain
    if has_failed and 200 <= response.status < 300 and _is_page(response) and not _is_readable(body):
        raise DamagedError("the reply could not be decompressed")
    return body


def _is_page(response: Response) -> bool:
    return type_in(response.headers).essence in HTML_TYPES


def _is_gzipped_page(response: Response, body: bytes) -> bool:
    """Any other file that is gzipped is meant to be."""
    return body.startswith(GZIP) and _is_page(response)


def _is_readable(body: bytes) -> bool:
    return body.startswith(_PLAIN_STARTS) or binary_is_text(body[:512])
