"""A job's main texts. They are extracted when first asked for, so that no crawl waits for them."""

import json
import math
import zlib
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import Any, NamedTuple

from tucuxi_scrapy.job.database import StoredPage
from tucuxi_scrapy.job.derived import open_derived
from tucuxi_scrapy.job.reader import Job, Jobs
from tucuxi_scrapy.texts.extraction import text_of_document, text_of_file
from tucuxi_scrapy.texts.model import MainText, PageText, Paragraph
from tucuxi_scrapy.texts.template import LEAST_PAGES, SAMPLE, Template, TemplateSample, template_of
from tucuxi_scrapy.utils.processes import Pool
from tucuxi_scrapy.utils.terminal import tracked
from tucuxi_scrapy.web.formats.document import MAX_SECONDS
from tucuxi_scrapy.web.formats.reading import READING_ERRORS, File, reading_pool
from tucuxi_scrapy.web.html.page import parse_html
from tucuxi_scrapy.web.urls.normalising import origin_of

VERSION = 4
SCHEMA = """CREATE TABLE texts (page INTEGER PRIMARY KEY, main_text BLOB NOT NULL);
CREATE TABLE templates (origin TEXT PRIMARY KEY, last_page INT NOT NULL, hashes TEXT NOT NULL)"""
BATCH = 200
_TEMPLATE = "SELECT hashes FROM templates WHERE origin = ?"


class TextTask(NamedTuple):
    number: int
    file: File
    template: Template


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
        if not rows:  # it is stored, as a host's template may change and a page's text must not
            self._db.executemany(
                "INSERT OR IGNORE INTO texts VALUES (?, ?)", rows := list(self._extract([page]))
            )
        if not rows:
            return None
        fields, author, date, language = json.loads(zlib.decompress(rows[0][1]))
        paragraphs = [Paragraph(*each) for each in fields]
        return PageText(page, stored.url, stored.title, stored.language or language, paragraphs, author, date)

    def since(self, page: int) -> Iterator[PageText]:
        """The extracted texts of the pages after this id."""
        for (number,) in self._db.execute("SELECT page FROM texts WHERE page > ?", [page]).fetchall():
            if self._job.page_by_id(number) and (text := self.get(number)):
                yield text

    def _extract(self, ids: Iterable[int]) -> Iterator[tuple[int, bytes]]:
        """Each page's id, with its packed text."""
        pages = list(filter(None, map(self._job.version_by_id, ids)))
        with Pool[TextTask | File, Any](_extractor, timeout=MAX_SECONDS) as pool:
            # Anew for pages that came later, as the site may have been redesigned.
            for origin, latest in {origin_of(page.url): page.id for page in sorted(pages)}.items():
                if not self._db.execute(f"{_TEMPLATE} AND last_page >= ?", [origin, latest]).fetchone():
                    self._find_template(origin, pool)
            tasks = (
                TextTask(page.id, file, self._template(page)) for page in pages if (file := self._file(page))
            )
            for task, future in pool.stream(tasks):
                assert isinstance(task, TextTask)
                text = _as_it_was_scored(task.file) if future.exception() else future.result()
                yield task.number, zlib.compress(json.dumps(text).encode(), 1)

    def _file(self, page: StoredPage | None) -> File | None:
        content = page and self._job.content(page.id)
        return File(page.url, content, page.content_type) if page and content else None

    def _template(self, page: StoredPage) -> Template:
        return Template(json.loads(self._db.execute(_TEMPLATE, [origin_of(page.url)]).fetchone()[0]))

    def _find_template(self, origin: str, pool: Pool[TextTask | File, Any]) -> None:
        ids = self._job.html_page_ids(origin)
        sample = ids[:: math.ceil(len(ids) / SAMPLE)] if len(ids) >= LEAST_PAGES else []
        files = filter(None, (self._file(self._job.page_by_id(page)) for page in sample))
        template = template_of(future.result() for _, future in pool.stream(files) if not future.exception())
        row = [origin, self._job.last_page_id(), json.dumps([*template])]
        self._db.execute("REPLACE INTO templates VALUES (?, ?, ?)", row)


def page_texts(jobs: Jobs, is_wanted: Callable[[str], bool]) -> Iterator[PageText]:
    """Those of the pages whose URLs are wanted, in the order in which they were fetched."""
    jobs.require_content()
    for job in jobs.jobs:
        store = TextStore(job)
        pages = [p for p in job.stored_pages() if is_wanted(p.url) and not jobs.is_superseded(job, p.url)]
        store.update(pages)
        yield from filter(None, (store.get(page.id) for page in pages))


def _extractor() -> Callable[[TextTask | File], MainText | TemplateSample]:
    """A file alone is one of a host's sample."""

    def extract(task: TextTask | File) -> MainText | TemplateSample:
        if isinstance(task, TextTask):
            return text_of_file(task.file, task.template)
        return TemplateSample.of(parse_html(task.url, task.content.text))

    return extract


def _as_it_was_scored(file: File) -> MainText:
    """The text outside menus, for a page that took too long or could not be converted."""
    with reading_pool(1) as pool:
        try:
            return text_of_document(pool.submit(file).result())
        except READING_ERRORS:
            return MainText([])
