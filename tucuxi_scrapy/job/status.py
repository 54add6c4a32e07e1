"""The state and figures of a crawl."""

import time
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from itertools import islice, takewhile
from pathlib import Path
from typing import Any, Self

from tucuxi_scrapy.job.columns import Row
from tucuxi_scrapy.job.connections import is_locked
from tucuxi_scrapy.job.database import Database
from tucuxi_scrapy.job.reader import Job
from tucuxi_scrapy.job.sampling import SampleResult, sample_result
from tucuxi_scrapy.utils.shell import command_line
from tucuxi_scrapy.utils.terminal import counted

BEST_SHOWN = 10
SEEDS_SHOWN = 5
FACT = "status"
OUT_OF_TIME = "max_time"  # a reason for a stop
ON_REQUEST = "on request"  # a reason for a pause
POLITENESS = "politeness"  # a reason for a host's wait
LEFT_OUT = "left out"  # the kind of failure of URLs that the arguments rule out


def may_be_best(page: Mapping[str, Any]) -> bool:
    """A listing scores by what it leads to."""
    return page["kind"] != "listing" or bool(page["relevant"])


def robots_tag_notes(job: Job) -> list[str]:
    """Sentences on what noindex and nofollow cost the job, in all its runs."""
    noindex, nofollow = job.count_directives()
    notes = [f"Not kept: {counted(noindex, 'page')} that said noindex."] if noindex else []
    if nofollow:
        notes.append(f"Not followed: the links of {counted(nofollow, 'page')} that said nofollow.")
    seeds = job.seeds_with_directives(SEEDS_SHOWN + 1)
    notes += [f"The seed {url} said {job.directives(url)}." for url in seeds[:SEEDS_SHOWN]]
    if seeds[SEEDS_SHOWN:]:
        notes.append(f"So did more seeds; `{command_line('why', job.folder, 'URL')}` tells of any one.")
    return notes


@dataclass
class Results:
    """What a job holds."""

    pages: int
    relevant: int | None
    best: list[Row]
    failures: Counter[str]  # by kind
    threshold: float  # 0 for a job without scores
    robots_tags: list[str]  # sentences

    @classmethod
    def of(cls, folder: Path) -> Self:
        with Job(folder) as job:
            scored = takewhile(lambda page: page.get("score") is not None, job.pages())
            best = list(islice(filter(may_be_best, scored), BEST_SHOWN))
            failures = Counter(job.count_failures())
            notes = robots_tag_notes(job)
            return cls(job.count_pages(), job.count_relevant(), best, failures, job.threshold or 0, notes)


@dataclass
class Status:
    """Plain data, which a running crawl writes into its job every second. Rates are for each second."""

    state: str = "stopped"  # or running, paused, finished, killed
    reason: str | None = None  # for a pause or a stop
    updated_at: float | None = None  # seconds since the epoch
    seconds: float = 0.0  # of running, in all runs
    pages: int = 0  # that this job holds
    relevant: int | None = None
    provisional: bool = False  # `relevant` is, as the crawl will score its pages again when it ends
    bytes: int = 0
    pages_rate: float = 0.0
    bytes_rate: float = 0.0
    average_pages_rate: float = 0.0
    average_bytes_rate: float = 0.0
    queued: int = 0
    fetched: int = 0  # with noindex pages, and those of other workers
    failed: int = 0
    hosts_ready: int = 0
    hosts_waiting: int = 0
    hosts_active: int = 0
    longest_waits: list[dict[str, Any]] = field(default_factory=list)  # host, seconds, why
    errors: dict[str, int] = field(default_factory=dict)  # by kind, commonest first
    seconds_left: float | None = None
    growing: bool = False  # the queue is, so `seconds_left` is the least to expect
    until_limit: bool = False  # `seconds_left` assumes that the links last until `max_pages`
    sample: SampleResult | None = None  # what the judgements of a random sample show; never stored
    robots_tags: list[str] = field(default_factory=list)  # sentences, which only a reader works out

    @classmethod
    def last_in(cls, job: Database) -> Self:
        status = cls(**job.fact(FACT, {}))
        status.pages, status.errors = job.count_pages(), job.count_failures()
        status.relevant = job.count_relevant()  # judgements and `rescore` change it after the crawl
        return status

    @classmethod
    def of(cls, folder: Path) -> Self:
        with Job(folder) as job:
            status = replace(cls.last_in(job), sample=sample_result(job), robots_tags=robots_tag_notes(job))
        if status.is_live and not is_locked(folder):
            status.end("killed")
        if not status.is_live:  # only a rest that a host asked for matters now, and only what is left of it
            passed = time.time() - (status.updated_at or 0)
            status.longest_waits = [
                wait | {"seconds": wait["seconds"] - passed}
                for wait in status.longest_waits
                if wait["why"] != POLITENESS and wait["seconds"] > passed
            ]
        return status

    @classmethod
    def of_workers(cls, folders: list[Path]) -> Self | None:
        """The whole crawl's status, if these are the jobs of its workers."""
        parts = [cls.of(folder) for folder in folders]
        crawls = set()
        for folder in folders:
            with Job(folder) as job:
                crawls.add(job.fact("shared"))
        if len(folders) < 2 or len(crawls) > 1 or None in crawls:
            return None
        whole = replace(max(parts, key=lambda part: (part.is_live, part.updated_at or 0)))
        for name in ("pages", "bytes", "pages_rate", "bytes_rate"):
            setattr(whole, name, sum(getattr(part, name) for part in parts))
        if whole.state == "finished":  # a page that was fetched again after a kill is in two jobs
            whole.pages = min(whole.pages, whole.fetched)
        if whole.relevant is not None:
            whole.relevant = min(whole.pages, sum(part.relevant or 0 for part in parts))
        whole.seconds = max(1e-3, *(part.seconds for part in parts))
        whole.average_pages_rate = whole.pages / whole.seconds
        whole.average_bytes_rate = whole.bytes / whole.seconds
        whole.errors = dict(sum((Counter(part.errors) for part in parts), Counter()).most_common())
        whole.robots_tags = []  # each worker's status has its own
        return whole

    @property
    def is_live(self) -> bool:
        return self.state in ("running", "paused")

    def end(self, state: str, reason: str | None = None) -> None:
        self.state, self.reason = state, reason
        self.pages_rate = self.bytes_rate = 0.0
        self.hosts_ready, self.hosts_active = self.hosts_ready + self.hosts_active, 0
        self.seconds_left, self.growing, self.until_limit = None, False, False
        self.provisional = False

    @property
    def estimate_kind(self) -> str:
        """The words before `seconds_left`."""
        return "at least" if self.growing else "up to" if self.until_limit else "about"
