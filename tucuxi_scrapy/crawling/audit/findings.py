"""What an audit finds on one page, and the sum of it in words."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from tucuxi_scrapy.crawling.audit.reasons import BROKEN_AT_SOURCE
from tucuxi_scrapy.job.columns import Row
from tucuxi_scrapy.utils.shell import command_line
from tucuxi_scrapy.utils.terminal import counted, share_text
from tucuxi_scrapy.web.urls.normalising import host_of

COLUMNS = {"url": str, "missing": str, "reason": str}
COMMONEST = 5
# Why a replayed page was not compared.
NO_PICTURE = "a crawl takes pictures only of the pages whose scripts it runs"
FETCHED_SINCE = "the crawl's picture was taken without files that have been fetched since"
NOT_LOADED = "the replay gave no picture"


class Lack(NamedTuple):
    missing: str | None  # a URL; None if the page differs in a replay
    reason: str  # begins with its kind, which ends at the first colon
    is_fetchable: bool = False  # a plain request may get it
    was_tried: bool = False  # the latest run for missing files did not get it

    @property
    def is_loss(self) -> bool:
        """Whether the archive has less than the site had."""
        return not self.reason.startswith(BROKEN_AT_SOURCE)


class Replay(NamedTuple):
    why_uncompared: str | None = None  # with what the crawl's browser saw
    pictures: int = 0  # that were saved


class PageFindings(NamedTuple):
    url: str
    lacks: list[Lack]
    may_need_more: bool = False  # than is known, for its scripts or frames
    replay: Replay | None = None

    @property
    def losses(self) -> list[Lack]:
        return [lack for lack in self.lacks if lack.is_loss]

    @property
    def is_unchecked(self) -> bool:
        return self.may_need_more and not self.losses

    def rows(self) -> Iterator[Row]:
        return ({"url": self.url, "missing": lack.missing, "reason": lack.reason} for lack in self.lacks)


@dataclass
class ReplaySummary:
    pages: int = 0
    uncompared: Counter[str] = field(default_factory=Counter)  # by reason
    differing: int = 0
    pictures: int = 0

    def add(self, page: PageFindings) -> None:
        if page.replay:
            differs = any(lack.missing is None for lack in page.lacks)
            self.pages += 1
            self.differing += differs
            if page.replay.why_uncompared and not differs:
                self.uncompared[page.replay.why_uncompared] += 1
            self.pictures += page.replay.pictures

    def verdict(self) -> str:
        parts = [f"{counted(self.pages, 'page')} replayed"]
        if self.pages > self.uncompared.total():
            parts.append("1 differs" if self.differing == 1 else f"{self.differing or 'none'} differ")
        parts.append(f"{counted(self.pictures, 'picture') if self.pictures else 'no pictures'} saved")
        limits = (
            f" {counted(pages, 'page')} could not be compared, as {why}."
            for why, pages in self.uncompared.items()
        )
        return f"{', '.join(parts)}.{''.join(limits)}"


@dataclass
class AuditSummary:
    """A page is whole, incomplete, or unchecked: it lacks nothing known, but may need more."""

    pages: int = 0
    whole: int = 0
    whole_as_served: int = 0  # of the whole pages, those that name a file which their site lacks too
    unchecked: int = 0
    causes: Counter[str] = field(default_factory=Counter)  # the pages that each affects
    hosts: Counter[str] = field(default_factory=Counter)  # the pages that lack a file from each
    can_fetch: bool = False  # something that no fetch has failed at
    has_failed_fetch: bool = False
    replays: ReplaySummary = field(default_factory=ReplaySummary)
    is_sample: bool = False

    def add(self, page: PageFindings) -> None:
        self.pages += 1
        losses = page.losses
        is_whole = not (losses or page.may_need_more)
        self.whole += is_whole
        self.whole_as_served += is_whole and bool(page.lacks)
        self.unchecked += page.is_unchecked
        self.replays.add(page)
        self.causes.update(dict.fromkeys((lack.reason.partition(":")[0] for lack in losses), 1))
        self.hosts.update(dict.fromkeys((host_of(lack.missing) for lack in losses if lack.missing), 1))
        self.can_fetch |= any(lack.is_fetchable and not lack.was_tried for lack in losses)
        self.has_failed_fetch |= any(lack.was_tried for lack in losses)

    @property
    def incomplete(self) -> int:
        return self.pages - self.whole - self.unchecked

    def headline(self) -> str:
        if not self.pages:
            return "The archive has no page."
        pages = counted(self.pages, "randomly chosen page" if self.is_sample else "page")
        parts = [f"Whole in the archive: {self.whole:,} of {pages} ({share_text(self.whole / self.pages)})"]
        if self.whole_as_served:
            parts[0] += f", {self.whole_as_served:,} of them with files that are {BROKEN_AT_SOURCE}"
        if self.incomplete:
            parts.append(f"{self.incomplete:,} incomplete")
        if self.unchecked:
            parts.append(f"{self.unchecked:,} unchecked, with scripts or frames that no browser has loaded")
        return f"{'; '.join(parts)}."

    def commonest(self) -> Iterator[str]:
        for name, counts in (("Causes", self.causes), ("Hosts", self.hosts)):
            listed = [f"{key} ({counted(pages, 'page')})" for key, pages in counts.most_common(COMMONEST)]
            if listed:
                yield f"{name}: {', '.join(listed)}"

    def remedies(self, jobs: list[Path]) -> Iterator[str]:
        if self.can_fetch:
            fetches = (command_line("audit", job, "--fetch") for job in jobs)
            yield f"To fetch what is missing: {'; '.join(fetches)}"
        elif self.has_failed_fetch:
            yield "The last fetch could not get these files; another helps only once the cause is gone."
        if self.unchecked:
            yield f"To check them in the browser: {command_line('audit', *jobs, '--replay')}"
