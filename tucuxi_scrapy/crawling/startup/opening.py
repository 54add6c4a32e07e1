"""Opens the job of a crawl, new or resumed, and its frontier."""

import os
import secrets
import sqlite3
from typing import TYPE_CHECKING, NamedTuple
from urllib.request import getproxies

from scrapy.crawler import Crawler
from scrapy.settings import BaseSettings

from tucuxi_scrapy.crawling.refresh.imported_scope import add_imported_folders
from tucuxi_scrapy.crawling.refresh.private_hosts import require_named_host
from tucuxi_scrapy.crawling.startup.arguments import (
    GIVEN_TOPIC_FACT,
    Arguments,
    FocusedArguments,
    WrapperArguments,
)
from tucuxi_scrapy.crawling.startup.scrapy_settings import secret_files, uses_redis
from tucuxi_scrapy.crawling.startup.setup import CrawlSetup
from tucuxi_scrapy.crawling.startup.stored_settings import ONLY_MISSING
from tucuxi_scrapy.crawling.startup.stored_setup import IMPORTED_FACT, store_setup
from tucuxi_scrapy.errors import InputError
from tucuxi_scrapy.frontier.base import Frontier
from tucuxi_scrapy.frontier.sqlite import SqliteFrontier
from tucuxi_scrapy.job.database import PRIVATE_FACT
from tucuxi_scrapy.job.naming import SEEDS_TAKEN_FACT, default_job, seeds_added_at, with_added
from tucuxi_scrapy.job.writer import JobWriter, write_failure
from tucuxi_scrapy.tables.output import OTHERS, keep_outputs_private
from tucuxi_scrapy.web.seeds.model import Seeds
from tucuxi_scrapy.web.seeds.scope import Scope

if TYPE_CHECKING:
    from tucuxi_scrapy.crawling.startup.workers import Worker

PROXIED_FACT = "proxied"  # the schemes for which the latest run had a proxy, whose URL may be secret


class OpenedJob(NamedTuple):
    job: JobWriter
    frontier: Frontier
    scope: Scope
    worker: "Worker | None"


def open_job(crawler: Crawler, setup: CrawlSetup) -> OpenedJob:
    """Input files are read first, so that a mistake in one leaves no job behind."""
    assert crawler.spider is not None
    arguments, settings, worker = setup.arguments, crawler.settings, None
    if uses_redis(settings) and arguments.warc:
        raise InputError("Workers cannot read WARC files; leave out REDIS_URL and REDIS_HOST.")
    is_import = bool(arguments.warc_files.sources)
    if not (arguments.seeds or arguments.manifest) and uses_redis(settings):
        arguments.seed_list = Seeds()
    scope = arguments.make_scope(arguments.seed_list)
    fixed = {"profile": setup.profile_name} | arguments.fixed_facts()
    facts = arguments.current_facts() | {"finished": False}
    if uses_redis(settings):
        from tucuxi_scrapy.crawling.startup.workers import Worker

        worker = Worker(crawler, arguments, fixed)
    crawl_id = worker.crawl_id if worker else None
    scrapyd_id = getattr(crawler.spider, "_job", None)
    command = [fixed, arguments.identifying_facts() | {"finished": False}, crawl_id]
    job = (
        JobWriter(arguments.job)
        if arguments.job
        else default_job(crawler.spider.name, command, scrapyd_id, setup.unfinished_job)
    )
    if settings.getbool("COOKIES_ENABLED"):
        job.folder.chmod(0o700)  # it will hold sessions, and perhaps a login form
    try:
        _check_frontier(job, crawl_id)
        if settings.getbool("HTTPPROXY_ENABLED") and not arguments.warc:
            _check_proxies(job)
        if job.is_private or _signs_in(arguments, settings):
            _make_private(job)
        if is_import:
            job.set_fact(IMPORTED_FACT, True)
        if isinstance(arguments, WrapperArguments) and not worker:
            from tucuxi_scrapy.crawling.startup.new_wrapper import take_wrapper

            take_wrapper(job, arguments.learned_wrapper)
        job.fix_facts(fixed)
        if not settings.getbool(ONLY_MISSING):
            store_setup(job, crawler.spider, arguments, settings)
            if isinstance(arguments, FocusedArguments) and arguments.topic_as_given:
                job.set_fact(GIVEN_TOPIC_FACT, arguments.topic_as_given)
            job.set_fact(SEEDS_TAKEN_FACT, seeds_added_at(job.folder))
            for name, value in facts.items():
                job.set_fact(name, value)
        frontier: Frontier = worker.frontier if worker else SqliteFrontier(job.frontier_connection)
        frontier.max_pages = arguments.page_limit
        scope.set_seeds(with_added(arguments.seed_list, job.folder))
        if not arguments.warc:
            add_imported_folders(scope, job)
        if arguments.refresh:
            require_named_host(job, scope.seeds)
        if not worker:  # which keeps those of all workers
            job.set_seeds(scope.seeds)
        job.commit()
    except sqlite3.OperationalError as error:
        raise write_failure(job.folder, error) from None
    return OpenedJob(job, frontier, scope, worker)


def _signs_in(arguments: Arguments, settings: BaseSettings) -> bool:
    files = arguments.cookies_file or arguments.headers_file or secret_files(settings)
    return bool(files or arguments.seed_list.credentials)


def _make_private(job: JobWriter) -> None:
    job.folder.chmod(0o700)
    job.set_fact(PRIVATE_FACT, True)
    keep_outputs_private()
    os.umask(os.umask(OTHERS) | OTHERS)  # for what Scrapy's and the project's own pipelines write


def _check_proxies(job: JobWriter) -> None:
    """A run in another terminal would show sites the address that a proxy has hidden."""
    proxies = getproxies()
    for scheme in job.fact(PROXIED_FACT, []):
        name = f"{scheme}_proxy"
        if scheme not in proxies and name not in map(str.lower, os.environ):
            raise InputError(
                f"{job.folder} was crawled through a proxy; "
                f"set {name} again, or set it to nothing ({name}=) to go on without."
            )
    job.set_fact(PROXIED_FACT, [scheme for scheme in ("http", "https") if scheme in proxies])


def _check_frontier(job: JobWriter, crawl_id: str | None) -> None:
    """A job's pages make sense only beside the frontier that led to them."""
    if job.fact("profile") and (before := job.fact("shared")) != crawl_id:
        if not before:
            problem = "was made without Redis; leave out REDIS_URL and REDIS_HOST"
        elif not crawl_id:
            problem = "is a worker's job; add -s REDIS_URL=… as before"
        else:
            problem = "belongs to a crawl that is not in this Redis; restore its data"
        raise InputError(f"{job.folder} {problem}, or name a new job.")
    if crawl_id:
        job.set_fact("shared", crawl_id)
        job.set_fact("worker", job.fact("worker") or secrets.token_hex(8))
