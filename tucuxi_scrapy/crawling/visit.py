"""One trip round the ring, from a lease to its commit."""

import time
from dataclasses import dataclass, field
from enum import StrEnum
from itertools import count
from typing import Any

from scrapy import Request

from tucuxi_scrapy.crawling.download.pacing import Pacing
from tucuxi_scrapy.frontier.admission import LISTED
from tucuxi_scrapy.frontier.base import Lease, Link, LinkKind, Outcome, State, kind_of
from tucuxi_scrapy.items import PageItem
from tucuxi_scrapy.strategies.base import by_depth
from tucuxi_scrapy.web.html.parsing import Extractor
from tucuxi_scrapy.wrappers.records import ExtractedRecords

TOKEN = "tucuxi_visit"  # the key of `request.meta` that names a request's visit
REFRESH_KEY = "refresh "  # with which the key of a link begins that leads to a page again


class PageState(StrEnum):
    PARSED = "parsed"  # it has not left the pipelines
    KEPT = "kept"
    DROPPED = "dropped"


@dataclass(slots=True, eq=False)
class Visit:
    """What a lease changes in the frontier, and the page that it brought.

    Components only write here. When Scrapy is done with the request, all of it is stored in one transaction.
    """

    lease: Lease
    request: Request
    pacing: Pacing = field(default_factory=Pacing)
    began_at: float = field(default_factory=time.monotonic)
    token: int = field(default_factory=count(1).__next__)

    state: State | None = None  # None until something other than a fetched page has been decided
    failure: str | None = None
    retry_priority: float | None = None
    attempted: bool = False  # a try failed, and counts against the retries
    redirected_to: str | None = None
    links: list[Link] = field(default_factory=list)
    refused: dict[str, str] = field(default_factory=dict)  # URLs that are not queued, and why
    notes: dict[str, str] = field(default_factory=dict)

    extractors: dict[str, Extractor] = field(default_factory=dict)  # for the parser, on this page alone
    page: PageItem | None = None
    page_state: PageState = PageState.PARSED
    status: int | None = None  # of a refresh's response
    old_digest: str | None = None  # of the version that a refresh compares it with
    items: list[str] = field(default_factory=list)  # a spider's own, as JSON

    @property
    def link(self) -> Link:
        return self.lease.link

    @property
    def meta(self) -> dict[str, Any]:
        return self.link.meta or {}

    @property
    def kind(self) -> LinkKind:
        return kind_of(self.link)

    @property
    def is_for_page(self) -> bool:
        return self.kind in (LinkKind.LINK, LinkKind.SPIDER)

    @property
    def is_internal(self) -> bool:
        """Whether the crawler makes this request for itself, and so under no robots rules."""
        return self.kind in (LinkKind.ROBOTS, LinkKind.SEARCH, LinkKind.PROBE)

    @property
    def is_refresh(self) -> bool:
        return self.lease.key.startswith(REFRESH_KEY)

    @property
    def is_seed(self) -> bool:
        """Whether the user gave this URL, or one that redirected to it."""
        found_on = self.meta.get("found_on", self.link.parent)
        return self.link.depth == 0 and self.kind is LinkKind.LINK and not found_on

    @property
    def is_sitemap(self) -> bool:
        """Whether robots.txt or an index named this as a sitemap."""
        return "sitemap" in self.meta

    @property
    def may_list_seeds(self) -> bool:
        """Whether its entries are crawled in its place, if it is a sitemap or a feed."""
        return self.is_seed or (self.is_sitemap and LISTED in self.meta)

    @property
    def stored_page(self) -> PageItem | None:
        return self.page if self.state is State.FETCHED and self.page_state is PageState.KEPT else None

    @property
    def records(self) -> ExtractedRecords | None:
        """A page that a pipeline dropped has none, but `noindex` is no rule about records."""
        is_wanted = self.page and (self.page_state is PageState.KEPT or self.page.noindex)
        return self.page.records if self.page and is_wanted else None

    def outcome(self, state: State) -> Outcome:
        outcome = self.pacing.outcome(state)
        outcome.attempted, outcome.priority = self.attempted, self.retry_priority
        outcome.links, outcome.notes = self.links, self.notes
        return outcome

    def add_sitemaps(self, urls: list[str]) -> None:
        self.links += [link._replace(meta={"sitemap": True}) for link in by_depth(self.link, urls)]

    def end(self, state: State, failure: str | None = None) -> Request:
        """Decides the visit. A middleware returns the result, and then no callback or errback runs."""
        self.state, self.failure = state, failure
        return self.request

    def postpone(self, seconds: float = 0.0, why: str = "") -> Request:
        """As `end`, but the link waits for another turn, and its host for `seconds`."""
        self.pacing.rest(seconds, why)
        return self.end(State.WAITING)

    def wait_for_others(self) -> Request:
        """Postpones the link until its host's other visits have ended."""
        self.pacing.concurrency = 1
        return self.postpone()

    def defer_for(self, error: BaseException | None) -> None:
        """A page that a callback or a pipeline could not handle is tried again by the next run."""
        self.end(State.DEFERRED, f"could not be processed: {error!r}")
