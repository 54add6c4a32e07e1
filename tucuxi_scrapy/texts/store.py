"""A job's main texts. They are extracted when first asked for, so that no crawl waits for them."""

import json
import zlib
from collections.abc import Callable, Iterable, Iterator
from itertools import islice

from tucuxi_scrapy.job.database import StoredPage
from tucuxi_scrapy.job.derived import open_derived
from tucuxi_scrapy.job.reader import Job, Jobs
from tucuxi_scrapy.texts.extraction import text_of_document, text_of_file
from tucuxi_scrapy.texts.model import MainText, PageText, Paragraph
from tucuxi_scrapy.utils.processes import Pool
from tucuxi_scrapy.utils.terminal import tracked
from tucuxi_scrapy.web.formats.document import MAX_SECONDS
from tucuxi_scrapy.web.formats.reading import READING_ERRORS, File, reading_pool

VERSION = 2
SCHEMA = "CREATE TABLE texts (page INTEGER PRIMARY KEY, main_text BLOB NOT NULL)"
BATCH = 200


class TextStore:
    def __init__(self, job: Job) -> None:
        job.require_content()
        self._job = job
        self._db = open_derived(job, "texts", SCHEMA, VERSION)

    def update(self, pages: Iterable[StoredPage] | None = None) -> None:
        """Extracts what is missing of these pages, or of all."""
        done = {page for (page,) in self._db.execute("SELECT page FROM texts")}
        missing = [
            page.id for page in (self._job.stored_pages() if pages is None else pages) if page.id not in done
        ]
        if missing:
            texts = iter(tracked(self._extract(missing), "Finding main texts", len(missing)))
            while batch := list(islice(texts, BATCH)):
                self._db.execute("BEGIN IMMEDIATE")
                self._db.executemany("INSERT OR IGNORE INTO texts VALUES (?, ?)", batch)
                self._db.execute("COMMIT")

    def get(self, page: int) -> PageText | None:
        """Extracts this page alone, if it has not been yet. It may be a version that was replaced."""
        if not (stored := self._job.version_by_id(page)):
            return None
        rows = self._db.execute("SELECT page, main_text FROM texts WHERE page = ?", [page]).fetchall()
        if not (rows := rows or list(self._extract([page]))):
            return None
        fields, author, date, language = json.loads(zlib.decompress(rows[0][1]))
        paragraphs = [Paragraph(*each) for each in fields]
        return PageText(page, stored.url, stored.title, stored.language or language, paragraphs, author, date)

    def since(self, page: int) -> Iterator[PageText]:
        """The extracted texts of the pages after this id."""
        for (number,) in self._db.execute("SELECT page FROM texts WHERE page > ?", [page]).fetchall():
            if self._job.page_by_id(number) and (text := self.get(number)):
                yield text

    def _extract(self, pages: Iterable[int]) -> Iterator[tuple[int, bytes]]:
        """Each page's id, with its packed text."""
        files = (
            (page.id, File(page.url, content, page.content_type))
            for page in filter(None, map(self._job.version_by_id, pages))
            if (content := self._job.content(page.id))
        )
        for number, text in main_texts(files):
            yield number, zlib.compress(json.dumps(text).encode(), 1)


def main_texts(files: Iterable[tuple[int, File]]) -> Iterator[tuple[int, MainText]]:
    """Each with the number that its file came with."""
    with Pool(_extractor, timeout=MAX_SECONDS) as pool:
        for (number, file), future in pool.stream(files):
            yield number, _as_it_was_scored(file) if future.exception() else future.result()


def page_texts(jobs: Jobs, is_wanted: Callable[[str], bool]) -> Iterator[PageText]:
    """Those of the pages whose URLs are wanted, in the order in which they were fetched."""
    jobs.require_content()
    for job in jobs.jobs:
        store = TextStore(job)
        pages = [p for p in job.stored_pages() if is_wanted(p.url) and not jobs.is_superseded(job, p.url)]
        store.update(pages)
        yield from filter(None, (store.get(page.id) for page in pages))


def _extractor() -> Callable[[tuple[int, File]], MainText]:
    return lambda task: text_of_file(task[1])


def _as_it_was_scored(file: File) -> MainText:
    """The text outside menus, for a page that took too long or could not be converted."""
    with reading_pool(1) as pool:
        try:
            return text_of_document(pool.submit(file).result())
        except READING_ERRORS:
            return MainText([])
