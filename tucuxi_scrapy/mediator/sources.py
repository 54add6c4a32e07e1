"""How the planner gets the records of pages, and of lists that run over several."""

import hashlib
import json
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

from tucuxi_scrapy.documents.signs import signs_of
from tucuxi_scrapy.web.html.page import HtmlPage
from tucuxi_scrapy.web.urls.normalising import host_of, normalise
from tucuxi_scrapy.wrappers.examples import Record, texts_of
from tucuxi_scrapy.wrappers.wrapper import Extraction, Wrapper

_NUMBERING = re.compile(r"\d+|\.\w+$")  # and a file's suffix, before which a number may come


class WrappedSource(NamedTuple):
    """A table whose rows are on pages."""

    name: str
    wrapper: Wrapper
    lifetime: float  # seconds for which its records stay fresh
    may_be_empty: bool = False  # like a page of search results
    follows_next: bool = False


class Paging(NamedTuple):
    """A page's place in a list of several pages."""

    next_url: str | None
    digest: str | None  # of all its records, to tell a page that comes again at another URL


class PageRecords(NamedTuple):
    records: list[Record]  # verified, as text
    doubts: list[dict[str, str]]  # for each record, why fields were withheld
    failure: str | None = None
    paging: Paging | None = None  # None if it was not looked for


class Pages(Protocol):
    def kept(
        self, source: WrappedSource, urls: Sequence[str], fields: Collection[str]
    ) -> dict[str, PageRecords]:
        """The pages that are fresh in the cache with these fields, and so cost nothing."""

    def read(
        self, source: WrappedSource, urls: Sequence[str], fields: Collection[str]
    ) -> dict[str, PageRecords]:
        """Every page, under its URL as given, with at least these fields. What is not cached is fetched."""

    def records_per_page(self, source: WrappedSource) -> float | None:
        """The mean in earlier queries, for estimates."""


def paging_of(page: HtmlPage, extraction: Extraction) -> Paging:
    # A record's own link is no next link, even if it is to "Next Generation".
    values = {text for record in extraction.records for value in record.values() for text in texts_of(value)}
    links = [url for url in signs_of(page).next if host_of(url) == host_of(page.url) and url not in values]
    stem = _NUMBERING.sub("", page.url)
    alike = [url for url in links if _NUMBERING.sub("", url).startswith(stem)]
    # Pages whose values were withheld may only seem the same.
    is_whole = extraction.records and not any(extraction.doubts)
    digest = hashlib.sha256(json.dumps(extraction.records).encode()).hexdigest()[:16] if is_whole else None
    return Paging(next(iter(alike + links), None), digest)


@dataclass
class ListCursor:
    """How far a list has been read."""

    url: str | None  # of the page to read now; None at the end
    seen: set[str | None] = field(default_factory=set)  # URLs, and digests of records

    def advance(self, page: PageRecords, others: Collection[str | None]) -> bool:
        """Moves past the page, but not into the `others`. False if it repeats an earlier page."""
        link, digest = page.paging or Paging(None, None)
        is_new = not digest or digest not in self.seen  # as ?page=1 may be the first page again
        self.seen |= {normalise(self.url or ""), digest}
        self.url = link if is_new and link not in self.seen and link not in others else None
        return is_new
