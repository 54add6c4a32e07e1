"""All that Tucuxi needs of Scrapy and Twisted beyond their documented interfaces.

tests/crawl/test_internals.py names what each function relies on. It is why Scrapy's minor version is pinned.
"""

import logging
import signal
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any
from urllib.request import proxy_bypass

from scrapy import Request, Spider
from scrapy.core.downloader.handlers import http11
from scrapy.crawler import Crawler
from scrapy.downloadermiddlewares import cookies, httpproxy
from scrapy.downloadermiddlewares.httpcompression import HttpCompressionMiddleware
from scrapy.extensions.feedexport import BlockingFeedStorage, FeedExporter, FileFeedStorage
from scrapy.http import Response, TextResponse
from scrapy.resolver import dnscache
from scrapy.utils._compression import _DecompressionMaxSizeExceeded
from scrapy.utils.defer import deferred_from_coro
from scrapy.utils.log import get_scrapy_root_handler
from twisted.internet.defer import Deferred, succeed
from twisted.python.failure import Failure

from tucuxi_scrapy.web.urls.hosts import domain_splitter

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


def watch_requests(
    crawler: Crawler,
    takes_back: Callable[[Request, Request], bool],
    on_done: Callable[[Request, Result], None],
) -> None:
    """Scrapy tells a scheduler nothing of a request once it has handed it over.

    `takes_back` may claim what a middleware returns in its place, which is otherwise scheduled as new.
    `on_done` is called when its callback or errback has run and its items are through.
    """
    handle = crawler.engine._handle_downloader_output

    def handle_and_report(result: Result, request: Request) -> Deferred[None]:
        def report(handled: Failure | None) -> Failure | None:
            on_done(request, handled or result)
            return handled

        is_claimed = isinstance(result, Request) and takes_back(request, result)
        return (succeed(None) if is_claimed else handle(result, request)).addBoth(report)

    crawler.engine._handle_downloader_output = handle_and_report  # type: ignore[method-assign]


def slot_delay(crawler: Crawler, key: str) -> float:
    """As AutoThrottle has left it."""
    slot = crawler.engine.downloader.slots.get(key)
    return slot.delay if slot else 0.0


def forget_slot(crawler: Crawler, key: str) -> None:
    """Scrapy keeps each host's slot for minutes."""
    slots = crawler.engine.downloader.slots
    if (slot := slots.get(key)) and not slot.active:
        slots.pop(key).close()


def pipelines(crawler: Crawler) -> Sequence[Any]:
    return crawler.engine.scraper.itemproc.middlewares


async def run_pipelines(crawler: Crawler, item: object) -> Any:
    """Without the signals that would put the item in feeds."""
    return await crawler.engine.scraper.itemproc.process_item_async(item)


async def emit_item(crawler: Crawler, item: object) -> None:
    """Sends an item that no callback made through the pipelines, and into feeds."""
    await crawler.engine.scraper.start_itemproc_async(item, response=None)


def write_to_feeds(exporter: FeedExporter, item: object, spider: Spider) -> None:
    """Without the pipelines, the stats or any other listener."""
    exporter.item_scraped(item, spider)


def rewrite_feeds(exporter: FeedExporter, items: Iterable[object], spider: Spider) -> None:
    """Starts those feeds afresh that overwrite one file. The others cannot take back what they have."""
    others, afresh = [], []
    for slot in exporter.slots:
        options, storage = slot.feed_options, slot.storage
        if isinstance(storage, FileFeedStorage):
            overwrites = options.get("overwrite") and not _is_stream(Path(storage.path))
        else:  # one that uploads a file at the end
            overwrites = options.get("overwrite", True) and isinstance(storage, BlockingFeedStorage)
        if not overwrites or options["batch_item_count"]:
            others.append(slot)
            continue
        if slot.file:
            slot.finish_exporting()
            exporter._get_file(slot).close()
        afresh.append(exporter._start_new_batch(1, slot.uri, options, spider, slot.uri_template))
    exporter.slots = afresh
    for item in items if afresh else ():
        exporter.item_scraped(item, spider)
    exporter.slots += others


def _is_stream(path: Path) -> bool:
    return path.exists() and not path.is_file()


def feed_options(exporter: FeedExporter) -> list[dict[str, Any]]:
    return list(exporter.feeds.values())


def flush_feeds(exporter: FeedExporter) -> None:
    for slot in exporter.slots:
        with suppress(AttributeError):  # not open yet, or post-processed
            slot.file.flush()  # type: ignore[union-attr]


def use_bundled_suffixes() -> None:
    """Scrapy's cookies would download the public suffix list."""
    cookies._split_domain = domain_splitter()  # type: ignore[assignment]


def remember_proxy_bypasses() -> None:
    """Behind a proxy, Scrapy would read the whole environment for every request."""
    httpproxy.proxy_bypass = lru_cache(10_000)(proxy_bypass)  # type: ignore[attr-defined]


def has_given_encoding(response: Response) -> bool:
    return isinstance(response, TextResponse) and response._encoding is not None


def give_encoding(response: TextResponse, encoding: str) -> None:
    """A copy would cost a hundredth of the time that a crawl spends on a page."""
    response._encoding, response._cached_ubody, response._cached_selector = encoding, None, None


def decompress(body: bytes, coding: bytes, most_bytes: int) -> bytes | None:
    """None if it would be larger."""
    try:
        return HttpCompressionMiddleware._decode(body, coding, most_bytes)
    except _DecompressionMaxSizeExceeded:
        return None


def pin_address(host: str, address: str) -> None:
    """For a project that uses Scrapy's own download handler, whose connections look here first."""
    dnscache.pop(host, None)
    dnscache[host] = address


def causes(error: BaseException | None) -> Iterator[BaseException]:
    """An error and those behind it. Twisted keeps them in lists of failures."""
    if error is not None:
        yield error
        yield from causes(error.__cause__)
        for reason in getattr(error, "reasons", ()):
            yield from causes(reason.value)


def is_too_large_decompressed(error: BaseException | None) -> bool:
    return any(isinstance(cause, _DecompressionMaxSizeExceeded) for cause in causes(error))


def is_tunnel_failure(error: BaseException | None) -> bool:
    return isinstance(error, http11.TunnelError)


def is_refused_by_proxy(error: BaseException | None) -> bool:
    """A tunnel's error has the proxy's status only in its message."""
    return is_tunnel_failure(error) and "'status': 4" in str(error)


def log_to_current_stderr() -> None:
    """A live display swaps sys.stderr for a stream that prints above it."""
    handler = get_scrapy_root_handler()
    if isinstance(handler, logging.StreamHandler) and not isinstance(handler, logging.FileHandler):
        handler.setStream(sys.stderr)
