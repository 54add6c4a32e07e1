"""A job's folder: its default name, and the files in it by which another process steers the crawl."""

import glob
import hashlib
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from copy import deepcopy
from datetime import datetime
from itertools import count
from pathlib import Path
from urllib.parse import quote

from tucuxi_scrapy.job.writer import JobBusyError, JobWriter
from tucuxi_scrapy.web.seeds.files import SeedReader
from tucuxi_scrapy.web.seeds.model import Seeds

JOBS = Path("jobs")
FINISHED = "finished"  # a file in the folder of a cluster that ran to its end

_HASH_LENGTH = 6
_is_generated = re.compile(r"[0-9a-f]{12}1[0-9a-f]{3}[89ab][0-9a-f]{15}").fullmatch  # uuid1().hex

PAUSE = "pause"
STOP = "stop"
ADDED_SEEDS = "added-seeds.txt"
SEEDS_TAKEN_FACT = "added_seeds_taken"  # `seeds_added_at`, as it was when a crawl last read that file


def default_job(
    spider: str, command: object, jobid: str | None = None, unfinished: Path | None = None
) -> JobWriter:
    """The job of scrapyd's `jobid`, or the one that the same command left unfinished, or else a new one."""
    if folder := scrapyd_folder(spider, jobid):
        return JobWriter(folder)
    job = _job_of(_stem(spider, command), unfinished)
    if jobid:
        _id_file(spider, jobid).parent.mkdir(exist_ok=True)
        _id_file(spider, jobid).write_text(job.folder.name, "utf-8")
    return job


def scrapyd_folder(spider: str, jobid: str | None) -> Path | None:
    """An id that scrapyd generated is new each time. If the user gives it again, it names the same job."""
    if not jobid:
        return None
    id_file = _id_file(spider, jobid)
    if not _is_generated(jobid):
        return JOBS / id_file.name
    return JOBS / id_file.read_text("utf-8") if id_file.exists() else None


def default_folders(spider: str) -> list[Path]:
    """Those that were made for any of its commands, the latest first."""
    folders = JOBS.glob(f"{glob.escape(spider)}-{'[0-9a-f]' * _HASH_LENGTH}-{'[0-9]' * 8}-*")
    return sorted(folders, key=lambda folder: folder.name[len(spider) + _HASH_LENGTH + 2 :], reverse=True)


def _id_file(spider: str, jobid: str) -> Path:
    return JOBS / ".scrapyd" / quote(f"{spider}-{jobid}", safe="")


def default_cluster(spider: str, command: object) -> Path:
    stem = _stem(f"{spider}-cluster", command)
    unfinished = (folder for folder in _earlier(stem) if not (folder / FINISHED).exists())
    return next(unfinished, None) or next(_unused(stem))


def _job_of(stem: str, unfinished: Path | None) -> JobWriter:
    for folder in dict.fromkeys(filter(None, [unfinished, *_earlier(stem)])):
        with suppress(JobBusyError):
            job = JobWriter(folder)
            if not job.fact("finished"):
                return job
            job.close()
    folders = _unused(stem)
    while True:
        with suppress(JobBusyError):
            return JobWriter(next(folders))


def _stem(spider: str, command: object) -> str:
    return (
        f"{spider}-{hashlib.sha256(json.dumps(command, sort_keys=True).encode()).hexdigest()[:_HASH_LENGTH]}"
    )


def _earlier(stem: str) -> list[Path]:
    return sorted(JOBS.glob(f"{glob.escape(stem)}-*"), reverse=True)


def _unused(stem: str) -> Iterator[Path]:
    name = f"{stem}-{datetime.now():%Y%m%d-%H%M%S}"
    folders = (JOBS / (name if number == 1 else f"{name}-{number}") for number in count(1))
    return (folder for folder in folders if not folder.exists())


def seeds_added_at(folder: Path) -> float:
    """When the latest were, or 0."""
    path = folder / ADDED_SEEDS
    return path.stat().st_mtime if path.exists() else 0


def with_added(seeds: Seeds, folder: Path) -> Seeds:
    if not (path := folder / ADDED_SEEDS).exists():
        return seeds
    reader = SeedReader(deepcopy(seeds), str(path), needs_urls=False)
    return reader.finish(reader.read_file(path))
