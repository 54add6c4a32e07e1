"""Finds a folder for a crawl that names none."""

import glob
import hashlib
import json
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from tucuxi_scrapy.job.writer import JobBusyError, JobWriter

JOBS = Path("jobs")


def default_job(spider: str, command: object) -> JobWriter:
    """The job that the same command left unfinished, or else a new one."""
    mark = hashlib.sha256(json.dumps(command, sort_keys=True).encode()).hexdigest()[:6]
    for folder in sorted(JOBS.glob(f"{glob.escape(spider)}-{mark}-*"), reverse=True):
        with suppress(JobBusyError):
            job = JobWriter(folder)
            if not job.fact("finished"):
                return job
            job.close()
    stem, number = f"{spider}-{mark}-{datetime.now():%Y%m%d-%H%M%S}", 0
    while True:
        number += 1
        folder = JOBS / (stem if number == 1 else f"{stem}-{number}")
        if not folder.exists():
            with suppress(JobBusyError):
                return JobWriter(folder)
