"""The path of one URL through a crawl, from its lease to its commit.

1. The scheduler leases a link from the frontier, makes its request, and calls `begin_visit`.
2. The downloader middlewares hold it to the scope and to politeness, as the policy of its kind says. A
   response comes from the web or from an archive, and a browser may build on either.
3. `read_page` parses the response. The page has a verdict, on which the middlewares after the parser act.
4. The page passes the pipelines, and then goes to the spider's callback or to the feeds.
5. The scheduler calls `end_visit`, which stores all that the visit has gathered in one transaction.
"""

import logging
from collections.abc import Callable
from functools import cached_property
from typing import Self

from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.http import Response
from scrapy.utils.log import failure_to_exc_info
from twisted.python.failure import Failure

from tucuxi_scrapy.crawling import internals
from tucuxi_scrapy.crawling.links.orders import DepthOrder
from tucuxi_scrapy.crawling.links.widening import StoredLinks
from tucuxi_scrapy.crawling.parser import ACTIONS, EXTRACTORS, PageParser
from tucuxi_scrapy.crawling.startup.arguments import Arguments
from tucuxi_scrapy.crawling.startup.opening import open_job
from tucuxi_scrapy.crawling.startup.seeding import Seeder, Steps
from tucuxi_scrapy.crawling.startup.setup import CrawlSetup, check_stages, exit_on_input_error
from tucuxi_scrapy.crawling.startup.stored_settings import ONLY_MISSING
from tucuxi_scrapy.crawling.state import CrawlState
from tucuxi_scrapy.crawling.verdicts import hides_answer, is_bug, verdict_on_result
from tucuxi_scrapy.crawling.visit import TOKEN, Visit
from tucuxi_scrapy.frontier.base import LinkKind, State
from tucuxi_scrapy.items import PageItem
from tucuxi_scrapy.web.http.headers import Directives, read_directives
from tucuxi_scrapy.web.http.media import without_media

logger = logging.getLogger(__name__)

visit_stored = object()
"""A signal, sent with `visit` and its `outcome` in the transaction that stores them."""
scores_changed = object()
"""A signal, sent with `are_final` once new scores of stored pages are committed."""
pages_replaced = object()
"""A signal, sent as a run closes in which stored pages were replaced or removed."""


class Crawl(CrawlState):
    """An extension that opens the job and its frontier, and stores each visit in them."""

    def __init__(self, crawler: Crawler) -> None:
        vars(crawler)["tucuxi_crawl"], settings = self, crawler.settings
        self.setup = setup = CrawlSetup.of(crawler)
        self.profile, arguments = setup.profile, setup.arguments
        # Another project's callbacks were written for what the server sends, scripts and all.
        default = "never" if setup.is_external else self.profile.render
        usual = settings.get("TUCUXI_RENDER") or default
        self.render = Arguments.check({"render": arguments.render or usual}).render
        needed = check_stages(setup, settings) | ({"kind"} if arguments.tells_kinds else set())
        self.parser = PageParser(settings.getint("TUCUXI_PROCESSES"), arguments.least_score)
        for name in {"blocks" if name == "text" else name for name in needed} & EXTRACTORS.keys():
            self.parser.require(name)

        job, frontier, scope, self._worker = open_job(crawler, setup)
        super().__init__(crawler, arguments, job, frontier, scope)
        if self._worker:
            self._worker.join(self)
        shared_seeds = self._worker.shared_seeds if self._worker else None
        self.seeder = Seeder(crawler, self, shared_seeds, self._follow_stored_links)

        self.final_stages: list[Callable[[Visit], None]] = []  # the pipelines that also get dropped pages
        self.concluders: dict[LinkKind, Callable[[Visit], None]] = {}
        """For a kind of request, the one component that draws conclusions from how its visit ended."""
        self._visits: dict[int, Visit] = {}  # by token
        self._pages_per_commit = settings.getint("TUCUXI_COMMIT_PAGES")
        self._replaced_before = job.count_replaced_pages()
        crawler.signals.connect(self._announce_replaced_pages, signals.spider_closed)
        crawler.signals.connect(self._close, signals.engine_stopped)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        with exit_on_input_error(crawler):
            return cls(crawler)

    @classmethod
    def of(cls, crawler: Crawler) -> "Crawl":
        """Unlike `crawler.get_extension`, it works while later extensions are being made."""
        crawl: Crawl = vars(crawler)["tucuxi_crawl"]
        return crawl

    @cached_property
    def link_order(self) -> DepthOrder:
        return self.profile.link_order(self, self._crawler.settings)

    def visit_named_by(self, request: Request | None) -> Visit | None:
        """The visit of this request, or of the one that it was copied from."""
        return self._visits.get(request.meta.get(TOKEN, 0)) if request else None

    def visit_of(self, request: Request) -> Visit | None:
        """For a downloader middleware. None for a download that passed no scheduler, even a visit's copy."""
        visit = self._visits.get(request.meta.get(TOKEN, 0))
        return visit if visit and visit.request is request else None

    def visit_for(self, response: Response | Failure | None) -> Visit | None:
        return self.visit_named_by(getattr(response, "request", None))

    def pages_under_way(self) -> list[PageItem]:
        """Those that are fetched, but not yet stored."""
        return [visit.page for visit in self._visits.values() if visit.page]

    def begin_visit(self, visit: Visit) -> None:
        self._visits[visit.token] = visit
        visit.request.meta[TOKEN] = visit.token

    async def read_page(self, visit: Visit, response: Response) -> PageItem:
        """Raises one of PARSING_ERRORS."""
        return await self.parser.parse(visit.link, response, visit.extractors)

    def follow_links_of(self, visit: Visit, page: PageItem) -> None:
        """For a page that reaches no pipeline."""
        headers = [value.decode("latin-1") for value in page.response.headers.getlist("X-Robots-Tag")]
        _, nofollow = read_directives(headers + (page.part("robots_tags") or []), self.setup.agents)
        actions = ACTIONS.of(page) or {}  # of a crawl that is signed in
        links = [link for link in page.links if link not in actions]
        if self.arguments.follow and not self.arguments.warc and visit.policy.is_link and not nofollow:
            urls, refused = self.admission.filter_links(without_media(links))
            visit.refused |= refused | actions
            visit.links += self.link_order.rank(visit.link, page, urls)

    def end_visit(self, visit: Visit, result: internals.Result) -> None:
        """`result` is what the middlewares made of its request."""
        if not isinstance(result, Response):
            visit.page = None  # a middleware refused it after the parse
        if isinstance(result, Failure) and is_bug(result.value) and not visit.policy.is_spiders:
            logger.error("Error downloading %s", visit.request, exc_info=failure_to_exc_info(result))
            visit.defer_for(result.value)
        elif visit.state is None:
            visit.end(*verdict_on_result(result))
        try:
            for stage in self.final_stages:
                stage(visit)
        except Exception as error:
            logger.exception("Error processing %s", visit.link.url)
            visit.defer_for(error)
        if conclude := self.concluders.get(visit.kind):
            with self.writing():  # half a conclusion must not be stored
                conclude(visit)
        del self._visits[visit.token]
        if visit.release_memory:
            visit.release_memory()
        self.commit_visit(visit)

    def commit_visit(self, visit: Visit) -> None:
        """Stores its page, its links and the end of its lease, or none of them."""
        if self.error:
            return
        outcome = visit.outcome()
        with self.writing():
            self._store(visit, outcome.state)
            outcome.links = self.link_limits.sift(outcome.links, visit.link if visit.page else None)
            if self.frontier.is_shared:  # a kill between the two then costs a second fetch, and no page
                self.job.commit()
            self.frontier.finish(visit.lease, outcome)
            self._uncommitted += visit.state is State.FETCHED
            self._crawler.signals.send_catch_log(visit_stored, visit=visit, outcome=outcome)
        if self._uncommitted >= self._pages_per_commit:
            self.commit()

    def _follow_stored_links(self) -> Steps:
        is_crawling = self.arguments.follow and not self._crawler.settings.getbool(ONLY_MISSING)
        if is_crawling and not self.arguments.warc:
            yield from StoredLinks(self, self.parser, self.link_order).follow()

    def _store(self, visit: Visit, state: State) -> None:
        url, job = visit.link.url, self.job
        if visit.failure and state is not State.FORGOTTEN:
            prefix = visit.policy.failure_prefix
            earlier = job.failure(url) if self.arguments.refresh else None
            if not hides_answer(visit.failure, earlier and earlier.removeprefix(prefix)):
                job.add_failures([(url, f"{prefix}{visit.failure}")])
        elif state in (State.FETCHED, State.NO_PAGE) or visit.check:
            job.clear_failure(url)
        if visit.refused:
            job.add_failures(visit.refused.items())
        if visit.redirected_to:
            job.add_redirect(url, visit.redirected_to)
        elif state is State.FAILED:
            job.remove_redirect(url)
        if visit.items and visit.state is not State.DEFERRED:  # or the next run makes them again
            job.add_items(visit.items)
        change = None
        if visit.change and state not in (State.WAITING, State.DEFERRED):
            old = job.page(url)  # another visit may have replaced it meanwhile
            change = job.history.add_change(visit.change._replace(old_page=old and old.id))
        if visit.check:
            job.history.set_check(url, visit.check)
            job.suspects.remove_doubt(url)
        elif visit.doubt and not change:
            job.suspects.add_doubt(url, visit.doubt)
        if page := visit.stored_page:
            content = page.content if self.arguments.content else None
            visit.page_id = job.add_page(
                page.row() | {"url": url, "parent": visit.link.parent}, content, page.signs
            )
            if change:
                job.history.set_new_page(change, visit.page_id)
        if (page := visit.page) and (page.noindex or page.nofollow) and (change or state is State.FETCHED):
            unfollowed = page.valid_links() if page.nofollow else []
            job.set_directives(
                url, Directives(page.noindex, page.nofollow), unfollowed, is_seed=visit.is_seed
            )
        if visit.state is State.FETCHED and visit.page:
            if visit.records:
                visit.records.store(job, url)
            if visit.page.edges:
                job.add_links(url, visit.page.edges)

    def _announce_replaced_pages(self) -> None:
        if not self.error and self.job.count_replaced_pages() != self._replaced_before:
            self._crawler.signals.send_catch_log(pages_replaced)

    def _close(self) -> None:
        self.final_counts = self.frontier.link_counts()
        self.parser.close()
        self.job.close()
        if self._worker:
            self._worker.leave()
