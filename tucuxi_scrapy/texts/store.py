"""A job's main texts. They are extracted when first asked for, so that no crawl waits for them."""

import json
import zlib
from collections.abc import Callable, Iterator
from itertools import islice

from tucuxi_scrapy.job.columns import Row
from tucuxi_scrapy.job.derived import open_derived
from tucuxi_scrapy.job.reader import Job, Jobs
from tucuxi_scrapy.texts.extraction import main_text
from tucuxi_scrapy.texts.model import PageText, Paragraph
from tucuxi_scrapy.utils.processes import Pool
from tucuxi_scrapy.utils.terminal import tracked
from tucuxi_scrapy.web.formats.reading import MAX_SECONDS, READING_ERRORS, File, read_document, reading_pool

VERSION = 1
SCHEMA = "CREATE TABLE texts (page INTEGER PRIMARY KEY, paragraphs BLOB NOT NULL)"
BATCH = 200


class TextStore:
    def __init__(self, job: Job) -> None:
        job.require_content()
        self._job = job
        self._db = open_derived(job, "texts", SCHEMA, VERSION)

    def catch_up(self) -> None:
        [done] = self._db.execute("SELECT coalesce(max(page), 0) FROM texts").fetchone()
        [count] = self._job.db.execute("SELECT count(*) FROM contents WHERE page > ?", [done]).fetchone()
        if count:
            texts = iter(tracked(self._extract(done), "Finding main texts", count))
            while batch := list(islice(texts, BATCH)):
                self._db.execute("BEGIN IMMEDIATE")
                self._db.executemany("INSERT OR IGNORE INTO texts VALUES (?, ?)", batch)
                self._db.execute("COMMIT")

    def get(self, page: int) -> PageText | None:
        """Extracts this page alone, if it has not been yet."""
        row = self._job.db.execute(
            "SELECT id, url, title, language FROM pages WHERE id = ?", [page]
        ).fetchone()
        stored = self._db.execute("SELECT paragraphs FROM texts WHERE page = ?", [page]).fetchone()
        if row and not stored:
            stored = next(((packed,) for _, packed in self._extract(page - 1, page)), None)
        if not row or not stored:
            return None
        number, url, title, language = row
        return PageText(
            number,
            url,
            title,
            language,
            [Paragraph(*fields) for fields in json.loads(zlib.decompress(stored[0]))],
        )

    def since(self, page: int) -> Iterator[PageText]:
        """The extracted texts of the pages after this id."""
        for (number,) in self._db.execute("SELECT page FROM texts WHERE page > ?", [page]).fetchall():
            if text := self.get(number):
                yield text

    def _extract(self, after: int, last: int = 2**62) -> Iterator[tuple[int, bytes]]:
        query = "SELECT id, url, content_type FROM pages WHERE id > ? AND id <= ? ORDER BY id"
        files = (
            (number, File(url, content, content_type))
            for number, url, content_type in self._job.db.execute(query, [after, last])
            if (content := self._job.content(number))
        )
        with Pool(_extractor, timeout=MAX_SECONDS) as pool:
            for (number, file), future in pool.stream(files):
                paragraphs = _without_trafilatura(file) if future.exception() else future.result()
                yield number, zlib.compress(json.dumps(paragraphs).encode(), 1)


def texts(jobs: Jobs) -> Iterator[Row]:
    stores = [TextStore(job) for job in jobs.jobs]
    for number, store in enumerate(stores):
        store.catch_up()
        for text in store.since(0):
            if not any(other.has("pages", "url", text.url) for other in jobs.jobs[:number]):
                yield {"url": text.url, "title": text.title, "text": text.text}


def _extractor() -> Callable[[tuple[int, File]], list[Paragraph]]:
    return _paragraphs_of


def _paragraphs_of(task: tuple[int, File]) -> list[Paragraph]:
    _, file = task
    if file.content.is_html:
        return main_text(file.url, file.content.text)
    return list(map(Paragraph.of, read_document(file).blocks))


def _without_trafilatura(file: File) -> list[Paragraph]:
    """For a page that it could not finish: the text without menus is better than none."""
    with reading_pool(1) as pool:
        try:
            return list(map(Paragraph.of, pool.submit(file).result().blocks))
        except READING_ERRORS:
            return []
