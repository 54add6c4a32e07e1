"""What kind of crawl a spider makes, as the add-on has worked it out."""

import os
import sys
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from scrapy.crawler import Crawler

from tucuxi_scrapy.crawling.arguments import Arguments
from tucuxi_scrapy.errors import InputError
from tucuxi_scrapy.utils.terminal import printable

if TYPE_CHECKING:
    from tucuxi_scrapy.crawling.crawl import Crawl
    from tucuxi_scrapy.crawling.profiles import Profile


@contextmanager
def refusing_in_one_sentence(crawler: Crawler) -> Iterator[None]:
    """Scrapy's own commands would show a mistake in the input as a traceback."""
    try:
        yield
    except InputError as error:
        if getattr(crawler, "reports_errors", False) or "scrapy.cmdline" not in sys.modules:
            raise
        print(printable(str(error)), file=sys.stderr, flush=True)
        os._exit(error.exit_status)  # SystemExit would be logged by the event loop


class CrawlSetup(ABC):
    profile_name: str
    profile: "type[Profile]"
    arguments: Arguments
    unfinished_job: Path | None  # that the same command left, if it names no job
    is_external: bool  # the spider was written without Tucuxi, and finds its own links
    agents: tuple[str, ...]  # the names by which robots.txt addresses this crawler, the best first
    turned_off: set[str]  # the names of the downloader middlewares that the project set to None
    crawl: "Crawl"  # once its extension has been made

    @abstractmethod
    def feeds_page(self, callback: object) -> bool:
        """Whether a request's callback does no more than yield the page."""

    @staticmethod
    def of(crawler: Crawler) -> "CrawlSetup":
        setup = crawler.get_addon(CrawlSetup)  # type: ignore[type-abstract]
        assert setup is not None
        return setup
