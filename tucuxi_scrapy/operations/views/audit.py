"""Tells what archived pages lack."""

from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

from scrapy.settings import Settings

from tucuxi_scrapy.crawling.archive.files import require_archive, warc_files
from tucuxi_scrapy.crawling.audit.auditor import Auditor
from tucuxi_scrapy.crawling.audit.findings import COLUMNS, AuditSummary, Lack, PageFindings
from tucuxi_scrapy.crawling.render.installed import find_browser, what_to_install
from tucuxi_scrapy.crawling.startup import defaults
from tucuxi_scrapy.errors import InputError
from tucuxi_scrapy.job.columns import Row
from tucuxi_scrapy.job.reader import Jobs
from tucuxi_scrapy.tables.cells import Table

QUICK_PAGES = 200  # which gives the share of whole pages to within 7 points, 19 times in 20


def findings(jobs: Jobs, share: float = 1.0) -> Iterator[PageFindings]:
    """Of that share of the pages."""
    for job in jobs.jobs:
        require_archive(job)
    return _findings(jobs, share)


def _findings(jobs: Jobs, share: float) -> Iterator[PageFindings]:
    with Auditor(jobs) as auditor:
        yield from auditor.findings(share)


def replay(jobs: Jobs, settings: Settings, screenshots: Path | None = None) -> Iterator[PageFindings]:
    """With what a browser finds that has only the archive."""
    for job in jobs.jobs:
        require_archive(job)
    named = settings.get("TUCUXI_BROWSER")
    if (steps := what_to_install(named)) or not (browser := find_browser(named)):
        raise InputError(f"A replay needs a browser; {steps}.")
    from tucuxi_scrapy.crawling.audit.replaying import replayed_findings

    if screenshots and screenshots.is_file():
        raise InputError(f"{screenshots} is a file; name a folder for the screenshots.")
    seconds = settings.getfloat("TUCUXI_RENDER_TIMEOUT", defaults.SETTINGS["TUCUXI_RENDER_TIMEOUT"])
    return replayed_findings(jobs, browser, seconds, screenshots)


def quick_audit(jobs: Jobs) -> tuple[Iterator[PageFindings], AuditSummary]:
    """Of a sample, if the jobs are large. The summary is still to be filled."""
    share = min(QUICK_PAGES / max(sum(job.count_pages() for job in jobs.jobs), 1), 1)
    return findings(jobs, share), AuditSummary(is_sample=share < 1)


def table_of(pages: Iterable[PageFindings], summary: AuditSummary) -> Table:
    """The summary grows as the rows are read."""

    def rows() -> Iterator[Row]:
        for page in pages:
            summary.add(page)
            yield from page.rows()

    return Table(dict(COLUMNS), rows())


def table_of_files(pages: Iterable[PageFindings], summary: AuditSummary) -> Table:
    """Each missing file once, with the first of its pages. The losses of most pages come first."""
    counts: Counter[Lack] = Counter()
    first_pages: dict[Lack, str] = {}
    for page in pages:
        summary.add(page)
        counts.update(page.lacks)
        for lack in page.lacks:
            first_pages.setdefault(lack, page.url)
    rows: Iterator[Row] = (
        {"missing": lack.missing, "reason": lack.reason, "pages": counts[lack], "url": first_pages[lack]}
        for lack in sorted(counts, key=lambda lack: (not lack.is_loss, -counts[lack]))
    )
    return Table({"missing": str, "reason": str, "pages": int, "url": str}, rows)


def summary_of(pages: Iterable[PageFindings], summary: AuditSummary | None = None) -> AuditSummary:
    summary = summary or AuditSummary()
    for page in pages:
        summary.add(page)
    return summary


def archive_summary(folders: Iterable[Path]) -> AuditSummary | None:
    """Of those jobs that have an archive."""
    if not (archived := list(filter(warc_files, folders))):
        return None
    with Jobs(archived, scored_alike="none") as jobs:
        return summary_of(*quick_audit(jobs))
