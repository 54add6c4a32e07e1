"""robots.txt by RFC 9309, with Crawl-delay, Request-rate and Visit-time."""

import asyncio
import logging
import time

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import IgnoreRequest, NotConfigured
from scrapy.http import Response
from scrapy.utils.datatypes import LocalCache

from tucuxi_scrapy.crawling.archiving import SHARED
from tucuxi_scrapy.crawling.components import Component
from tucuxi_scrapy.crawling.download.pacing import CRAWL_DELAY, HostRestingError
from tucuxi_scrapy.crawling.download.redirects import BAD_REDIRECT
from tucuxi_scrapy.crawling.verdicts import describe_robots_failure, describe_status
from tucuxi_scrapy.crawling.visit import Visit
from tucuxi_scrapy.frontier.admission import INTERNAL
from tucuxi_scrapy.frontier.base import VISIT_TIME, LinkKind, State, queue_of
from tucuxi_scrapy.frontier.robots_cache import LIFETIME, RETRY_LIFETIME, RobotsCache
from tucuxi_scrapy.web.html.page import resolve
from tucuxi_scrapy.web.http.robots import RobotsRules
from tucuxi_scrapy.web.urls.normalising import normalise, origin_of

logger = logging.getLogger(__name__)


class RobotsMiddleware(Component):
    """A request whose host's rules are unknown goes back to the frontier, behind a request for them."""

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        if (
            not crawler.settings.getbool("ROBOTSTXT_OBEY")
            or "RobotsTxtMiddleware" in self.crawl.setup.turned_off
        ):
            raise NotConfigured
        self._agents = self.crawl.setup.agents
        self._cache = RobotsCache(
            self.crawl.frontier, self._agents, is_stale=bool(self.crawl.arguments.refresh)
        )
        self.crawl.concluders[LinkKind.ROBOTS] = self._note_failure
        self._fetches: LocalCache[str, asyncio.Future[RobotsRules | None]] = LocalCache(1000)
        self._follows_sitemaps = self.crawl.arguments.follow and crawler.settings.getbool("TUCUXI_ALL_LINKS")

    async def process_request(self, request: Request) -> Request | None:
        if request.meta.get("dont_obey_robotstxt"):
            return None
        if not (visit := self.crawl.visit_of(request)):
            await self._check_unscheduled(request)
            return None
        if visit.policy.is_internal:
            request.meta["allow_offsite"] = True
            return None
        origin, now = origin_of(visit.link.url), self.crawl.frontier.now()
        entry = self._cache.look_up(origin)
        if entry is None:
            link, visit.notes = self._cache.ask(origin)
            visit.links.append(link._replace(depth=visit.link.depth))  # its sitemaps lie one deeper
            return visit.postpone()
        if entry.pending:  # it was redirected to another host
            return visit.postpone(min(0.1 + (now - entry.since) / 4, 60), "robots.txt")
        if entry.rules is None:
            problem = str(entry.problem)
            raise visit.defer(problem if problem == INTERNAL else describe_robots_failure(problem))
        if not entry.rules.allows(visit.link.url):
            raise IgnoreRequest("forbidden by robots.txt")
        if seconds := entry.rules.wait_for_visit(time.time()):
            return visit.postpone(seconds, VISIT_TIME)
        visit.pacing.crawl_delay = entry.rules.delay
        return visit.wait_for_others() if entry.rules.delay and visit.lease.others else None

    def process_response(self, request: Request, response: Response) -> Request | Response:
        visit = self.crawl.visit_of(request)
        if not visit or visit.kind is not LinkKind.ROBOTS:
            return response
        if rules := self._rules_in(response):
            self._learn(visit, rules)
        else:
            visit.notes = self._cache.unreachable(visit.meta["origin"], describe_status(response.status))
        return visit.end(State.NO_PAGE)

    async def _check_unscheduled(self, request: Request) -> None:
        """A download such as a files pipeline's cannot wait in the frontier: its page holds the host."""
        if (url := normalise(request.url)) is None:
            return
        origin = origin_of(url)
        if not (entry := self._cache.look_up(origin)) or not (rules := entry.rules):
            if origin not in self._fetches:
                self._fetches[origin] = asyncio.ensure_future(self._fetch_rules(origin))
            rules = await asyncio.shield(self._fetches[origin])
        if not rules:
            raise IgnoreRequest("robots.txt could not be read")
        if not rules.allows(url):
            raise IgnoreRequest("forbidden by robots.txt")
        if seconds := rules.wait_for_visit(time.time()):
            raise HostRestingError(seconds)
        request.meta[CRAWL_DELAY] = rules.delay

    async def _fetch_rules(self, origin: str) -> RobotsRules | None:
        meta = {"dont_obey_robotstxt": True, "allow_offsite": True, SHARED: True}
        request, rules = Request(f"{origin}/robots.txt", meta=meta), None
        try:
            rules = self._rules_in(await self.crawler.engine.download_async(request))
        except HostRestingError:
            self._fetches.pop(origin, None)
            raise
        except Exception as error:  # each middleware and protocol has errors of its own
            logger.debug("Could not read %s: %s", request.url, error)
        lifetime = LIFETIME if rules else RETRY_LIFETIME
        asyncio.get_running_loop().call_later(lifetime, self._fetches.pop, origin, None)
        return rules

    def _learn(self, visit: Visit, rules: RobotsRules) -> None:
        origin = visit.meta["origin"]
        visit.notes = self._cache.learn(origin, rules)
        if self._follows_sitemaps and (sitemaps := resolve(rules.sitemaps, visit.link.url)):
            sitemaps, visit.refused = self.crawl.admission.filter_links(sitemaps)
            visit.add_sitemaps(sitemaps)
        if queue_of(f"{origin}/") == visit.lease.host:
            visit.pacing.crawl_delay = rules.delay

    def _note_failure(self, visit: Visit) -> None:
        if not visit.failure:
            return
        if visit.failure.startswith(BAD_REDIRECT):  # RFC 9309 counts the file as missing
            self._learn(visit, RobotsRules(b""))
        else:
            visit.notes = self._cache.unreachable(visit.meta["origin"], visit.failure)

    def _rules_in(self, response: Response) -> RobotsRules | None:
        if response.status >= 500 or response.status == 429:
            return None
        return RobotsRules(response.body if response.status < 300 else b"", self._agents)
