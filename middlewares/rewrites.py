"""Holds back a response that keeps little of the page which it would replace."""

from contextlib import suppress

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured
from scrapy.http import Response

from tucuxi_scrapy.crawling.components import Component
from tucuxi_scrapy.crawling.parser import WALL_SIGNS
from tucuxi_scrapy.crawling.refresh.doubts import is_rewrite, words_of
from tucuxi_scrapy.crawling.refresh.versions import digest_of_page
from tucuxi_scrapy.crawling.refresher import Refresher
from tucuxi_scrapy.crawling.verdicts import NOT_FOUND
from tucuxi_scrapy.crawling.visit import Visit
from tucuxi_scrapy.crawling.walls import WallDetector
from tucuxi_scrapy.items import PageItem
from tucuxi_scrapy.job.database import StoredPage
from tucuxi_scrapy.job.suspects import Doubt, DoubtKind
from tucuxi_scrapy.web.html.parsing import PARSING_ERRORS

REWRITTEN = "another page stands in its place"
LEAST_KEPT_BYTES = 0.25  # of a file


class RewritesMiddleware(Component):
    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        refresher, self._detector = crawler.get_extension(Refresher), crawler.get_extension(WallDetector)
        if not refresher or not refresher.is_on:
            raise NotConfigured
        self._versions = refresher.versions

    async def process_response(self, request: Request, response: Response) -> Response:
        visit = self.crawl.visit_of(request)
        if not (visit and visit.policy.is_revisit and (page := visit.page)):
            return response
        old = self.crawl.job.page(page.url)
        if not old or visit.old_digest == digest_of_page(page) or not await self._is_rewrite(old, page):
            return response
        wall = await self._detector.judge(visit, page, has_cause=True) if self._detector else None
        visit.doubt = _doubt_about(visit, page, wall)
        if wall or not page.content.body.strip() or not self._versions.is_believed(visit):
            raise visit.defer(visit.doubt.reason)
        return response

    async def _is_rewrite(self, old: StoredPage, page: PageItem) -> bool:
        content, has_other_title = self.crawl.job.content(old.id), old.title != page.title
        if not page.content.is_html:
            least_bytes = LEAST_KEPT_BYTES * len(content.body) if content else 1
            return old.content_type != page.content_type or len(page.content.body) < least_bytes
        if not (has_other_title or WALL_SIGNS.of(page)):
            return False
        if not (content and content.is_html):
            old_links = set(self.crawl.job.links_of(old.url))
            return has_other_title or is_rewrite(old_links, set(page.links))
        with suppress(*PARSING_ERRORS):
            extract = self.crawl.parser.extract
            return is_rewrite(*[await extract(old.url, each, words_of) for each in (content, page.content)])
        return False


def _doubt_about(visit: Visit, page: PageItem, wall: str | None) -> Doubt:
    signs = WALL_SIGNS.of(page)
    is_message = signs and (wall or signs.is_thin)
    if signs and is_message and signs.says_trouble and not signs.says_missing:
        kind = DoubtKind.TROUBLE
    elif wall == NOT_FOUND:
        kind = DoubtKind.SOFT_ERROR
    elif wall or (signs and is_message and signs.says_missing) or not page.content.body.strip():
        kind = DoubtKind.WALL
    else:
        kind = DoubtKind.REWRITE
    sign, body = (signs.wording, signs.body) if signs and signs.body else (digest_of_page(page), None)
    return Doubt(kind, sign, wall or REWRITTEN, visit.old_digest, body)
