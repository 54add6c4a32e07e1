"""Word files."""

import re
from collections.abc import Iterator
from io import BytesIO
from zipfile import ZipFile

from tucuxi_scrapy.web.formats.document import Document, prose, read_unzipped
from tucuxi_scrapy.web.formats.xml import elements
from tucuxi_scrapy.web.html.page import resolve

_PARTS = ("document", "footnotes", "endnotes")
_fields = re.compile(r'HYPERLINK\s++"([^"\x00-\x1f]{1,2000}+)"').findall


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
