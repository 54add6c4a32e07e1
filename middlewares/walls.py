"""Makes a failure of each wall and soft error, before any pipeline sees it."""

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import IgnoreRequest, NotConfigured
from scrapy.http import Response

from tucuxi_scrapy.crawling.components import Component
from tucuxi_scrapy.crawling.parser import WALL_SIGNS
from tucuxi_scrapy.crawling.verdicts import is_challenge, wall_on
from tucuxi_scrapy.crawling.visit import Visit
from tucuxi_scrapy.crawling.walls import WallDetector
from tucuxi_scrapy.frontier.base import State
from tucuxi_scrapy.items import PageItem
from tucuxi_scrapy.job.history import NOT_REFRESHED
from tucuxi_scrapy.web.auth.signs import is_sign_in_url, leads_back
from tucuxi_scrapy.web.html.wall_signs import Wall, wall_signs


class WallsMiddleware(Component):
    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        if not (detector := crawler.get_extension(WallDetector)):
            raise NotConfigured
        self._detector = detector

    def process_request(self, request: Request) -> Request | None:
        """Forgets a wall to which nothing redirects any more."""
        if not (visit := self.crawl.visit_of(request)) or "redirects" not in visit.meta:
            return None
        job, link = self.crawl.job, visit.link
        if not (job.suspects.is_wall(link.url) and job.has_page(visit.meta["redirects"][0])):
            return None
        with self.crawl.writing():
            job.clear_failure(link.url)
        return visit.end(State.FORGOTTEN)

    async def process_response(self, request: Request, response: Response) -> Response:
        if not (visit := self.crawl.visit_of(request)) or not visit.policy.is_for_page:
            return response
        if not (page := visit.page):
            if is_challenge(response):
                visit.end(State.DEFERRED, Wall.CHALLENGE)
            return response
        if (wall := self._wall_on(visit, page)) is not None:
            if wall is Wall.SIGN_IN:  # it may lead to public pages
                self.crawl.follow_links_of(visit, page)
            raise visit.defer(wall)
        if not (signs := WALL_SIGNS.of(page)) or not self._is_first_version(visit):
            return response
        if reason := await self._detector.judge(visit, page):
            # A host that is being repaired answers every URL alike, too.
            visit.end(State.FAILED if signs.says_missing else State.DEFERRED, reason)
            raise IgnoreRequest(reason)
        # A page that is taken back leaves nothing, so a mere message in a later archive replaces none.
        if visit.change and signs.is_thin and await self._loses_text(page):
            raise visit.defer(f"{NOT_REFRESHED}its latest capture may be a wall")
        return response

    async def _loses_text(self, page: PageItem) -> bool:
        old = self.crawl.job.page(page.url)
        if not (old and (content := self.crawl.job.content(old.id)) and content.is_html):
            return False
        signs = await self.crawl.parser.extract(page.url, content, wall_signs)
        return not (signs and signs.is_thin)

    def _is_first_version(self, visit: Visit) -> bool:
        """A refresh judges a later one beside the version that it would replace."""
        return visit.policy.is_new_link or (
            visit.policy.is_revisit and not self.crawl.job.has_page(visit.link.url)
        )

    def _wall_on(self, visit: Visit, page: PageItem) -> Wall | None:
        wall, signs = wall_on(page), WALL_SIGNS.of(page)
        if wall is Wall.CHALLENGE:
            return wall
        # A spider that asks for a form may mean to send it.
        if visit.policy.is_spiders or (visit.is_seed and self._is_form_wanted(visit)):
            return None
        asked = visit.meta.get("redirects", ())
        if not wall and signs and signs.is_form and any(leads_back(page.url, url) for url in asked):
            return Wall.CONSENT
        return wall

    def _is_form_wanted(self, visit: Visit) -> bool:
        is_named = is_sign_in_url(visit.link.url) and "redirects" not in visit.meta
        return is_named or self.crawl.setup.has_own_callback
