"""Tells the user how the crawl is going: a live display on a terminal, log lines elsewhere."""

import logging
import sys
import time
from collections import deque
from typing import Self

from rich.console import Console, Group
from rich.live import Live
from rich.table import Column, Table
from rich.text import Text
from scrapy import signals
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured
from scrapy.utils.asyncio import create_looping_call
from scrapy.utils.log import get_scrapy_root_handler

from tucuxi_scrapy.crawl import Crawl, visit_settled
from tucuxi_scrapy.frontier.base import Outcome, State
from tucuxi_scrapy.job.reader import Row
from tucuxi_scrapy.job.status import BEST_SHOWN, Results
from tucuxi_scrapy.terminal import printable
from tucuxi_scrapy.visit import Visit

logger = logging.getLogger(__name__)

LOG_SECONDS = 10
LONG_WAIT = 20  # seconds, from which a host's wait is mentioned


class Progress:
    def __init__(self, crawler: Crawler) -> None:
        if not crawler.settings.getbool("TUCUXI_PROGRESS"):
            raise NotConfigured
        self._crawler = crawler
        console = Console(stderr=True)
        self._live = Live(console=console, auto_refresh=False, transient=True, redirect_stdout=False)
        self._is_live = sys.stderr.isatty() and crawler.settings.getbool("LOG_ENABLED")
        self._updates = create_looping_call(self._update)
        self._samples: deque[tuple[float, int]] = deque(maxlen=20 if self._is_live else 2)
        crawler.signals.connect(self._open, signals.spider_opened)
        crawler.signals.connect(self._note, visit_settled)
        crawler.signals.connect(self._close, signals.spider_closed)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    def _open(self) -> None:
        self._crawl = Crawl.of(self._crawler)
        self._results = Results.of(self._crawl.job.folder)
        tally = self._crawl.frontier.tally()
        self._samples.append((time.monotonic(), tally.fetched))
        verb = f"Resuming after {tally.fetched:,} pages in" if tally.fetched else "Crawling into"
        logger.info("%s %s", verb, self._crawl.job.folder)
        if self._is_live:
            self._live.start()
            _log_to_current_stderr()
        self._updates.start(0.5 if self._is_live else LOG_SECONDS, now=False)

    def _note(self, visit: Visit, outcome: Outcome) -> None:
        if outcome.wait >= LONG_WAIT and outcome.why:
            logger.info("Waiting %s for %s (%s)", duration(outcome.wait), visit.lease.host, outcome.why)
        results = self._results
        if visit.row and outcome.state is State.FETCHED:
            results.pages += 1
            if results.relevant is not None:
                results.relevant += visit.row["relevant"]
                results.best = sorted([*results.best, visit.row], key=lambda row: -row["score"])[:BEST_SHOWN]

    def _update(self) -> None:
        if self._is_live:
            self._live.update(
                Group(Text(self._line(), "bold"), ranking(self._results.best[:5])), refresh=True
            )
        else:
            logger.info("%s", self._line())

    def _line(self) -> str:
        frontier, results = self._crawl.frontier, self._results
        tally, now = frontier.tally(), time.monotonic()
        self._samples.append((now, tally.fetched))
        then, before = self._samples[0]
        parts = [f"{tally.fetched:,} pages", f"{(tally.fetched - before) / (now - then):.1f} a second"]
        if results.relevant is not None:
            parts.append(f"{results.relevant / max(results.pages, 1):.0%} relevant")
        parts += [f"{tally.waiting:,} queued", f"{tally.failed:,} failed"]
        if not tally.leased and (wake := frontier.next_wake() or 0) > 2:
            parts.append(f"next visit in {duration(wake)}")
        return ", ".join(parts)

    def _close(self) -> None:
        if self._updates.running:
            self._updates.stop()
        if self._live.is_started:
            self._live.stop()
            _log_to_current_stderr()


def ranking(pages: list[Row]) -> Table:
    title, url = Column(ratio=2, no_wrap=True), Column(ratio=3, no_wrap=True, style="dim")
    table = Table(Column(width=4), title, url, box=None, show_header=False, expand=True)
    for page in pages:
        table.add_row(f"{page['score']:.2f}", Text(printable(page["title"] or "")), Text(page["url"]))
    return table


def duration(seconds: float) -> str:
    for unit, length in (("days", 86_400), ("h", 3600), ("min", 60)):
        if seconds >= 2 * length:
            return f"{seconds / length:.0f} {unit}"
    return f"{seconds:.0f} s"


def _log_to_current_stderr() -> None:
    """The live display swaps sys.stderr for a stream that prints above it."""
    handler = get_scrapy_root_handler()
    if isinstance(handler, logging.StreamHandler) and not isinstance(handler, logging.FileHandler):
        handler.setStream(sys.stderr)
