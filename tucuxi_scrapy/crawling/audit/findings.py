"""What an audit finds on one page, and the sum of it in words."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from tucuxi_scrapy.job.columns import Row
from tucuxi_scrapy.utils.terminal import counted
from tucuxi_scrapy.web.urls.normalising import host_of

COLUMNS = {"url": str, "missing": str, "reason": str}
COMMONEST = 5


class Lack(NamedTuple):
    missing: str | None  # a URL; None if the page differs in a replay
    reason: str  # begins with its kind, which ends at the first colon
    is_fetchable: bool = False  # a plain request may get it


class PageFindings(NamedTuple):
    url: str
    lacks: list[Lack]
    may_need_more: bool = False  # than is known, for its scripts or frames

    def rows(self) -> Iterator[Row]:
        return ({"url": self.url, "missing": lack.missing, "reason": lack.reason} for lack in self.lacks)


@dataclass
class AuditSummary:
    """A page is whole, incomplete, or unchecked: it lacks nothing known, but may need more."""

    pages: int = 0
    whole: int = 0
    unchecked: int = 0
    causes: Counter[str] = field(default_factory=Counter)  # the pages that each affects
    hosts: Counter[str] = field(default_factory=Counter)  # the pages that lack a file from each
    can_fetch: bool = False
    is_sample: bool = False

    def add(self, page: PageFindings) -> None:
        self.pages += 1
        self.whole += not (page.lacks or page.may_need_more)
        self.unchecked += page.may_need_more and not page.lacks
        self.causes.update(dict.fromkeys((lack.reason.partition(":")[0] for lack in page.lacks), 1))
        self.hosts.update(dict.fromkeys((host_of(lack.missing) for lack in page.lacks if lack.missing), 1))
        self.can_fetch |= any(lack.is_fetchable for lack in page.lacks)

    @property
    def incomplete(self) -> int:
        return self.pages - self.whole - self.unchecked

    @property
    def percent(self) -> int:
        """It is 100 only if every page is whole, and 0 only if none is."""
        if self.whole in (0, self.pages):
            return 100 * bool(self.whole)
        return min(max(round(100 * self.whole / self.pages), 1), 99)

    def headline(self) -> str:
        if not self.pages:
            return "The archive has no page."
        pages = counted(self.pages, "randomly chosen page" if self.is_sample else "page")
        parts = [f"Whole in the archive: {self.whole:,} of {pages} ({self.percent}%)"]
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

    def remedies(self, jobs: str) -> Iterator[str]:
        """`jobs` is as it would be typed."""
        if self.can_fetch:
            yield f"To fetch what is missing: tucuxi audit {jobs} --fetch"
        if self.unchecked:
            yield f"To check them in the browser: tucuxi audit {jobs} --replay"
