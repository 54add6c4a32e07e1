"""Queues the visits of a refresh, and stores what each has found."""

import json
import time
from collections import Counter
from collections.abc import Iterable
from datetime import UTC, datetime

from scrapy import signals
from scrapy.crawler import Crawler

from tucuxi_scrapy.crawling.components import Component
from tucuxi_scrapy.crawling.crawl import visit_stored
from tucuxi_scrapy.crawling.visit import REFRESH_KEY, Visit
from tucuxi_scrapy.frontier.admission import LISTED
from tucuxi_scrapy.frontier.base import OWN, REFRESH_PRIORITY, SEED_PRIORITY, Link, State
from tucuxi_scrapy.job.database import StoredPage, unpack_urls
from tucuxi_scrapy.job.history import REFRESH_FACT, ChangeKind, KnownUrl, PageChange, PageCheck, Refresh
from tucuxi_scrapy.refreshing.content import digest_of, validators_of
from tucuxi_scrapy.refreshing.planning import watched_seconds, worth_a_visit
from tucuxi_scrapy.utils.compact import batched
from tucuxi_scrapy.web.formats.listings import is_listing
from tucuxi_scrapy.web.urls import host_of

UNDER_WAY_FACT = "refreshing"
LISTINGS_LOG = "listings"
DATE_COUNTERS = "listed dates"
GONE = (301, 308, 404, 410)
_LISTING_TYPES = ("/xml", "rss+xml", "atom+xml", "gzip")
_MOST_FALSE_DATES = 0.3  # of those that were checked, on a host whose dates are believed


class Refresher(Component):
    """First it reads the sitemaps and feeds. When they are in, it chooses the pages."""

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._job, self._history, self._frontier = self.crawl.job, self.crawl.job.history, self.crawl.frontier
        self.listed_dates: dict[str, float] = {}
        self.counts: Counter[str] = Counter()
        self._listings = {
            link.url: link for link in map(_link_to_listing, self._frontier.read_log(LISTINGS_LOG))
        }
        self._unread: set[str] = set()  # listings, for which the choice of pages waits
        was_stopped = bool(self._job.fact(UNDER_WAY_FACT))
        self.is_on = was_stopped or bool(self.crawl.arguments.refresh and self._job.count_pages())
        latest = self._job.latest_refresh()
        self._earlier = latest if latest and not latest.is_over else Refresh(time.time(), {})
        self.crawl.before_commit.append(self._compare)
        crawler.signals.connect(self._note_new_page, visit_stored)
        if self.is_on:
            self._frontier.has_exempt_links = True
            self._listings |= self._stored_listings()
            crawler.signals.connect(self._idle, signals.spider_idle)
        if self.is_on and not was_stopped:
            self._store_progress()
            crawler.signals.connect(self._begin, signals.spider_opened)
            crawler.signals.connect(self._note_listing_read, visit_stored)

    def _stored_listings(self) -> dict[str, Link]:
        return {
            page.url: Link(page.url, REFRESH_PRIORITY, page.depth, page.parent, meta={"sitemap": True})
            for page in self._history.known_urls()
            if (page.content_type or "").endswith(_LISTING_TYPES)
        }

    def _begin(self) -> None:
        self._unread = set(self._listings)
        with self.crawl.writing():
            self._queue(self._listings.values())
            if not self._unread:
                self._queue_pages()

    def _note_listing_read(self, visit: Visit) -> None:
        if visit.is_refresh and visit.link.url in self._unread and visit.state is not State.WAITING:
            self._unread.remove(visit.link.url)
            if not self._unread:
                with self.crawl.writing():
                    self._queue_pages()

    def _queue_pages(self) -> None:
        chosen = enumerate(self._chosen())
        self._queue(Link(page.url, REFRESH_PRIORITY - n / 1e6, page.depth, page.parent) for n, page in chosen)
        if self.crawl.arguments.refresh == "all":
            gone = self._history.gone_urls()
            self._queue(Link(url, REFRESH_PRIORITY, depth, parent) for url, depth, parent in gone)
        self._job.set_fact(UNDER_WAY_FACT, True)

    def _idle(self) -> None:
        with self.crawl.writing():
            self._job.set_fact(UNDER_WAY_FACT, False)
            self._store_progress(is_over=True)

    def _store_progress(self, *, is_over: bool = False) -> None:
        found = self.counts + Counter(self._earlier.found)
        self._job.set_fact(REFRESH_FACT, Refresh(self._earlier.began_at, found, is_over)._asdict())

    def _chosen(self) -> list[KnownUrl]:
        def pages() -> Iterable[KnownUrl]:
            return (page for page in self._history.known_urls() if page.url not in self._listings)

        count, checks = self.crawl.arguments.refresh, self._frontier.counters(DATE_COUNTERS)
        believed = {
            url: date
            for url, date in self.listed_dates.items()
            if checks.get(f"{host_of(url)} false", 0) <= 2 + _MOST_FALSE_DATES * checks.get(host_of(url), 0)
        }
        return worth_a_visit(
            pages, count if isinstance(count, int) else self._job.count_pages(), time.time(), believed
        )

    def _queue(self, links: Iterable[Link]) -> None:
        """Of several workers, only this one has the version to compare with."""
        own = (
            link._replace(key=f"{REFRESH_KEY}{link.url}", meta={**(link.meta or {}), OWN: True})
            for link in links
        )
        for batch in batched(own):
            self._frontier.add(batch)

    def _compare(self, visit: Visit) -> None:
        """Makes room for the new version of a page, which the commit then stores."""
        if not visit.is_refresh or visit.state is State.WAITING or self.crawl.error:
            return
        if visit.redirected_to:  # its target is a new URL, and counts against the limit
            visit.links = [link._replace(priority=SEED_PRIORITY, meta=None) for link in visit.links]
        if not (old := self._job.page(visit.link.url)):
            if visit.link.url in self._listings and visit.state is State.FETCHED:
                visit.state = State.PASSED  # it is another worker's page
            return
        with self.crawl.writing():
            if visit.stored_page:
                outcome = self._replace_if_changed(visit, old)
            elif visit.status in GONE or (visit.page and visit.page.noindex):
                self._add_change(visit, "gone", old)
                if visit.failure:
                    self._job.add_failures([(old.url, visit.failure)])
                outcome = "gone"
            else:
                visit.redirected_to = None  # a passing one
                outcome = "unchanged" if visit.status == 304 else "failed"
            if outcome in ("changed", "unchanged"):
                self._note_check(visit, old, outcome == "changed")
            self.counts[outcome] += old.url not in self._listings
            self._store_progress()

    def _replace_if_changed(self, visit: Visit, old: StoredPage) -> str:
        assert visit.page
        links = unpack_urls(packed) if (packed := self._history.packed_links_of(old.url)) else []
        has_other_links = _within_host(links, old.url) != _within_host(visit.page.edges, old.url)
        if visit.old_digest:
            has_changed = visit.old_digest != _digest_of(visit)
        else:  # the job kept neither the content nor its digest
            has_changed = has_other_links or old.title != visit.page.title
        if visit.records and visit.records.held is None:
            has_changed |= (self._history.records_of(old.url) or []) != visit.records.rows
        if has_changed or has_other_links:
            self._add_change(visit, "changed" if has_changed and old.url not in self._listings else None, old)
        return "changed" if has_changed else "unchanged"

    def _note_check(self, visit: Visit, old: StoredPage, has_changed: bool) -> None:
        check, now = self._history.check_of(old.url), time.time()
        before = check.checked_at or datetime.fromisoformat(old.fetched_at).timestamp()
        watched = check.watched + watched_seconds(now - before, has_changed)
        check = check._replace(checked_at=now, changes=check.changes + has_changed, watched=watched)
        if visit.page:
            check = check._replace(**validators_of(visit.page.content)._asdict(), digest=_digest_of(visit))
        self._history.set_check(old.url, check)
        if (date := self.listed_dates.get(old.url)) is not None:
            host, is_false = host_of(old.url), (date > before) != has_changed
            self._frontier.increment_counters(DATE_COUNTERS, {host: 1, f"{host} false": is_false})

    def _note_new_page(self, visit: Visit) -> None:
        if not (page := visit.page):
            return
        with self.crawl.writing():
            if visit.is_refresh:
                if not (visit.stored_page and self._history.remove_gone(page.url)):
                    return
                self._job.clear_failure(page.url)
            if not page.content.is_html and is_listing(page.content.body) and page.url not in self._listings:
                entry = json.dumps([page.url, visit.link.depth, visit.link.parent, visit.may_list_seeds])
                self._listings[page.url] = _link_to_listing(entry)
                self._frontier.append_log(LISTINGS_LOG, entry)
            if not visit.stored_page:
                return
            if not self.crawl.arguments.content and any(validators := validators_of(page.content)):
                self._history.set_check(page.url, PageCheck(*validators))
            if self.is_on and page.url not in self._listings:
                self._add_change(visit, "new", None)
                self.counts["new"] += 1
                self._store_progress()

    def _add_change(self, visit: Visit, kind: ChangeKind | None, old: StoredPage | None) -> None:
        url, now = visit.link.url, datetime.now(UTC).isoformat(timespec="seconds")
        page = visit.stored_page
        new_id = self._job.last_page_id() + (old is not None) if page else None
        before = self._history.records_of(url) if old else None
        after = [dict(row) for row in visit.records.rows] if visit.records else None
        title = page.title if page else old and old.title
        old_id, old_date = (old.id, old.fetched_at) if old else (None, None)
        self._history.add_change(PageChange(url, kind, now, title, old_id, new_id, old_date, before, after))


def _link_to_listing(entry: str) -> Link:
    url, depth, parent, lists_seeds = json.loads(entry)
    meta = {"sitemap": True} | ({LISTED: True} if lists_seeds else {})
    return Link(url, REFRESH_PRIORITY, depth, parent, meta=meta)


def _digest_of(visit: Visit) -> str:
    assert visit.page
    return str(visit.page.parts.get("digest") or digest_of(visit.page.content.body))


def _within_host(links: list[str], url: str) -> set[str]:
    host = host_of(url)
    return {link for link in links if host_of(link) == host}
