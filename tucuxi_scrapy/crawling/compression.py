"""Undoes a reply's content codings. Servers name some that they did not apply, and leave others out."""

import re

from scrapy.exceptions import IgnoreRequest
from scrapy.http import Response
from scrapy.utils.python import binary_is_text

from tucuxi_scrapy.crawling import internals
from tucuxi_scrapy.crawling.responses import type_in
from tucuxi_scrapy.web.framing import GZIP
from tucuxi_scrapy.web.mime import HTML_TYPES

MAX_CODINGS = 4

_codings = re.compile(rb"gzip|deflate|\bbr\b|zstd").findall
_PLAIN_STARTS = (b"%PDF-", b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"\xff\xfe", b"\xfe\xff")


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
