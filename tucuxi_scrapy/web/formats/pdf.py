"""PDF files."""

import ctypes
import re
from collections.abc import Iterator
from contextlib import closing

import pypdfium2 as pdfium
from pypdfium2 import raw

from tucuxi_scrapy.web.formats.document import Document, prose

MAX_PAGES = 20_000

# PDF has no paragraphs. A line that ends a sentence is taken to end one.
_paragraphs = re.compile(r"(?<=[.!?]) ?\r\n").split
_without_hyphens = str.maketrans("", "", "\x02\ufffe")  # PDFium's marks for a word broken over two lines


def read_pdf(url: str, body: bytes) -> Document:
    paragraphs: list[str] = []
    hyperlinks: list[str] = []
    with closing(pdfium.PdfDocument(body)) as pdf:
        for number in range(min(len(pdf), MAX_PAGES)):
            with closing(pdf[number]) as page:
                paragraphs += _paragraphs(page.get_textpage().get_text_range().translate(_without_hyphens))
                hyperlinks += _annotated(pdf, page)
        first_line = paragraphs[0].strip().partition("\r")[0] if paragraphs else ""
        return prose(url, paragraphs, _title(pdf).strip() or first_line, hyperlinks)


def _title(pdf: pdfium.PdfDocument) -> str:
    try:
        return str(pdf.get_metadata_value("Title"))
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
