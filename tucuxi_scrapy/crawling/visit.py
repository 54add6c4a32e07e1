"""The state of one request, from its lease to its commit, and the rules for each kind of request."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field
from enum import StrEnum
from itertools import count
from typing import Any, NamedTuple

from scrapy import Request
from scrapy.exceptions import IgnoreRequest

from tucuxi_scrapy.crawling.download.pacing import Pacing
from tucuxi_scrapy.frontier.admission import LISTED
from tucuxi_scrapy.frontier.base import Lease, Link, LinkKind, Outcome, State, kind_of
from tucuxi_scrapy.items import PageItem
from tucuxi_scrapy.job.history import PageChange, PageCheck
from tucuxi_scrapy.job.suspects import Doubt
from tucuxi_scrapy.strategies.base import by_depth
from tucuxi_scrapy.web.html.parsing import Extractor
from tucuxi_scrapy.wrappers.records import ExtractedRecords

TOKEN = "tucuxi_visit"  # the key of `request.meta` that names a request's visit


class Policy(NamedTuple):
    """How a crawl treats one kind of request. No component asks for a kind other than its own."""

    is_for_page: bool = False  # its response is parsed, and passes the pipelines
    is_link: bool = False  # the crawl chose it, so the scope applies, and media is not downloaded
    is_new_link: bool = False  # it may be a trap or a copy, and it teaches the order of links
    is_revisit: bool = False  # the job keeps its page, whatever becomes of the request
    is_spiders: bool = False  # Scrapy's own middlewares follow its redirects, and its errback gets errors
    is_embedded: bool = False  # it is part of a page, so only `exclude` applies, and its URL is kept as it is
    is_internal: bool = False  # the crawler makes it for itself, under no robots rules or link limits
    has_named_host: bool = False  # by the user, so it may be a private one
    tests_host: bool = False  # if it fails the host is down, and is waited for
    forgotten_if: frozenset[State] = frozenset()  # it leaves no trace, so that it can be queued again
    failure_prefix: str = ""


_ENDED = frozenset(State) - {State.WAITING}
POLICIES = {
    LinkKind.LINK: Policy(is_for_page=True, is_link=True, is_new_link=True),
    LinkKind.REFRESH: Policy(is_for_page=True, is_link=True, is_revisit=True, forgotten_if=_ENDED),
    LinkKind.SPIDER: Policy(is_for_page=True, is_spiders=True),
    LinkKind.REQUISITE: Policy(is_embedded=True, failure_prefix="not archived: "),
    # What is wrong with robots.txt shows in the failures of its host's pages.
    LinkKind.ROBOTS: Policy(is_internal=True, tests_host=True, forgotten_if=_ENDED),
    LinkKind.PROBE: Policy(is_internal=True, tests_host=True, forgotten_if=_ENDED),
    LinkKind.SEARCH: Policy(is_internal=True, has_named_host=True),
}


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
    kind: LinkKind = field(init=False)
    policy: Policy = field(init=False)
    release_memory: Callable[[], None] | None = None  # which a large response holds until the commit

    state: State | None = None  # None until something other than a fetched page has been decided
    failure: str | None = None
    retry_priority: float | None = None
    attempted: bool = False  # a try failed, and counts against the retries
    redirected_to: str | None = None
    links: list[Link] = field(default_factory=list)
    requisites: list[str] = field(default_factory=list)  # that a browser found, for the archive
    refused: dict[str, str] = field(default_factory=dict)  # URLs that are not queued, and why
    notes: dict[str, str] = field(default_factory=dict)

    extractors: dict[str, Extractor] = field(default_factory=dict)  # for the parser, on this page alone
    page: PageItem | None = None
    page_state: PageState = PageState.PARSED
    page_id: int | None = None  # once the commit has added the page
    items: list[str] = field(default_factory=list)  # a spider's own, as JSON

    # Where the job has a version of the page.
    status: int | None = None  # of the response, even of one that is no page
    old_digest: str | None = None
    doubt: Doubt | None = None  # which leaves that version as it is until the refresh ends
    check: PageCheck | None = None
    change: PageChange | None = None  # with which this visit's page takes that version's place

    def __post_init__(self) -> None:
        self.kind = kind_of(self.link)
        self.policy = POLICIES[self.kind]

    @property
    def link(self) -> Link:
        return self.lease.link

    @property
    def meta(self) -> dict[str, Any]:
        return self.link.meta or {}

    @property
    def is_seed(self) -> bool:
        """Whether the user gave this URL, or one that redirected to it."""
        found_on = self.meta.get("found_on", self.link.parent)
        return self.link.depth == 0 and self.policy.is_link and not found_on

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

    def outcome(self) -> Outcome:
        assert self.state is not None
        outcome = self.pacing.outcome(
            State.FORGOTTEN if self.state in self.policy.forgotten_if else self.state
        )
        outcome.attempted, outcome.priority = self.attempted, self.retry_priority
        outcome.links, outcome.notes = self.links, self.notes
        return outcome

    def add_sitemaps(self, urls: list[str]) -> None:
        self.links += [link._replace(meta={"sitemap": True}) for link in by_depth(self.link, urls)]

    def end(self, state: State, failure: str | None = None) -> Request:
        """Decides the visit. A middleware returns the result, and then no callback or errback runs."""
        self.state, self.failure = state, failure
        return self.request

    def defer(self, reason: str) -> IgnoreRequest:
        """Leaves the link for the next run. A middleware raises the result."""
        self.end(State.DEFERRED, reason)
        return IgnoreRequest(reason)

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
