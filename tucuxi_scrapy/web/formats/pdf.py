"""PDF files."""

import ctypes
import re
from collections.abc import Iterator
from contextlib import closing

import pypdfium2 as pdfium
from pypdfium2 import raw

from tucuxi_scrapy.web.formats.document import Document, prose
from tucuxi_scrapy.web.formats.pdf_layout import PdfParagraph, heading_levels, paragraphs_of

MAX_PAGES = 20_000
_LONGEST_FIRST_LINE = 100  # which stands in for a missing title

_find_date = re.compile(r"(?:D:)?(\d{4})(0[1-9]|1[0-2])([0-3]\d)").match


def read_pdf(url: str, body: bytes) -> Document:
    paragraphs: list[PdfParagraph] = []
    pages: list[int] = []
    hyperlinks: list[str] = []
    with closing(pdfium.PdfDocument(body)) as pdf:
        for number in range(min(len(pdf), MAX_PAGES)):
            with closing(pdf[number]) as page:
                paragraphs += paragraphs_of(page.get_textpage())
                pages += [number + 1] * (len(paragraphs) - len(pages))
                hyperlinks += _annotated(pdf, page)
        texts = [paragraph.text for paragraph in paragraphs]
        title = _stated(pdf, "Title") or "".join(texts[:1])[:_LONGEST_FIRST_LINE]
        document = prose(url, texts, title, hyperlinks)
        document.places = list(zip(pages, heading_levels(paragraphs), strict=True))
        document.author = _stated(pdf, "Author") or None
        document.date = (
            "-".join(date.groups()) if (date := _find_date(_stated(pdf, "CreationDate"))) else None
        )
        return document


def _stated(pdf: pdfium.PdfDocument, name: str) -> str:
    try:
        return str(pdf.get_metadata_value(name)).strip()
    except UnicodeDecodeError:
        return ""


def _annotated(pdf: pdfium.PdfDocument, page: pdfium.PdfPage) -> Iterator[str]:
    position, link = ctypes.c_int(0), raw.FPDF_LINK()
    while raw.FPDFLink_Enumerate(page, ctypes.byref(position), ctypes.byref(link)):
        action = raw.FPDFLink_GetAction(link)
        if action and (size := raw.FPDFAction_GetURIPath(pdf, action, None, 0)):
            target = ctypes.create_string_buffer(size)
            raw.FPDFAction_GetURIPath(pdf, action, target, size)
            yield target.value.decode(errors="replace")
