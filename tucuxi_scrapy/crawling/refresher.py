"""Queues the visits of a refresh, and counts what they find."""

import json
import time
from collections.abc import Iterable, Iterator
from typing import Any

from scrapy import signals
from scrapy.crawler import Crawler

from tucuxi_scrapy.crawling import internals
from tucuxi_scrapy.crawling.components import Component
from tucuxi_scrapy.crawling.crawl import visit_stored
from tucuxi_scrapy.crawling.download.redirects import cookie_check_note
from tucuxi_scrapy.crawling.parser import WALL_SIGNS
from tucuxi_scrapy.crawling.refresh.content import validators_of
from tucuxi_scrapy.crawling.refresh.doubts import decide
from tucuxi_scrapy.crawling.refresh.planning import worth_a_visit
from tucuxi_scrapy.crawling.refresh.versions import SECOND_LOOK, Finding, PageVersions
from tucuxi_scrapy.crawling.visit import Visit
from tucuxi_scrapy.crawling.walls import pages_taken_back
from tucuxi_scrapy.frontier.admission import LISTED
from tucuxi_scrapy.frontier.base import (
    KIND,
    PINNED_TO_WORKER,
    REFRESH_PRIORITY,
    SEED_PRIORITY,
    Link,
    LinkKind,
    State,
)
from tucuxi_scrapy.job.database import StoredPage
from tucuxi_scrapy.job.history import REFRESH_FACT, KnownUrl, PageCheck, Refresh
from tucuxi_scrapy.job.suspects import Doubt, DoubtKind
from tucuxi_scrapy.utils.compact import batched
from tucuxi_scrapy.web.formats.sitemaps import is_sitemap_or_feed
from tucuxi_scrapy.web.urls.normalising import host_of

SITEMAPS_LOG = "listings"
DATE_COUNTERS = "listed dates"
WAITED_COUNTERS = "waited for the refresh of"
_SITEMAP_TYPES = ("/xml", "rss+xml", "atom+xml", "gzip")
_MOST_FALSE_DATES = 0.3  # of those that were checked, on a host whose dates are believed


class Refresher(Component):
    """First it reads the sitemaps and feeds. When they are in, it chooses the pages."""

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._job, self._history, self._frontier = self.crawl.job, self.crawl.job.history, self.crawl.frontier
        self.listed_dates: dict[str, float] = {}
        self._sitemaps = {
            link.url: link for link in map(_link_to_sitemap, self._frontier.read_log(SITEMAPS_LOG))
        }
        self._unread: set[str] = set()  # sitemaps and feeds, for which the choice of pages waits
        self._refresh = self._job.unfinished_refresh() or Refresh(
            time.time(),
            {},
            first_arrival=self._frontier.arrivals(),
            earlier_changes=self._history.last_change_id(),
        )
        if not self._refresh.is_planned:
            self._refresh = self._refresh._replace(is_retry=self.crawl.arguments.refresh == "failed")
        self.versions = PageVersions(
            self._job, keeps_content=self.crawl.arguments.content, confirms_doubts=not self._refresh.is_retry
        )
        self._findings: dict[str, tuple[Finding, float | None]] = {}  # with the last check, until the commit
        was_stopped = self._refresh.is_planned
        has_run = self._job.last_page_id() or self._job.count_failures()
        self.is_on = was_stopped or bool(self.crawl.arguments.refresh and has_run)
        self.crawl.concluders[LinkKind.REFRESH] = self._compare
        crawler.signals.connect(self._note_finding, visit_stored)
        crawler.signals.connect(self._note_new_page, visit_stored)
        if self.is_on:
            self._frontier.has_exempt_links = True
            self._sitemaps |= self._stored_sitemaps()
            crawler.signals.connect(self._idle, signals.spider_idle)
            crawler.signals.connect(self._note_taken_back, pages_taken_back)
        if self.is_on and not was_stopped:
            self._store_progress()
            crawler.signals.connect(self._begin, signals.spider_opened)
            crawler.signals.connect(self._note_sitemap_read, visit_stored)

    def _stored_sitemaps(self) -> dict[str, Link]:
        return {
            page.url: Link(page.url, REFRESH_PRIORITY, page.depth, page.parent, meta={"sitemap": True})
            for page in self._history.known_urls()
            if (page.content_type or "").endswith(_SITEMAP_TYPES)
        }

    def _begin(self) -> None:
        self._unread = set(self._sitemaps)
        if self._refresh.is_retry:
            self._unread &= self._history.unrefreshed_urls()
        with self.crawl.writing():
            self._queue(link for url, link in self._sitemaps.items() if url in self._unread)
            if not self._unread:
                self._queue_pages()

    def _note_sitemap_read(self, visit: Visit) -> None:
        if visit.policy.is_revisit and visit.link.url in self._unread and visit.state is not State.WAITING:
            self._unread.remove(visit.link.url)
            if not self._unread:
                with self.crawl.writing():
                    self._queue_pages()

    def _queue_pages(self) -> None:
        chosen = enumerate(self._chosen())
        self._queue(Link(page.url, REFRESH_PRIORITY - n / 1e6, page.depth, page.parent) for n, page in chosen)
        if isinstance(self.crawl.arguments.refresh, str):
            gone = self._history.gone_urls(failed_only=self._refresh.is_retry)
            self._queue(Link(url, REFRESH_PRIORITY, depth, parent) for url, depth, parent in gone)
        self._retry_failures()
        limit = self._frontier.max_pages  # at which they would wait for good
        if self.crawl.arguments.refresh == "all" and not (
            limit and self._frontier.link_counts().fetched >= limit
        ):
            for links in batched(self._links_to_redirects()):
                self._frontier.requeue(links, State.NO_PAGE)
        self._store_progress(is_planned=True)

    def _retry_failures(self) -> None:
        """URLs that never were pages are new ones, and count against the limit."""
        failed = self._history.failed_urls()
        if isinstance(self.crawl.arguments.refresh, int):
            failed = [url for url in failed if url in self.listed_dates]
        for urls in batched(failed):
            self._frontier.requeue([Link(url, SEED_PRIORITY, 1) for url in urls], State.FAILED)

    def _links_to_redirects(self) -> Iterator[Link]:
        """They go as ordinary links, since any page that they now give is a new one.

        A later step of a seed's redirects would pass for a seed, and widen the scope. A check for cookies
        would come without them. A link that was followed before the job signed in may log out.
        """
        scope = self.crawl.admission.scope
        for url in self._history.redirecting_urls():
            if url in scope.seeds:
                yield Link(url, SEED_PRIORITY)
                continue
            depth = self._job.queued_depth(url)
            link = Link(url, SEED_PRIORITY, 1 if depth is None else depth)
            is_allowed = link.depth and scope.allows(url) and not self.crawl.link_limits.refusal(link)
            if (
                is_allowed
                and not self._job.is_private
                and self._frontier.note(cookie_check_note(url)) is None
            ):
                yield link

    def _idle(self) -> None:
        with self.crawl.writing():
            self._settle_doubts()  # a worker that was killed may have lost count of its visits
            self._store_progress(is_over=not self._frontier.is_exempt_link_waiting())

    def _settle_doubts(self) -> None:
        for origin in self._job.suspects.origins_in_doubt():
            doubts = self._job.suspects.close_doubts(origin)
            sound_pages = self._history.sound_pages(origin, self._refresh.began_at)
            for url, decision in decide(doubts, sound_pages).items():
                if not (page := self._job.page(url)):
                    continue
                if decision == "changed":
                    self._queue(
                        [Link(url, REFRESH_PRIORITY, page.depth, page.parent, meta={SECOND_LOOK: True})]
                    )
                    internals.wake(self.crawler)
                    continue
                if decision == "gone":
                    self._remove(page, doubts[url])
                self._count(decision, url)

    def _remove(self, page: StoredPage, doubt: Doubt) -> None:
        self._history.add_change(self.versions.removal_of(page))
        if doubt.kind is DoubtKind.MOVED and doubt.detail:
            self._job.add_redirect(page.url, doubt.detail)
            self._job.clear_failure(page.url)
        else:
            self._job.add_failures([(page.url, doubt.reason)])

    def _store_progress(self, **changes: Any) -> None:
        self._refresh = self._refresh._replace(**changes)
        self._job.set_fact(REFRESH_FACT, self._refresh._asdict())

    def _chosen(self) -> list[KnownUrl]:
        def pages() -> Iterable[KnownUrl]:
            known = (page for page in self._history.known_urls() if page.url not in self._sitemaps)
            return (page for page in known if self._may_visit(page))

        if self._refresh.is_retry:
            unrefreshed = self._history.unrefreshed_urls()
            return [page for page in pages() if page.url in unrefreshed]
        count, checks = self.crawl.arguments.refresh, self._frontier.counters(DATE_COUNTERS)
        believed = {
            url: date
            for url, date in self.listed_dates.items()
            if checks.get(f"{host_of(url)} false", 0) <= 2 + _MOST_FALSE_DATES * checks.get(host_of(url), 0)
        }
        return worth_a_visit(
            pages, count if isinstance(count, int) else self._job.count_pages(), time.time(), believed
        )

    def _may_visit(self, page: KnownUrl) -> bool:
        if page.depth and not self.crawl.admission.scope.allows(page.url):
            return False
        return not self.crawl.link_limits.refusal(Link(page.url, depth=page.depth, parent=page.parent))

    def _queue(self, links: Iterable[Link]) -> None:
        """Of several workers, only this one has the version to compare with."""
        meta = {KIND: LinkKind.REFRESH, PINNED_TO_WORKER: True}
        own = (link._replace(key=f"refresh {link.url}", meta=(link.meta or {}) | meta) for link in links)
        for batch in batched(own):
            self._store_progress(visits_left=self._refresh.visits_left + self._frontier.add(batch))

    def _compare(self, visit: Visit) -> None:
        if visit.state in (State.WAITING, State.FORGOTTEN):
            return
        if visit.redirected_to:  # its target is a new URL, and counts against the limit
            visit.links = [link._replace(priority=SEED_PRIORITY, meta=None) for link in visit.links]
        if not (old := self._job.page(visit.link.url)):
            if visit.link.url in self._sitemaps and visit.state is State.FETCHED:
                visit.state = State.NO_PAGE  # it is another worker's page
            return
        finding, checked_at = self.versions.compare(visit, old, is_sitemap=old.url in self._sitemaps), None
        if finding not in ("gone", "failed", "doubted"):
            checked_at = self.versions.note_check(visit, old, finding == "changed")
        self._findings[old.url] = finding, checked_at

    def _note_finding(self, visit: Visit) -> None:
        if visit.kind is not LinkKind.REFRESH or visit.state is State.WAITING:
            return
        with self.crawl.writing():
            finding, checked_at = self._findings.pop(url := visit.link.url, (None, None))
            if checked_at is not None and finding != "not compared":
                self._check_listed_date(url, checked_at, finding == "changed")
            if finding and finding != "doubted":
                self._count(finding, url)
            self._store_progress(visits_left=self._refresh.visits_left - 1)
            if self._refresh.is_planned and not self._refresh.visits_left:
                self._settle_doubts()

    def _check_listed_date(self, url: str, checked_at: float, has_changed: bool) -> None:
        if (date := self.listed_dates.get(url)) is not None:
            host, is_false = host_of(url), (date > checked_at) != has_changed
            self._frontier.increment_counters(DATE_COUNTERS, {host: 1, f"{host} false": is_false})

    def _count(self, finding: str, url: str = "", amount: int = 1) -> None:
        if url not in self._sitemaps and amount:
            found = self._refresh.found
            self._store_progress(found=found | {finding: max(found.get(finding, 0) + amount, 0)})

    def _note_taken_back(self, new_pages: int) -> None:
        self._count("new", amount=-new_pages)

    def _has_waited(self, visit: Visit) -> bool:
        """Whether the job knew of the link before this refresh, or would have, had it gone on."""
        group, lease = f"{WAITED_COUNTERS} {self._refresh.began_at}", visit.lease
        has_waited = lease.arrival < self._refresh.first_arrival or bool(
            lease.link.parent and self._frontier.counters(group, [lease.link.parent])
        )
        if has_waited:
            self._frontier.increment_counters(group, {lease.link.url: 1})
        return has_waited

    def _note_new_page(self, visit: Visit) -> None:
        if not (visit.page or visit.redirected_to):
            return
        with self.crawl.writing():
            has_waited = self.is_on and not visit.policy.is_revisit and self._has_waited(visit)
            if not (page := visit.page):
                return
            if visit.policy.is_revisit:
                if not (visit.stored_page and self._history.remove_gone(page.url)):
                    return
                self._job.clear_failure(page.url)
            if (
                not page.content.is_html
                and is_sitemap_or_feed(page.content.body, page.url)
                and page.url not in self._sitemaps
            ):
                entry = json.dumps([page.url, visit.link.depth, visit.link.parent, visit.may_list_seeds])
                self._sitemaps[page.url] = _link_to_sitemap(entry)
                self._frontier.append_log(SITEMAPS_LOG, entry)
            if not visit.stored_page or not self._job.has_page(page.url):  # it may have been taken back
                return
            if not self.crawl.arguments.content and any(
                validators := validators_of(page.content, WALL_SIGNS.of(page))
            ):
                self._history.set_check(page.url, PageCheck(*validators))
            if self.is_on and page.url not in self._sitemaps:
                self._history.add_change(self.versions.change_of(visit, None if has_waited else "new", None))
                self._count("new", page.url, not has_waited)


def _link_to_sitemap(entry: str) -> Link:
    url, depth, parent, lists_seeds = json.loads(entry)
    meta = {"sitemap": True} | ({LISTED: True} if lists_seeds else {})
    return Link(url, REFRESH_PRIORITY, depth, parent, meta=meta)
