"""Keeps a signed-in crawl from logging out, deleting or unsubscribing."""

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import IgnoreRequest, NotConfigured
from scrapy.http import Response

from tucuxi_scrapy.crawling.components import Component
from tucuxi_scrapy.crawling.parser import ACTIONS
from tucuxi_scrapy.crawling.signing_in import ANONYMOUS, SignIn
from tucuxi_scrapy.web.auth.actions import action_links, command_in_url, token_in_url
from tucuxi_scrapy.web.urls.normalising import normalise, respell


class ActionsMiddleware(Component):
    """It judges every request, so a redirect, an embedded file or a script is no way round it."""

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._sign_in = crawler.get_extension(SignIn)
        if not (self._sign_in or self.crawl.admission.scope.seeds.credentials):
            raise NotConfigured
        self.crawl.parser.require(ACTIONS.name, action_links)

    def process_request(self, request: Request) -> None:
        if request.meta.get(ANONYMOUS) or not (url := respell(request.url)) or not self._is_signed_in(url):
            return
        reason, visit = command_in_url(url), self.crawl.visit_of(request)
        if not (visit and visit.is_seed and "redirects" not in visit.meta):
            reason = reason or self._shown_by_a_page(normalise(url) or url)
            # A spider's or a script's own request may need a token just to read.
            if visit and not visit.policy.is_spiders:
                reason = reason or token_in_url(url)
        if reason:
            raise IgnoreRequest(reason)

    def process_response(self, request: Request, response: Response) -> Response:
        if (visit := self.crawl.visit_of(request)) and (page := visit.page):
            found = ACTIONS.of(page) or {}
            actions = {url: reason for url, reason in found.items() if self._is_signed_in(url)}
            visit.refused |= actions
            visit.notes |= {_note(url): reason for url, reason in actions.items()}
            page.links = [link for link in page.links if link not in actions]
        return response

    def _is_signed_in(self, url: str) -> bool:
        has_password = self.crawl.admission.scope.seeds.credentials.headers_for(url)
        return bool(has_password or (self._sign_in and self._sign_in.covers(url)))

    def _shown_by_a_page(self, url: str) -> str | None:
        """In any run, and to any worker. Another page may link to the same URL under a plain label."""
        unstored = ((ACTIONS.of(page) or {}).get(url) for page in self.crawl.pages_under_way())
        return next(filter(None, unstored), None) or self.crawl.frontier.note(_note(url))


def _note(url: str) -> str:
    return f"action {url}"
