"""Asks a SearXNG instance for seeds."""

import logging

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured
from scrapy.http import Response

from tucuxi_scrapy.crawling.components import Component
from tucuxi_scrapy.crawling.startup.arguments import FocusedArguments
from tucuxi_scrapy.crawling.startup.search import query_url, read_answer
from tucuxi_scrapy.crawling.verdicts import describe_status
from tucuxi_scrapy.crawling.visit import Visit
from tucuxi_scrapy.frontier.base import INTERNAL_PRIORITY, KIND, SEED_PRIORITY, Link, LinkKind, State
from tucuxi_scrapy.utils.terminal import printable

logger = logging.getLogger(__name__)

PASS_LIST = "add this machine to pass_ip in its limiter.toml"
LIMITED = f"SearXNG's limiter refused (HTTP 429), so wait an hour, or {PASS_LIST}"


class SearchMiddleware(Component):
    """Queries pass the frontier, so they keep the host's pace and are sent until they are answered."""

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        arguments = self.crawl.arguments
        if not isinstance(arguments, FocusedArguments) or not arguments.search:
            raise NotConfigured
        urls = [query_url(arguments.search, query) for query in arguments.search_queries]
        self.crawl.frontier.add([Link(url, INTERNAL_PRIORITY, meta={KIND: LinkKind.SEARCH}) for url in urls])
        self._is_limited = False
        self._warned: set[str] = set()
        self.crawl.concluders[LinkKind.SEARCH] = self._note_turning_away

    def process_request(self, request: Request) -> Request | None:
        visit = self.crawl.visit_of(request)
        if not visit or visit.kind is not LinkKind.SEARCH:
            return None
        if self._is_limited:  # asking on would only lengthen the ban
            return self._defer(visit, LIMITED)
        language = self.crawler.settings.getdict("DEFAULT_REQUEST_HEADERS").get("Accept-Language")
        request.headers.update(
            {"Accept": "application/json, text/html;q=0.9", "Accept-Language": language or "en"}
        )
        return None

    def process_response(self, request: Request, response: Response) -> Request | Response:
        visit = self.crawl.visit_of(request)
        if not visit or visit.kind is not LinkKind.SEARCH:
            return response
        if response.status == 429:
            self._is_limited = True
            return self._defer(visit, LIMITED)
        try:
            urls, failed_engines = read_answer(response.body)
        except ValueError:
            hint = (
                "add json to search.formats in its settings.yml"
                if response.status == 403
                else "check its URL"
            )
            return self._defer(visit, f"SearXNG answered {describe_status(response.status)}, so {hint}")
        if failed_engines:
            engines = printable(", ".join(sorted(failed_engines)))[:300]
            if not urls:
                return self._defer(visit, f"SearXNG's engines refused or did not answer ({engines})")
            self._warn_once(f"Some of SearXNG's engines gave no results ({engines}).")
        urls, visit.refused = self.crawl.admission.filter_links(urls)
        visit.links += [
            Link(url, SEED_PRIORITY - rank, parent=visit.link.url) for rank, url in enumerate(urls, 1)
        ]
        return visit.end(State.NO_PAGE)

    def _note_turning_away(self, visit: Visit) -> None:
        """The limiter sends a client that it suspects to the home page."""
        if any(
            link.meta and "redirects" in link.meta and "format=json" not in link.url for link in visit.links
        ):
            visit.links.clear()
            self._defer(visit, f"SearXNG redirected the query away, so check its URL, or {PASS_LIST}")

    def _defer(self, visit: Visit, cause: str) -> Request:
        self._warn_once(f"No search results: {cause}. The job's next run asks again.")
        return visit.end(State.DEFERRED, f"no search results: {cause}")

    def _warn_once(self, message: str) -> None:
        if message not in self._warned:
            self._warned.add(message)
            logger.warning("%s", message)
