import argparse
import shlex
import signal
import sys
import time
from pathlib import Path
from typing import TYPE_CHECKING

from scrapy.exceptions import UsageError

from tucuxi_scrapy.commandline import base
from tucuxi_scrapy.errors import InputError, TucuxiError
from tucuxi_scrapy.utils.terminal import counted, printable, still_waiting

if TYPE_CHECKING:
    from tucuxi_scrapy.operations.cluster.workers import Cluster

MAX_WORKERS = 256
LOG_SECONDS = 10


class Command(base.Command):
    """Crawl on all of this machine's cores, with Redis, scrapyd and a worker for each."""

    def syntax(self) -> str:
        return "SPIDER -a NAME=VALUE... [--workers N]"

    def add_options(self, parser: argparse.ArgumentParser) -> None:
        super().add_options(parser)
        base.add_arguments(parser, "an argument of the crawl; job is the folder for the whole cluster")
        parser.add_argument("--workers", type=int, metavar="N", help="how many (default: one for each core)")

    def perform(self, args: list[str], opts: argparse.Namespace) -> None:
        if sys.platform == "win32":
            raise TucuxiError("Redis does not run on Windows; run the cluster under WSL.")
        from tucuxi_scrapy.operations.cluster.servers import check_installed
        from tucuxi_scrapy.operations.cluster.workers import Cluster
        from tucuxi_scrapy.utils.processes import cores

        if len(args) != 1:
            raise UsageError("name one spider, and put -a before each of its arguments")
        size = cores() if opts.workers is None else opts.workers
        if not 1 <= size <= MAX_WORKERS:
            raise InputError(f"There cannot be {size} workers; give a number from 1 to {MAX_WORKERS}.")
        if self.settings.get("REDIS_URL"):
            raise InputError(
                "A cluster has its own Redis; to join another, use `tucuxi crawl` with REDIS_URL."
            )
        check_installed()
        arguments = dict(opts.arguments)
        cluster = Cluster(self._folder(args[0], arguments), args[0], size)
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            signal.signal(number, signal.default_int_handler)
        _say(f"Starting Redis, scrapyd and {size} workers in {cluster.folder}")
        try:
            with cluster.running(arguments, [f"TUCUXI_PROCESSES={max(1, cores() // size)}", *opts.set]):
                _watch(cluster)
        except KeyboardInterrupt:
            _summarise(cluster)
            _say("Stopped. To go on, repeat the command.")
            raise
        _conclude(cluster)

    def _folder(self, name: str, given: dict[str, str]) -> Path:
        """Reads the arguments and their files, so that a mistake in them starts nothing."""
        from scrapy.crawler import Crawler
        from scrapy.spiderloader import get_spider_loader

        from tucuxi_scrapy.addon import Addon
        from tucuxi_scrapy.crawling.running import check_spider
        from tucuxi_scrapy.job.naming import default_cluster

        loader = get_spider_loader(self.settings)
        check_spider(name, loader.list())
        crawler = Crawler(loader.load(name), self.settings)
        crawler.spider = crawler.spidercls.from_crawler(crawler, **given)
        arguments = Addon(crawler).arguments
        facts = [arguments.fixed_facts(), arguments.current_facts()]
        return arguments.job or default_cluster(name, facts)


def _watch(cluster: "Cluster") -> None:
    from rich.console import Console
    from rich.live import Live
    from rich.text import Text

    from tucuxi_scrapy.job.status_text import headline

    console, logged = Console(stderr=True), time.monotonic()
    with Live(console=console, auto_refresh=False, transient=True) as live:
        while cluster.is_busy():
            if console.is_terminal:
                live.update(Text(headline(cluster.status()), "bold"), refresh=True)
            elif time.monotonic() - logged >= LOG_SECONDS:
                logged = time.monotonic()
                _say(headline(cluster.status()))
            time.sleep(0.5)


def _conclude(cluster: "Cluster") -> None:
    from tucuxi_scrapy.job.naming import FINISHED

    status, failures = cluster.status(), cluster.failures()
    if status.pages:
        _summarise(cluster)
    for log, error in failures.items():
        raise TucuxiError(f"A worker failed (see {log}): {error}")
    if status.state == "finished":
        (cluster.folder / FINISHED).touch()
    if not status.fetched:
        raise TucuxiError(f"No page was fetched; for the causes: tucuxi export {_jobs(cluster)} failures")
    if status.queued:
        job = shlex.quote(str(cluster.folder))
        more = " and a higher max_pages" if status.state == "finished" else ""
        _say(f"{still_waiting(status.queued)} To go on, repeat the command with -a job={job}{more}.")


def _summarise(cluster: "Cluster") -> None:
    status = cluster.status()
    relevant = "" if status.relevant is None else f", {status.relevant:,} of them relevant"
    pages = counted(status.pages, "page")
    _say(f"{pages}{relevant}. To get them: tucuxi export {_jobs(cluster)} pages -o pages.csv")


def _jobs(cluster: "Cluster") -> str:
    from tucuxi_scrapy.operations.cluster.workers import JOBS

    return f"{shlex.quote(str(cluster.folder))}/{JOBS}"


def _say(line: str) -> None:
    print(printable(line), file=sys.stderr)
