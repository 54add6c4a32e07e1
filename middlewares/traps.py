"""Cuts off calendars, endless near-identical pages, and hosts that have had their budget."""

from functools import partial

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response

from tucuxi_scrapy.crawling.components import Component
from tucuxi_scrapy.crawling.visit import POLICIES, Visit
from tucuxi_scrapy.frontier.base import Link
from tucuxi_scrapy.frontier.trap_detector import TrapDetector
from tucuxi_scrapy.web.html.fingerprints import text_fingerprint, with_results


class TrapsMiddleware(Component):
    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._detector = TrapDetector(
            self.crawl.frontier,
            self.crawl.arguments.max_host_pages,
            content_traps=crawler.settings.getbool("TUCUXI_CONTENT_TRAPS"),
        )
        self.crawl.concluders |= {
            kind: self._learn for kind, policy in POLICIES.items() if policy.is_new_link
        }

    def process_request(self, request: Request) -> Request | None:
        visit = self.crawl.visit_of(request)
        if not visit or not visit.policy.is_new_link:
            return None
        if reason := self._detector.refusal(_as_found(visit)):
            raise visit.defer(reason)  # so that a run with other limits takes it up
        if visit.lease.others and self._detector.pages_left(visit.link) <= visit.lease.others:
            return visit.wait_for_others()
        return None

    def process_response(self, request: Request, response: Response) -> Response:
        visit = self.crawl.visit_of(request)
        is_page = visit and visit.policy.is_new_link and 200 <= response.status < 300
        if (
            visit
            and is_page
            and (site := self._detector.site_to_compare(_as_found(visit), len(response.body)))
        ):
            visit.extractors["fingerprint"] = partial(text_fingerprint, site=site)
        return response

    def _learn(self, visit: Visit) -> None:
        if visit.page:
            is_compared = "fingerprint" in visit.extractors
            fingerprint = visit.page.parts.get("fingerprint")
            if fingerprint and (results := _results_of(visit)):
                fingerprint = with_results(fingerprint, results)
            visit.notes |= self._detector.learn(_as_found(visit), fingerprint, is_compared=is_compared)


def _results_of(visit: Visit) -> str:
    """Its records and the spider's items, without its URL."""
    results = [*(visit.records.rows if visit.records else ()), *visit.items]
    return str(results).replace(visit.link.url, "") if results else ""


def _as_found(visit: Visit) -> Link:
    """The link with the page that held it as its parent, whatever redirects came between."""
    return visit.link._replace(parent=visit.meta["found_on"]) if "found_on" in visit.meta else visit.link
