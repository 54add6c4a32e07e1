"""Keeps a signed-in crawl from logging out, and from storing sign-in pages once its session has expired."""

from mimetypes import guess_type
from urllib.parse import urlsplit

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import IgnoreRequest, NotConfigured
from scrapy.http import Response
from scrapy.utils.datatypes import LocalCache

from tucuxi_scrapy.crawling.components import Component
from tucuxi_scrapy.crawling.parser import SIGN_IN_SIGNS
from tucuxi_scrapy.crawling.signing_in import SignIn
from tucuxi_scrapy.crawling.verdicts import Verdict, verdict_on_page
from tucuxi_scrapy.crawling.visit import Visit
from tucuxi_scrapy.frontier.base import Link
from tucuxi_scrapy.web.auth.signs import is_log_out_url, is_sign_in_url, leads_back, sign_in_signs
from tucuxi_scrapy.web.urls.normalising import host_of, normalise, respell

LOGS_OUT = "a log-out link"
MAX_HOPS = 3  # redirects that are followed in search of a sign-in form
REMEMBERED_TARGETS = 10_000


class _SignedIn(Component):
    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        if not (sign_in := crawler.get_extension(SignIn)):
            raise NotConfigured
        self.sign_in = sign_in


class SessionMiddleware(_SignedIn):
    """It sees a page once it is parsed, and before any pipeline does."""

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self.crawl.parser.require(SIGN_IN_SIGNS.name, sign_in_signs)
        self.crawl.job.folder.chmod(0o700)  # it will hold private pages

    def process_request(self, request: Request) -> None:
        if not (url := self.sign_in.url_of(request)):
            return
        request.meta["dont_cache"] = True  # or a sign-in page would be served again to a new session
        if is_log_out_url(url) or normalise(url) in self.sign_in.log_out_links:
            raise IgnoreRequest(LOGS_OUT)
        visit = self.crawl.visit_of(request)
        if visit and visit.policy.is_for_page and self.sign_in.has_expired(url):
            self.sign_in.defer(visit, "the session had expired")

    def process_response(self, request: Request, response: Response) -> Response:
        if not ((visit := self.crawl.visit_of(request)) and (page := visit.page)):
            return response
        signs = SIGN_IN_SIGNS.of(page)
        if (url := self.sign_in.url_of(request)) and not is_sign_in_url(url):
            if Verdict.WALL in verdict_on_page(page):
                self.sign_in.note_refusal(visit, "a sign-in form came in its place")
            self.sign_in.note_page(url)
        if signs and (links := set(filter(self.sign_in.covers, signs.log_out_links))):
            self.sign_in.log_out_links |= links
            visit.refused |= dict.fromkeys(links, LOGS_OUT)
            page.links = [link for link in page.links if link not in links]
        return response


class RefusalsMiddleware(_SignedIn):
    """It sees a redirect before that is followed, after which its URL would count as done."""

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._has_form: LocalCache[str, bool | None] = LocalCache(REMEMBERED_TARGETS)

    async def process_response(self, request: Request, response: Response) -> Response:
        visit = self.crawl.visit_of(request)
        if not visit or not visit.policy.is_for_page or not (url := self.sign_in.url_of(request)):
            return response
        if response.status == 401:
            self.sign_in.note_refusal(visit, "HTTP 401")
        if not is_sign_in_url(url) and await self._leads_to_sign_in(visit, url, response, MAX_HOPS):
            self.sign_in.note_refusal(visit, "it redirects to a sign-in page")
        return response

    async def _leads_to_sign_in(self, visit: Visit, url: str, response: Response, hops: int) -> bool:
        location = response.headers.get(b"Location") if 300 <= response.status < 400 else None
        if not (location and (target := respell(location.decode("latin-1"), url))):
            return False
        if urlsplit(target).path.rstrip("/") == urlsplit(url).path.rstrip("/") and not urlsplit(target).query:
            return False  # the same page, spelt otherwise
        if is_sign_in_url(target):
            return True
        if target == url:
            return False
        may_look = hops and host_of(target) == host_of(url) and self._may_have_form(target)
        if may_look and target not in self._has_form:
            self._has_form[target] = await self._shows_form(visit, target, hops - 1)
        has_form = self._has_form.get(target)
        return leads_back(target, url) if has_form is None else has_form

    def _may_have_form(self, url: str) -> bool:
        """A sign-in page may lie outside the seeds' folder, but what the user excluded is left alone."""
        kind = guess_type(urlsplit(url).path)[0]
        is_file = kind and "html" not in kind and "php" not in kind
        return not is_file and not self.crawl.admission.scope.rejects(url)

    async def _shows_form(self, visit: Visit, url: str, hops: int) -> bool | None:
        """None if it cannot be fetched. In the frontier, it would wait until every page had redirected."""
        meta = {"dont_redirect": True, "dont_retry": True, "verbatim_url": True}
        try:
            response = await self.crawler.engine.download_async(Request(url, meta=meta))
            if 300 <= response.status < 400:
                return await self._leads_to_sign_in(visit, url, response, hops)
            page = await self.crawl.parser.parse(Link(url), response, {})
        except Exception:  # its own visit will tell what is wrong with it
            return None
        return response.status == 401 or Verdict.WALL in verdict_on_page(page)
