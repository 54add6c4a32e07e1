"""Fetches pages for a command, through the frontier and with the manners of any crawl."""

import asyncio
import os
from collections.abc import Iterable, Iterator, Mapping
from concurrent.futures import Future
from mimetypes import guess_type
from pathlib import Path
from queue import SimpleQueue
from tempfile import TemporaryDirectory
from threading import Thread
from typing import Any, Self

from scrapy import Request, Spider, signals
from scrapy.crawler import Crawler
from scrapy.exceptions import DontCloseSpider
from scrapy.http import HtmlResponse, Response, TextResponse
from scrapy.settings import Settings
from scrapy.spidermiddlewares.httperror import HttpError
from twisted.python.failure import Failure

from tucuxi_scrapy.crawling.crawl import Crawl
from tucuxi_scrapy.crawling.download.responses import with_type_and_encoding
from tucuxi_scrapy.crawling.internals import close_soon
from tucuxi_scrapy.crawling.standalone.running import run_crawl
from tucuxi_scrapy.crawling.verdicts import describe, describe_status, wall_on
from tucuxi_scrapy.errors import InputError, TucuxiError
from tucuxi_scrapy.utils.files import read_bytes
from tucuxi_scrapy.web.http.mime import XHTML
from tucuxi_scrapy.web.urls.normalising import host_of, normalise, route_of

FetchResult = Response | str
"""A response, or why there is none."""

# They stay off, but Scrapy would import them, and a web server with them.
UNUSED_EXTENSIONS = (
    "scrapy.extensions.remote_control.RemoteControl",
    "scrapy.extensions.telnet.TelnetConsole",
)


class FetchSpider(Spider):
    """Stays open, and is given its requests from another thread."""

    name = "fetch"
    opened: "Future[FetchSpider]"
    results: SimpleQueue[tuple[str, FetchResult] | None]
    hosts: set[str]

    @classmethod
    def from_crawler(cls, crawler: Crawler, *args: Any, **kwargs: Any) -> Self:
        spider = super().from_crawler(crawler, *args, **kwargs)
        crawler.signals.connect(spider._open, signals.engine_started)
        crawler.signals.connect(spider._dropped, signals.request_dropped)
        crawler.signals.connect(spider._stay, signals.spider_idle)
        return spider

    def _open(self) -> None:
        self.loop = asyncio.get_running_loop()
        for host in self.hosts:
            Crawl.of(self.crawler).admission.name_host(host)
        self.opened.set_result(self)

    def ask(self, wanted: Mapping[str, Mapping[str, str]]) -> None:
        for url, headers in wanted.items():
            meta = {"asked": url, "handle_httpstatus_list": [304]}
            request = Request(
                url, self.parse, headers=headers, meta=meta, errback=self.failed, dont_filter=True
            )
            self.crawler.engine.crawl(request)

    def parse(self, response: Response, **kwargs: Any) -> None:
        visit = Crawl.of(self.crawler).visit_for(response)
        wall = wall_on(visit.page) if visit and visit.page else None
        self.results.put((response.meta["asked"], wall or response))

    def failed(self, failure: Failure) -> None:
        error, request = failure.value, failure.request  # type: ignore[attr-defined]
        reason = describe_status(error.response.status) if isinstance(error, HttpError) else describe(error)
        self.results.put((request.meta["asked"], reason))

    def _dropped(self, request: Request) -> None:
        self.results.put((request.meta["asked"], "bad redirect: it leads to no valid URL"))

    def _stay(self) -> None:
        raise DontCloseSpider


class Fetcher:
    """A crawl in a thread of its own, which starts when it is first needed. A process can have one."""

    def __init__(self, settings: Settings, hosts: Iterable[str]) -> None:
        """`hosts` are those that the user named, which may be private."""
        self._settings, self._hosts = settings.copy(), set(hosts)
        self._results: SimpleQueue[tuple[str, FetchResult] | None] = SimpleQueue()
        self._opened: Future[FetchSpider] = Future()
        self._thread = Thread(target=self._crawl, daemon=True)
        self._error: BaseException = TucuxiError(
            "The fetching stopped early; check the CLOSESPIDER settings."
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._thread.is_alive() and not self._opened.exception():
            spider = self._opened.result()
            spider.loop.call_soon_threadsafe(close_soon, spider.crawler, "finished")
            self._thread.join()

    def get(self, wanted: Mapping[str, Mapping[str, str]]) -> Iterator[tuple[str, FetchResult]]:
        """Fetches each normalised URL with its headers, and yields the responses as they come."""
        if not wanted:
            return
        if self._thread.ident is None:
            self._thread.start()
        spider = self._opened.result()
        spider.loop.call_soon_threadsafe(spider.ask, wanted)
        for _ in wanted:
            if (result := self._results.get()) is None:
                raise self._error
            yield result

    def _crawl(self) -> None:
        try:
            with TemporaryDirectory() as folder:
                own = {
                    "TUCUXI_PROGRESS": False,
                    "TUCUXI_JOB": folder,
                    "TUCUXI_THESAURUS": None,
                    "TUCUXI_RENDER": self._settings.get("TUCUXI_RENDER") or "auto",
                    **dict.fromkeys(("REDIS_URL", "REDIS_HOST", "REDIS_PORT")),
                }
                self._settings.setdict(own, "cmdline")
                for extension in UNUSED_EXTENSIONS:
                    self._settings["EXTENSIONS_BASE"].pop(extension, None)
                given = {"opened": self._opened, "results": self._results, "hosts": self._hosts}
                run_crawl(self._settings, FetchSpider, **given)
        except Exception as error:
            self._error = error
        if not self._opened.done():
            self._opened.set_exception(self._error)
        self._results.put(None)


def fetch(sources: Iterable[str], settings: Settings) -> dict[str, Response]:
    """The page at each URL, or in each saved file. If a file is missing, nothing is fetched."""
    urls = _urls_of(sources)
    pages = {source: _open(Path(source)) for source, url in urls.items() if url is None}
    for source, result in _download(urls, settings).items():
        if isinstance(result, TucuxiError):
            raise result
        pages[source] = result
    return pages


def fetch_each(sources: Iterable[str], settings: Settings) -> dict[str, Response | TucuxiError]:
    """As `fetch`, but in the order given, and a source that fails has its error."""
    urls = _urls_of(sources)
    results = _download(urls, settings)
    for source in urls.keys() - results.keys():
        try:
            results[source] = _open(Path(os.path.expanduser(source)))  # noqa: PTH111 (Path's may raise)
        except InputError as error:
            results[source] = error
    return {source: results[source] for source in urls}


def _urls_of(sources: Iterable[str]) -> dict[str, str | None]:
    return {source: (url := normalise(source)) and url + route_of(source) for source in sources}


def _download(urls: Mapping[str, str | None], settings: Settings) -> dict[str, Response | TucuxiError]:
    wanted = {url: dict[str, str]() for url in urls.values() if url}
    with Fetcher(settings, map(host_of, wanted)) as fetcher:
        results = {
            url: TucuxiError(f"Could not fetch {url} ({result}).") if isinstance(result, str) else result
            for url, result in fetcher.get(wanted)
        }
    return {source: results[url] for source, url in urls.items() if url}


def _open(path: Path) -> Response:
    if not os.path.exists(path):  # noqa: PTH110 (Path's raises on a long name)
        raise InputError(f"{path} is neither an http(s) URL nor a file that exists; check its spelling.")
    url, body = path.absolute().as_uri(), read_bytes(path)
    if (kind := guess_type(url)[0]) in ("text/plain", "text/markdown"):
        return with_type_and_encoding(TextResponse(url, headers={"Content-Type": kind}, body=body))
    headers = {"Content-Type": kind} if kind == XHTML else None
    return with_type_and_encoding(HtmlResponse(url, headers=headers, body=body))
