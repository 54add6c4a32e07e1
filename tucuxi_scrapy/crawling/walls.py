"""Finds the walls and soft errors that show only in a pattern, and takes back the first few of each.

A brief page is none of its URL's own if the host gives the same for a URL that cannot exist, if it stands at
several unrelated URLs of the host, or if it is the front page of several unrelated sites. That verdict is
kept in the frontier, so later runs and other workers have it.
"""

import re
import secrets
from contextlib import suppress
from urllib.parse import urljoin, urlsplit

from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured
from scrapy.utils.datatypes import LocalCache

from tucuxi_scrapy.crawling.components import Component
from tucuxi_scrapy.crawling.crawl import visit_stored
from tucuxi_scrapy.crawling.download.responses import content_of
from tucuxi_scrapy.crawling.parser import WALL_SIGNS
from tucuxi_scrapy.crawling.verdicts import NOT_FOUND
from tucuxi_scrapy.crawling.visit import Visit
from tucuxi_scrapy.frontier.base import SEED_PRIORITY, Link, State
from tucuxi_scrapy.items import PageItem
from tucuxi_scrapy.utils.compact import batched
from tucuxi_scrapy.web.html.wall_signs import WallSigns, wall_signs
from tucuxi_scrapy.web.urls.hosts import registered_domain
from tucuxi_scrapy.web.urls.normalising import host_of, origin_of

SAME_BODY = "wall: one page at many unrelated URLs"
PARKED = "wall: the same front page as on other sites, such as that of a parked domain"

# Unrelated URLs with one body. Copies of a real page are rare under three names, if it is thin or suspect.
LEAST_URLS, LEAST_URLS_IF_LONGER = 3, 10
LEAST_SITES, LEAST_SITES_IF_UNSUSPECTED = 3, 5
COUNTERS = "walls"
PROBE_NAME = "no-such-page-"
MOST_PROBES = 3  # on one host in one run, each in another folder
REMEMBERED_HOSTS = 10_000

pages_taken_back = object()
"""A signal, sent with the number of `new_pages`: those among them that a refresh had listed."""


class WallDetector(Component):
    """An extension."""

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        if not crawler.settings.getbool("TUCUXI_WALLS"):
            raise NotConfigured
        self._suspects, self._frontier = self.crawl.job.suspects, self.crawl.frontier
        self._answers: LocalCache[str, dict[str, str | None]] = LocalCache(REMEMBERED_HOSTS)
        self.crawl.parser.require(WALL_SIGNS.name, wall_signs)
        crawler.signals.connect(self._note_page, visit_stored)
        crawler.signals.connect(self._retry_redirects, signals.spider_opened)

    def _retry_redirects(self) -> None:
        """A wall's own URL stays a wall, while the URL that redirected to it may give its page again."""
        if "wall" in self.crawl.job.count_failures() and not self.crawl.arguments.warc:
            with self.crawl.writing():
                for urls in batched(self._suspects.urls_led_to_walls()):
                    links = [Link(url, SEED_PRIORITY + 1, 1) for url in urls]  # ahead of the walls
                    self._frontier.requeue(links, State.NO_PAGE)

    async def judge(self, visit: Visit, page: PageItem, *, has_cause: bool = False) -> str | None:
        """Why the page is none, if that shows by now. With a cause, the host is asked at once."""
        if re.search(rf"/{PROBE_NAME}[\da-f]{{12}}$", page.url):  # which an archive of ours holds
            return NOT_FOUND
        if not (signs := WALL_SIGNS.of(page)) or not signs.body:
            return None
        if reason := self._known_verdict(page, signs):
            return reason
        if self._is_worth_a_probe(page, signs, has_cause) and await self._is_answer_to_anything(
            visit, signs.body
        ):
            reason = NOT_FOUND
        if reason := reason or self._pattern(page, signs):
            with self.crawl.writing():
                self._give_verdict(page.url, signs.body, reason)
        return reason

    def _known_verdict(self, page: PageItem, signs: WallSigns) -> str | None:
        reasons = [] if signs.name else [PARKED]
        reasons += [] if _is_real_front_page(page, signs) else [NOT_FOUND, SAME_BODY]
        by_key = {_key(page.url, signs.body, reason): reason for reason in reasons}
        return next((by_key[key] for key in self._frontier.counters(COUNTERS, by_key)), None)

    def _pattern(self, page: PageItem, signs: WallSigns) -> str | None:
        if _is_real_front_page(page, signs):
            return None
        if not signs.name and self._is_parked(page, signs):
            return PARKED
        # Real pages may differ in nothing but their names.
        if signs.echoes_path and not signs.says_error:
            return None
        return SAME_BODY if self._urls_lacking(page, signs) <= 0 else None

    def _is_worth_a_probe(self, page: PageItem, signs: WallSigns, has_cause: bool) -> bool:
        if "rendered" in page.extra or _is_real_front_page(page, signs):
            return False
        is_likely = (has_cause and (signs.is_thin or signs.is_suspect)) or (
            signs.is_thin and signs.says_missing
        )
        return is_likely or self._urls_lacking(page, signs) <= (signs.is_suspect or signs.echoes_path)

    def _urls_lacking(self, page: PageItem, signs: WallSigns) -> int:
        """For a pattern."""
        body = signs.body or ""
        names = {signs.name, *self._suspects.brief_pages(body, origin_of(page.url)).values()}
        least = LEAST_URLS if signs.is_thin or signs.is_suspect else LEAST_URLS_IF_LONGER
        return least - len(names) - self._suspects.count_doubted(body, page.url)

    def _is_parked(self, page: PageItem, signs: WallSigns) -> bool:
        urls = [page.url, *self._suspects.front_pages(signs.body or "")]
        least = LEAST_SITES if signs.names_host or signs.is_suspect else LEAST_SITES_IF_UNSUSPECTED
        # One owner's example.it and example.com are one site.
        return len(urls) >= least and len({_site_name(url) for url in urls}) >= least

    async def _is_answer_to_anything(self, visit: Visit, body: str) -> bool:
        url, origin = visit.link.url, origin_of(visit.link.url)
        folder = urljoin(origin + urlsplit(url).path.rstrip("/"), ".")
        answers = self._answers[origin] = self._answers.get(origin) or {}
        if folder not in answers and len(answers) < MOST_PROBES and not {url, body} & {*answers.values()}:
            answers[folder] = None
            with suppress(Exception):  # such as robots.txt's refusal
                answers[folder] = await self._probe(f"{folder}{PROBE_NAME}{secrets.token_hex(6)}")
        return bool({url, body} & {*answers.values()})

    async def _probe(self, url: str) -> str | None:
        """The body that a URL gives, whatever its status, or the URL to which it redirects."""
        link = Link(url, depth=1)
        if self.crawl.link_limits.patterns.refusal(url) or not self.crawl.admission.covers(link):
            return None
        request = Request(url, meta={"dont_redirect": True, "dont_retry": True, "dont_cache": True})
        response = await self.crawler.engine.download_async(request)
        if 300 <= response.status < 400:
            return urljoin(url, (response.headers.get(b"Location") or b"").decode("latin-1"))
        signs = await self.crawl.parser.extract(url, content_of(response), wall_signs)
        return signs.body if signs else None

    def _note_page(self, visit: Visit) -> None:
        if not (page := visit.stored_page) or not visit.page_id or not visit.policy.is_link:
            return
        if not (signs := WALL_SIGNS.of(page)) or not signs.body or _is_real_front_page(page, signs):
            return
        with self.crawl.writing():
            self._suspects.add_brief_page(page.url, signs.body, signs.name)
            # The pattern may have shown while this page was in the pipelines.
            if not visit.policy.is_revisit and (
                reason := self._known_verdict(page, signs) or self._pattern(page, signs)
            ):
                self._give_verdict(page.url, signs.body, reason)

    def _give_verdict(self, url: str, body: str, reason: str) -> None:
        """The pages with this body are taken back. Their URLs are queued again, as the wall may pass."""
        job = self.crawl.job
        self._frontier.increment_counters(COUNTERS, {_key(url, body, reason): 1})
        while urls := (
            self._suspects.front_pages(body)
            if reason == PARKED
            else [*self._suspects.brief_pages(body, origin_of(url))]
        ):
            pages = [page for url in urls if (page := job.page(url))]
            new_pages = sum(job.history.take_back(page.url, page.id) for page in pages)
            self.crawler.signals.send_catch_log(pages_taken_back, new_pages=new_pages)
            job.add_failures((page.url, reason) for page in pages)
            links = [Link(page.url, SEED_PRIORITY, page.depth, page.parent) for page in pages]
            self._frontier.requeue(links, State.FETCHED)


def _key(url: str, body: str | None, reason: str) -> str:
    """Of a verdict. Only a parked page's holds on every host."""
    return f"parked {body}" if reason == PARKED else f"{reason.partition(':')[0]} {body} {origin_of(url)}"


def _is_real_front_page(page: PageItem, signs: WallSigns) -> bool:
    """Some hosts answer every unknown URL with their front page. A wall leads nowhere, or names the host."""
    if signs.is_suspect or (signs.names_host and not signs.name):
        return False
    folder = urljoin(page.url, ".")  # a site may lie in one
    is_index = not signs.name or page.url.partition("?")[0] == folder
    return is_index and any(link.startswith(folder) for link in page.parsed_links)


def _site_name(url: str) -> str:
    return registered_domain(host_of(url)).partition(".")[0]
