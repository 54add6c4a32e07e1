"""A redirect's target waits its turn in the frontier, under its own host's rules."""

from urllib.parse import quote_from_bytes

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import IgnoreRequest
from scrapy.http import Response

from tucuxi_scrapy.crawling.components import Component
from tucuxi_scrapy.frontier.base import State
from tucuxi_scrapy.web.sessions import without_session
from tucuxi_scrapy.web.urls import respell

REDIRECTS = frozenset({301, 302, 303, 307, 308})
ERRAND_REDIRECTS = 5  # RFC 9309 asks for this many, whatever the settings say
ASCII = bytes(range(32, 127))


class RedirectMiddleware(Component):
    """For seeds, links and errands. A spider's own requests are left to Scrapy's middleware."""

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        settings = crawler.settings
        self._most = settings.getint("REDIRECT_MAX_TIMES") if settings.getbool("REDIRECT_ENABLED") else 0

    def process_response(self, request: Request, response: Response) -> Request | Response:
        visit = self.crawl.visits.get(request)
        if response.status not in REDIRECTS or not visit or "request" in visit.meta:
            return response
        link, location = visit.link, response.headers.get(b"Location")
        target = respell(quote_from_bytes(location, ASCII), link.url) if location else None
        if target is None:
            raise IgnoreRequest("bad redirect: it leads to no http or https URL")
        chain = [*visit.meta.get("redirects", []), link.url]
        # A site that insists on a session id gets it back.
        if without_session(target) not in chain:
            target = without_session(target)
        if target in chain:
            raise IgnoreRequest("bad redirect: it goes round in a loop")
        most = ERRAND_REDIRECTS if visit.errand else self._most
        if len(chain) > most:
            raise IgnoreRequest(f"bad redirect: more than {most} in a row")

        meta = {"found_on": link.parent} | visit.meta | {"redirects": chain}
        moved = link._replace(url=target, parent=link.url, meta=meta)
        if visit.errand:
            visit.links.append(moved._replace(key=f"{visit.lease.key} >"))
            return visit.end(State.PASSED)
        visit.moved_to = target
        if reason := self.crawl.admission.refusal(target):
            visit.refused[target] = reason
        else:
            if link.depth == 0:
                self.crawl.admission.seed_moved(target)
            visit.links.append(moved)
        return visit.end(State.PASSED)
