"""Gives a query its pages: from the cache where they are fresh, and else from the web, verified."""

import logging
from collections.abc import Collection, Sequence
from urllib.parse import urlsplit

from scrapy.http import TextResponse

from tucuxi_scrapy.crawling.download.responses import content_of
from tucuxi_scrapy.crawling.standalone.fetching import Fetcher
from tucuxi_scrapy.mediator.cache import Cache
from tucuxi_scrapy.mediator.clusters import Demand
from tucuxi_scrapy.mediator.sources import PageRecords, WrappedSource, paging_of
from tucuxi_scrapy.utils.terminal import printable, tracked
from tucuxi_scrapy.web.html.page import parse_html
from tucuxi_scrapy.web.http.headers import Validators
from tucuxi_scrapy.web.urls.normalising import normalise
from tucuxi_scrapy.wrappers.page import PageMarkup
from tucuxi_scrapy.wrappers.repair.repairing import repair
from tucuxi_scrapy.wrappers.wrapper import Extraction, Wrapper

logger = logging.getLogger(__name__)

REPAIR_SAMPLE = 60
CHECKED_MARKS = 2  # marked pages that are read to confirm that a page has no values
_NO_FIT = "the page no longer fits its wrapper; mark it and learn again"


class WebPages:
    """Implements `mediator.sources.Pages` with real fetches."""

    def __init__(self, cache: Cache, fetcher: Fetcher, *, refresh: bool = False) -> None:
        """With `refresh`, every page counts as stale until this query has revalidated it."""
        self._cache, self._fetcher, self._refresh = cache, fetcher, refresh
        self._seen: dict[tuple[str, str], PageRecords] = {}  # by this query, however short their lifetime
        self._repaired: dict[str, Wrapper] = {}  # by source, for this query's later batches
        self._has_changed: dict[tuple[str, str], bool] = {}  # by source and host
        self.demands: list[Demand] = []
        self.fetched = self.unchanged = 0

    def records_per_page(self, source: WrappedSource) -> float | None:
        return self._cache.records_per_page(source)

    def kept(
        self, source: WrappedSource, urls: Sequence[str], fields: Collection[str]
    ) -> dict[str, PageRecords]:
        entries = {} if self._refresh else self._cache.entries(source, urls, fields)
        fresh = {url: entry.page for url, entry in entries.items() if entry.is_fresh}
        seen = {url: self._seen[source.name, url] for url in urls if (source.name, url) in self._seen}
        # A page that was only revalidated may have lost fields to the cache's budget.
        wanted = source.wrapper.fields.keys() & fields
        return fresh | {
            url: page for url, page in seen.items() if all(wanted <= r.keys() for r in page.records[:1])
        }

    def read(
        self, source: WrappedSource, urls: Sequence[str], fields: Collection[str]
    ) -> dict[str, PageRecords]:
        self.demands.append(Demand(source.name, frozenset(urls), frozenset(fields)))
        pages = self.kept(source, urls, fields)
        missing: dict[str, list[str]] = {}  # spellings of one URL share a fetch
        for url in dict.fromkeys(urls).keys() - pages.keys():
            if address := normalise(url):
                missing.setdefault(address, []).append(url)
            else:
                pages[url] = _failed("not an http or https URL")
        return pages | self._fetch(source, dict(sorted(missing.items())), fields)

    def _fetch(
        self, source: WrappedSource, missing: dict[str, list[str]], fields: Collection[str]
    ) -> dict[str, PageRecords]:
        stale = self._cache.entries(source, [urls[0] for urls in missing.values()], fields)
        wanted = {
            address: stale[url].validators if url in stale else {} for address, (url, *_) in missing.items()
        }
        pages: dict[str, PageRecords] = {}
        suspect: dict[str, TextResponse] = {}
        blank: dict[str, TextResponse] = {}
        for address, result in tracked(self._fetcher.get(wanted), f"Fetching {source.name}", len(wanted)):
            urls = missing[address]
            if isinstance(result, str):
                pages |= dict.fromkeys(urls, _failed(result))
            elif result.status == 304 and urls[0] in stale:
                self.unchanged += 1
                self._cache.renew(source, urls[0])
                pages |= dict.fromkeys(urls, stale[urls[0]].page)
            elif result.status == 304 or not isinstance(result, TextResponse):
                pages |= dict.fromkeys(urls, _failed("not an HTML page"))
            else:
                self.fetched += 1
                if (extraction := self._extract(source, _markup_of(result))).needs_repair:
                    suspect[address] = result
                elif extraction.records:
                    self._has_changed.setdefault((source.name, urlsplit(address).netloc), False)
                if extraction.is_blank:
                    blank[address] = result
                else:
                    pages |= self._keep(source, urls, result, extraction)
        if 2 * len(suspect) > len(wanted) and not source.may_be_empty:
            pages |= self._repair(source, suspect, missing)
        for address, response in blank.items():
            if missing[address][0] in pages:
                continue
            if self._has_lost_marked_values(source, address):
                pages |= dict.fromkeys(missing[address], _failed(_NO_FIT))
            else:
                pages |= self._keep(
                    source, missing[address], response, self._extract(source, _markup_of(response))
                )
        self._seen |= {(source.name, url): page for url, page in pages.items()}
        return pages

    def _has_lost_marked_values(self, source: WrappedSource, address: str) -> bool:
        """A page without values may lack them, or the site may have changed. A marked page shows which."""
        host = urlsplit(address).netloc
        if (source.name, host) not in self._has_changed:
            urls = filter(None, map(normalise, source.wrapper.urls_with_values))
            marked = [url for url in urls if urlsplit(url).netloc == host]
            results = [
                response for _, response in self._fetcher.get({url: {} for url in marked[:CHECKED_MARKS]})
            ]
            read = [source.wrapper.read(_markup_of(r)) for r in results if isinstance(r, TextResponse)]
            self.fetched += len(read)
            self._has_changed[source.name, host] = bool(read) and not any(each.records for each in read)
        return self._has_changed[source.name, host]

    def _extract(self, source: WrappedSource, page: PageMarkup) -> Extraction:
        extraction = source.wrapper.read(page)
        if extraction.needs_repair and (repaired := self._repaired.get(source.name)):
            return again if (again := repaired.read(page)).is_of_page_type else extraction
        return extraction

    def _repair(
        self, source: WrappedSource, suspect: dict[str, TextResponse], spellings: dict[str, list[str]]
    ) -> dict[str, PageRecords]:
        sample = [_markup_of(response) for response in list(suspect.values())[:REPAIR_SAMPLE]]
        repaired, pages = repair(source.wrapper, sample), dict[str, PageRecords]()
        if repaired.changes:
            self._repaired[source.name] = repaired.wrapper
        for change in repaired.changes:
            logger.warning(
                "Repaired the wrapper of %s for this query: %s", source.name, printable(str(change))
            )
        for address, response in suspect.items() if repaired.changes else ():
            pages |= self._keep(
                source, spellings[address], response, repaired.wrapper.read(_markup_of(response))
            )
        return pages

    def _keep(
        self, source: WrappedSource, urls: list[str], response: TextResponse, extraction: Extraction
    ) -> dict[str, PageRecords]:
        # A search may find nothing, but hardly one that was marked for its results.
        must_fit = not source.may_be_empty or response.url in source.wrapper.example_urls
        if not extraction.is_of_page_type and extraction.needs_repair and must_fit:
            return dict.fromkeys(urls, _failed(_NO_FIT))
        page = PageRecords(extraction.records, extraction.doubts)
        if source.follows_next or source.wrapper.rules.is_list:
            html = parse_html(response.url, content_of(response).text, response.encoding)
            page = page._replace(paging=paging_of(html, extraction))
        validators = Validators.in_headers(response.headers.to_string()).request_headers()
        for url in urls:
            self._cache.store(source, url, page, validators)
        return dict.fromkeys(urls, page)


def _markup_of(response: TextResponse) -> PageMarkup:
    return PageMarkup(response.url, content_of(response).text, response.encoding)


def _failed(reason: str) -> PageRecords:
    return PageRecords([], [], reason)
