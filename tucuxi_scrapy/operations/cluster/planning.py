"""Checks a cluster's arguments before any of its processes starts."""

from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from scrapy.crawler import Crawler
from scrapy.settings import Settings
from scrapy.spiderloader import get_spider_loader

from tucuxi_scrapy.crawling.standalone.running import check_spider
from tucuxi_scrapy.crawling.startup.arguments import Arguments
from tucuxi_scrapy.crawling.startup.resuming import continuing, scoring_facts_of
from tucuxi_scrapy.crawling.startup.scrapy_settings import uses_redis
from tucuxi_scrapy.crawling.startup.setup import CrawlSetup
from tucuxi_scrapy.errors import InputError
from tucuxi_scrapy.job.naming import default_cluster, default_folders
from tucuxi_scrapy.operations.cluster.servers import check_installed
from tucuxi_scrapy.operations.cluster.workers import JOBS, Cluster
from tucuxi_scrapy.utils.processes import cores
from tucuxi_scrapy.web.auth.credentials import without_logins

MAX_WORKERS = 256


def plan_cluster(
    spider: str, arguments: Mapping[str, str], workers: int | None, settings: Settings
) -> Cluster:
    """By default it has one worker for each core."""
    size = cores() if workers is None else workers
    if not 1 <= size <= MAX_WORKERS:
        raise InputError(f"There cannot be {size} workers; give a number from 1 to {MAX_WORKERS}.")
    if uses_redis(settings):
        raise InputError("A cluster has its own Redis; to join another, use `tucuxi crawl` with REDIS_URL.")
    check_installed()
    return Cluster(_folder(spider, arguments, settings), spider, size)


def _folder(name: str, given: Mapping[str, str], settings: Settings) -> Path:
    """Reads the arguments and their files, so that a mistake in them starts nothing."""
    loader = get_spider_loader(settings)
    check_spider(name, loader.list())
    crawler = Crawler(loader.load(name), settings)
    crawler.spider = crawler.spidercls.from_crawler(crawler, **given)
    crawler.addons.load_settings(crawler.settings)
    arguments = CrawlSetup.of(crawler).arguments
    if without_logins(given.get("seeds", "")) != given.get("seeds", ""):
        raise InputError("scrapyd would log the password in the argument seeds; put the seeds in a file.")
    for folder in [arguments.job] if arguments.job else default_folders(f"{name}-cluster"):
        if stored := next(filter(None, map(scoring_facts_of, folder.glob(JOBS))), None):
            resumed = continuing(arguments, stored)
            with suppress(InputError):  # which is raised below, unless it was another command's
                if _named(name, resumed) == folder:
                    return folder
    return _named(name, arguments)


def _named(spider: str, arguments: Arguments) -> Path:
    facts = [arguments.fixed_facts(), arguments.identifying_facts()]
    return arguments.job or default_cluster(spider, facts)
