"""Keeps the crawl's status in its job, and shows it: live on a terminal, in log lines elsewhere."""

import logging
import sys
import time
from dataclasses import asdict

from rich.console import Console, Group
from rich.live import Live
from rich.table import Column, Table
from rich.text import Text
from scrapy import signals
from scrapy.crawler import Crawler

from tucuxi_scrapy.crawling import internals
from tucuxi_scrapy.crawling.components import Component
from tucuxi_scrapy.crawling.crawl import scores_changed, visit_stored
from tucuxi_scrapy.crawling.manifest.recording import begin_run, crawl_setup, end_run
from tucuxi_scrapy.crawling.refresher import Refresher
from tucuxi_scrapy.crawling.startup.arguments import ScoringArguments
from tucuxi_scrapy.crawling.startup.stored_settings import ONLY_MISSING
from tucuxi_scrapy.crawling.visit import Visit
from tucuxi_scrapy.frontier.base import Outcome
from tucuxi_scrapy.job.columns import Row
from tucuxi_scrapy.job.status import BEST_SHOWN, FACT, POLITENESS, Results, Status, may_be_best
from tucuxi_scrapy.job.status_text import RateWindow, Sample, details, duration, headline, time_left
from tucuxi_scrapy.utils.clock import Repeater
from tucuxi_scrapy.utils.terminal import counted, printable, score_text

logger = logging.getLogger(__name__)

STATUS_SECONDS = 1
HOSTS_EVERY = 5  # updates between counts of the hosts
LOG_EVERY = 10
LONG_WAIT = 20  # seconds, from which a host's wait is mentioned
WAITS_SHOWN = 3


class Progress(Component):
    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._is_shown = crawler.settings.getbool("TUCUXI_PROGRESS")
        console = Console(stderr=True)
        self._live = Live(console=console, auto_refresh=False, transient=True, redirect_stdout=False)
        self._updates = Repeater(self._update, STATUS_SECONDS)
        self._updates_made = 0
        crawler.signals.connect(self._open, signals.spider_opened)
        crawler.signals.connect(self._note, visit_stored)
        crawler.signals.connect(self._close, signals.spider_closed)

    def _open(self) -> None:
        crawl = self.crawl
        refresher = self.crawler.get_extension(Refresher)
        is_refresh = bool(refresher and refresher.is_on)
        with crawl.writing():
            begin_run(crawl.job, crawl_setup(crawl, self.crawler.settings, is_refresh=is_refresh))
        self.status = status = Status.last_in(crawl.job)
        self._earlier_ending = ("killed", None) if status.is_live else (status.state, status.reason)
        status.provisional = crawl.arguments.uses_model
        self._read_results()
        self.crawler.signals.connect(self._read_results, scores_changed)
        self._began, self._earlier_bytes = time.monotonic() - status.seconds, status.bytes
        self._pace = RateWindow(self._sample())
        if self._is_shown:
            verb = f"Resuming after {counted(status.pages, 'page')} in" if status.pages else "Crawling into"
            logger.info("%s %s", verb, crawl.job.folder)
            if crawl.setup.inherited:
                logger.info("%s", crawl.setup.inherited)
            self._show_topic()
            if sys.stderr.isatty() and self.crawler.settings.getbool("LOG_ENABLED"):
                self._live.start()
                internals.log_to_current_stderr()
        self._updates.start(now=True)

    def _read_results(self) -> None:
        results = Results.of(self.crawl.job.folder)
        self._best, self.status.relevant = results.best, results.relevant

    def _show_topic(self) -> None:
        if isinstance(arguments := self.crawl.arguments, ScoringArguments):
            from tucuxi_scrapy.thesaurus.summary import summary_lines

            lines = "".join(f"\n  {printable(line)}" for line in summary_lines(arguments.topic))
            logger.info("The topic, for the measure %s:%s", arguments.measure, lines)

    def _note(self, visit: Visit, outcome: Outcome) -> None:
        if outcome.wait >= LONG_WAIT and outcome.why and self._is_shown:
            logger.info("Waiting %s for %s (%s)", duration(outcome.wait), visit.lease.host, outcome.why)
        if (page := visit.stored_page) and page.score is not None and may_be_best(page):
            self.status.relevant = (self.status.relevant or 0) + page.relevant
            self._best = sorted([*self._best, dict(page)], key=lambda row: -row["score"])[:BEST_SHOWN]

    def _update(self) -> None:
        if self._updates_made % HOSTS_EVERY == 0 or self._updates_made < HOSTS_EVERY:
            self._count_hosts()
        self._measure()
        self._store()
        self._updates_made += 1
        if self._live.is_started:
            lines = Text("\n".join(details(self.status, most_errors=3)), no_wrap=True)
            title = Text(headline(self.status), "bold")
            best = ranking(self._best[:5], self.crawl.job.threshold or 0)
            self._live.update(Group(title, lines, best), refresh=True)
        elif self._is_shown and self._updates_made % LOG_EVERY == 0:
            logger.info("%s", headline(self.status))

    def _sample(self) -> Sample:
        status, counts = self.status, self.crawl.frontier.link_counts()
        status.updated_at, status.seconds = time.time(), time.monotonic() - self._began
        status.pages, status.errors = self.crawl.job.count_pages(), self.crawl.job.count_failures()
        status.bytes = self._earlier_bytes + self.crawler.stats.get_value("downloader/response_bytes", 0)
        status.queued, status.fetched = counts.waiting + counts.leased, counts.fetched
        status.failed = counts.failed
        return Sample(
            status.seconds, status.pages, status.bytes, counts.fetched + counts.failed, status.queued
        )

    def _measure(self) -> None:
        status, rates = self.status, self._pace.rates(self._sample())
        status.reason = self.crawl.paused
        status.state = "paused" if status.reason else "running"
        status.pages_rate, status.bytes_rate = rates.pages, rates.bytes
        status.average_pages_rate = status.pages / max(status.seconds, 1e-3)
        status.average_bytes_rate = status.bytes / max(status.seconds, 1e-3)
        limit = self.crawl.frontier.max_pages
        wait = max((wait["seconds"] for wait in status.longest_waits), default=0)
        status.seconds_left = time_left(rates, status.queued, limit and limit - status.fetched, wait)
        status.growing = rates.queued > 0 and not limit
        status.until_limit = rates.queued > 0 and bool(limit)

    def _count_hosts(self) -> None:
        status, frontier = self.status, self.crawl.frontier
        status.hosts_ready, status.hosts_waiting, status.hosts_active = frontier.hosts()
        status.longest_waits = [
            wait._asdict() | {"why": wait.why or POLITENESS} for wait in frontier.longest_waits(WAITS_SHOWN)
        ]

    def _store(self) -> None:
        with self.crawl.writing():
            self.crawl.job.set_fact(FACT, asdict(self.status))
        self.crawl.commit()

    def _close(self, reason: str) -> None:
        if self._live.is_started:
            self._live.stop()
            internals.log_to_current_stderr()
        if self._updates.is_running:
            self._updates.stop()
            self._count_hosts()
            self._measure()
            self.status.end(*("finished", None) if reason == "finished" else ("stopped", reason))
            with self.crawl.writing():
                end_run(self.crawl.job, self.status)
            if self.crawler.settings.getbool(ONLY_MISSING):
                self.status.end(*self._earlier_ending)
            self._store()


def ranking(pages: list[Row], threshold: float) -> Table:
    title, url = Column(ratio=2, no_wrap=True), Column(ratio=3, no_wrap=True, style="dim")
    table = Table(Column(no_wrap=True), title, url, box=None, show_header=False, expand=True)
    for page in pages:
        table.add_row(
            score_text(page["score"], threshold), Text(printable(page["title"] or "")), Text(page["url"])
        )
    return table
