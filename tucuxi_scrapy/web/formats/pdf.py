"""PDF files. Their paragraphs and headings are not marked, and are found from where their lines stand."""

import ctypes
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from itertools import pairwise
from statistics import median
from typing import NamedTuple

import pypdfium2 as pdfium
from pypdfium2 import raw

from tucuxi_scrapy.web.formats.document import Document, prose

_WIDER_GAP = 1.25  # times the usual distance of lines, from which a paragraph ends
_OTHER_SIZE = 1.12  # times the size of the line before
_INDENT = 0.7  # times the size of the letters
_SHORT = 4  # times the size of the letters, by which a last line falls short of the margin
_LONGEST_HEADING = 200
_STOPS = tuple('.!?:。”"')
_without_hyphens = str.maketrans("", "", "\x02\ufffe")  # PDFium's marks for a word broken over two lines

MAX_PAGES = 20_000
_LONGEST_FIRST_LINE = 100  # which stands in for a missing title

_find_date = re.compile(r"(?:D:)?(\d{4})(0[1-9]|1[0-2])([0-3]\d)").match


class _Line(NamedTuple):
    text: str
    left: float
    right: float
    top: float  # the baseline of its first letter, which is above that of its last if a word was broken
    bottom: float
    size: float


class PdfParagraph(NamedTuple):
    text: str
    size: int  # of its letters, in points


def paragraphs_of(page: pdfium.PdfTextPage) -> Iterator[PdfParagraph]:
    lines = list(_lines(page))
    gaps = [
        gap for above, below in pairwise(lines) if 0 < (gap := (above.bottom - below.top) / below.size) < 3
    ]
    usual_gap = min(median(gaps), 1.25 * min(gaps)) if len(gaps) > 2 else 1.3
    held: list[_Line] = []
    for line in lines:
        if held and _starts_paragraph(held[-1], line, max(usual_gap, 1)):
            yield PdfParagraph(" ".join(each.text for each in held), round(held[0].size))
            held = []
        held.append(line)
    if held:
        yield PdfParagraph(" ".join(each.text for each in held), round(held[0].size))


def heading_levels(paragraphs: list[PdfParagraph]) -> list[int]:
    """By the order of the sizes above that of most text. 0 is no heading."""
    amounts: Counter[int] = Counter()
    for text, size in paragraphs:
        amounts[size] += len(text)
    least = _OTHER_SIZE * max(amounts, key=amounts.__getitem__, default=0)
    larger = sorted((size for size in amounts if size > least), reverse=True)
    return [
        min(larger.index(size) + 1, 6) if size > least and len(text) <= _LONGEST_HEADING else 0
        for text, size in paragraphs
    ]


def _starts_paragraph(above: _Line, line: _Line, usual_gap: float) -> bool:
    gap = (above.bottom - line.top) / line.size
    if gap > _WIDER_GAP * usual_gap or max(above.size, line.size) > _OTHER_SIZE * min(above.size, line.size):
        return True
    is_indented = line.left - above.left > _INDENT * line.size
    is_after_short = line.right - above.right > _SHORT * line.size
    return line.text[0] in "•◦▪" or (
        above.text.endswith(_STOPS) and (gap < 0 or is_indented or is_after_short)
    )


def _lines(page: pdfium.PdfTextPage) -> Iterator[_Line]:
    start = 0
    for text in page.get_text_range().split("\r\n"):
        length = len(text.encode("utf-16-le", "replace")) // 2
        if words := text.translate(_without_hyphens).strip():
            first = start + len(text) - len(text.lstrip())
            last = start + length - 1 - (len(text) - len(text.rstrip()))
            (left, top, size), (right, bottom, last_size) = _place(page, first), _place(page, last)
            middle_size = _place(page, (first + last) // 2)[2]
            yield _Line(
                words, left, right, top, min(top, bottom), max(median([size, middle_size, last_size]), 1)
            )
        start += length + 2


def _place(page: pdfium.PdfTextPage, position: int) -> tuple[float, float, float]:
    """A letter's origin, and its size."""
    index = raw.FPDFText_GetCharIndexFromTextIndex(page, position)
    x, y, matrix = ctypes.c_double(), ctypes.c_double(), raw.FS_MATRIX()
    raw.FPDFText_GetCharOrigin(page, index, x, y)
    raw.FPDFText_GetMatrix(page, index, matrix)
    return x.value, y.value, raw.FPDFText_GetFontSize(page, index) * abs(complex(matrix.c, matrix.d))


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
