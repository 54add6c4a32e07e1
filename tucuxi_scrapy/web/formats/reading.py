"""Tells a file's format, and reads it."""

from collections.abc import Callable
from gzip import GzipFile
from io import BytesIO
from typing import NamedTuple

from tucuxi_scrapy.utils.processes import Pool, WorkerDiedError, limit_memory
from tucuxi_scrapy.web.formats.document import (
    MAX_MEMORY_BYTES,
    MAX_SECONDS,
    MAX_TEXT_BYTES,
    Document,
    UnreadableFileError,
    read_plain_text,
    read_unzipped,
    written_urls,
)
from tucuxi_scrapy.web.formats.references import css_references, script_references
from tucuxi_scrapy.web.formats.sitemaps import is_sitemap_or_feed
from tucuxi_scrapy.web.formats.xml import read_doc, read_docx, read_xml
from tucuxi_scrapy.web.html.page import parse_html, resolve
from tucuxi_scrapy.web.html.page_kinds import kind_of_page
from tucuxi_scrapy.web.http.content import Content

READING_ERRORS = (UnreadableFileError, WorkerDiedError)

_PDF, _ZIP, _OLE, _GZIP = _SIGNATURES = b"%PDF-", b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"\x1f\x8b"


class File(NamedTuple):
    url: str
    content: Content
    content_type: str | None
    all_links: bool = False  # whether stylesheets, scripts, sitemaps and other XML are read too
    is_sitemap: bool = False
    with_anchors: bool = False  # of an HTML page
    max_unzipped: int = MAX_TEXT_BYTES


def is_mislabelled(body: bytes) -> bool:
    """Whether what a server calls HTML is plainly something else."""
    return body.startswith(_SIGNATURES) or _is_sitemap(body)


def read_document(file: File) -> Document:
    """The title, text and links of an HTML, PDF, Word or text file.

    A file from the web may stall or crash its parser, so call this through `reading_pool`.
    """
    try:
        document = _read(file)
    except UnreadableFileError:
        raise
    except Exception as error:  # each parser has errors of its own, and not all can leave a process
        raise UnreadableFileError(str(error).rstrip(".") or type(error).__name__) from None
    if not file.content.is_html and is_sitemap_or_feed(file.content.body, file.url):
        document.kind = "listing"
    return document


def reading_pool(size: int = 0) -> Pool[File, Document]:
    """Its results raise one of READING_ERRORS for a file that cannot be read."""
    return Pool(_confined_reader, size, timeout=MAX_SECONDS)


def _confined_reader() -> Callable[[File], Document]:
    limit_memory(MAX_MEMORY_BYTES)
    return read_document


def _read(file: File) -> Document:
    url, content, kind = file.url, file.content, file.content_type or ""
    body = content.body
    if content.is_html:
        page = parse_html(url, content.text, content.encoding)
        anchors = page.anchors() if file.with_anchors else {}
        kind_found = kind_of_page(page)
        return Document(
            page.title, page.blocks(), page.language, kind_found, links=page.links, known_anchors=anchors
        )
    if body.startswith(_PDF) or (kind == "application/pdf" and _PDF in body[:1024]):
        from tucuxi_scrapy.web.formats.pdf import read_pdf

        return read_pdf(url, body)
    if body.startswith(_ZIP):
        return read_docx(url, body, file.max_unzipped)
    if body.startswith(_OLE):
        return read_doc(url, body)
    if kind in ("text/plain", "text/markdown") and not (file.is_sitemap or is_mislabelled(body)):
        return read_plain_text(url, content.text)
    return _read_for_links(file) if file.all_links else Document()


def _read_for_links(file: File) -> Document:
    url, body, kind = file.url, file.content.body, file.content_type or ""
    if kind == "text/css":
        return Document(leads=resolve(css_references(file.content.text), url))
    if kind.endswith(("javascript", "ecmascript")):
        return Document(leads=resolve(script_references(file.content.text), url))
    if body.startswith(_GZIP):
        body = read_unzipped(GzipFile(fileobj=BytesIO(body)), file.max_unzipped)
    if kind.endswith("xml") or b"<?xml" in body[:100] or _is_sitemap(body):
        return read_xml(url, body)
    if file.is_sitemap:  # one URL a line
        return Document(leads=resolve((line for line, _ in written_urls(body.decode(errors="replace"))), url))
    return Document()


def _is_sitemap(body: bytes) -> bool:
    start = body[:500]
    return b"<urlset" in start or b"<sitemapindex" in start
