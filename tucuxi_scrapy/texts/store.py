"""A job's main texts. They are extracted when first asked for, so that no crawl waits for them."""

import json
import zlib
from collections.abc import Callable, Iterable, Iterator
from itertools import islice

from tucuxi_scrapy.job.columns import Row
from tucuxi_scrapy.job.database import StoredPage
from tucuxi_scrapy.job.derived import open_derived
from tucuxi_scrapy.job.reader import Job, Jobs
from tucuxi_scrapy.texts.extraction import main_text
from tucuxi_scrapy.texts.model import PageText, Paragraph
from tucuxi_scrapy.utils.processes import Pool
from tucuxi_scrapy.utils.terminal import tracked
from tucuxi_scrapy.web.content import Content
from tucuxi_scrapy.web.formats.reading import MAX_SECONDS, READING_ERRORS, File, read_document, reading_pool

VERSION = 1
SCHEMA = "CREATE TABLE texts (page INTEGER PRIMARY KEY, paragraphs BLOB NOT NULL)"
BATCH = 200


class TextStore:
    def __init__(self, job: Job) -> None:
        job.require_content()
        self._job = job
        self._db = open_derived(job, "texts", SCHEMA, VERSION)

    def update(self) -> None:
        [done] = self._db.execute("SELECT coalesce(max(page), 0) FROM texts").fetchone()
        if count := self._job.count_contents(after=done):
            texts = iter(
                tracked(_extract(self._job.pages_with_content(after=done)), "Finding main texts", count)
            )
            while batch := list(islice(texts, BATCH)):
                self._db.execute("BEGIN IMMEDIATE")
                self._db.executemany("INSERT OR IGNORE INTO texts VALUES (?, ?)", batch)
                self._db.execute("COMMIT")

    def get(self, page: int) -> PageText | None:
        """Extracts this page alone, if it has not been yet."""
        if not (stored := self._job.page_by_id(page)):
            return None
        row = self._db.execute("SELECT page, paragraphs FROM texts WHERE page = ?", [page]).fetchone()
        if not row and (content := self._job.content(page)):
            [row] = _extract([(stored, content)])
        if not row:
            return None
        paragraphs = [Paragraph(*fields) for fields in json.loads(zlib.decompress(row[1]))]
        return PageText(page, stored.url, stored.title, stored.language, paragraphs)

    def since(self, page: int) -> Iterator[PageText]:
        """The extracted texts of the pages after this id."""
        for (number,) in self._db.execute("SELECT page FROM texts WHERE page > ?", [page]).fetchall():
            if text := self.get(number):
                yield text


def texts(jobs: Jobs) -> Iterator[Row]:
    jobs.require_content()
    for job in jobs.jobs:
        store = TextStore(job)
        store.update()
        for text in store.since(0):
            if not jobs.is_superseded(job, text.url):
                yield {"url": text.url, "title": text.title, "text": text.text}


def _extract(pages: Iterable[tuple[StoredPage, Content]]) -> Iterator[tuple[int, bytes]]:
    """Each page's id, with its packed paragraphs."""
    files = ((page.id, File(page.url, content, page.content_type)) for page, content in pages)
    with Pool(_extractor, timeout=MAX_SECONDS) as pool:
        for (number, file), future in pool.stream(files):
            paragraphs = _without_trafilatura(file) if future.exception() else future.result()
            yield number, zlib.compress(json.dumps(paragraphs).encode(), 1)


def _extractor() -> Callable[[tuple[int, File]], list[Paragraph]]:
    return _paragraphs_of


def _paragraphs_of(task: tuple[int, File]) -> list[Paragraph]:
    _, file = task
    if file.content.is_html:
        return main_text(file.url, file.content.text)
    return list(map(Paragraph.of, read_document(file).blocks))


def _without_trafilatura(file: File) -> list[Paragraph]:
    """The text outside menus, for a page on which trafilatura failed."""
    with reading_pool(1) as pool:
        try:
            return list(map(Paragraph.of, pool.submit(file).result().blocks))
        except READING_ERRORS:
            return []
