"""How the planner gets the records of pages."""

from collections.abc import Collection, Sequence
from typing import NamedTuple, Protocol

from tucuxi_scrapy.wrappers.examples import Record
from tucuxi_scrapy.wrappers.wrapper import Wrapper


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
