"""Sitemaps, feeds and other XML."""

import re
from collections.abc import Iterator
from html import unescape
from io import BytesIO
from typing import Any

from lxml import etree

from tucuxi_scrapy.web.formats.document import Document
from tucuxi_scrapy.web.html.page import resolve

_stray_ampersands = re.compile(
    rb"(<!\[CDATA\[.*?(?:\]\]>|\Z))|&(?!(?:amp|lt|gt|quot|apos|#\w{1,8});|\0)", re.DOTALL
).sub
_is_url = re.compile(r"https?://\S++").fullmatch
_hrefs = re.compile(r"""href=(?:"([^"]*+)"|'([^']*+)')""").findall
_IDENTIFIERS = frozenset({"id", "guid", "docs", "generator", "category"})  # URLs that only name something


def elements(xml: bytes) -> Iterator[tuple[str, Any]]:
    """Each element with its local name, as it ends. It is then dropped, so memory stays flat.

    An ampersand that begins none of XML's own entities is text, as in the many sitemaps that escape nothing.
    """
    xml = _stray_ampersands(lambda found: found[1] or b"&amp;", xml.removeprefix(b"\xef\xbb\xbf").lstrip())
    try:
        for _, element in etree.iterparse(BytesIO(xml), recover=True, resolve_entities=False):
            yield element.tag.rpartition("}")[2], element
            element.clear()
            while element.getprevious() is not None and element.getparent() is not None:
                del element.getparent()[0]
    except etree.XMLSyntaxError:
        return  # what came before the damage counts


def read_xml(url: str, xml: bytes) -> Document:
    references: list[str] = []
    name = ""
    for name, element in elements(xml):
        references += _references(name, element)
    found = resolve(references, url)
    return Document(sitemaps=found) if name == "sitemapindex" else Document(leads=found)  # the root ends last


def _references(name: str, element: Any) -> Iterator[str]:
    for attribute, value in element.items():
        if attribute.rpartition("}")[2] in ("href", "src", "url", "xmlUrl", "htmlUrl"):
            yield value
    text = (element.text or "").strip()
    if name in ("loc", "link"):
        if not (name == "loc" and element.prefix in ("image", "video")):
            yield text
    elif _is_url(text):
        if name not in _IDENTIFIERS or element.get("isPermaLink") == "true":
            yield text
    else:  # a feed's entries hold escaped HTML
        yield from (unescape(double or single) for double, single in _hrefs(text))
