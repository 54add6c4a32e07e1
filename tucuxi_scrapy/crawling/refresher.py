"""Queues the visits of a refresh, and counts what they find."""

import json
import time
from collections import Counter
from collections.abc import Iterable

from scrapy import signals
from scrapy.crawler import Crawler

from tucuxi_scrapy.crawling.components import Component
from tucuxi_scrapy.crawling.crawl import visit_stored
from tucuxi_scrapy.crawling.refresh.content import validators_of
from tucuxi_scrapy.crawling.refresh.planning import worth_a_visit
from tucuxi_scrapy.crawling.refresh.versions import PageVersions
from tucuxi_scrapy.crawling.visit import REFRESH_KEY, Visit
from tucuxi_scrapy.frontier.admission import LISTED
from tucuxi_scrapy.frontier.base import PINNED_TO_WORKER, REFRESH_PRIORITY, SEED_PRIORITY, Link, State
from tucuxi_scrapy.job.history import REFRESH_FACT, KnownUrl, PageCheck, Refresh
from tucuxi_scrapy.utils.compact import batched
from tucuxi_scrapy.web.formats.sitemaps import is_sitemap_or_feed
from tucuxi_scrapy.web.urls.normalising import host_of

UNDER_WAY_FACT = "refreshing"
LISTINGS_LOG = "listings"
DATE_COUNTERS = "listed dates"
_RETRY_KEY = "once missing "  # with which the key begins of a link that gave a 404 or a 410
_LISTING_TYPES = ("/xml", "rss+xml", "atom+xml", "gzip")
_MOST_FALSE_DATES = 0.3  # of those that were checked, on a host whose dates are believed


class Refresher(Component):
    """First it reads the sitemaps and feeds. When they are in, it chooses the pages."""

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._job, self._history, self._frontier = self.crawl.job, self.crawl.job.history, self.crawl.frontier
        self.listed_dates: dict[str, float] = {}
        self._versions = PageVersions(self._job, keeps_content=self.crawl.arguments.content)
        self._listings = {
            link.url: link for link in map(_link_to_listing, self._frontier.read_log(LISTINGS_LOG))
        }
        self._unread: set[str] = set()  # listings, for which the choice of pages waits
        was_stopped = bool(self._job.fact(UNDER_WAY_FACT))
        self.is_on = was_stopped or bool(self.crawl.arguments.refresh and self._job.count_pages())
        latest = self._job.latest_refresh()
        self._began_at, found, _ = latest if latest and not latest.is_over else Refresh(time.time(), {})
        self.counts = Counter(found)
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
        self._retry_missing()
        self._job.set_fact(UNDER_WAY_FACT, True)

    def _retry_missing(self) -> None:
        """URLs that never were pages are new ones, and count against the limit."""
        missing = self._history.missing_urls()
        if self.crawl.arguments.refresh != "all":
            missing = [url for url in missing if url in self.listed_dates]
        for urls in batched(missing):
            self._frontier.add([Link(url, SEED_PRIORITY, 1, key=f"{_RETRY_KEY}{url}") for url in urls])

    def _idle(self) -> None:
        with self.crawl.writing():
            self._job.set_fact(UNDER_WAY_FACT, False)
            self._store_progress(is_over=True)

    def _store_progress(self, *, is_over: bool = False) -> None:
        self._job.set_fact(REFRESH_FACT, Refresh(self._began_at, self.counts, is_over)._asdict())

    def _chosen(self) -> list[KnownUrl]:
        def pages() -> Iterable[KnownUrl]:
            known = (page for page in self._history.known_urls() if page.url not in self._listings)
            return (page for page in known if self._may_visit(page))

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
        own = (
            link._replace(key=f"{REFRESH_KEY}{link.url}", meta={**(link.meta or {}), PINNED_TO_WORKER: True})
            for link in links
        )
        for batch in batched(own):
            self._frontier.add(batch)

    def _compare(self, visit: Visit) -> None:
        if visit.state is State.FAILED and visit.lease.key.startswith(_RETRY_KEY):
            visit.state = State.FORGOTTEN  # so that the next refresh can ask again
        if not visit.is_refresh or visit.state in (State.WAITING, State.FORGOTTEN) or self.crawl.error:
            return
        if visit.redirected_to:  # its target is a new URL, and counts against the limit
            visit.links = [link._replace(priority=SEED_PRIORITY, meta=None) for link in visit.links]
        if not (old := self._job.page(visit.link.url)):
            if visit.link.url in self._listings and visit.state is State.FETCHED:
                visit.state = State.NO_PAGE  # it is another worker's page
            return
        with self.crawl.writing():
            finding = self._versions.compare(visit, old, is_listing=old.url in self._listings)
            if finding not in ("gone", "failed"):
                checked_at = self._versions.note_check(visit, old, finding == "changed")
                if finding != "not compared":
                    self._check_listed_date(old.url, checked_at, finding == "changed")
            self._count(finding, old.url)

    def _check_listed_date(self, url: str, checked_at: float, has_changed: bool) -> None:
        if (date := self.listed_dates.get(url)) is not None:
            host, is_false = host_of(url), (date > checked_at) != has_changed
            self._frontier.increment_counters(DATE_COUNTERS, {host: 1, f"{host} false": is_false})

    def _count(self, finding: str, url: str) -> None:
        if url not in self._listings:
            self.counts[finding] += 1
            self._store_progress()

    def _note_new_page(self, visit: Visit) -> None:
        if not (page := visit.page):
            return
        with self.crawl.writing():
            if visit.is_refresh:
                if not (visit.stored_page and self._history.remove_gone(page.url)):
                    return
                self._job.clear_failure(page.url)
            if (
                not page.content.is_html
                and is_sitemap_or_feed(page.content.body)
                and page.url not in self._listings
            ):
                entry = json.dumps([page.url, visit.link.depth, visit.link.parent, visit.may_list_seeds])
                self._listings[page.url] = _link_to_listing(entry)
                self._frontier.append_log(LISTINGS_LOG, entry)
            if not visit.stored_page:
                return
            if not self.crawl.arguments.content and any(validators := validators_of(page.content)):
                self._history.set_check(page.url, PageCheck(*validators))
            if self.is_on and page.url not in self._listings:
                self._versions.add_change(visit, "new", None)
                self._count("new", page.url)


def _link_to_listing(entry: str) -> Link:
    url, depth, parent, lists_seeds = json.loads(entry)
    meta = {"sitemap": True} | ({LISTED: True} if lists_seeds else {})
    return Link(url, REFRESH_PRIORITY, depth, parent, meta=meta)
