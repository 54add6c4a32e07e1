"""Sitemaps, feeds, Word files and other XML."""

import re
from collections.abc import Iterator
from html import unescape
from io import BytesIO
from typing import Any
from zipfile import ZipFile

from lxml import etree

from tucuxi_scrapy.web.formats.document import Document, prose, read_unzipped
from tucuxi_scrapy.web.html.page import resolve

_stray_ampersands = re.compile(
    rb"(<!\[CDATA\[.*?(?:\]\]>|\Z))|&(?!(?:amp|lt|gt|quot|apos|#\w{1,8});|\0)", re.DOTALL
).sub
_is_url = re.compile(r"https?://\S++").fullmatch
_hrefs = re.compile(r"""href=(?:"([^"]*+)"|'([^']*+)')""").findall
_IDENTIFIERS = frozenset({"id", "guid", "docs", "generator", "category"})  # URLs that only name something

_PARTS = ("document", "footnotes", "endnotes")
_fields = re.compile(r'HYPERLINK\s++"([^"\x00-\x1f]{1,2000}+)"').findall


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


def read_docx(url: str, body: bytes, max_unzipped: int) -> Document:
    """Any other zip file is an empty document."""
    paragraphs: list[str] = []
    hyperlinks: list[str] = []
    with ZipFile(BytesIO(body)) as archive:
        for part in _PARTS:
            words, codes = [], []
            for name, element in elements(_unzip(archive, f"word/{part}.xml", max_unzipped)):
                if name == "t":
                    words.append(element.text or "")
                elif name in ("tab", "br", "cr"):
                    words.append(" ")
                elif name == "instrText":
                    codes.append(element.text or "")
                elif name == "fldSimple":
                    codes += element.values()
                elif name == "p":
                    paragraphs.append("".join(words))
                    words.clear()
            hyperlinks += _fields("".join(codes))
            hyperlinks += _related(_unzip(archive, f"word/_rels/{part}.xml.rels", max_unzipped))
        properties = elements(_unzip(archive, "docProps/core.xml", max_unzipped))
        title = next((element.text for name, element in properties if name == "title"), None)
    return prose(url, paragraphs, title or "", hyperlinks)


def read_doc(url: str, body: bytes) -> Document:
    """Only the hyperlinks, whose field codes stand in the text, in one or two bytes a character."""
    texts = body.decode("cp1252", "replace"), body.decode("utf-16-le", "replace")
    return Document(links=resolve((target for text in texts for target in _fields(text)), url))


def _related(relationships: bytes) -> Iterator[str]:
    for _, element in elements(relationships):
        if element.get("Type", "").endswith("/hyperlink"):
            yield element.get("Target", "")


def _unzip(archive: ZipFile, name: str, most_bytes: int) -> bytes:
    if name not in archive.namelist():
        return b""
    with archive.open(name) as part:
        return read_unzipped(part, most_bytes)
