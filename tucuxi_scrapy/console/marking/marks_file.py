"""The marks of a wrapper, with their stored pages. Each change is written at once, for `tucuxi learn`."""

from contextlib import suppress
from hashlib import sha256
from typing import Any

from pydantic import BaseModel, ValidationError

from tucuxi_scrapy.console.views import FieldError
from tucuxi_scrapy.console.workspace import Workspace
from tucuxi_scrapy.errors import InputError
from tucuxi_scrapy.job.reader import Job
from tucuxi_scrapy.tables.output import replacing
from tucuxi_scrapy.utils.files import read_text
from tucuxi_scrapy.wrappers.examples import Record, Value, texts_of
from tucuxi_scrapy.wrappers.locating import occurrences
from tucuxi_scrapy.wrappers.marks.files import MAX_PAGES, as_json, checked_records
from tucuxi_scrapy.wrappers.page import PageMarkup

SUFFIX = ".marks.jsonl"


class MarksLine(BaseModel, extra="forbid"):
    """One marked page. Unknown keys are refused, as writing the line again would lose them."""

    url: str
    records: list[Any]  # of Record
    without: list[str] = []
    job: str = ""  # the one that holds the page as it was marked

    @property
    def texts(self) -> list[str]:
        return [text for record in self.records for value in record.values() for text in texts_of(value)]

    def to_json(self) -> str:
        records = [{name: as_json(value) for name, value in record.items()} for record in self.records]
        line = self.model_copy(update={"records": records})
        return line.model_dump_json(exclude=None if self.without else {"without"})


class MarksFile:
    def __init__(self, workspace: Workspace, wrapper: str) -> None:
        stem = wrapper.strip().removesuffix(".json")
        self.wrapper, self.name = f"{stem}.json", stem + SUFFIX
        self.wrapper_path, self.path = workspace.path(self.wrapper), workspace.path(self.name)
        self.pages: dict[str, MarksLine] = {}
        lines = read_text(self.path).split("\n") if self.path.is_file() else []
        try:
            for page in map(MarksLine.model_validate_json, filter(str.strip, lines)):
                page.records = checked_records(page.records, self.name)
                if (earlier := self.pages.setdefault(page.url, page)) is not page:
                    earlier.records += page.records
        except ValidationError:
            raise InputError(
                f"{self.name} is not in the form that the console writes; "
                "give it to `tucuxi learn`, or choose another name for the wrapper."
            ) from None

    @property
    def fields(self) -> list[str]:
        names = (name for page in self.pages.values() for record in page.records for name in record)
        return list(dict.fromkeys(names))

    def records(self, url: str) -> list[Record]:
        return self.pages[url].records if url in self.pages else []

    def version(self, url: str | None = None) -> str:
        """Changes with the marks of this page, or else of any."""
        lines = (page.to_json() for page in self.pages.values() if url in (None, page.url))
        return sha256("".join(lines).encode()).hexdigest()[:12]

    def mark(self, job: str, url: str, number: int, field: str, value: Value) -> None:
        """A list is added to what the field holds. A number past the last starts a record."""
        if not field or field.startswith("_"):
            raise FieldError("Field", "Give it a name, with no leading _.")
        page = self._page(job, url)
        if number >= len(page.records):
            page.records.append({})
        record = page.records[min(number, len(page.records) - 1)]
        if isinstance(value, list):
            value = list(dict.fromkeys([*texts_of(record.get(field)), *value]))
        record[field] = value
        self._write()

    def mark_empty(self, job: str, url: str) -> None:
        """Pages of this one's kind hold no records."""
        if self.records(url):
            raise InputError("This page has marked records; unmark them first.")
        self._page(job, url)
        self._write()

    def leave_out(self, job: str, url: str, heading: str) -> None:
        """Leaves out the block under this heading."""
        if not self.records(url):
            raise InputError("Mark a record on this page first.")
        page = self._page(job, url)
        page.without = sorted({*page.without, heading})
        self._write()

    def take_back(self, url: str, heading: str) -> None:
        if page := self.pages.get(url):
            page.without = [other for other in page.without if other != heading]
        self._write()

    def unmark(self, url: str, number: int, field: str) -> None:
        records = self.records(url)
        for record in records[number : number + 1]:
            record.pop(field, None)
        records[:] = filter(None, records)
        if not records:
            self.pages.pop(url, None)
        self._write()

    def forget(self, url: str) -> None:
        self.pages.pop(url, None)
        self._write()

    def restore(self, pages: dict[str, MarksLine]) -> None:
        self.pages = pages
        self._write()

    def _page(self, job: str, url: str) -> MarksLine:
        if url not in self.pages and len(self.pages) >= MAX_PAGES:
            raise InputError(f"{MAX_PAGES} pages are marked, which is the most; forget one first.")
        page = self.pages.setdefault(url, MarksLine(url=url, records=[]))
        page.job = job
        return page

    def _write(self) -> None:
        with replacing(self.path) as file:
            file.writelines(f"{page.to_json()}\n".encode() for page in self.pages.values())


def open_marks(workspace: Workspace, wrapper: str) -> MarksFile:
    """Each page names the job that holds it now, as a job's folder may have been renamed."""
    marks = MarksFile(workspace, wrapper)
    for page in marks.pages.values():
        if _html(workspace, page.job, page.url) is None:
            page.job = next((job for job in workspace.jobs() if _has_marks(workspace, job, page)), page.job)
    return marks


def stored_html(workspace: Workspace, job_name: str, url: str) -> str:
    if (html := _html(workspace, job_name, url)) is None:
        raise InputError(
            f"No crawl called {job_name[:200]!r} holds the HTML of {url[:200]}; "
            "crawl that page again and keep its body or, if it is marked, press Forget beside it."
        )
    return html


def _html(workspace: Workspace, job_name: str, url: str) -> str | None:
    with suppress(InputError), Job(workspace.job(job_name)) as job:
        return job.html_of(url)
    return None


def _has_marks(workspace: Workspace, job_name: str, marked: MarksLine) -> bool:
    """Another crawl of the same URL counts only if the marked values are on its copy."""
    if (html := _html(workspace, job_name, marked.url)) is None:
        return False
    page = PageMarkup(marked.url, html)
    return all(occurrences(page, text) for text in marked.texts)
