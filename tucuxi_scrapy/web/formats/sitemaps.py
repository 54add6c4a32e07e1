"""Sitemaps, feeds and llms.txt files that are seeds, and so stand for the pages that they list."""

import re
import zlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import UTC, datetime
from gzip import GzipFile
from io import BytesIO
from typing import Any, NamedTuple
from urllib.parse import urljoin

from tucuxi_scrapy.utils.processes import Pool, limit_memory
from tucuxi_scrapy.web.formats.document import (
    MAX_MEMORY_BYTES,
    MAX_SECONDS,
    MAX_TEXT_BYTES,
    UnreadableFileError,
    read_unzipped,
)
from tucuxi_scrapy.web.formats.llms_txt import entries_in, is_llms_txt
from tucuxi_scrapy.web.formats.xml import elements
from tucuxi_scrapy.web.html.page import MAX_ANCHOR_CHARACTERS, MAX_FILE_LINKS, Anchor
from tucuxi_scrapy.web.http.headers import http_timestamp
from tucuxi_scrapy.web.urls.normalising import normalise

HEAD_BYTES = 8192  # in which a file must show what it is

_DATE_FIELDS = "lastmod", "updated", "pubDate", "date"  # of sitemaps, Atom, RSS 2 and RSS 1
_GZIP, _BOM = b"\x1f\x8b", b"\xef\xbb\xbf"
_root = re.compile(rb"(?:\s|<\?.*?\?>|<!--.*?-->|<!DOCTYPE[^>]*+>)*+<(?:\w++:)?(\w++)", re.DOTALL).match
_is_url_lines = re.compile(rb"\s*+(?:https?://[^\s<>]++[ \t]*+(?:[\r\n]\s*+|\Z))++", re.IGNORECASE).fullmatch
_without_tags = re.compile(r"<[^<>]*+>").sub


class SitemapFile(NamedTuple):
    url: str
    body: bytes
    max_unzipped: int = MAX_TEXT_BYTES


class Sitemap(NamedTuple):
    anchors: dict[str, Anchor]  # by URL; a feed's entries have titles
    is_index: bool  # of other sitemaps
    dates: dict[str, float]  # of the last change, in seconds since 1970


def is_sitemap_or_feed(body: bytes, url: str = "") -> bool:
    """By its content, since servers give these files every type. An llms.txt counts as a sitemap."""
    if is_llms_txt(url, body):
        return True
    head = _head(body)
    if root := _root(head):
        is_rss = root[1] == b"RDF" and b"purl.org/rss" in head
        return is_rss or root[1] in (b"urlset", b"sitemapindex", b"rss", b"feed")
    return bool(_is_url_lines(head if len(head) < HEAD_BYTES - len(_BOM) else head.rpartition(b"\n")[0]))


def sitemap_pool() -> Pool[SitemapFile, Sitemap]:
    """Its results raise one of READING_ERRORS for a file that cannot be read."""
    return Pool(_confined_reader, 1, timeout=MAX_SECONDS)


def read_sitemap(file: SitemapFile) -> Sitemap:
    base, body, max_unzipped = file
    anchors: dict[str, Anchor] = {}
    dates: dict[str, float] = {}
    if is_llms_txt(base, body):
        references: Iterator[tuple[str, Anchor, str]] = (
            (reference, anchor, "") for reference, anchor in entries_in(body.decode("utf-8-sig", "replace"))
        )
    else:
        references = references_in(body, max_unzipped)
    for reference, anchor, date in references:
        if (url := normalise(reference, base)) and url != base:
            anchors.setdefault(url, anchor)
            if date and (seconds := _seconds_of(date)):
                dates[url] = seconds
        if len(anchors) == MAX_FILE_LINKS:
            break
    root = _root(_head(body))
    return Sitemap(anchors, is_index=bool(root and root[1] == b"sitemapindex"), dates=dates)


def references_in(body: bytes, max_unzipped: int = MAX_TEXT_BYTES) -> Iterator[tuple[str, Anchor, str]]:
    """One for each entry: not its images, comments or enclosures, nor what its text links to."""
    is_xml = _root(_head(body))
    if body.startswith(_GZIP):
        try:
            body = read_unzipped(GzipFile(fileobj=BytesIO(body)), max_unzipped)
        except (OSError, EOFError, zlib.error) as error:
            raise UnreadableFileError(str(error)) from None
    if is_xml:
        return _entries(body)
    return ((line, Anchor("", "", False), "") for line in body.decode("utf-8-sig", "replace").split())


def _entries(xml: bytes) -> Iterator[tuple[str, Anchor, str]]:
    entry_names, fields = ("url", "sitemap", "item", "entry"), dict[str, str]()
    for name, element in elements(xml):
        parent = element.getparent()
        if parent is not None and parent.tag.rpartition("}")[2] in entry_names:
            if value := _value(name, element):
                fields.setdefault(name, value)
        elif name in entry_names:
            if reference := fields.get("loc") or fields.get("link") or fields.get("guid"):
                summary = _without_tags(" ", fields.get("description") or fields.get("summary", ""))
                words = (text[:MAX_ANCHOR_CHARACTERS] for text in (fields.get("title", ""), summary))
                yield (
                    reference,
                    Anchor(next(words), next(words), False),
                    next(filter(None, map(fields.get, _DATE_FIELDS)), ""),
                )
            fields = {}


def _seconds_of(date: str) -> float | None:
    """A date with no time of day stands for the end of that day."""
    with suppress(ValueError, OverflowError):
        moment = datetime.fromisoformat(date)
        return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp() + 86400 * (
            len(date) == len("2000-01-01")
        )
    return http_timestamp(date)  # RSS writes dates as HTTP does


def _value(name: str, element: Any) -> str | None:
    if name == "link" and (href := element.get("href")):  # Atom's
        with suppress(ValueError):
            return (
                urljoin(element.base or "", href) if element.get("rel", "alternate") == "alternate" else None
            )
    text = (element.text or "").strip()
    if name == "guid" and (element.get("isPermaLink") == "false" or not text.startswith("http")):
        return None
    return text


def _head(body: bytes) -> bytes:
    if body.startswith(_GZIP):
        with suppress(zlib.error):
            body = zlib.decompressobj(31).decompress(body[: 2 * HEAD_BYTES], HEAD_BYTES)
    return body[:HEAD_BYTES].removeprefix(_BOM)


def _confined_reader() -> Callable[[SitemapFile], Sitemap]:
    limit_memory(MAX_MEMORY_BYTES)
    return read_sitemap
