"""Keeps a page's links, ranks those that are to be followed, and lets the strategy learn."""

from scrapy.crawler import Crawler

from tucuxi_scrapy.crawling.arguments import FocusedArguments, WrapperArguments
from tucuxi_scrapy.crawling.components import Component, Stage
from tucuxi_scrapy.crawling.crawl import visit_settled
from tucuxi_scrapy.crawling.visit import Visit
from tucuxi_scrapy.frontier.base import Link, Outcome, State
from tucuxi_scrapy.items import PageItem
from tucuxi_scrapy.strategies import learned
from tucuxi_scrapy.strategies.base import by_depth
from tucuxi_scrapy.strategies.records import RecordsFirst
from tucuxi_scrapy.strategies.sites import stay_on
from tucuxi_scrapy.web.formats.headers import header_references
from tucuxi_scrapy.web.html import resolve
from tucuxi_scrapy.web.media import without_media

COPY_EVERY = 1024  # visits between copies of the lessons, for a job that is killed and never resumed


class EdgesPipeline(Stage):
    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        arguments = self.crawl.arguments
        focused = isinstance(arguments, FocusedArguments) and arguments.follow
        self._guide = _Guide(crawler) if focused else None
        self._records_first = None
        if isinstance(arguments, WrapperArguments):
            self._records_first = RecordsFirst(self.crawl.frontier, arguments.learned_wrapper.example_urls)
        # A strategy ranks links by what a page says of them, and it says nothing of its stylesheets.
        self._all_links = crawler.settings.getbool("TUCUXI_ALL_LINKS") and not focused

    async def process_page(self, item: PageItem) -> None:
        visit = item.visit
        if visit.nofollow or not (read := visit.page or visit.document):
            return
        visit.edges = read.links
        if self.crawl.arguments.follow:
            leads = self._leads(item)
            urls = self._sift(
                visit, without_media([*dict.fromkeys(read.links + leads)] if leads else read.links)
            )
            visit.links += self._rank(visit, urls)
            if visit.document and visit.document.sitemaps:
                visit.add_sitemaps(self._sift(visit, visit.document.sitemaps))

    def _rank(self, visit: Visit, urls: list[str]) -> list[Link]:
        if self._records_first:
            with self.crawl.writing():
                self._records_first.learn(
                    visit.link.url, gave_records=bool(visit.harvest and visit.harvest.rows)
                )
            return self._records_first.rank(visit.link, urls)
        return self._guide.rank(visit, urls) if self._guide else by_depth(visit.link, urls)

    def _leads(self, item: PageItem) -> list[str]:
        """The URLs that are followed, but are no edges."""
        visit = item.visit
        leads = visit.document.leads if visit.document else []
        if not self._all_links:
            return leads
        named = resolve(header_references(item.response.headers), item.url)
        return named + visit.resources + leads

    def _sift(self, visit: Visit, urls: list[str]) -> list[str]:
        admitted, refused = self.crawl.admission.sift(urls, visit.link.depth + 1)
        visit.refused |= refused
        return admitted

    def close_spider(self) -> None:
        if self._guide:
            with self.crawl.writing():
                self._guide.copy_lessons()


class _Guide(Component):
    """Joins a focused crawl to its strategy."""

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        arguments, frontier = self.crawl.arguments, self.crawl.frontier
        assert isinstance(arguments, FocusedArguments)
        if arguments.learned:
            learned.inherit(learned.read_learned(arguments.learned, arguments.strategy), frontier)
        make = arguments.strategy_class(crawler.settings)
        self._strategy = make(frontier, arguments, arguments.scorer.affinity, arguments.least_score)
        self._options = arguments
        self._visits = 0
        crawler.signals.connect(self._settled, visit_settled)

    def rank(self, visit: Visit, urls: list[str]) -> list[Link]:
        parent = visit.findings["analysis"].as_parent(visit.link, visit.findings["relevance"])
        return self._strategy.rank(parent, urls)

    def copy_lessons(self) -> None:
        self.crawl.job.set_fact(
            learned.FACT, learned.copy_learned(self.crawl.frontier, self._options.strategy)
        )

    def _settled(self, visit: Visit, outcome: Outcome) -> None:
        """Runs in the transaction that stores the page, so a kill neither loses nor repeats a lesson."""
        if not visit.is_plain or outcome.state not in (State.FETCHED, State.FAILED):
            return
        relevance = visit.findings.get("relevance")
        with self.crawl.writing():
            self._strategy.learn(visit.link, relevance.score if relevance else 0.0)
            if self._options.mode == "site":
                stay_on(visit.lease.host, self.crawl.frontier)
            self._visits += 1
            if self._visits.bit_count() == 1 or self._visits % COPY_EVERY == 0:
                self.copy_lessons()
