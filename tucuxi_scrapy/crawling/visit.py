"""One trip round the ring."""

import math
import time
from dataclasses import dataclass, field
from typing import Any

from scrapy import Request
from scrapy.http import HtmlResponse, Response

from tucuxi_scrapy.frontier.base import Lease, Link, Outcome, State
from tucuxi_scrapy.strategies.base import by_depth
from tucuxi_scrapy.web.content import Content
from tucuxi_scrapy.web.formats.document import Document
from tucuxi_scrapy.web.formats.reading import is_mislabelled
from tucuxi_scrapy.web.html import HtmlPage, parse_html
from tucuxi_scrapy.wrappers.records import ExtractedRecords


@dataclass(slots=True, eq=False)
class Visit:
    """What the middlewares, the spider and the pipelines make of one lease.

    They only write here. When Scrapy is done with the request, all of it is stored in one transaction.
    """

    lease: Lease
    request: Request
    gap: float  # the least time from the host's reply to the next request

    # Set by the middlewares.
    replied_at: float | None = None  # by the monotonic clock; None if the host was not troubled
    state: State | None = None  # None until something other than a fetched page has been decided
    failure: str | None = None
    attempted: bool = False
    silent: bool | None = None
    address: str | None = None
    crawl_delay: float = 0.0  # the gap that the host asks for, which does not bind others at its address
    pause: float = 0.0
    why: str = ""
    moved_to: str | None = None
    noindex: bool = False
    nofollow: bool = False
    notes: dict[str, str] = field(default_factory=dict)
    page: HtmlPage | None = None
    resources: list[str] = field(default_factory=list)  # the page's stylesheets, scripts and the like

    # Set by the pipelines.
    document: Document | None = None  # for what is not HTML
    findings: dict[str, Any] = field(default_factory=dict)  # what one stage leaves for the next
    edges: list[str] = field(default_factory=list)
    links: list[Link] = field(default_factory=list)
    refused: dict[str, str] = field(default_factory=dict)
    row: dict[str, Any] | None = None
    content: Content | None = None
    harvest: ExtractedRecords | None = None
    items: list[str] = field(default_factory=list)  # a spider's own, as JSON

    @property
    def link(self) -> Link:
        return self.lease.link

    @property
    def meta(self) -> dict[str, Any]:
        return self.link.meta or {}

    @property
    def errand(self) -> str | None:
        """What the crawler wants for itself, if this is no page: "robots" or "search"."""
        return self.meta.get("errand")

    @property
    def is_sitemap(self) -> bool:
        """Whether robots.txt or an index named this as a sitemap."""
        return "sitemap" in self.meta

    @property
    def is_plain(self) -> bool:
        """Whether this is a seed or a link, and not an errand or a spider's own request."""
        return not self.errand and "request" not in self.meta

    def outcome(self, state: State) -> Outcome:
        since_reply = math.inf if self.replied_at is None else time.monotonic() - self.replied_at
        gap = max(self.gap - since_reply, 0.0)
        wait = max(gap, self.crawl_delay - since_reply, self.pause)
        return Outcome(
            state, wait, self.why, self.attempted, self.silent, self.address, gap, self.links, self.notes
        )

    def parse(self, response: Response) -> HtmlPage | None:
        """The response as a page, parsed once."""
        if self.page is None and isinstance(response, HtmlResponse) and not is_mislabelled(response.body):
            self.page = parse_html(self.link.url, response.text)
        return self.page

    def add_sitemaps(self, urls: list[str]) -> None:
        self.links += [link._replace(meta={"sitemap": True}) for link in by_depth(self.link, urls)]

    def rest_host(self, seconds: float, why: str) -> None:
        if seconds > self.pause:
            self.pause, self.why = seconds, why

    def end(self, state: State, failure: str | None = None) -> Request:
        """Decides the visit. A middleware returns the result, and then no callback or errback runs."""
        self.state, self.failure = state, failure
        return self.request

    def postpone(self, seconds: float = 0.0, why: str = "") -> Request:
        self.rest_host(seconds, why)
        return self.end(State.WAITING)
