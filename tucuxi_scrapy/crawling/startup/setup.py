"""What kind of crawl a spider makes, as the add-on has worked it out, and whether its components fit."""

import os
import sys
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from scrapy.crawler import Crawler
from scrapy.settings import BaseSettings
from scrapy.utils.conf import build_component_list
from scrapy.utils.misc import load_object

from tucuxi_scrapy.crawling.startup import defaults
from tucuxi_scrapy.crawling.startup.arguments import Arguments
from tucuxi_scrapy.errors import InputError
from tucuxi_scrapy.items import COLUMNS
from tucuxi_scrapy.utils.terminal import printable

if TYPE_CHECKING:
    from tucuxi_scrapy.crawling.profiles import Profile

FROM_PARSER = {*COLUMNS, "text", "blocks", "links", "anchors"}
_ONLY_IF_DECLARED = {"chains", "embedding"}  # a pipeline that says nothing may set any other field


@contextmanager
def exit_on_input_error(crawler: Crawler) -> Iterator[None]:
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
    inherited: str  # says which options this run takes from its job or a manifest, if any
    is_external: bool  # the spider was written without Tucuxi, and finds its own links
    agents: tuple[str, ...]  # the names by which robots.txt addresses this crawler, the best first
    turned_off: set[str]  # the names of the downloader middlewares that the project set to None

    @property
    @abstractmethod
    def has_own_callback(self) -> bool:
        """Whether the spider does something of its own with its seeds' responses."""

    @abstractmethod
    def yields_page(self, callback: object) -> bool:
        """Whether a request's callback does no more than yield the page."""

    @staticmethod
    def of(crawler: Crawler) -> "CrawlSetup":
        setup = crawler.get_addon(CrawlSetup)  # type: ignore[type-abstract]
        assert setup is not None
        return setup


def check_required(arguments: Arguments, settings: BaseSettings) -> None:
    _require(defaults.REQUIRED, settings, "A crawl cannot run")
    if arguments.follow and not arguments.warc:
        _require(defaults.REQUIRED_TO_FOLLOW, settings, "A crawl cannot follow links")


def _require(required: dict[str, list[str]], settings: BaseSettings, problem: str) -> None:
    for table, paths in required.items():
        classes = [each for each in _components(settings, table) if isinstance(each, type)]
        for base in map(load_object, paths):
            if not any(issubclass(each, base) for each in classes):
                raise InputError(f"{problem} without {base.__name__}; put it or a subclass in {table}.")


def check_stages(setup: CrawlSetup, settings: BaseSettings) -> set[str]:
    """Returns all that is needed."""
    provided, needed, has_undeclared = set(FROM_PARSER), set[str](), False
    for pipeline in _components(settings, "ITEM_PIPELINES"):
        needs = set(
            pipeline.needs_in(setup) if hasattr(pipeline, "needs_in") else getattr(pipeline, "needs", ())
        )
        for name in sorted(needs - provided):
            if name in _ONLY_IF_DECLARED or not has_undeclared:
                raise InputError(
                    f"{pipeline.__name__} needs the page's {name}, which no earlier pipeline provides; "
                    "put one that does before it in ITEM_PIPELINES, or take it out."
                )
        needed |= needs
        provided.update(getattr(pipeline, "provides", ()))
        has_undeclared |= not hasattr(pipeline, "provides")
    return needed


def _components(settings: BaseSettings, table: str) -> list[Any]:
    try:
        paths = build_component_list(settings.get_component_priority_dict_with_base(table))
        return [load_object(path) for path in paths]
    except (ImportError, NameError, ValueError) as error:
        raise InputError(f"Cannot load a component ({error}); check {table}.") from None
