"""Runs a crawl in this process, and sums up how it ended."""

from collections.abc import Mapping
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from scrapy import Spider
from scrapy.crawler import Crawler
from scrapy.settings import Settings

from tucuxi_scrapy.crawling.archive.files import require_archive
from tucuxi_scrapy.crawling.audit.findings import AuditSummary
from tucuxi_scrapy.crawling.crawl import Crawl
from tucuxi_scrapy.crawling.download.retry_policy import PROXY_FAILURE
from tucuxi_scrapy.crawling.refresh.private_hosts import require_named_host
from tucuxi_scrapy.crawling.refresher import Refresher
from tucuxi_scrapy.crawling.render.installed import NEEDS_BROWSER, what_to_install
from tucuxi_scrapy.crawling.render.policy import NEEDED_SCRIPTS
from tucuxi_scrapy.crawling.standalone.running import run_crawl
from tucuxi_scrapy.crawling.startup.stored_settings import ONLY_MISSING
from tucuxi_scrapy.crawling.startup.stored_setup import StoredSetup
from tucuxi_scrapy.errors import InputError, TucuxiError
from tucuxi_scrapy.job.history import NOT_REFRESHED, Refresh
from tucuxi_scrapy.job.reader import Job, Jobs
from tucuxi_scrapy.job.status import OUT_OF_TIME, Results
from tucuxi_scrapy.operations.views.audit import archive_summary
from tucuxi_scrapy.web.http.media import without_media
from tucuxi_scrapy.web.urls.normalising import host_of
from tucuxi_scrapy.wrappers.records import WRAPPER_FILE

_PAGES_CHECKED = 10


class RecordsSummary(NamedTuple):
    records: int
    doubtful: int  # records with a value withheld
    unread_pages: list[str]  # the URLs whose records have doubts, but no value
    repaired_wrapper: Path | None
    marks_needed: list[str]


class CrawlSummary(NamedTuple):
    folder: Path
    finish_reason: str  # Scrapy's
    waiting: int  # URLs
    results: Results
    records: RecordsSummary | None  # for a wrapper's crawl
    refresh: Refresh | None  # if this run was one
    audit: AuditSummary | None  # if this run archived
    can_be_judged: bool
    needed_scripts: int  # pages of this run that were stored unrendered
    to_install: str | None  # for those that were left for want of a browser
    skipped_files: list[str]  # a sentence on each archive that was of no use
    unfollowed_host: str | None  # if the crawl found little, and its first pages link to more of this host
    proxy_failure: str | None  # the reason, if this run gave up a URL for want of the proxy


def crawl(spider: type[Spider] | str, arguments: Mapping[str, Any], settings: Settings) -> CrawlSummary:
    """Raises TucuxiError if the job has no page at the end, or if every visit of a refresh failed."""
    return summarise(run_crawl(settings, spider, **arguments))


def summarise(crawler: Crawler) -> CrawlSummary:
    finished = Crawl.of(crawler)
    folder, counts = finished.job.folder, finished.final_counts
    reason = crawler.stats.get_value("finish_reason")
    proxy_failure = crawler.stats.get_value(PROXY_FAILURE)
    with Jobs([folder]) as jobs:
        if not counts.fetched and reason != OUT_OF_TIME:
            first = next(jobs.failures(), None)
            cause = f"{first['url']}: {first['reason']}" if first else f"the crawl ended first ({reason})"
            raise TucuxiError(f"No page was fetched; {proxy_failure or cause}.")
        records = None if jobs.jobs[0].fact("fields") is None else _summarise_records(jobs)
        has_no_records = bool(records and not records.records)
        found_little = has_no_records or counts.fetched <= len(finished.admission.scope.seeds.urls)
        unfollowed_host = _unfollowed_host(jobs.jobs[0], finished) if found_little else None
        refresher = crawler.get_extension(Refresher)
        refresh = jobs.jobs[0].latest_refresh() if refresher and refresher.is_on else None
        if refresh and refresh.has_failed():
            require_named_host(jobs.jobs[0], finished.admission.scope.seeds)
            first = next(row for row in jobs.failures() if row["reason"].startswith(NOT_REFRESHED))
            cause = f"{first['url']}: {first['reason'].removeprefix(NOT_REFRESHED)}"
            error = f"No page could be refreshed, and the job is as it was; {proxy_failure or cause}."
            raise TucuxiError(f"{error} {refresh.warning() or ''}".rstrip())
    arguments, results = finished.arguments, Results.of(folder)
    return CrawlSummary(
        folder,
        reason,
        counts.waiting,
        results,
        records,
        refresh,
        archive_summary([folder]) if arguments.archive else None,
        arguments.uses_model,
        crawler.stats.get_value(NEEDED_SCRIPTS, 0),
        what_to_install(crawler.settings.get("TUCUXI_BROWSER")) if results.failures[NEEDS_BROWSER] else None,
        list(arguments.warc_files.skipped.values()),
        unfollowed_host,
        proxy_failure,
    )


def _unfollowed_host(job: Job, finished: Crawl) -> str | None:
    scope = finished.admission.scope
    if not finished.arguments.follow or finished.final_counts.waiting:
        return None
    for page in islice(job.stored_pages(), _PAGES_CHECKED):
        host = host_of(page.url)
        own = (url for url in without_media(job.links_of(page.url)) if host_of(url) == host)
        if any(not (scope.allows(url) or scope.rejects(url)) for url in own):
            return host
    return None


def _summarise_records(jobs: Jobs) -> RecordsSummary:
    from tucuxi_scrapy.wrappers.repair.repairing import RepairNote

    [job] = jobs.jobs
    fields, doubts = job.fact("fields"), list[bool]()
    is_unread = dict[str, bool]()
    for record in jobs.records():
        doubts.append(bool(record["_doubts"]))
        is_empty = doubts[-1] and not any(map(record.get, fields))
        is_unread[record["_url"]] = is_empty and is_unread.get(record["_url"], True)
    unread_pages = [url for url in is_unread if is_unread[url]]
    repaired_wrapper = job.folder / WRAPPER_FILE if job.fact("repairs") else None
    marks_needed = [str(RepairNote(*note)) for note in job.fact("asks", [])]
    return RecordsSummary(len(doubts), sum(doubts), unread_pages, repaired_wrapper, marks_needed)


def fetch_missing(folder: Path, arguments: Mapping[str, Any], settings: Settings) -> None:
    """Fetches what the archive lacks. The job remembers nothing of `arguments` and `settings`."""
    with Job(folder) as job:
        require_archive(job)
        if (refresh := job.unfinished_refresh()) and refresh.is_planned:
            raise InputError(f"{folder} has an unfinished refresh; resume its crawl first.")
        spider = StoredSetup(job).run.spider if job.fact("run") else job.fact("profile")
    if refused := arguments.keys() & {"job", "refresh", "warc"}:
        raise InputError(f"Only missing files are fetched, so {min(refused)} has no use; leave it out.")
    settings.set(ONLY_MISSING, True, "cmdline")
    run_crawl(settings, spider, **{**arguments, "job": str(folder), "archive": "true"})
