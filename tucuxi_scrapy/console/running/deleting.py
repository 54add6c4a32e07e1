"""Deletes a job, after naming what else in the console's folder depends on it."""

import os
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from rich.filesize import decimal
from starlette.responses import Response

from tucuxi_scrapy.console.launching import FILE_ARGUMENTS, one_at_a_time, possible_paths
from tucuxi_scrapy.console.marking.marks_file import SUFFIX, MarksFile
from tucuxi_scrapy.console.views import FormRequest, route
from tucuxi_scrapy.console.workspace import Workspace
from tucuxi_scrapy.crawling.archive.files import FOLDER, warc_files
from tucuxi_scrapy.crawling.archive.sources import warc_paths
from tucuxi_scrapy.errors import InputError, TucuxiError
from tucuxi_scrapy.job.reader import Job
from tucuxi_scrapy.job.status import Status
from tucuxi_scrapy.mediator.model import named_files
from tucuxi_scrapy.operations import steering

Dependent = tuple[str, str]
"""Its name, and how it depends on the job."""


def delete(request: FormRequest) -> Response:
    workspace = request.workspace
    folder = workspace.job(request["job"])
    if request.is_post:
        with one_at_a_time(folder):
            steering.delete(folder)
        return request.redirect("", deleted=request["job"])
    archive_bytes = sum(path.stat().st_size for path in warc_files(folder))
    return request.render(
        "delete.html",
        job=request["job"],
        crawl=Status.of(folder),
        names=sorted(path.name + "/" * path.is_dir() for path in folder.iterdir()),
        archive_folder=FOLDER,
        archive_size=archive_bytes and decimal(archive_bytes),
        dependents=[each for find in (_marks, _models, _jobs) for each in find(workspace, folder)],
    )


def _marks(workspace: Workspace, folder: Path) -> Iterator[Dependent]:
    for name in workspace.files(SUFFIX):
        with suppress(InputError):
            pages = MarksFile(workspace, name.removesuffix(SUFFIX)).pages.values()
            if _leads_into(folder, (workspace.root / page.job for page in pages)):
                yield name, "marks that were made on its pages, and are tried on them"


def _models(workspace: Workspace, folder: Path) -> Iterator[Dependent]:
    for name in workspace.files(".toml"):
        with suppress(InputError):
            if _leads_into(folder, named_files(workspace.root / name)):
                yield name, "a query model that reads from it"


def _jobs(workspace: Workspace, folder: Path) -> Iterator[Dependent]:
    for name in workspace.jobs():
        with suppress(TucuxiError, sqlite3.DatabaseError), Job(workspace.job(name)) as job:
            named = [argument for argument, paths in _inputs(job) if _leads_into(folder, paths)]
            if named and job.folder != folder:
                yield name, f"a job whose {' and '.join(f'{argument}=' for argument in named)} names it"


def _inputs(job: Job) -> Iterator[tuple[str, list[Path]]]:
    """The arguments of its latest run that may name files, each with those files."""
    start = job.folder / job.fact("run", {}).get("started_in", "")
    for argument, value in job.fact("arguments", {}).items():
        if value and argument == "warc":
            with suppress(InputError):  # they are gone already
                yield argument, warc_paths(value, start)
        elif value and argument in FILE_ARGUMENTS:
            yield argument, [start / os.path.expanduser(name) for name in possible_paths(value)]  # noqa: PTH111 (Path raises on an unknown user)


def _leads_into(folder: Path, paths: Iterable[Path]) -> bool:
    return any(os.path.exists(path) and path.resolve().is_relative_to(folder) for path in paths)  # noqa: PTH110 (Path raises on a long name)


routes = [route("delete", delete, "GET", "POST")]
