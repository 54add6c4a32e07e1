"""What an audit of an archive found."""

from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path

from tucuxi_scrapy.api.child import run_in_child
from tucuxi_scrapy.api.tables import Table
from tucuxi_scrapy.api.values import Settings, StrPath, as_path
from tucuxi_scrapy.crawling.audit.findings import COLUMNS, Lack, PageFindings
from tucuxi_scrapy.job.reader import Jobs
from tucuxi_scrapy.tables import cells


@dataclass(frozen=True, repr=False)
class Audit:
    pages: int
    whole: int
    unchecked: list[str]  # pages that lack nothing known, but whose scripts or frames no browser has loaded
    missing: Table  # of `url`, `missing` and `reason`

    def __repr__(self) -> str:
        return f"<Audit: {self.whole:,} of {self.pages:,} whole, {len(self.unchecked):,} unchecked>"


def audit_jobs(
    folders: Sequence[Path], replay: bool, screenshots: StrPath | None, settings: Settings | None
) -> Audit:
    from tucuxi_scrapy.operations.views import audit

    with Jobs(folders, scored_alike="none").release_logs() as jobs:
        pages = _replayed(folders, screenshots, settings) if replay else list(audit.findings(jobs))

    def read() -> "nullcontext[cells.Table]":
        return nullcontext(cells.Table(dict(COLUMNS), (row for page in pages for row in page.rows())))

    summary = audit.summary_of(pages)
    unchecked = [page.url for page in pages if page.is_unchecked]
    return Audit(summary.pages, summary.whole, unchecked, Table("missing files", read))


def _replayed(
    folders: Sequence[Path], screenshots: StrPath | None, settings: Settings | None
) -> list[PageFindings]:
    """In another process, as a notebook's own event loop is already running."""
    target = str(as_path(screenshots)) if screenshots else None
    pages = run_in_child("replay", settings, folders=list(map(str, folders)), screenshots=target)
    return [PageFindings(url, [Lack(*lack) for lack in lacks], more) for url, lacks, more, _ in pages]
