"""The tools. A model reads their docstrings and their parameters' descriptions."""

import json
import shutil
from collections import defaultdict
from collections.abc import Iterable
from functools import lru_cache
from itertools import count
from pathlib import Path
from threading import Lock
from typing import Annotated, Any

from pydantic import Field
from scrapy.settings import Settings

from tucuxi_scrapy.errors import InputError, TucuxiError
from tucuxi_scrapy.job.connections import FILE_NAME, is_locked
from tucuxi_scrapy.job.reader import Jobs
from tucuxi_scrapy.job.status import Status
from tucuxi_scrapy.mcp_server.confinement import Confinement
from tucuxi_scrapy.mcp_server.paging import MAX_ROWS, Result, brief_lines, part_of_rows, part_of_text
from tucuxi_scrapy.mediator.declarations import is_model
from tucuxi_scrapy.mediator.model import read_model
from tucuxi_scrapy.operations import steering
from tucuxi_scrapy.operations.results import final_status, open_results
from tucuxi_scrapy.operations.subprocesses import run
from tucuxi_scrapy.operations.views.endings import ending_of
from tucuxi_scrapy.web.urls.normalising import host_of

MAX_CRAWLS = 4  # that this server has running
MAX_SEEDS = 100
MAX_PAGES = 100_000
PAGES_KEPT = 8  # for the calls that read on

Offset = Annotated[int, Field(ge=0, le=10**9, description="0, or the next_offset of the result before")]
Limit = Annotated[int, Field(ge=1, le=MAX_ROWS, description="the most rows to give")]
Patterns = Annotated[
    str | None, Field(description="URL patterns with *, separated by spaces, such as /docs/*")
]


class Tools:
    """What fetches runs as a `tucuxi` command, since Twisted's reactor starts only once in a process."""

    def __init__(self, confinement: Confinement) -> None:
        self._confinement, self._workspace = confinement, confinement.workspace
        self._crawls: set[Path] = set()
        self._starting, self._querying = Lock(), Lock()
        self._reading = defaultdict[str, Lock](Lock)  # by host, which gets one request at a time
        self._readings: dict[str, int] = {}  # by URL, the number of its latest
        self._numbers = count()
        self._markdown = lru_cache(PAGES_KEPT)(self._read)

    def list_folder(self, offset: Offset = 0) -> Result:
        """Lists the jobs, the models for queries, and the JSON files, which may be wrappers."""
        workspace = self._workspace
        names = {
            "job": workspace.jobs(),
            "model": [name for name in workspace.files(".toml") if is_model(workspace.root / name)],
            "json": workspace.files(".json"),
        }
        rows = ({"name": name, "kind": kind} for kind in names for name in names[kind])
        return part_of_rows(rows, offset, MAX_ROWS)

    def read_page(self, url: str, offset: Offset = 0) -> Result:
        """Gives the main text of a web page, PDF or Word file as Markdown, running its scripts if need be."""
        url = self._confinement.url(url)
        if not offset or url not in self._readings:
            self._readings[url] = next(self._numbers)
        return part_of_text(self._markdown(url, self._readings[url]), offset)

    def start_crawl(
        self,
        job: Annotated[str, Field(description="a new name, of letters, digits, - and _")],
        seeds: Annotated[list[str], Field(min_length=1, max_length=MAX_SEEDS, description="URLs")],
        max_pages: Annotated[int, Field(ge=1, le=MAX_PAGES)] = 100,
        topic: Annotated[str | None, Field(description="a sentence that says what to look for")] = None,
        wrapper: Annotated[str | None, Field(description="a wrapper's file, to extract records")] = None,
        scope: Annotated[str | None, Field(description="domains to stay in, separated by commas")] = None,
        include: Patterns = None,
        exclude: Patterns = None,
        max_depth: Annotated[int | None, Field(ge=0, description="the most links from a seed")] = None,
    ) -> Result:
        """Starts a crawl in the background, at about a page a second from each host. See crawl_status.

        It stays in the seeds' folders. With a topic, it scores pages and follows the best links anywhere.
        """
        if topic and wrapper:
            raise InputError("A crawl has a topic or a wrapper; leave one of them out.")
        arguments = {
            "seeds": " ".join(map(self._confinement.url, seeds)),
            # As a description, it can name no file and no example page.
            "thesaurus": f"description: {' '.join(topic.split())}" if topic else None,
            "wrapper": self._confinement.wrapper(wrapper) if wrapper else None,
            "max_pages": max_pages,
            "max_depth": max_depth,
            "scope": scope,
            "include": include,
            "exclude": exclude,
        }
        given = {name: value for name, value in arguments.items() if value not in (None, "")}
        self._start(job, "focused" if topic else "wrapper" if wrapper else "plain", given)
        return self.crawl_status(job)

    def crawl_status(self, job: str) -> Result:
        """Tells whether a crawl is running, paused, stopped, finished or killed, and how far it has come."""
        folder = self._confinement.job(job)
        status = final_status([folder]) or Status.of(folder)
        with Jobs([folder]) as jobs:
            failures = self._notes(f"{row['url']}: {row['reason']}" for row in jobs.failures())
            ending = ending_of(jobs.jobs[0], status)
        figures = {name: getattr(status, name) for name in ("state", "pages", "relevant", "queued", "failed")}
        return figures | {
            "reason": ending.cause if ending else status.reason,
            "seconds_left": status.seconds_left and round(status.seconds_left),
            "first_failures": failures,
        }

    def stop_crawl(self, job: str) -> Result:
        """Tells a crawl to stop, which takes a few seconds. Its pages are kept."""
        if is_locked(folder := self._confinement.job(job)):
            steering.stop(folder)
        return self.crawl_status(job)

    def search_passages(
        self,
        job: str,
        question: str,
        words_only: Annotated[bool, Field(description="match words, and not meaning")] = False,
        offset: Offset = 0,
        limit: Limit = 5,
    ) -> Result:
        """Finds the passages of a job's pages that answer a question, best first."""
        from tucuxi_scrapy.operations.passages import find_passages
        from tucuxi_scrapy.passages import query
        from tucuxi_scrapy.passages.search import MAX_TOP

        folders, queries = [self._confinement.job(job)], {question: query.question(question)}
        top = min(offset + limit + 1, MAX_TOP)
        hits = find_passages(folders, queries, Settings(), top=top, words_only=words_only)[question]
        rows = ({"link": hit.link, "headings": hit.headings, "text": hit.text} for hit in hits)
        return part_of_rows(rows, offset, limit)

    def read_table(
        self,
        job: str,
        table: Annotated[str, Field(description="such as pages, chunks, records, data, failures or edges")],
        columns: list[str] | None = None,
        relevant: Annotated[bool, Field(description="only the pages on a crawl's topic")] = False,
        of_type: Annotated[
            str | None, Field(description="for data: one type, such as Product, flattened")
        ] = None,
        offset: Offset = 0,
        limit: Limit = 20,
    ) -> Result:
        """Gives rows of a job's table. A row too long for a result is cut; `chunks` has long pages whole."""
        from tucuxi_scrapy.operations.export import writing
        from tucuxi_scrapy.operations.export.selection import ExportOptions

        options = ExportOptions(relevant=relevant, columns=tuple(columns or ()), of_type=of_type)
        writing.check_table(table, options)
        if table in writing.WITHOUT_ROWS:
            raise InputError(f"`{table}` is a file, and has no rows; choose another table.")
        with open_results([self._confinement.job(job)]) as jobs:
            names, rows = writing.read_table(jobs, table, options)
            return part_of_rows(({name: row.get(name) for name in names} for row in rows), offset, limit)

    def describe_model(self, model: str, offset: Offset = 0) -> Result:
        """Lists the tables of a model, with their columns, for run_query."""
        relations = read_model(self._confinement.model(model), in_part=True).relations
        rows = ({"table": name, "columns": list(table.columns)} for name, table in relations.items())
        return part_of_rows(rows, offset, MAX_ROWS)

    def run_query(self, model: str, sql: str, offset: Offset = 0, limit: Limit = 50) -> Result:
        """Answers a SELECT from the sites and files that a model describes. Pages are cached."""
        path = self._confinement.model(model)
        with self._querying, self._workspace.scratch() as scratch:
            output = Path(scratch, "answer.jsonl")
            options = ["-o", str(output), *self._confinement.options]
            # The space keeps a leading comment from being an option.
            done = run(self._workspace.root, "query", *options, "--", str(path), f" {sql}")
            if not output.exists():
                raise _failure(done.stderr)
            with output.open("rb") as lines:
                part = part_of_rows(map(json.loads, lines), offset, limit)
        return part | {"is_partial": done.returncode != 0, "notes": self._notes(done.stderr.splitlines())}

    def _notes(self, lines: Iterable[str]) -> list[str]:
        return brief_lines(map(self._confinement.reworded, lines))

    def _read(self, url: str, _reading: int) -> str:
        with self._reading[host_of(url)]:
            done = run(self._workspace.root, "read", url, *self._confinement.options)
        if done.returncode:
            raise _failure(done.stderr)
        return done.stdout

    def _start(self, job: str, profile: str, arguments: dict[str, Any]) -> None:
        with self._starting:
            self._crawls = set(filter(is_locked, self._crawls))
            if len(self._crawls) >= MAX_CRAWLS:
                raise TucuxiError(f"{MAX_CRAWLS} crawls are running; stop one, or wait for one to end.")
            folder = self._confinement.new_job(job)
            command = steering.crawl_command(profile, arguments | {"job": folder})
            try:
                steering.start(folder, command + self._confinement.options, self._workspace.root)
            except (TucuxiError, OSError, ValueError) as error:
                if not (folder / FILE_NAME).exists():  # so that the name is free for another try
                    shutil.rmtree(folder)
                raise InputError(str(error)) from None
            self._crawls.add(folder)


def _failure(stderr: str) -> TucuxiError:
    """A command ends with the sentence that says why it failed."""
    return TucuxiError(stderr.strip().rpartition("\n")[2] or "The command was killed; try again.")
