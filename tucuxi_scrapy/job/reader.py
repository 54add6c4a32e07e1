"""Reads jobs, whether they have ended, are running or were killed."""

import heapq
import json
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cached_property, reduce
from itertools import pairwise, repeat
from pathlib import Path
from typing import Any, Literal, Self

from tucuxi_scrapy.errors import InputError
from tucuxi_scrapy.frontier.base import queue_of
from tucuxi_scrapy.job.columns import EXTRA_FACT, TYPES, Row, merge_types
from tucuxi_scrapy.job.database import StoredPage, unpack_urls
from tucuxi_scrapy.job.history import NOT_REFRESHED
from tucuxi_scrapy.job.snapshot import Job, UrlTable
from tucuxi_scrapy.tables.output import keep_outputs_private
from tucuxi_scrapy.web.http.content import Content

__all__ = ["Job", "Jobs"]


class Jobs:
    """Several jobs read as one. What two of them hold for the same URL counts once, from the first."""

    def __init__(
        self, folders: Iterable[Path], *, scored_alike: Literal["all", "if scored", "none"] = "all"
    ) -> None:
        """`scored_alike` says which jobs must be. With "if scored", those without scores come last."""
        self.jobs = [Job(folder) for folder in folders]
        if any(job.is_private for job in self.jobs):
            keep_outputs_private()
        compared = self.jobs if scored_alike == "all" else []
        if scored_alike == "if scored":
            self.jobs.sort(key=lambda job: job.threshold is None)
            compared = [job for job in self.jobs if job.threshold is not None]
        for job in compared[1:]:
            if any(job.fact(name) != self.jobs[0].fact(name) for name in ("thesaurus", "scoring")):
                raise InputError(
                    f"{self.jobs[0].folder} and {job.folder} were not scored alike; "
                    "read them one at a time, or use `tucuxi rescore`."
                )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for job in self.jobs:
            job.close()

    def release_logs(self) -> Self:
        """For a reader that may take long: see `Job.release_log`."""
        for job in self.jobs:
            job.release_log()
        return self

    @property
    def scored(self) -> bool:
        return self.threshold is not None

    @property
    def threshold(self) -> float | None:
        """That of the first job with scores."""
        return next((job.threshold for job in self.jobs if job.threshold is not None), None)

    def extra_columns(self) -> dict[str, Any]:
        """The names and types of the columns that the user's pipelines added to pages."""
        merged = reduce(merge_types, (job.fact(EXTRA_FACT, {}) for job in self.jobs))
        return {name: TYPES[kind] for name, kind in merged.items()}

    def require_content(self) -> None:
        for job in self.jobs:
            job.require_content()

    def is_superseded(self, job: Job, url: str, table: UrlTable = "pages") -> bool:
        """Whether an earlier job has the URL too, so that this job's copy does not count."""
        return any(earlier.has_row(table, url) for earlier in self.jobs[: self.jobs.index(job)])

    def has_page(self, url: str) -> bool:
        return any(job.has_row("pages", url) for job in self.jobs)

    def find_page(self, url: str) -> tuple[Job, StoredPage] | None:
        return next(((job, page) for job in self.jobs if (page := job.page(url))), None)

    def pages(self) -> Iterator[Row]:
        """Best first, where pages have scores."""

        def counted_in(job: Job) -> Iterator[Row]:
            return (page for page in job.pages() if not self.is_superseded(job, page["url"]))

        tables = self.jobs[0].pages(), *map(counted_in, self.jobs[1:])
        return iter(heapq.merge(*tables, key=lambda page: -(page.get("score") or 0)))

    def count_pages(self) -> int:
        return sum(job.count_pages() for job in self.jobs) - len(self._superseded)

    def count_relevant(self) -> int | None:
        if not self.scored:
            return None
        return sum(job.count_relevant() or 0 for job in self.jobs) - len(self._superseded_relevant())

    def count_pages_by_site(self) -> Counter[str]:
        counts = sum((job.count_pages_by_site() for job in self.jobs), Counter[str]())
        return counts - Counter(queue_of(url) for _, url in self._superseded)

    def count_relevant_by_site(self) -> Counter[str]:
        counts = sum((job.count_relevant_by_site() for job in self.jobs), Counter[str]())
        return counts - Counter(map(queue_of, self._superseded_relevant()))

    def page_urls(self) -> Iterator[str]:
        return (url for (url,) in self._rows_of("pages"))

    def content_types(self) -> Iterator[tuple[str, str | None]]:
        """Each page's, after its URL."""
        return self._rows_of("pages", "content_type")

    def parents(self) -> Iterator[tuple[str, str | None]]:
        """Each URL that was answered, with the one where it was found. A URL may come more than once."""
        for job in self.jobs:
            yield from job.rows_of("pages", "parent")
            yield from job.frontier.parents_of_non_pages()

    def scores(self) -> dict[str, float | None]:
        """Of every page, by its URL."""
        return dict(self._rows_of("pages", "score"))

    def pages_with_content(self) -> Iterator[tuple[StoredPage, Content]]:
        for job in self.jobs:
            for page, content in job.pages_with_content():
                if not self.is_superseded(job, page.url):
                    yield page, content

    def html_pages(self) -> Iterator[tuple[str, str]]:
        """The URL and text of each HTML page whose content was kept."""
        self.require_content()
        return ((page.url, content.text) for page, content in self.pages_with_content() if content.is_html)

    def records(self) -> Iterator[Row]:
        for _, rows in self._rows_of("records", "rows"):
            yield from json.loads(rows)

    def failures(self) -> Iterator[Row]:
        def counts(job: Job, url: str, reason: str) -> bool:
            is_failed = reason.startswith(NOT_REFRESHED) or not self.has_page(url)
            return is_failed and not self.is_superseded(job, url, "failures")

        for job in self.jobs:
            for url, reason in job.failures():
                if not self.jobs[1:] or counts(job, url, reason):
                    yield {"url": url, "reason": reason}

    def redirect_steps(self) -> Iterator[tuple[str, str]]:
        """Each redirecting URL with the next one."""
        return self._rows_of("redirects", "target")

    def redirects(self) -> dict[str, str]:
        """Where each redirecting URL leads in the end."""
        targets = dict(self.redirect_steps())
        for source in targets:
            passed = {source}
            while (target := targets[source]) in targets and target not in passed:
                passed.add(target)
                targets[source] = targets[target]
        return targets

    def link_sources(self) -> Iterator[str]:
        return (source for (source,) in self._rows_of("links"))

    def links(self) -> Iterator[tuple[str, list[str]]]:
        for source, targets in self._rows_of("links", "targets"):
            yield source, unpack_urls(targets)

    def edges(self) -> Iterator[Row]:
        return (
            {"source": source, "target": target} for source, targets in self.links() for target in targets
        )

    def link_batches(self, size: int) -> Iterator[tuple[list[str], list[int], list[str]]]:
        """Sources, the number of links of each, and all their targets in a row: about `size` of those."""
        sources: list[str] = []
        degrees: list[int] = []
        targets: list[str] = []
        for source, packed in self._rows_of("links", "targets"):
            sources.append(source)
            degrees.append(len(found := unpack_urls(packed)))
            targets += found
            if len(targets) >= size or len(sources) >= size:
                yield sources, degrees, targets
                sources, degrees, targets = [], [], []
        if sources:
            yield sources, degrees, targets

    @cached_property
    def _superseded(self) -> list[tuple[Job, str]]:
        """The pages that do not count, as an earlier job has their URL."""
        if not self.jobs[1:]:
            return []
        urls = heapq.merge(*(zip(job.sorted_urls(), repeat(number)) for number, job in enumerate(self.jobs)))
        return [(self.jobs[number], url) for (before, _), (url, number) in pairwise(urls) if url == before]

    def _superseded_relevant(self) -> list[str]:
        return [url for job, url in self._superseded if (page := job.page(url)) and page.relevant]

    def _rows_of(self, table: UrlTable, *columns: str) -> Iterator[Any]:
        for job in self.jobs:
            for row in job.rows_of(table, *columns):
                if job is self.jobs[0] or not self.is_superseded(job, row[0], table):
                    yield row
