"""A document as people read it: its pages in order, a few to a screen."""

from typing import NamedTuple

from tucuxi_scrapy.documents.store import documents
from tucuxi_scrapy.job.columns import Row
from tucuxi_scrapy.job.database import StoredPage
from tucuxi_scrapy.job.reader import Job, Jobs
from tucuxi_scrapy.operations.excerpts import TextExcerpt, excerpt_of
from tucuxi_scrapy.texts.store import TextStore

PAGES_SHOWN = 10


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
