"""What kind of crawl a spider makes, as the add-on has worked it out."""

from abc import ABC, abstractmethod
from typing import TYPE_CHECKING

from scrapy.crawler import Crawler

from tucuxi_scrapy.crawling.arguments import Arguments

if TYPE_CHECKING:
    from tucuxi_scrapy.crawling.crawl import Crawl
    from tucuxi_scrapy.crawling.profiles import Profile


class CrawlSetup(ABC):
    profile_name: str
    profile: "type[Profile]"
    arguments: Arguments
    is_external: bool  # the spider was written without Tucuxi, and finds its own links
    agents: tuple[str, ...]  # the names by which robots.txt addresses this crawler, the best first
    crawl: "Crawl"  # once its extension has been made

    @abstractmethod
    def feeds_page(self, callback: object) -> bool:
        """Whether a request's callback does no more than yield the page."""

    @staticmethod
    def of(crawler: Crawler) -> "CrawlSetup":
        setup = crawler.get_addon(CrawlSetup)  # type: ignore[type-abstract]
        assert setup is not None
        return setup
