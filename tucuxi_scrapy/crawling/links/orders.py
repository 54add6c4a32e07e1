"""How each profile ranks the links of a page, and learns from it."""

from collections.abc import Mapping

from scrapy.settings import BaseSettings

from tucuxi_scrapy.crawling.startup.arguments import FocusedArguments, WrapperArguments
from tucuxi_scrapy.crawling.state import CrawlState
from tucuxi_scrapy.crawling.visit import Visit
from tucuxi_scrapy.errors import InputError
from tucuxi_scrapy.frontier.base import Link, State
from tucuxi_scrapy.items import PageItem
from tucuxi_scrapy.strategies import learned
from tucuxi_scrapy.strategies.base import Parent, stay_on
from tucuxi_scrapy.strategies.records import RecordsFirst
from tucuxi_scrapy.web.html.page import NO_ANCHOR, Anchor

MAIN_NOUNS = 25
COPY_EVERY = 1024  # visits between copies of what was learned, for a job that is killed and never resumed


class DepthOrder:
    """Breadth-first, or as DEPTH_PRIORITY says. Where pages have scores, the links of the best go first."""

    needs: tuple[str, ...] = ()

    def __init__(self, crawl: CrawlState, settings: BaseSettings) -> None:
        self.crawl = crawl
        self._depth_priority = settings.getint("DEPTH_PRIORITY") or 1

    @classmethod
    def check(cls, settings: BaseSettings) -> None:
        if settings.getint("DEPTH_PRIORITY") and cls is not DepthOrder:
            raise InputError("DEPTH_PRIORITY has no place in this profile's order of links; set it to 0.")

    def rank(self, link: Link, page: PageItem, urls: list[str]) -> list[Link]:
        depth, source = link.depth + 1, link.url
        priority = -depth * self._depth_priority if page.score is None else page.score
        return [Link(url, priority, depth, source) for url in urls]

    def rank_stored(self, link: Link, page: PageItem, urls: list[str]) -> list[Link]:
        """For more links of a page that has been ranked, and learned from, before."""
        return self.rank(link, page, urls)

    def rank_listed(self, link: Link, anchors: dict[str, Anchor]) -> list[Link]:
        """For the URLs in a sitemap or feed that is a seed, which has no score."""
        return self.rank(link, PageItem(link.url), list(anchors))

    def learn(self, visit: Visit) -> None:
        """Runs in the transaction that stores the page, so a kill neither loses nor repeats it."""

    def reconsider(self, scores: Mapping[str, float]) -> None:
        """Called with the scores of the latest pages, by URL, once they have been worked out again."""

    def save(self) -> None:
        """Keeps in the job what another crawl may start from."""


class RecordsOrder(DepthOrder):
    def __init__(self, crawl: CrawlState, settings: BaseSettings) -> None:
        super().__init__(crawl, settings)
        assert isinstance(crawl.arguments, WrapperArguments)
        self._order = RecordsFirst(crawl.frontier, crawl.arguments.learned_wrapper.example_urls)

    def rank(self, link: Link, page: PageItem, urls: list[str]) -> list[Link]:
        if page.score is None:
            with self.crawl.writing():
                self._order.learn(link.url, gave_records=bool(page.records and page.records.rows))
        return self.rank_stored(link, page, urls)

    def rank_stored(self, link: Link, page: PageItem, urls: list[str]) -> list[Link]:
        return self._order.rank(link, urls) if page.score is None else super().rank(link, page, urls)

    def rank_listed(self, link: Link, anchors: dict[str, Anchor]) -> list[Link]:
        return self._order.rank(link, list(anchors))


class TopicOrder(DepthOrder):
    """The order of the strategy that the arguments name."""

    needs = ("score", "anchors")

    def __init__(self, crawl: CrawlState, settings: BaseSettings) -> None:
        super().__init__(crawl, settings)
        assert isinstance(crawl.arguments, FocusedArguments)
        self._options = options = crawl.arguments
        if options.learned:
            learned.inherit(learned.read_learned(options.learned, options.strategy), crawl.frontier)
        self._strategy = options.make_strategy(
            crawl.frontier, options.page_scorer, options.least_score, settings
        )
        self._visits = 0

    def rank(self, link: Link, page: PageItem, urls: list[str]) -> list[Link]:
        return self._strategy.rank(as_parent(link, page, urls), urls)

    def rank_listed(self, link: Link, anchors: dict[str, Anchor]) -> list[Link]:
        """The user chose the list, so it counts as just relevant."""
        return self._strategy.rank(Parent(link, self._options.least_score, anchors), list(anchors))

    def learn(self, visit: Visit) -> None:
        if visit.state not in (State.FETCHED, State.FAILED):
            return
        self._strategy.learn(visit.link, (visit.page and visit.page.score) or 0.0)
        if self._options.mode == "site":
            stay_on(visit.lease.host, self.crawl.frontier)
        self._visits += 1
        if self._visits.bit_count() == 1 or self._visits % COPY_EVERY == 0:
            self.save()

    def reconsider(self, scores: Mapping[str, float]) -> None:
        self._strategy.reconsider(scores)

    def save(self) -> None:
        self.crawl.job.set_fact(
            learned.FACT, learned.copy_learned(self.crawl.frontier, self._options.strategy)
        )


def as_parent(link: Link, page: PageItem, urls: list[str]) -> Parent:
    chains = page.chains
    nouns = chains.words[(-chains.weights).argsort()[:MAIN_NOUNS]].tolist() if chains else []
    anchors = dict.fromkeys(urls, NO_ANCHOR) | page.anchors  # a pipeline may have added links
    score = min(max(page.score or 0.0, 0.0), 1.0)
    is_off = bool(page.features and not len(page.features.vector) and page.kind != "listing")
    return Parent(link, score, anchors, page.language or "en", nouns, page.concepts, is_off)
