"""Reads the results of crawls."""

import os
import warnings
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from datetime import date, datetime
from pathlib import Path
from typing import TYPE_CHECKING, TypedDict, Unpack

from tucuxi_scrapy.api.audits import Audit, audit_jobs
from tucuxi_scrapy.api.child import run_in_child
from tucuxi_scrapy.api.tables import Table
from tucuxi_scrapy.api.topics import Topic
from tucuxi_scrapy.api.values import Settings, StrPath, Texts, as_path, python_errors, text_list
from tucuxi_scrapy.errors import InputError
from tucuxi_scrapy.job.reader import Jobs
from tucuxi_scrapy.job.status import Status
from tucuxi_scrapy.operations.export import writing
from tucuxi_scrapy.operations.export.selection import ExportOptions, moment_of
from tucuxi_scrapy.operations.results import final_status, open_results
from tucuxi_scrapy.tables import cells
from tucuxi_scrapy.utils.terminal import counted

if TYPE_CHECKING:
    from tucuxi_scrapy.passages.search import Passage


class TableOptions(TypedDict, total=False):
    """Those of `tucuxi export`."""

    relevant: bool
    distinct: bool
    since: datetime | date | str | None
    chunk_size: int | None
    chunk_tokens: int | None
    overlap: int
    vectors: bool
    of_type: str | None
    title: str | None
    description: str | None
    operator: str | None
    columns: str | Iterable[str]
    key: str | Iterable[str]
    types: Mapping[str, str]
    joins: Mapping[str, StrPath]


def open_job(*folders: Texts) -> "Job":
    """One job's folder, or several to read as one. A job may be running, stopped or killed."""
    job = Job(*(folder for each in folders for folder in text_list(each, "A job's folder")))
    with python_errors(), Jobs(job.folders, scored_alike="none"):  # refuses what is no job
        return job


@python_errors()
def embed(text: str) -> list[float]:
    """A question's vector, to compare with those of the table `chunks`."""
    from tucuxi_scrapy.embedding.loading import load_model

    return list(map(float, load_model().embed_whole(text)))


class Job:
    """It keeps nothing open: each call reads the job as it stands then."""

    def __init__(self, *folders: StrPath) -> None:
        if not folders:
            raise InputError("No job was named; give the folder that a crawl made.")
        self.folders = tuple(as_path(folder).absolute() for folder in folders)

    @property
    def folder(self) -> Path:
        if len(self.folders) > 1:
            raise InputError(f"These are {len(self.folders)} jobs; open the one that you mean.")
        return self.folders[0]

    @python_errors()
    def status(self) -> Status:
        """The figures of `tucuxi status`, for one job or for the workers of one crawl."""
        return final_status(list(self.folders)) or Status.of(self.folder)

    @python_errors()
    def table(self, name: str, **options: Unpack[TableOptions]) -> Table:
        """Any table of `tucuxi export`, such as "pages", "texts", "chunks" or "records"."""
        chosen = _export_options(options)
        writing.check_table(name, chosen)
        if name in writing.WITHOUT_ROWS:
            raise InputError(f"`{name}` is a file, and has no rows; write it with export().")

        @contextmanager
        def read() -> Iterator[cells.Table]:
            with self._opened() as jobs:
                yield writing.read_table(jobs, name, chosen)

        return Table(f"{name} of {', '.join(folder.name for folder in self.folders)}", read)

    @python_errors()
    def export(self, name: str, path: StrPath, **options: Unpack[TableOptions]) -> int:
        """Writes a table or an archive as `tucuxi export` does, and returns the number of rows or pages."""
        return writing.export(self.folders, name, as_path(path), _export_options(options)).number

    @python_errors()
    def export_documents(self, folder: StrPath, *, relevant: bool = False, distinct: bool = False) -> int:
        """Writes a Markdown file for each document, and returns their number."""
        options = ExportOptions(relevant, distinct)
        return writing.export_markdown(self.folders, "documents", as_path(folder), options).number

    @python_errors()
    def export_texts(self, folder: StrPath, **options: Unpack[TableOptions]) -> int:
        """Writes a Markdown file for each page, and returns their number."""
        return writing.export_markdown(
            self.folders, "texts", as_path(folder), _export_options(options)
        ).number

    @python_errors()
    def pages_to_judge(self, count: int = 5) -> list[str]:
        """The URLs whose judgements would teach the job most."""
        from tucuxi_scrapy.crawling.standalone.rescoring import add_missing_features_in
        from tucuxi_scrapy.operations.judge import pages_to_ask

        add_missing_features_in(self.folders)
        with self._opened() as jobs:
            return [row["url"] for row in pages_to_ask(jobs, count).rows]

    @python_errors()
    def sample(self, count: int) -> list[str]:
        """The URLs of a random sample. Once they are judged, `status().sample` has precision and recall."""
        from tucuxi_scrapy.operations.judge import pages_to_sample

        with self._opened() as jobs:
            return [row["url"] for row in pages_to_sample(jobs, count).rows]

    @python_errors()
    def judge(self, answers: Mapping[str, bool | None]) -> int:
        """Takes whether each URL is relevant, or None to withdraw that. Returns the number that changed."""
        from tucuxi_scrapy.operations.judge import judge

        if wrong := [answer for answer in answers.values() if answer not in (True, False, None)]:
            raise InputError(f"{wrong[0]!r} is no judgement; give True, False or None.")
        judged = judge(
            list(self.folders), {url: None if a is None else bool(a) for url, a in answers.items()}
        )
        if judged.unknown:
            warnings.warn(f"Left out, as they are no pages of the job: {judged.unknown[:10]}", stacklevel=3)
        return judged.changed

    @python_errors()
    def passages(self, question: str | Topic, *, top: int = 10, words_only: bool = False) -> "list[Passage]":
        """The best passages first. The first search of a job builds its index."""
        from tucuxi_scrapy.passages.query import concepts
        from tucuxi_scrapy.passages.search import check_top, search

        query = concepts(question.thesaurus) if isinstance(question, Topic) else question
        check_top(top)
        with Jobs(self.folders, scored_alike="none").release_logs() as jobs:
            return search(jobs, query, top, words_only=words_only)

    @python_errors()
    def audit(
        self, *, replay: bool = False, screenshots: StrPath | None = None, settings: Settings | None = None
    ) -> Audit:
        """What archived pages need and the archive lacks, as `tucuxi audit` tells it."""
        if screenshots and not replay:
            raise InputError("Screenshots are taken in a replay; add replay=True.")
        return audit_jobs(self.folders, replay, screenshots, settings)

    @python_errors()
    def fetch_missing(self, *, settings: Settings | None = None, **arguments: str) -> Audit:
        """Fetches what the archive lacks, as `tucuxi audit --fetch` does, and audits it again."""
        run_in_child("fetch_missing", settings, folder=str(self.folder), arguments=arguments)
        return self.audit()

    def summary(self) -> str:
        """Each job's name, state and number of pages."""
        return "; ".join(map(_summary, self.folders))

    def __fspath__(self) -> str:
        return os.fspath(self.folder)

    def __repr__(self) -> str:
        return f"<Job {self.summary()}>"

    @contextmanager
    def _opened(self) -> Iterator[Jobs]:
        with python_errors(), open_results(self.folders) as jobs:
            yield jobs


def _summary(folder: Path) -> str:
    try:
        status = Status.of(folder)
    except InputError:
        return f"{folder.name}: missing"
    relevant = "" if status.relevant is None else f", {status.relevant:,} relevant"
    return f"{folder.name}: {status.state}, {counted(status.pages, 'page')}{relevant}"


def _export_options(options: TableOptions) -> ExportOptions:
    if unknown := [name for name in options if name not in TableOptions.__annotations__]:
        raise InputError(f"There is no option {unknown[0]!r}; use {', '.join(TableOptions.__annotations__)}.")
    since = options.get("since")
    if isinstance(since, datetime):
        since = since.astimezone()  # one with no zone is local time, as everywhere in Python
    return ExportOptions(
        options.get("relevant", False),
        options.get("distinct", False),
        options.get("chunk_size"),
        chunk_tokens=options.get("chunk_tokens"),
        overlap=options.get("overlap", 0),
        vectors=options.get("vectors", False),
        of_type=options.get("of_type"),
        title=options.get("title"),
        description=options.get("description"),
        operator=options.get("operator"),
        key=tuple(text_list(options.get("key", ()), "key")),
        types=tuple(options.get("types", {}).items()),
        joins=tuple((field, as_path(job).absolute()) for field, job in options.get("joins", {}).items()),
        since=moment_of(str(since)) if since else "",
        columns=tuple(text_list(options.get("columns", ()), "columns")),
    )
