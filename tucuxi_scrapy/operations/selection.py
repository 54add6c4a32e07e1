"""Which of the pages an export keeps."""

from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from tucuxi_scrapy.errors import InputError
from tucuxi_scrapy.job.reader import Jobs


class ExportOptions(NamedTuple):
    relevant: bool = False  # only the relevant pages
    distinct: bool = False  # only one of each set of near-duplicates
    chunk_size: int | None = None
    key: tuple[str, ...] = ()  # the fields that identify a record
    types: tuple[tuple[str, str], ...] = ()  # a field, and its type
    joins: tuple[tuple[str, Path], ...] = ()  # a field of addresses, and the job with their records
    columns: tuple[str, ...] = ()  # to write; none stands for all

    @property
    def reshapes_records(self) -> bool:
        return bool(self.key or self.types or self.joins)


class PageSelection:
    def __init__(self, jobs: Jobs, options: ExportOptions) -> None:
        self.jobs, self.options = jobs, options
        if options.distinct:
            jobs.require_content()
        if options.relevant:
            require_scores(jobs)

    @cached_property
    def duplicates(self) -> dict[str, str]:
        from tucuxi_scrapy.texts.duplicates import duplicates

        return duplicates(self.jobs)

    @cached_property
    def _relevant(self) -> set[str]:
        return {page["url"] for page in self.jobs.pages() if page.get("relevant")}

    def keeps(self, url: str) -> bool:
        is_left_out = self.options.relevant and url not in self._relevant
        return not (is_left_out or (self.options.distinct and self._has_kept_original(url)))

    def _has_kept_original(self, url: str) -> bool:
        original = self.duplicates.get(url)
        return original is not None and (not self.options.relevant or original in self._relevant)


def require_scores(jobs: Jobs) -> Jobs:
    if not jobs.scored:
        raise InputError(
            f"{jobs.jobs[0].folder} has no scores; give it some with `tucuxi rescore JOB THESAURUS`."
        )
    return jobs
