"""Which of the pages an export keeps."""

from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from tucuxi_scrapy.errors import InputError
from tucuxi_scrapy.job.judgements import JudgementStore
from tucuxi_scrapy.job.reader import Jobs
from tucuxi_scrapy.utils.shell import command_line


class ExportOptions(NamedTuple):
    relevant: bool = False  # only the relevant pages
    distinct: bool = False  # only one of each set of near-duplicates
    chunk_size: int | None = None
    key: tuple[str, ...] = ()  # the fields that identify a record
    types: tuple[tuple[str, str], ...] = ()  # a field, and its type
    joins: tuple[tuple[str, Path], ...] = ()  # a field of addresses, and the job with their records
    since: str = ""  # only the pages that a refresh has found new or changed from then on, as in `seen_at`
    columns: tuple[str, ...] = ()  # to write; none stands for all
    chunk_tokens: int | None = None  # in place of `chunk_size`
    overlap: int = 0  # of chunks, in the unit of their size
    vectors: bool = False  # of chunks
    of_type: str | None = None  # the declared things to flatten
    title: str | None = None  # of an archive, in place of what the crawl was given
    description: str | None = None
    operator: str | None = None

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

    @cached_property
    def _changed(self) -> set[str]:
        return {url for job in self.jobs.jobs for url in job.history.urls_with_new_text(self.options.since)}

    @cached_property
    def _distinct_relevant(self) -> set[str]:
        """An original stands for its relevant copies, unless it is a listing or was judged not relevant."""
        refused = {page["url"] for page in self.jobs.pages() if page.get("kind") == "listing"}
        for job in self.jobs.jobs:
            refused |= {url for url, verdict in JudgementStore(job).verdicts().items() if verdict is False}
        kept = {url: url for url in self._relevant if url not in self.duplicates}
        for copy, original in self.duplicates.items():
            if copy in self._relevant:
                kept.setdefault(original, copy if original in refused else original)
        return set(kept.values())

    def keeps(self, url: str) -> bool:
        return (not self.options.since or url in self._changed) and self.matches(url)

    def matches(self, url: str) -> bool:
        """Whether the page is as relevant and distinct as was asked, whenever it changed."""
        if self.options.relevant:
            return url in (self._distinct_relevant if self.options.distinct else self._relevant)
        return not (self.options.distinct and url in self.duplicates)


def moment_of(typed: str) -> str:
    """As the job writes times. One with no zone is in UTC."""
    try:
        moment = datetime.fromisoformat(typed.strip())
        return moment.replace(tzinfo=moment.tzinfo or UTC).astimezone(UTC).isoformat(timespec="seconds")
    except (ValueError, OverflowError):
        raise InputError(f"{typed[:50]!r} is no date; write it as 2025-03-01 or 2025-03-01T12:00.") from None


def require_scores(jobs: Jobs, instead: str = "") -> Jobs:
    """`instead` is a like table that needs no scores."""
    if not jobs.scored:
        other = f"export the table `{instead}`, which needs none, or " if instead else ""
        command = command_line("rescore", folder := jobs.jobs[0].folder, "THESAURUS")
        raise InputError(f"{folder} has no scores; {other}give it some with `{command}`.")
    return jobs
