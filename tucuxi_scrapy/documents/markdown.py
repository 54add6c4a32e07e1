"""Documents as Markdown, in which a page's text is never markup."""

import hashlib
import logging
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from urllib.parse import quote

from tucuxi_scrapy.documents.store import documents
from tucuxi_scrapy.errors import InputError
from tucuxi_scrapy.job.columns import Row
from tucuxi_scrapy.job.reader import Jobs
from tucuxi_scrapy.tables.output import replacing
from tucuxi_scrapy.texts.front_matter import front_matter
from tucuxi_scrapy.texts.model import PageText, Paragraph
from tucuxi_scrapy.texts.store import TextStore
from tucuxi_scrapy.texts.writing import plain_paragraph
from tucuxi_scrapy.utils.terminal import counted, tracked
from tucuxi_scrapy.web.urls.normalising import normalise

logger = logging.getLogger(__name__)

MAX_NAME_BYTES = 120
_ANY_FILE_NAME = f"*-{'[0-9a-f]' * 12}.md"


def write_one(jobs: Jobs, url: str | None, path: Path) -> int:
    """Writes the document that has this page, and returns its number of pages."""
    if path.suffix.lower() not in ("", ".md", ".markdown", ".txt"):
        raise InputError(f"One document is written as Markdown; name a .md file, not {path}.")
    found = documents(jobs)
    if url is None and len(found) != 1:
        raise InputError(f"There are {len(found):,} documents; choose one with --url PAGE, or use --folder.")
    if url is not None:
        page = normalise(url) or url
        spellings = {page, jobs.redirects().get(page)}
        found = [document for document in found if not spellings.isdisjoint(document["pages"])]
        if not found:
            raise InputError(f"{url} is not a page of the job; name a URL from the table `pages`.")
    _write(found[0], _PageTexts(jobs, found), path)
    return len(found[0]["pages"])


def write_all(jobs: Jobs, found: list[Row], folder: Path) -> int:
    """Writes a file for each document, and returns their number."""
    texts = _PageTexts(jobs, found)
    for document in tracked(found, "Writing documents", len(found)):
        _write(document, texts, folder / file_name(document), _front_matter(document, texts, jobs))
    # They are not removed, as they may be another job's, or have been edited.
    if earlier := {path.name for path in folder.glob(_ANY_FILE_NAME)} - set(map(file_name, found)):
        logger.warning(
            "%s also holds %s from an earlier export; for this one alone, name an empty folder.",
            folder,
            counted(len(earlier), "file"),
        )
    return len(found)


def file_name(document: Row) -> str:
    """The title's words, and a digest of the URL that tells documents of the same title apart."""
    words = "-".join(re.findall(r"[^\W_]+", (document["title"] or document["url"]).lower()))
    stem = words.encode()[:MAX_NAME_BYTES].decode(errors="ignore") or "document"
    return f"{stem}-{hashlib.sha256(document['url'].encode()).hexdigest()[:12]}.md"


def render(title: str, pages: Iterable[PageText]) -> Iterator[str]:
    """The blocks of a document. Each page is a section, with its address."""
    yield plain_paragraph(title, "h1").markdown
    for page in pages:
        yield from render_page(page, 2, title)


def render_page(page: PageText, level: int, title_above: str | None = None) -> Iterator[str]:
    """Its heading, unless that repeats the title above, its address, and its text."""
    paragraphs = page.paragraphs
    heading = page.title or page.url
    if paragraphs and paragraphs[0].kind == "heading":
        heading, paragraphs = paragraphs[0].text, paragraphs[1:]
    if heading != title_above:
        yield plain_paragraph(heading, f"h{level}").markdown
    yield f"<{quote(page.url, safe='%/:?&=#@+,;')}>"
    yield from (_below(level, paragraph) for paragraph in paragraphs)


class _PageTexts:
    def __init__(self, jobs: Jobs, wanted: list[Row]) -> None:
        self._jobs = jobs
        self._stores = {job: TextStore(job) for job in jobs.jobs}
        for job, store in self._stores.items():
            store.update(page for document in wanted for url in document["pages"] if (page := job.page(url)))

    def of(self, url: str) -> PageText:
        if found := self._jobs.find_page(url):
            job, page = found
            if text := self._stores[job].get(page.id):
                return text
        return PageText(0, url, None, None, [])


def _front_matter(document: Row, texts: _PageTexts, jobs: Jobs) -> str:
    """A document of several pages has the details of its entry page."""
    text, found = texts.of(document["url"]), jobs.find_page(document["url"])
    return front_matter(
        url=document["url"],
        title=document["title"],
        date=text.date,
        language=text.language,
        author=text.author,
        fetched_at=found[1].fetched_at if found else None,
        pages=document["pages"] if len(document["pages"]) > 1 else None,
    )


def _write(document: Row, texts: _PageTexts, path: Path, head: str = "") -> None:
    if len(document["pages"]) == 1:
        blocks = render_page(texts.of(document["pages"][0]), 1)
    else:
        blocks = render(document["title"] or document["url"], map(texts.of, document["pages"]))
    with replacing(path) as file:
        file.write(head.encode())
        for block in blocks:
            file.write(f"{block}\n\n".encode(errors="replace"))


def _below(level: int, paragraph: Paragraph) -> str:
    """A page's headings go below the heading that the page itself has."""
    if paragraph.kind != "heading":
        return paragraph.markdown
    return "#" * min(max(paragraph.level + level - 1, level + 1), 6) + paragraph.markdown.lstrip("#")
