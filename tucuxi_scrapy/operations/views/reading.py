"""As much of a page's text, or of a document's pages, as one screen shows."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from markupsafe import Markup

from tucuxi_scrapy.documents.store import documents
from tucuxi_scrapy.job.columns import Row
from tucuxi_scrapy.job.database import StoredPage
from tucuxi_scrapy.job.reader import Job, Jobs
from tucuxi_scrapy.operations.views.markdown_html import Highlighter, html_of, unmarked
from tucuxi_scrapy.relevance.chains import MAX_CHARACTERS
from tucuxi_scrapy.texts.element import Element
from tucuxi_scrapy.texts.model import Paragraph
from tucuxi_scrapy.texts.store import TextStore
from tucuxi_scrapy.texts.writing import paragraph_of

LEAD = 1000  # characters before a passage, in which the screen that shows it starts

MAX_UNCUT = 10 * MAX_CHARACTERS  # of a table or a list, which cutting would spoil
PAGES_SHOWN = 10


class TextExcerpt(NamedTuple):
    """Places count the characters of the page's paragraphs joined."""

    paragraphs: list[Paragraph]
    places: list[int]  # of each
    start: int
    earlier: int | None  # where the screen before starts
    later: int | None

    def html(self, highlight: Highlighter = unmarked) -> Markup:
        shown = zip(self.paragraphs, self.places, strict=True)
        return Markup().join(html_of(paragraph, place, highlight) for paragraph, place in shown)


def excerpt_of(whole: Sequence[Paragraph], start: int = 0) -> TextExcerpt:
    """A paragraph is on the screen on which it begins."""
    placed, end = list(_placed(whole)), start + MAX_CHARACTERS
    shown = [(place, paragraph) for place, paragraph in placed if start <= place < end]
    # Screens on which no paragraph begins are skipped.
    screens = {place - (place - start) % MAX_CHARACTERS for place, _ in placed}
    return TextExcerpt(
        [paragraph for _, paragraph in shown],
        [place for place, _ in shown],
        start,
        max((max(screen, 0) for screen in screens if screen < start), default=None),
        min((screen for screen in screens if screen > start), default=None),
    )


def start_that_shows(whole: Sequence[Paragraph], spans: Sequence[range]) -> int:
    """The top of the page if that will do, or else a place shortly before the spans."""
    if spans[-1].stop <= MAX_CHARACTERS:
        return 0
    own = max(place for place, _ in _placed(whole) if place <= spans[0].start)
    return max(min(own, spans[0].start - LEAD), 0)


def _placed(whole: Sequence[Paragraph]) -> Iterator[tuple[int, Paragraph]]:
    place = 0
    for paragraph in whole:
        if paragraph.kind != "page":
            for part in _parts(paragraph):
                yield place, part
                place += len(part.text)


def _parts(paragraph: Paragraph) -> Iterator[Paragraph]:
    """Markdown cannot be cut anywhere, so what is too long to show is cut as plain lines."""
    if len(paragraph.text) <= (MAX_UNCUT if paragraph.kind in ("table", "list") else MAX_CHARACTERS):
        yield paragraph
        return
    for start in range(0, len(paragraph.text), MAX_CHARACTERS // 2):
        text = paragraph.text[start : start + MAX_CHARACTERS // 2]
        block = Element("pre", [text]) if paragraph.kind == "code" else Element("p", [text.strip()])
        yield paragraph_of(block)._replace(text=text)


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
