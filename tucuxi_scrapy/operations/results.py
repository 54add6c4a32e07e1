"""Opens jobs as their user is to see them: with their final scores."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Literal

from tucuxi_scrapy.errors import TucuxiError
from tucuxi_scrapy.job.connections import is_locked
from tucuxi_scrapy.job.reader import Job, Jobs
from tucuxi_scrapy.job.status import Status
from tucuxi_scrapy.job.writer import JobWriter
from tucuxi_scrapy.relevance.job_scores.stored import has_final_scores, show_final_scores, store_final_scores


def open_results(folders: Iterable[Path], scored_alike: Literal["all", "if scored"] = "all") -> Jobs:
    jobs = Jobs(folders, scored_alike=scored_alike).release_logs()
    show_final_scores(jobs)
    return jobs


def final_status(folders: list[Path]) -> Status | None:
    """Of one job, or of the workers of one crawl. A running crawl's count of relevant pages is its own."""
    status = Status.of_workers(folders) if folders[1:] else Status.of(folders[0])
    if status and status.relevant is not None and not status.is_live:
        with open_results(folders) as jobs:
            status.relevant = jobs.count_relevant()
    return status


def finish_killed_scoring(folder: Path) -> None:
    """For a reader that comes back often. A job that is running has scores that are nearly final."""
    with Job(folder) as job:
        if not job.has_features() or has_final_scores(job) or is_locked(folder):
            return
    with suppress(TucuxiError), JobWriter(folder) as writer:
        store_final_scores(writer)
        writer.commit()
