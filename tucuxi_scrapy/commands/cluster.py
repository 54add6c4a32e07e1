import argparse
import shlex
import signal
import sys
import time
from typing import TYPE_CHECKING

from scrapy.exceptions import UsageError

from tucuxi_scrapy.commandline import base
from tucuxi_scrapy.errors import TucuxiError
from tucuxi_scrapy.utils.shell import command_line
from tucuxi_scrapy.utils.terminal import counted, printable, still_waiting

if TYPE_CHECKING:
    from tucuxi_scrapy.operations.cluster.workers import Cluster

LOG_SECONDS = 10


class Command(base.Command):
    """Crawl on all of this machine's cores, with Redis, scrapyd and a worker for each."""

    usage = "SPIDER -a NAME=VALUE... [--workers N]"

    def add_options(self, parser: argparse.ArgumentParser) -> None:
        super().add_options(parser)
        base.add_arguments(parser, "an argument of the crawl; job is the folder for the whole cluster")
        parser.add_argument("--workers", type=int, metavar="N", help="how many (default: one for each core)")

    def perform(self, args: list[str], opts: argparse.Namespace) -> None:
        if sys.platform == "win32":
            raise TucuxiError("Redis does not run on Windows; run the cluster under WSL.")
        from tucuxi_scrapy.operations.cluster.planning import plan_cluster

        if len(args) != 1:
            raise UsageError("name one spider, and put -a before each of its arguments")
        arguments = dict(opts.arguments)
        cluster = plan_cluster(args[0], arguments, opts.workers, self.settings)
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            signal.signal(number, signal.default_int_handler)
        _print_note(f"Starting Redis, scrapyd and {cluster.size} workers in {cluster.folder}")
        try:
            with cluster.running(arguments, opts.set):
                _show_progress(cluster)
        except KeyboardInterrupt:
            _summarise(cluster)
            _print_note("Stopped. To go on, repeat the command.")
            raise
        _report_end(cluster)


def _show_progress(cluster: "Cluster") -> None:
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
                _print_note(headline(cluster.status()))
            time.sleep(0.5)


def _report_end(cluster: "Cluster") -> None:
    from tucuxi_scrapy.job.status import OUT_OF_TIME
    from tucuxi_scrapy.job.status_text import TIME_IS_UP

    status, failures = cluster.status(), cluster.failures()
    if status.pages:
        _summarise(cluster)
    for log, error in failures.items():
        raise TucuxiError(f"A worker failed (see {log}): {error}")
    if status.reason == OUT_OF_TIME:
        _print_note(TIME_IS_UP)
    elif not status.fetched:
        raise TucuxiError(f"No page was fetched; for the causes: {_export_command(cluster)} failures")
    if status.queued:
        job = shlex.quote(str(cluster.folder))
        more = " and a higher max_pages" if status.state == "finished" else ""
        _print_note(f"{still_waiting(status.queued)} To go on, repeat the command with -a job={job}{more}.")


def _summarise(cluster: "Cluster") -> None:
    status = cluster.status()
    relevant = "" if status.relevant is None else f", {status.relevant:,} of them relevant"
    pages = counted(status.pages, "page")
    _print_note(f"{pages}{relevant}. To get them: {_export_command(cluster)} pages -o pages.csv")


def _export_command(cluster: "Cluster") -> str:
    """Up to its table. The shell expands the pattern of the jobs."""
    from tucuxi_scrapy.operations.cluster.workers import JOBS

    return f"{command_line('export', cluster.folder)}/{JOBS}"


def _print_note(line: str) -> None:
    print(printable(line), file=sys.stderr)
