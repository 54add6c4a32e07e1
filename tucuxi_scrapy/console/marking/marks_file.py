"""The marks of a wrapper, with the copies that they were made on. Each change is written at once."""

from contextlib import suppress
from datetime import datetime
from hashlib import sha256
from pathlib import Path
from typing import Any

from pydantic import BaseModel, Field, ValidationError

from tucuxi_scrapy.console.views import FieldError
from tucuxi_scrapy.console.workspace import MARKED, Workspace
from tucuxi_scrapy.errors import InputError
from tucuxi_scrapy.job.reader import Job
from tucuxi_scrapy.tables.output import replacing
from tucuxi_scrapy.utils.files import read_text
from tucuxi_scrapy.wrappers.examples import Record, Value, texts_of
from tucuxi_scrapy.wrappers.locating import occurrences
from tucuxi_scrapy.wrappers.marks.files import MAX_PAGES, as_json, checked_records
from tucuxi_scrapy.wrappers.page import PageMarkup
from tucuxi_scrapy.wrappers.wrapper import Wrapper

SUFFIX = ".marks.jsonl"
_MAX_BACKUP_BYTES = 10_000_000  # a larger file beside the marks is an export


class MarksLine(BaseModel, extra="forbid"):
    """A copy of a page, with its marks. Unknown keys are refused, as writing it would lose them."""

    url: str
    records: list[Any]  # of Record
    without: list[str] = []
    job: str = ""  # the one that the copy came from
    file: str = Field(default="", pattern=r"\.marked/[0-9a-f]{16}\.html$")  # the copy
    html: str | None = Field(default=None, exclude=True)  # None if the copy is lost

    @property
    def key(self) -> str:
        return sha256(f"{self.url} {self.html}".encode()).hexdigest()[:16]

    def require_html(self) -> str:
        if self.html is None:
            called = f" called {self.job[:200]!r}" if self.job else ""
            raise InputError(
                f"No crawl{called} holds the HTML of {self.url[:200]}; "
                "crawl that page again and keep its body or, if it is marked, press Forget beside it."
            )
        return self.html

    @property
    def texts(self) -> list[str]:
        return [text for record in self.records for value in record.values() for text in texts_of(value)]

    def to_json(self) -> str:
        records = [{name: as_json(value) for name, value in record.items()} for record in self.records]
        line = self.model_copy(update={"records": records})
        return line.model_dump_json(exclude_defaults=True)


class MarksFile:
    def __init__(self, workspace: Workspace, wrapper: str) -> None:
        stem = wrapper.strip().removesuffix(".json")
        self.wrapper, self.name = f"{stem}.json", stem + SUFFIX
        self.wrapper_path, self.path = workspace.path(self.wrapper), workspace.path(self.name)
        self.folder = workspace.path(stem + MARKED)
        # What the console wrote last, which tells it from a wrapper that was made elsewhere.
        self.saved_path = self.folder / "saved.json"
        self.original_path = self.folder / "original.json"  # the last one from elsewhere that it replaced
        self.pages: dict[str, MarksLine] = {}  # by their keys
        self._workspace = workspace
        lines = read_text(self.path).split("\n") if self.path.is_file() else []
        try:
            for page in map(MarksLine.model_validate_json, filter(str.strip, lines)):
                page.records = checked_records(page.records, self.name)
                self._find_copy(page)
                if (earlier := self.pages.setdefault(page.key, page)) is not page:
                    earlier.records += page.records
        except ValidationError:
            raise InputError(
                f"{self.name} is not in the form that the console writes; "
                "give it to `tucuxi learn`, or choose another name for the wrapper."
            ) from None
        self._remember_written()

    @property
    def fields(self) -> list[str]:
        names = (name for page in self.pages.values() for record in page.records for name in record)
        return list(dict.fromkeys(names))

    def page(self, job: str, url: str, key: str = "") -> MarksLine:
        """The marked copy with this key, or else the job's copy, or else the one that was marked last."""
        if key in self.pages:
            return self.pages[key]
        page = MarksLine(url=url, records=[], job=job, html=_html(self._workspace, job, url))
        if page.html is None:
            return next((other for other in reversed(self.pages.values()) if other.url == url), page)
        return self.pages.get(page.key, page)

    def version(self, page: MarksLine | None = None) -> str:
        """Changes with this copy and its marks, or else with those of any."""
        pages = [page] if page else self.pages.values()
        return sha256("".join(each.key + each.to_json() for each in pages).encode()).hexdigest()[:12]

    def mark(self, page: MarksLine, number: int, field: str, value: Value) -> None:
        """A list is added to what the field holds. A number past the last starts a record."""
        if not field or field.startswith("_"):
            raise FieldError("Field", "Give it a name, with no leading _.")
        self._add(page)
        if number >= len(page.records):
            page.records.append({})
        record = page.records[min(number, len(page.records) - 1)]
        if isinstance(value, list):
            value = list(dict.fromkeys([*texts_of(record.get(field)), *value]))
        record[field] = value
        self._write()

    def accept(self, page: MarksLine, records: list[Record]) -> None:
        if page.records or not records:
            raise InputError("No marks are proposed for this page now; mark its values yourself.")
        self._add(page)
        page.records = records
        self._write()

    def mark_empty(self, page: MarksLine) -> None:
        """Pages of this one's kind hold no records."""
        if page.records:
            raise InputError("This page has marked records; unmark them first.")
        self._add(page)
        self._write()

    def leave_out(self, page: MarksLine, heading: str) -> None:
        """Leaves out the block under this heading."""
        if not page.records:
            raise InputError("Mark a record on this page first.")
        page.without = sorted({*page.without, heading})
        self._write()

    def take_back(self, page: MarksLine, heading: str) -> None:
        page.without = [other for other in page.without if other != heading]
        self._write()

    def unmark(self, page: MarksLine, number: int, field: str) -> None:
        for record in page.records[number : number + 1]:
            record.pop(field, None)
        page.records = list(filter(None, page.records))
        if not page.records:
            self.pages.pop(page.key, None)
        self._write()

    def forget(self, page: MarksLine) -> None:
        self.pages.pop(page.key, None)
        self._write()

    def restore(self, pages: dict[str, MarksLine]) -> None:
        self.pages = pages
        self._write()

    def claim_wrapper(self) -> None:
        """A wrapper is the console's own if the marks, as last written, have all its pages and fields."""
        with suppress(InputError):
            text = read_text(self.wrapper_path)
            if self.saved_path.is_file() and read_text(self.saved_path) == text:
                return
            wrapper = Wrapper.from_json(text, self.wrapper)
            if self._written_urls >= {*wrapper.example_urls} and self._written_fields >= {*wrapper.fields}:
                self.folder.mkdir(parents=True, exist_ok=True)
                self.original_path.unlink(missing_ok=True)
                with replacing(self.saved_path) as file:
                    file.write(text.encode())

    def _remember_written(self) -> None:
        self._written_urls = {page.url for page in self.pages.values() if page.records}
        self._written_fields = set(self.fields)
        self._written_copies = {Path(page.file).name for page in self.pages.values() if page.file}

    def _add(self, page: MarksLine) -> None:
        page.require_html()
        if page.key not in self.pages and len(self.pages) >= MAX_PAGES:
            raise InputError(f"{MAX_PAGES} pages are marked, which is the most; forget one first.")
        self.pages[page.key] = page

    def _find_copy(self, page: MarksLine) -> None:
        """Also the job that holds the page now, as a job's folder may have been renamed."""
        if page.file and (copy := self._path_of(page)).is_file():
            page.html = copy.read_bytes().decode("utf-8-sig", "replace")
        if _html(self._workspace, page.job, page.url) is None:
            # Another crawl of the same URL counts only if the marked values are on its copy.
            holders = (job for job in self._workspace.jobs() if self._marked_version(job, page))
            page.job = next(holders, page.job)
        if page.html is None:
            page.html = self._marked_version(page.job, page) or _html(self._workspace, page.job, page.url)

    def _marked_version(self, job_name: str, page: MarksLine) -> str | None:
        """Of the job's versions that have the marked values, the one that it had when they were written."""
        written = self.path.stat().st_mtime
        with suppress(InputError), Job(self._workspace.job(job_name)) as job:
            earlier = job.history.earlier_versions(page.url)
            since = [
                id_ for id_, ended in earlier if datetime.fromisoformat(ended).timestamp() >= int(written)
            ]
            current = [stored.id] if (stored := job.page(page.url)) else []
            for id_ in dict.fromkeys([*since, *current, *(id_ for id_, _ in reversed(earlier))]):
                if html := job.html(id_):
                    markup = PageMarkup(page.url, html)
                    if all(occurrences(markup, text) for text in page.texts):
                        return html
        return None

    def _path_of(self, page: MarksLine) -> Path:
        return self._workspace.path(str(self.path.parent / page.file))

    def _write(self) -> None:
        self.claim_wrapper()
        for page in self.pages.values():
            if page.html is not None:
                page.file = f"{self.folder.name}/{page.key}.html"
                if not (copy := self._path_of(page)).is_file():
                    self.folder.mkdir(parents=True, exist_ok=True)
                    with replacing(copy) as file:
                        file.write(page.html.encode("utf-8-sig"))  # the BOM overrules the page's own charset
        with replacing(self.path) as file:
            file.writelines(f"{page.to_json()}\n".encode() for page in self.pages.values())
        earlier = self._written_copies
        self._remember_written()
        for name in earlier - self._written_copies:
            if not self._is_used_elsewhere(name):
                (self.folder / name).unlink(missing_ok=True)  # Undo writes it again

    def _is_used_elsewhere(self, copy_name: str) -> bool:
        """By a file of marks that was copied from this one, such as a backup."""
        files = (path for path in self.path.parent.glob("*.jsonl*") if path.is_file())
        marks = (path for path in files if path.stat().st_size <= _MAX_BACKUP_BYTES)
        return any(copy_name.encode() in path.read_bytes() for path in marks)


def _html(workspace: Workspace, job_name: str, url: str) -> str | None:
    with suppress(InputError), Job(workspace.job(job_name)) as job:
        return job.html_of(url)
    return None
