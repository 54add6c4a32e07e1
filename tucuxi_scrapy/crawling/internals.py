"""All that Tucuxi needs of Scrapy's engine beyond its public interface."""

import signal
from collections.abc import Callable

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response
from scrapy.utils.defer import deferred_from_coro
from twisted.internet.defer import Deferred
from twisted.python.failure import Failure

Result = Request | Response | Failure


def wake(crawler: Crawler) -> None:
    """An engine that was handed no request otherwise sleeps until its heartbeat, five seconds on."""
    if slot := crawler.engine._slot:
        slot.nextcall.schedule()


def is_closing(crawler: Crawler) -> bool:
    """No signal is sent until the last download has ended."""
    slot = crawler.engine._slot
    return slot is None or slot.closing is not None


def is_interrupted() -> bool:
    """Whether Ctrl-C was pressed, even if the event loop has not run since: Scrapy swaps its handler."""
    return getattr(signal.getsignal(signal.SIGINT), "__name__", "") == "_signal_kill"


def close_soon(crawler: Crawler, reason: str) -> None:
    if not is_closing(crawler):
        deferred_from_coro(crawler.engine.close_spider_async(reason=reason))


def forget_slot(crawler: Crawler, key: str, gap: float) -> None:
    """Scrapy keeps each host's slot for minutes. It is needed only for a delay that is not the frontier's."""
    slots = crawler.engine.downloader.slots
    if (slot := slots.get(key)) and not slot.active and slot.delay <= gap:
        slots.pop(key).close()


def process_item(crawler: Crawler, item: object) -> None:
    """Sends an item that no callback made through the pipelines. The crawl does not close before it."""
    crawler.engine.scraper._start_itemproc_nowait(item)


def on_request_done(crawler: Crawler, callback: Callable[[Request, Result], None]) -> None:
    """Calls back when a scheduled request's callback or errback has run and its items are through.

    Scrapy tells a scheduler nothing of a request once it has handed it over.
    """
    handle = crawler.engine._handle_downloader_output

    def handle_and_report(result: Result, request: Request) -> Deferred[None]:
        def report(handled: Failure | None) -> Failure | None:
            callback(request, handled or result)
            return handled

        return handle(result, request).addBoth(report)

    crawler.engine._handle_downloader_output = handle_and_report  # type: ignore[method-assign]
