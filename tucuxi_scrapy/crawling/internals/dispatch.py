"""Quicker equivalents of the loops in which Scrapy calls its components.

Scrapy spends a few microseconds on each call, to inspect the callee and to wrap its result. A page makes a
hundred such calls, which in a broad crawl came to a fifth of its time.
"""

import asyncio
from collections.abc import Awaitable, Callable, Coroutine, Iterable
from inspect import CO_VARKEYWORDS, isawaitable
from types import FunctionType
from typing import Any

from pydispatch import dispatcher
from pydispatch.robustapply import robustApply
from scrapy import Request, signals
from scrapy.core import scraper
from scrapy.core.downloader.middleware import DownloaderMiddlewareManager
from scrapy.crawler import Crawler
from scrapy.exceptions import _InvalidOutput
from scrapy.http import Response
from scrapy.statscollectors import MemoryStatsCollector
from scrapy.utils import signal
from scrapy.utils.asyncgen import as_async_generator
from scrapy.utils.asyncio import _parallel_asyncio
from scrapy.utils.defer import ensure_awaitable
from scrapy.utils.signal import _send_catch_log_asyncio

# These do nothing to a successful response, or to the items that come of it.
_FOR_REQUESTS = ("scrapy.spidermiddlewares.", "tucuxi_scrapy.middlewares.")


def shorten_calls(crawler: Crawler, yields_only_items: Callable[[Request], bool]) -> None:
    """`yields_only_items` is asked about a request that has a response."""
    vars(signal).update(
        getAllReceivers=_receivers, robustApply=_call_receiver, _send_catch_log_asyncio=_send_and_await
    )
    vars(scraper).update(_parallel_asyncio=_process_output)
    middlewares = crawler.engine.downloader.middleware
    if type(middlewares) is DownloaderMiddlewareManager and not middlewares._mw_methods_requiring_spider:
        middlewares.__class__ = _Middlewares
    _skip_spider_middlewares(crawler.engine.scraper.spidermw, yields_only_items)
    if type(crawler.stats) is MemoryStatsCollector:
        crawler.stats.__class__ = _Stats


def _skip_spider_middlewares(manager: Any, yields_only_items: Callable[[Request], bool]) -> None:
    scrape = manager.scrape_response_async

    def scrape_directly(call: Callable[..., Any], response: Response, request: Request) -> Any:
        return call(response, request) if yields_only_items(request) else scrape(call, response, request)

    if all(type(each).__module__.startswith(_FOR_REQUESTS) for each in manager.middlewares):
        manager.scrape_response_async = scrape_directly


async def _send_and_await(
    sent: object, sender: object, /, *arguments: Any, **named: Any
) -> list[tuple[Any, Any]]:
    """Scrapy makes a task for each receiver. Those of an item rarely wait, and get one only if they do."""
    if sent is not signals.item_scraped:
        return await _send_catch_log_asyncio(sent, sender, *arguments, **named)
    receivers, results = list(dispatcher.liveReceivers(_receivers(sender, sent))), []
    for receiver in receivers:
        try:
            results.append(_call_receiver(receiver, *arguments, signal=sent, sender=sender, **named))
        except Exception as error:
            signal.logger.exception("Error caught on signal handler: %s", receiver)
            results.append(error)
    if any(result is not None and isawaitable(result) for result in results):
        results = await asyncio.gather(*map(_awaited, receivers, results), return_exceptions=True)
    return list(zip(receivers, results, strict=True))


async def _awaited(receiver: object, result: object) -> object:
    try:
        return await ensure_awaitable(result)
    except Exception:
        signal.logger.exception("Error caught on signal handler: %s", receiver)
        raise


def _receivers(sender: object, sent: object) -> Iterable[object]:
    """Most signals have none, which PyDispatcher learns from four exceptions."""
    own, of_any = dispatcher.connections.get(id(sender), {}), dispatcher.connections.get(id(dispatcher.Any))
    has_wildcards = dispatcher.Any in own or (of_any and (sent in of_any or dispatcher.Any in of_any))
    return list(dispatcher.getAllReceivers(sender, sent) if has_wildcards else own.get(sent, ()))


def _call_receiver(receiver: Any, /, *arguments: Any, **named: Any) -> Any:
    function = getattr(receiver, "__func__", receiver)
    if (
        arguments
        or type(function) is not FunctionType
        or (code := function.__code__).co_flags & CO_VARKEYWORDS
    ):
        return robustApply(receiver, *arguments, **named)
    return receiver(**{name: named[name] for name in code.co_varnames[: code.co_argcount] if name in named})


async def _process_output(
    output: Any, at_once: int, process: Callable[..., Coroutine[Any, Any, None]], *arguments: Any
) -> None:
    """One at a time needs no queue and no tasks."""
    if at_once != 1:
        await _parallel_asyncio(output, at_once, process, *arguments)
        return
    is_first = True
    async for each in as_async_generator(output):
        if not is_first:  # or a long output would stop every download and timer
            await asyncio.sleep(0)
        is_first = False
        await process(each, *arguments)


class _Middlewares(DownloaderMiddlewareManager):
    """Most of them leave a request or a response as it is, and then there is nothing to await or check."""

    async def _process_request(
        self, request: Request, download_func: Callable[[Request], Awaitable[Response]]
    ) -> Response | Request:
        method: Any
        for method in self.methods["process_request"]:
            result = method(request=request)
            if result is not None and (result := await ensure_awaitable(result)) is not None:
                return _checked(result, method)
        return await download_func(request)

    async def _process_response(self, response: Response | Request, request: Request) -> Response | Request:
        method: Any
        for method in self.methods["process_response"]:
            if isinstance(response, Request):
                break
            if (result := method(request=request, response=response)) is not response:
                response = _checked(await ensure_awaitable(result), method)
        return response


def _checked(result: object, method: Any) -> Response | Request:
    if not isinstance(result, Response | Request):
        raise _InvalidOutput(f"Middleware {method.__qualname__} cannot return {type(result).__name__}.")
    return result


class _Stats(MemoryStatsCollector):
    """Scrapy intercepts every attribute, to warn of a deprecated argument."""

    __getattribute__ = object.__getattribute__
