"""As much of a page's text, or of a document's pages, as one screen shows."""

from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

from tucuxi_scrapy.documents.store import documents
from tucuxi_scrapy.job.columns import Row
from tucuxi_scrapy.job.database import StoredPage
from tucuxi_scrapy.job.reader import Job, Jobs
from tucuxi_scrapy.relevance.chains import MAX_CHARACTERS
from tucuxi_scrapy.texts.model import Paragraph
from tucuxi_scrapy.texts.store import TextStore

CELL_SEPARATOR = " | "  # in the text of a table
LEAD = 1000  # characters that are shown before a passage, at the least

PAGES_SHOWN = 10


class TextExcerpt(NamedTuple):
    """Places count the characters of the page's paragraphs joined."""

    paragraphs: list[Paragraph]
    start: int
    earlier: int | None  # where the screen before starts
    later: int | None


class CellText(NamedTuple):
    text: str
    start: int  # in its paragraph


def table_rows(paragraph: Paragraph) -> list[list[CellText]]:
    """Empty unless it is a table whose columns are certain. A cut row or a bar in a cell shifts them."""
    if paragraph.kind != "table":
        return []
    rows: list[list[CellText]] = []
    line_start = 0
    for line in paragraph.text.split("\n"):
        texts = line.split(CELL_SEPARATOR)
        starts = accumulate((len(text + CELL_SEPARATOR) for text in texts), initial=line_start)
        rows.append(list(map(CellText, texts, starts)))
        line_start += len(line) + 1
    return rows if len(set(map(len, rows))) == 1 else []


def excerpt_of(whole: Sequence[Paragraph], start: int = 0) -> TextExcerpt:
    paragraphs, place, end = [], 0, start + MAX_CHARACTERS
    for paragraph in whole:
        if text := paragraph.text[max(start - place, 0) : max(end - place, 0)]:
            paragraphs.append(paragraph._replace(text=text))
        place += len(paragraph.text)
    earlier = max(min(start, place) - MAX_CHARACTERS, 0) if start else None
    return TextExcerpt(paragraphs, start, earlier, end if place > end else None)


def start_that_shows(whole: Sequence[Paragraph], spans: Sequence[range]) -> int:
    """The top of the page if that will do, or else the start of a paragraph shortly before the spans."""
    if spans[-1].stop <= MAX_CHARACTERS:
        return 0
    latest = max(spans[0].start - LEAD, 0)
    starts = accumulate((len(paragraph.text) for paragraph in whole), initial=0)
    return max((start for start in starts if latest - MAX_CHARACTERS // 2 < start <= latest), default=latest)


class DocumentPart(NamedTuple):
    title: str | None
    contents: list[StoredPage]  # all its pages
    start: int  # the place among them of the first that is shown
    shown: list[tuple[StoredPage, TextExcerpt]]


def documents_by_page(jobs: Jobs) -> dict[str, Row]:
    return {url: document for document in documents(jobs) for url in document["pages"]}


def read_document(job: Job, document: Row, url: str) -> DocumentPart:
    """The screen that has the page with this URL."""
    contents = [page for page in map(job.page, document["pages"]) if page]
    place = next((place for place, page in enumerate(contents) if page.url == url), 0)
    start = place - place % PAGES_SHOWN
    pages, store = contents[start : start + PAGES_SHOWN], TextStore(job)
    store.update(pages)
    shown = [(page, excerpt_of(text.paragraphs if (text := store.get(page.id)) else [])) for page in pages]
    return DocumentPart(document["title"], contents, start, shown)
