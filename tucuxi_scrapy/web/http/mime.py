"""A response's media type, by the WHATWG's Fetch and MIME Sniffing standards."""

import re
from functools import lru_cache
from typing import NamedTuple

from frostwork.encoding import bom_encoding, decode
from xtractmime import RESOURCE_HEADER_BUFFER_LENGTH, extract_mime

HTML = "text/html"
XHTML = "application/xhtml+xml"
XHTML_TYPES = frozenset({XHTML, "application/vnd.wap.xhtml+xml"})
HTML_TYPES = XHTML_TYPES | {HTML}
FEED_TYPES = frozenset({"application/rss+xml", "application/atom+xml"})

_XML_TYPES = frozenset({"text/xml", "application/xml"})
_DOCUMENT_TYPES = HTML_TYPES | {
    "application/msword",
    "application/pdf",
    "application/vnd.openxmlformats-officedocument.wordprocessingml.document",
    "text/markdown",
    "text/plain",
}
_UNKNOWN_TYPES = frozenset({"unknown/unknown", "application/unknown", "*/*"})

_values = re.compile(r'(?:[^",]++|"[^"]*+"?)++').findall
_essence = re.compile(r"\s*+([\w!#$%&'*+.^`|~-]++/[\w!#$%&'*+.^`|~-]++)", re.ASCII).match
_parameters = re.compile(r"""(?<![^;\s])([\w-]++)\s*+=\s*+(?:"([^"]*+)|'?([^;\s']*+))""").findall
_has_html_root = re.compile(rb"(?:\s|<\?[^>]*+>|<!--.*?-->|<![^>]*+>)*+<html[\s>]", re.I | re.DOTALL).match
_has_html_tag = re.compile(rb"<(?:html|head|body|title|meta)[\s>]", re.IGNORECASE).search
_has_feed_tag = re.compile(rb"<(?:rss|feed|rdf:RDF)[\s>]").search


class DeclaredType(NamedTuple):
    essence: str | None  # as "text/html"
    charset: str | None


@lru_cache(maxsize=256)
def declared_type(*content_types: bytes) -> DeclaredType:
    """Of several Content-Type values the last valid one holds, with a charset that its type had before."""
    essence = charset = None
    for value in _values(b",".join(content_types).decode("latin-1").lower()):
        if (found := _essence(value)) and found[1] not in _UNKNOWN_TYPES:
            essence, charset = found[1], charset if essence in (None, found[1]) else None
        labels = (quoted or bare for name, quoted, bare in _parameters(value) if name == "charset")
        charset = next(labels, None) or charset
    return DeclaredType(essence, charset)


def media_type(declared: str | None, body: bytes) -> str:
    """The declared type, unless it says nothing or the body's start refines it. Plain text stays plain."""
    if declared == HTML:
        start = body[:RESOURCE_HEADER_BUFFER_LENGTH]
        if start.startswith(b"%PDF-"):
            return "application/pdf"
        return _sniff(start, HTML) if _has_feed_tag(start) else HTML
    if declared in _XML_TYPES:
        return XHTML if _has_html_root(_start(body)) else declared
    if declared not in (None, "application/octet-stream"):
        return str(declared)
    start = _start(body)
    sniffed = _sniff(start)
    if sniffed in _XML_TYPES:
        return media_type(sniffed, body)
    # The standard knows only a few first tags, and no text before them.
    if sniffed == HTML or (sniffed == "text/plain" and _has_html_tag(start)):
        return media_type(HTML, start)
    return declared or sniffed


def is_text(kind: str | None) -> bool:
    return kind is not None and (kind.startswith("text/") or kind.endswith(("xml", "json", "script")))


def is_document(kind: str | None) -> bool:
    """Whether it is made for people to read, unlike a stylesheet, a script, a feed or data."""
    return kind is None or kind in _DOCUMENT_TYPES


def _start(body: bytes) -> bytes:
    start = body[:RESOURCE_HEADER_BUFFER_LENGTH]
    return decode(start[bom[1] :], bom[0]).encode() if (bom := bom_encoding(start)) else start


def _sniff(start: bytes, declared: str = "") -> str:
    return (extract_mime(start, content_types=(declared.encode(),)) or b"").decode()
