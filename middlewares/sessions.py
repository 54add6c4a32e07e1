"""Keeps a signed-in crawl from storing sign-in pages once its session has expired."""

from mimetypes import guess_type
from urllib.parse import urlsplit

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured
from scrapy.http import Response
from scrapy.utils.datatypes import LocalCache

from tucuxi_scrapy.crawling.components import Component
from tucuxi_scrapy.crawling.parser import ACTIONS, SIGN_IN_SIGNS
from tucuxi_scrapy.crawling.signing_in import SignIn
from tucuxi_scrapy.crawling.verdicts import Verdict, verdict_on_page
from tucuxi_scrapy.crawling.visit import Visit
from tucuxi_scrapy.frontier.base import Link
from tucuxi_scrapy.items import PageItem
from tucuxi_scrapy.web.auth.actions import token_in_url
from tucuxi_scrapy.web.auth.signs import is_sign_in_url, leads_back, sign_in_signs
from tucuxi_scrapy.web.auth.wording import LOGS_OUT
from tucuxi_scrapy.web.html.page import RENDERED
from tucuxi_scrapy.web.urls.normalising import host_of, respell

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
        self._members_pages: dict[str, str] = {}  # by host, one that had a log-out link
        self._shows_session: dict[str, bool] = {}  # by top folder: whether its pages have log-out links

    def process_request(self, request: Request) -> None:
        if not (url := self.sign_in.url_of(request)):
            return
        request.meta["dont_cache"] = True  # or a sign-in page would be served again to a new session
        visit = self.crawl.visit_of(request)
        if visit and visit.policy.is_for_page and self.sign_in.has_expired(url):
            self.sign_in.defer(visit, "the session had expired")

    async def process_response(self, request: Request, response: Response) -> Response:
        if not ((visit := self.crawl.visit_of(request)) and (page := visit.page)):
            return response
        if (url := self.sign_in.url_of(request)) and not is_sign_in_url(url):
            if Verdict.WALL in verdict_on_page(page):
                self.sign_in.note_refusal(visit, "a sign-in form came in its place")
            if await self._is_for_guests(visit, page):
                self.sign_in.note_refusal(visit, "the site shows its pages for guests")
            self.sign_in.note_page(url)
        return response

    async def _is_for_guests(self, visit: Visit, page: PageItem) -> bool:
        """A page may offer to sign in because it is the same for all. One that offered to log out tells."""
        host, folder = host_of(page.url), "/".join(page.url.rpartition("/")[0].split("/")[:4])
        note = f"members' page {host}"
        if _offers_log_out(page):
            self._shows_session[folder] = True
            if host not in self._members_pages and visit.request.method == "GET" and not _is_rendered(page):
                self._members_pages[host] = visit.notes[note] = page.url
            return False
        known = self._members_pages.get(host) or self.crawl.frontier.note(note)
        if not (known and self._shows_session.get(folder, True) and any(map(is_sign_in_url, page.links))):
            return False
        try:
            response = await _look_at(self.crawler, known)
            if response.status != 200:
                target = respell((response.headers.get(b"Location") or b"").decode("latin-1"), known)
                return response.status == 401 or is_sign_in_url(target or known)
            if not _offers_log_out(await self.crawl.parser.parse(Link(known), response, {})):
                return True
        except Exception:  # which says nothing of the session
            return False
        self._shows_session.setdefault(folder, False)
        return False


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
        return not (is_file or token_in_url(url) or self.crawl.admission.scope.rejects(url))

    async def _shows_form(self, visit: Visit, url: str, hops: int) -> bool | None:
        """None if it cannot be fetched. In the frontier, it would wait until every page had redirected."""
        try:
            response = await _look_at(self.crawler, url)
            if 300 <= response.status < 400:
                return await self._leads_to_sign_in(visit, url, response, hops)
            page = await self.crawl.parser.parse(Link(url), response, {})
        except Exception:  # its own visit will tell what is wrong with it
            return None
        return response.status == 401 or Verdict.WALL in verdict_on_page(page)


async def _look_at(crawler: Crawler, url: str) -> Response:
    meta = {"dont_redirect": True, "dont_retry": True, "verbatim_url": True}
    return await crawler.engine.download_async(Request(url, meta=meta))


def _offers_log_out(page: PageItem) -> bool:
    return LOGS_OUT in (ACTIONS.of(page) or {}).values()


def _is_rendered(page: PageItem) -> bool:
    """What its scripts added would be missing from a second look."""
    return RENDERED in page.content.text
