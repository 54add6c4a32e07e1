"""Runs a crawl from a command."""

import asyncio
import logging
import threading
from collections.abc import Callable
from typing import Any

from scrapy import Spider, signals
from scrapy.crawler import AsyncCrawlerProcess, Crawler
from scrapy.settings import SETTINGS_PRIORITIES, Settings

from tucuxi_scrapy.crawling.crawl import Crawl
from tucuxi_scrapy.errors import InputError, TucuxiError
from tucuxi_scrapy.utils.processes import reduce_garbage_collection


class _CrawlerProcess(AsyncCrawlerProcess):
    async def stop(self) -> None:
        """Scrapy does not wait for a crawl that is still opening, which would end as if killed."""
        while any(crawler.crawling and not crawler.engine.running for crawler in self.crawlers):
            await asyncio.sleep(0.01)
        await super().stop()


def run_crawl(
    settings: Settings,
    spider: type[Spider] | str,
    opened: Callable[..., None] | None = None,
    /,
    **arguments: Any,
) -> Crawler:
    """Crawls to the end, and raises what stopped the crawl from starting or from storing its pages.

    `opened` receives the signal `spider_opened`.
    """
    process = _quiet_process(settings)
    if isinstance(spider, str):
        check_spider(spider, process.spider_loader.list())
    crawler = process.create_crawler(spider)
    vars(crawler)["reports_errors"] = True
    task = process.crawl(crawler, **arguments)
    crawler.signals.connect(reduce_garbage_collection, signals.engine_started)
    if opened:
        crawler.signals.connect(opened, signals.spider_opened)
    process.start(install_signal_handlers=threading.current_thread() is threading.main_thread())
    if not task.done():  # a second Ctrl-C
        raise KeyboardInterrupt
    if error := task.exception() or Crawl.of(crawler).error:
        raise error
    if any(name.startswith("feedexport/failed_count") for name in crawler.stats.get_stats()):
        raise TucuxiError("A feed could not be stored; the log says why, and `tucuxi export` has its rows.")
    return crawler


def check_spider(name: str, names: list[str]) -> None:
    if name not in names:
        raise InputError(f"There is no spider {name!r}; use one of {', '.join(sorted(names))}.")


def _quiet_process(settings: Settings) -> AsyncCrawlerProcess:
    """Scrapy's own account of its versions, components and stats is shown only if a log level is given."""
    if (settings.getpriority("LOG_LEVEL") or 0) > SETTINGS_PRIORITIES["project"]:
        return _CrawlerProcess(settings)
    logging.disable(logging.INFO)
    process = _CrawlerProcess(settings)
    logging.disable(logging.NOTSET)
    logging.getLogger("scrapy").setLevel(logging.WARNING)
    return process
