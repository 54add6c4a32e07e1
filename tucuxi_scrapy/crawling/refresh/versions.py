"""Compares what a refresh has fetched with the job's version of the page. The commit stores the result."""

import time
from datetime import UTC, datetime
from typing import Literal

from tucuxi_scrapy.crawling.refresh.content import digest_of, validators_of
from tucuxi_scrapy.crawling.refresh.planning import watched_seconds
from tucuxi_scrapy.crawling.visit import Visit
from tucuxi_scrapy.job.database import Database, StoredPage
from tucuxi_scrapy.job.history import NOT_REFRESHED, ChangeKind, PageChange
from tucuxi_scrapy.web.urls.normalising import host_of

Finding = Literal["changed", "unchanged", "not compared", "gone", "failed"]

GONE = (301, 308, 404, 410)


class PageVersions:
    def __init__(self, job: Database, *, keeps_content: bool) -> None:
        self._job, self._history, self._keeps_content = job, job.history, keeps_content

    def compare(self, visit: Visit, old: StoredPage, *, is_sitemap: bool) -> Finding:
        """Notes on the visit what is to change. A sitemap's changes are not listed."""
        if visit.stored_page:
            return self._replace_if_changed(visit, old, is_sitemap)
        if visit.status in GONE or (visit.page and visit.page.noindex):
            visit.change = self.change_of(visit, "gone", old)
            if visit.failure:
                visit.refused[old.url] = visit.failure
            return "gone"
        if visit.status == 304:
            return "unchanged"
        reason = visit.failure or (
            f"it redirects for now: {visit.redirected_to}" if visit.redirected_to else ""
        )
        visit.refused[old.url] = f"{NOT_REFRESHED}{reason or 'a pipeline dropped it'}"
        visit.redirected_to = None
        return "failed"

    def note_check(self, visit: Visit, old: StoredPage, has_changed: bool) -> float:
        """Returns when the page was checked before."""
        check, now = self._history.check_of(old.url), time.time()
        before = check.checked_at or datetime.fromisoformat(old.fetched_at).timestamp()
        watched = check.watched + watched_seconds(now - before, has_changed)
        check = check._replace(checked_at=now, changes=check.changes + has_changed, watched=watched)
        if visit.page:
            check = check._replace(**validators_of(visit.page.content)._asdict(), digest=_digest_of(visit))
        visit.check = check
        return before

    def change_of(self, visit: Visit, kind: ChangeKind | None, old: StoredPage | None) -> PageChange:
        url, now = visit.link.url, datetime.now(UTC).isoformat(timespec="seconds")
        page = visit.stored_page
        before = self._history.records_of(url) if old else None
        after = [dict(row) for row in visit.records.rows] if visit.records else None
        title = page.title if page else old and old.title
        old_id, old_date = (old.id, old.fetched_at) if old else (None, None)
        return PageChange(url, kind, now, title, old_id, visit.page_id, old_date, before, after)

    def _replace_if_changed(self, visit: Visit, old: StoredPage, is_sitemap: bool) -> Finding:
        assert visit.page
        links = self._job.links_of(old.url)
        has_other_links = _within_host(links, old.url) != _within_host(visit.page.edges, old.url)
        if visit.old_digest:
            has_changed = visit.old_digest != _digest_of(visit)
        else:  # the job kept neither the content nor its digest
            has_changed = has_other_links or old.title != visit.page.title
        records = visit.records
        has_other_records = bool(records and (self._history.records_of(old.url) or []) != records.rows)
        if records and records.held is None:  # or a repair will tell
            has_changed |= has_other_records
        lacks_body = self._keeps_content and not self._job.keeps_body(old.id)
        if has_changed or has_other_links or has_other_records or lacks_body:
            visit.change = self.change_of(visit, "changed" if has_changed and not is_sitemap else None, old)
        return "changed" if has_changed else "unchanged" if visit.old_digest else "not compared"


def _digest_of(visit: Visit) -> str:
    assert visit.page
    return str(visit.page.parts.get("digest") or digest_of(visit.page.content.body))


def _within_host(links: list[str], url: str) -> set[str]:
    host = host_of(url)
    return {link for link in links if host_of(link) == host}
