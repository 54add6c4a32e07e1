"""Asks a SearXNG instance for seeds."""

import logging

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured
from scrapy.http import Response

from tucuxi_scrapy.crawling.arguments import FocusedArguments
from tucuxi_scrapy.crawling.components import Component
from tucuxi_scrapy.crawling.failures import describe_status
from tucuxi_scrapy.crawling.search import make_queries, query_url, result_urls
from tucuxi_scrapy.frontier.base import INTERNAL_PRIORITY, KIND, SEED_PRIORITY, Link, LinkKind, State
from tucuxi_scrapy.lexicon.wordnet import load_lexicon

logger = logging.getLogger(__name__)


class SearchMiddleware(Component):
    """Queries pass the frontier, so they keep the host's pace and are sent once in a job."""

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        arguments = self.crawl.arguments
        if not isinstance(arguments, FocusedArguments) or not arguments.search:
            raise NotConfigured
        queries = make_queries(arguments.topic, load_lexicon(), arguments.queries)
        urls = [query_url(arguments.search, query) for query in queries]
        self.crawl.frontier.add([Link(url, INTERNAL_PRIORITY, meta={KIND: LinkKind.SEARCH}) for url in urls])

    def process_response(self, request: Request, response: Response) -> Request | Response:
        visit = self.crawl.visit_of(request)
        if not visit or visit.kind is not LinkKind.SEARCH:
            return response
        try:
            urls = result_urls(response.body)
        except ValueError:
            hint = (
                "add json to search.formats in its settings.yml"
                if response.status == 403
                else "check its URL"
            )
            reason = f"no search results: SearXNG answered {describe_status(response.status)}, so {hint}"
            logger.warning("%s: %s", visit.link.url, reason)
            return visit.end(State.DEFERRED, reason)
        urls, visit.refused = self.crawl.admission.filter_links(urls, 0)
        visit.links += [
            Link(url, SEED_PRIORITY - rank, parent=visit.link.url) for rank, url in enumerate(urls, 1)
        ]
        return visit.end(State.PASSED)
