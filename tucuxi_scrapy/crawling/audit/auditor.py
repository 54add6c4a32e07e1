"""Tells from an archive's records what each of its pages lacks."""

import random
import re
from collections.abc import Iterator
from typing import NamedTuple, Self

from tucuxi_scrapy.crawling.archive.holdings import Holdings, Need
from tucuxi_scrapy.crawling.archive.page_loads import BrowserRequest
from tucuxi_scrapy.crawling.archive.reading import UnreadableRecordError
from tucuxi_scrapy.crawling.archive.warc_index import HeldCapture
from tucuxi_scrapy.crawling.audit.collection import Collection
from tucuxi_scrapy.crawling.audit.fetch_log import last_fetch
from tucuxi_scrapy.crawling.audit.findings import Lack, PageFindings
from tucuxi_scrapy.crawling.audit.reasons import CIRCLE, UNREADABLE, fault_of, fault_of_file, why_absent
from tucuxi_scrapy.crawling.audit.replay_log import ReplayLog
from tucuxi_scrapy.job.reader import Job, Jobs

PAGE_NOT_ARCHIVED = "the page itself is not archived"
LEADS_TO_MORE = frozenset({"script", "xhr", "fetch", "document"})  # kinds of request
# A frame, or any script but one of data, such as JSON-LD.
_has_script_or_frame = re.compile(
    rb"<(?:i?frame|script(?![^>]{0,500}?\stype\s*=\s*[\"']?[\w/+-]*(?:json|template|html)))[\s>]",
    re.IGNORECASE,
).search


class ArchivedPage(NamedTuple):
    url: str
    is_html: bool
    holdings: Holdings  # of its job
    log: ReplayLog
    capture: HeldCapture | None

    @property
    def replayed(self) -> list[BrowserRequest] | None:
        return self.log.requests_of(self.url, self.capture) if self.capture else None


class Auditor:
    """It holds one page's needs at a time."""

    def __init__(self, jobs: Jobs) -> None:
        self._jobs = jobs
        self.collection = Collection(job.folder for job in jobs.jobs)
        self._logs = {job: ReplayLog(job) for job in jobs.jobs}
        self._tried = {url for job in jobs.jobs for url in last_fetch(job).failing}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.collection.close()
        for log in self._logs.values():
            log.close()

    def findings(self, share: float = 1.0) -> Iterator[PageFindings]:
        return map(self.examine, self.pages(share))

    def pages(self, share: float = 1.0) -> Iterator[ArchivedPage]:
        """A smaller share is a random sample, which is the same each time."""
        for job in self._jobs.jobs:
            holdings = self.collection.holdings[job.folder]
            for url, media_type in _sample(job, share) if share < 1 else job.content_types():
                if not self._jobs.is_superseded(job, url):
                    is_html = "html" in (media_type or "html")
                    yield ArchivedPage(url, is_html, holdings, self._logs[job], holdings.page_of(url))

    def needs_of(self, page: ArchivedPage) -> list[Need]:
        """A beacon is none, as no page sees the answer to it."""
        needs = self.collection.needs_of(page.holdings, page.url, page.replayed or ()) if page.is_html else []
        return [need for need in needs if not (need.request and need.request.kind == "ping")]

    def examine(self, page: ArchivedPage) -> PageFindings:
        if fault := fault_of(page.capture) if page.capture else PAGE_NOT_ARCHIVED:
            return PageFindings(page.url, [self._lack(page.url, fault)])
        needs = self.needs_of(page)
        found = PageFindings(page.url, list(dict.fromkeys(self._lacks(needs))))
        if found.losses:
            return found
        try:
            return found._replace(may_need_more=page.is_html and _may_need_more(page, needs))
        except UnreadableRecordError:
            return PageFindings(page.url, [self._lack(page.url, UNREADABLE)])

    def _lacks(self, needs: list[Need]) -> Iterator[Lack]:
        moves = {need.url: need.capture.location for need in needs if need.capture and need.capture.location}
        for need in needs:
            reason = fault_of_file(need.capture) if need.capture else why_absent(need, self._jobs.jobs)
            if reason or _is_in_circle(need.url, moves):
                method = "" if need.method == "GET" else f" ({need.method})"
                yield self._lack(need.url, (reason or CIRCLE) + method, is_fetchable=need.method == "GET")

    def _lack(self, url: str, reason: str, is_fetchable: bool = True) -> Lack:
        return Lack(url, reason, is_fetchable, was_tried=url in self._tried)


def _sample(job: Job, share: float) -> Iterator[tuple[str, str | None]]:
    ids = range(1, job.last_page_id() + 1)
    for page in map(job.page_by_id, sorted(random.Random(0).sample(ids, round(share * len(ids))))):
        if page:
            yield page.url, page.content_type


def _may_need_more(page: ArchivedPage, needs: list[Need]) -> bool:
    """If no browser has loaded it, or only without a script, frame or data that has been fetched since."""
    assert page.capture
    if (requests := page.replayed) is None and page.holdings.seen(page.url):
        requests = [need.request for need in needs if need.request]
    if requests is None:
        return bool(_has_script_or_frame(page.holdings.response(page.capture).body))
    return any(asked.kind in LEADS_TO_MORE and not asked.is_answered for asked in requests)


def _is_in_circle(start: str, moves: dict[str, str]) -> bool:
    url, passed = start, set()
    while url in moves and url not in passed:
        passed.add(url)
        url = moves[url]
    return url == start and bool(passed)
