"""Compares what a refresh has fetched with the job's version of the page. The commit stores the result."""

import time
from datetime import datetime
from typing import Literal

from tucuxi_scrapy.crawling.parser import WALL_SIGNS
from tucuxi_scrapy.crawling.refresh.content import digest_of, validators_of
from tucuxi_scrapy.crawling.refresh.planning import watched_seconds
from tucuxi_scrapy.crawling.visit import Visit
from tucuxi_scrapy.items import PageItem
from tucuxi_scrapy.job.database import Database, StoredPage
from tucuxi_scrapy.job.history import NOT_REFRESHED, ChangeKind, PageChange, now_as_text
from tucuxi_scrapy.job.suspects import Doubt, DoubtKind
from tucuxi_scrapy.web.http.headers import Validators
from tucuxi_scrapy.web.urls.normalising import host_of

Finding = Literal["changed", "unchanged", "not compared", "gone", "failed", "doubted"]

MISSING, MOVED = (404, 410), (301, 308)
SECOND_LOOK = "second_look"  # in the `meta` of a link whose page alone was written anew


class PageVersions:
    def __init__(self, job: Database, *, keeps_content: bool, confirms_doubts: bool) -> None:
        self._confirms_doubts = confirms_doubts
        self._job, self._history, self._keeps_content = job, job.history, keeps_content

    def compare(self, visit: Visit, old: StoredPage, *, is_sitemap: bool) -> Finding:
        """Notes on the visit what is to change. A sitemap's changes are not listed."""
        if visit.stored_page:
            return self._replace_if_changed(visit, old, is_sitemap)
        if visit.status == 304:
            return "unchanged"
        if visit.page and visit.page.noindex:
            return self._remove(visit, old)
        if visit.status in MISSING:
            visit.doubt = Doubt(DoubtKind.MISSING, "missing", visit.failure or "")
        elif visit.status in MOVED and (target := visit.redirected_to):
            visit.doubt = Doubt(
                DoubtKind.MOVED, target.partition("?")[0], f"it redirects to {target}", detail=target
            )
        if visit.doubt and not visit.page:
            if self.is_believed(visit):
                return self._remove(visit, old)
            visit.refused[old.url] = f"{NOT_REFRESHED}{visit.doubt.reason}"
            visit.redirected_to = None
            return "doubted"
        reason = visit.failure or (
            f"it redirects for now: {visit.redirected_to}" if visit.redirected_to else ""
        )
        visit.refused[old.url] = f"{NOT_REFRESHED}{reason or 'a pipeline dropped it'}"
        visit.redirected_to = visit.doubt = None
        return "failed"

    def is_believed(self, visit: Visit) -> bool:
        """Whether a response that raises a doubt says what an earlier one said."""
        assert visit.doubt
        is_second_look = SECOND_LOOK in visit.meta and visit.doubt.kind is DoubtKind.REWRITE
        is_repeated = self._job.suspects.earlier_sign(visit.link.url) == visit.doubt.sign
        return is_second_look or (
            is_repeated and self._confirms_doubts and visit.doubt.kind is not DoubtKind.TROUBLE
        )

    def note_check(self, visit: Visit, old: StoredPage, has_changed: bool) -> float:
        """Returns when the page was checked before."""
        check, now = self._history.check_of(old.url), time.time()
        before = check.checked_at or datetime.fromisoformat(old.fetched_at).timestamp()
        watched = check.watched + watched_seconds(now - before, has_changed)
        check = check._replace(checked_at=now, changes=check.changes + has_changed, watched=watched)
        if visit.page:
            # Should a doubted body be a wall after all, its date would keep the real page away for good.
            signs = WALL_SIGNS.of(visit.page)
            validators = Validators() if visit.doubt else validators_of(visit.page.content, signs)
            check = check._replace(**validators._asdict(), digest=digest_of_page(visit.page))
        visit.check = check
        return before

    def change_of(self, visit: Visit, kind: ChangeKind | None, old: StoredPage | None) -> PageChange:
        page = visit.stored_page
        after = [dict(row) for row in visit.records.rows] if visit.records else None
        change = self.removal_of(old) if old else PageChange(visit.link.url, kind, now_as_text(), None, None)
        title = page.title if page else change.title
        return change._replace(change=kind, title=title, new_page=visit.page_id, new_records=after)

    def removal_of(self, old: StoredPage) -> PageChange:
        records = self._history.records_of(old.url)
        return PageChange(old.url, "gone", now_as_text(), old.title, old.id, None, old.fetched_at, records)

    def _remove(self, visit: Visit, old: StoredPage) -> Finding:
        visit.change = self.change_of(visit, "gone", old)
        if visit.failure:
            visit.refused[old.url] = visit.failure
        return "gone"

    def _replace_if_changed(self, visit: Visit, old: StoredPage, is_sitemap: bool) -> Finding:
        assert visit.page
        links = self._job.links_of(old.url)
        if visit.old_digest:
            has_changed = visit.old_digest != digest_of_page(visit.page)
        else:  # the job kept neither the content nor its digest
            has_other_links = _within_host(links, old.url) != _within_host(visit.page.edges, old.url)
            has_changed = has_other_links or old.title != visit.page.title
        records = visit.records
        has_other_records = bool(records and (self._history.records_of(old.url) or []) != records.rows)
        if records and records.held is None:  # or a repair will tell
            has_changed |= has_other_records
        if has_changed or has_other_records or links != visit.page.edges or self._has_other_body(visit, old):
            visit.change = self.change_of(visit, "changed" if has_changed and not is_sitemap else None, old)
        return "changed" if has_changed else "unchanged" if visit.old_digest else "not compared"

    def _has_other_body(self, visit: Visit, old: StoredPage) -> bool:
        if not (self._keeps_content and visit.page):
            return False
        content = self._job.content(old.id)
        return not content or content.body != visit.page.content.body


def digest_of_page(page: PageItem) -> str:
    return str(page.parts.get("digest") or digest_of(page.content.body))


def _within_host(links: list[str], url: str) -> set[str]:
    host = host_of(url)
    return {link for link in links if host_of(link) == host}
