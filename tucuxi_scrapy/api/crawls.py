"""Starts or resumes a crawl, and gives its pages as they arrive."""

import asyncio
import sys
import weakref
from collections import deque
from collections.abc import AsyncIterator, Generator, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from threading import Lock
from typing import TYPE_CHECKING, Any, Literal, Self

from tucuxi_scrapy.api.child import ChildProcess
from tucuxi_scrapy.api.jobs import Job
from tucuxi_scrapy.api.topics import Topic
from tucuxi_scrapy.api.values import (
    Settings,
    StrPath,
    Texts,
    as_json,
    as_path,
    plain_settings,
    python_errors,
    seeds_argument,
    thesaurus_argument,
)
from tucuxi_scrapy.api.wrappers import Wrapper
from tucuxi_scrapy.errors import TucuxiError
from tucuxi_scrapy.job import reader
from tucuxi_scrapy.job.columns import PAGE_COLUMNS, SCORE_COLUMNS, Row

if TYPE_CHECKING:
    from scrapy import Spider

POLL_SECONDS = 0.1
PAGES_PER_READ = 1000


@dataclass(frozen=True)
class Page:
    """A page that a crawl has stored. Only a crawl with a topic gives scores, which later pages may move."""

    url: str
    title: str | None
    status: int = field(repr=False)
    content_type: str | None = field(repr=False)
    language: str | None = field(repr=False)
    depth: int = field(repr=False)
    fetched_at: str = field(repr=False)
    score: float | None = None
    relevant: bool | None = None
    concepts: list[str] | None = field(default=None, repr=False)
    matched_by: str | None = field(default=None, repr=False)
    extra: dict[str, Any] = field(default_factory=dict, repr=False)  # the columns that pipelines added
    kind: str | None = field(default=None, repr=False)


def crawl(
    spider: "str | type[Spider]",
    *,
    seeds: Texts | None = None,
    thesaurus: Texts | Topic | None = None,
    wrapper: StrPath | Wrapper | None = None,
    job: StrPath | None = None,
    max_pages: int | Literal[""] | None = None,
    settings: Settings | None = None,
    **arguments: object,
) -> "Crawl":
    """Starts a crawl in the background, or resumes its job, and returns at once.

    `spider` is a profile such as "focused", or a spider's name, class or import path. The keywords are the
    `-a` arguments of `tucuxi crawl`, and `settings` its `-s`. Iterating or waiting raises the crawl's errors.
    """
    given = {name: value for name, value in arguments.items() if value is not None}
    if isinstance(thesaurus, Topic):
        given, settings = thesaurus.arguments | given, thesaurus.settings | plain_settings(settings)
    elif thesaurus is not None:
        given["thesaurus"] = thesaurus_argument(thesaurus)
    given |= {
        "seeds": None if seeds is None else seeds_argument(seeds),
        "wrapper": wrapper.to_json() if isinstance(wrapper, Wrapper) else wrapper,
        "job": job and as_path(job),
        "max_pages": max_pages,
    }
    plain = {name: as_json(value, name) for name, value in given.items() if value is not None}
    return Crawl(ChildProcess("crawl", settings, spider=str(as_json(spider, "spider")), arguments=plain))


class Crawl:
    """A crawl in a process of its own. Iterating gives each page that this run stores, once.

    It stops cleanly when a wait for it is interrupted or cancelled, when its `with` block ends, and when
    the program drops it or ends.
    """

    def __init__(self, child: ChildProcess) -> None:
        self._child = child
        self._pages: deque[Page] = deque()
        self._last_page: int | None = None
        self._reading = Lock()
        self._abandoned = weakref.finalize(self, _stop_abandoned, child)

    @property
    def running(self) -> bool:
        return not self._child.ended.is_set()

    @property
    def finish_reason(self) -> str | None:
        """Scrapy's, such as "finished" or "shutdown". None while it runs, and after an error."""
        return None if self.running or self._child.error() else self._child.result() or "shutdown"

    @property
    def job(self) -> Job:
        """It can be read while the crawl runs. This waits until the crawl has opened it."""
        with self._stopping_if_interrupted():
            while self.running and not self._folder:
                self._child.ended.wait(POLL_SECONDS)
        if not self._folder:
            self._raise_any_error()
            raise TucuxiError("The crawl was stopped before it had a job; start it again.")
        return Job(self._folder)

    def wait(self, timeout: float | None = None) -> Job:
        """Waits for its end. After `timeout` seconds it raises TimeoutError, and the crawl goes on."""
        with self._stopping_if_interrupted():
            if not self._child.ended.wait(timeout):
                raise TimeoutError(f"The crawl is still running after {timeout:g} seconds.")
        self._raise_any_error()
        return self.job

    def stop(self) -> None:
        """Stops it as Ctrl-C would, and waits for that. The same call to `crawl` resumes its job."""
        self._child.stop()
        self._raise_any_error()

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> Page:
        with self._stopping_if_interrupted():
            while not (page := self._take_page()):
                if not self._read_pages():
                    raise StopIteration
        return page

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> Page:
        async with self._stopping_if_cancelled():
            while not (page := self._take_page()):
                if not await asyncio.to_thread(self._read_pages):
                    raise StopAsyncIteration
        return page

    def __await__(self) -> Generator[Any, None, Job]:
        return self._wait_async().__await__()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._child.stop()
        if self._abandoned.alive:  # its error, if any, has not been raised yet
            self._raise_any_error()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await asyncio.to_thread(self.__exit__)

    def __repr__(self) -> str:
        if not self.running and (error := self._child.error()):
            return f"<Crawl failed: {error}>"
        if not self._folder:
            return f"<Crawl {'starting' if self.running else 'stopped'}>"
        return f"<Crawl into {Job(self._folder).summary()}>"

    @property
    def _folder(self) -> Path | None:
        opened = self._child.messages.get("opened")
        return Path(opened["folder"]) if opened else None

    async def _wait_async(self) -> Job:
        async with self._stopping_if_cancelled():
            while self.running:
                await asyncio.sleep(POLL_SECONDS)
        return self.wait()

    def _take_page(self) -> Page | None:
        with suppress(IndexError):
            return self._pages.popleft()
        return None

    def _read_pages(self) -> bool:
        """Takes new pages from the job, or waits a moment for some. False if no more will come."""
        was_running = self.running  # before the reading, so that the last pages are not missed
        if self._folder:
            with self._reading, python_errors(), reader.Job(self._folder) as job:
                after = self._last_page or self._child.messages["opened"]["last_page"]
                if (last := min(job.last_page_id(), after + PAGES_PER_READ)) > after:
                    self._pages += [_page_of(row) for row in job.pages_between(after, last)]
                    self._last_page = last
                    return True
        if was_running:
            self._child.ended.wait(POLL_SECONDS)
        else:
            self._raise_any_error()
        return was_running

    def _raise_any_error(self) -> None:
        self._abandoned.detach()
        self._child.result()

    @contextmanager
    def _stopping_if_interrupted(self) -> Iterator[None]:
        try:
            yield
        except KeyboardInterrupt:
            self._child.stop()
            raise

    @asynccontextmanager
    async def _stopping_if_cancelled(self) -> AsyncIterator[None]:
        try:
            yield
        except asyncio.CancelledError:
            await asyncio.to_thread(self._child.stop)
            raise


def _page_of(row: Row) -> Page:
    usual = {name: row.pop(name, None) for name in PAGE_COLUMNS | SCORE_COLUMNS}
    return Page(**usual, extra=row)


def _stop_abandoned(child: ChildProcess) -> None:
    """Nobody is left to raise an error to."""
    if not child.ended.is_set():
        child.stop()
        print(
            "A crawl was stopped, as nothing waited for it; call its wait() to let it end.", file=sys.stderr
        )
    if error := child.error():
        print(f"A crawl failed: {error}", file=sys.stderr)
