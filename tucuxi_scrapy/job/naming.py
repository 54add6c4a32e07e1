"""Finds a folder for a crawl that names none."""

import glob
import hashlib
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from itertools import count
from pathlib import Path
from urllib.parse import quote

from tucuxi_scrapy.job.writer import JobBusyError, JobWriter

JOBS = Path("jobs")
FINISHED = "finished"  # a file in the folder of a cluster that ran to its end

_is_generated = re.compile(r"[0-9a-f]{12}1[0-9a-f]{3}[89ab][0-9a-f]{15}").fullmatch  # uuid1().hex


def default_job(spider: str, command: object, jobid: str | None = None) -> JobWriter:
    """The job of scrapyd's `jobid`, or the one that the same command left unfinished, or else a new one."""
    if not jobid:
        return _job_of(_stem(spider, command))
    name = quote(f"{spider}-{jobid}", safe="")
    if not _is_generated(jobid):
        return JobWriter(JOBS / name)
    # An id that scrapyd generated is new each time. If the user gives it again, it names the same job.
    id_file = JOBS / ".scrapyd" / name
    if id_file.exists():
        return JobWriter(JOBS / id_file.read_text("utf-8"))
    job = _job_of(_stem(spider, command))
    id_file.parent.mkdir(exist_ok=True)
    id_file.write_text(job.folder.name, "utf-8")
    return job


def default_cluster(spider: str, command: object) -> Path:
    stem = _stem(f"{spider}-cluster", command)
    unfinished = (folder for folder in _earlier(stem) if not (folder / FINISHED).exists())
    return next(unfinished, None) or next(_unused(stem))


def _job_of(stem: str) -> JobWriter:
    for folder in _earlier(stem):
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
    return f"{spider}-{hashlib.sha256(json.dumps(command, sort_keys=True).encode()).hexdigest()[:6]}"


def _earlier(stem: str) -> list[Path]:
    return sorted(JOBS.glob(f"{glob.escape(stem)}-*"), reverse=True)


def _unused(stem: str) -> Iterator[Path]:
    name = f"{stem}-{datetime.now():%Y%m%d-%H%M%S}"
    folders = (JOBS / (name if number == 1 else f"{name}-{number}") for number in count(1))
    return (folder for folder in folders if not folder.exists())
