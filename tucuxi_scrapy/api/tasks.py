"""The child's side of `child.py`: it does one task that fetches, and sends the result."""

import json
import logging
import os
import signal
import sys
import time
import traceback
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from importlib import import_module
from pathlib import Path
from threading import Event, Thread
from typing import IO, TYPE_CHECKING, Any

from tucuxi_scrapy.api.values import python_errors
from tucuxi_scrapy.errors import InputError, TucuxiError

if TYPE_CHECKING:
    from scrapy import Spider
    from scrapy.settings import Settings

logger = logging.getLogger("tucuxi_scrapy.api")

STOP_SECONDS = 120  # after which a task that was told to stop ends as if killed

Send = Callable[..., None]

_told_to_stop = Event()


def crawl(settings: "Settings", send: Send, spider: str, arguments: dict[str, Any]) -> str:
    """Returns why it ended."""
    from tucuxi_scrapy.crawling.crawl import Crawl
    from tucuxi_scrapy.crawling.internals import close_soon
    from tucuxi_scrapy.crawling.standalone.running import run_crawl
    from tucuxi_scrapy.operations.crawl import summarise

    def opened(spider: "Spider") -> None:
        job = Crawl.of(spider.crawler).job
        send(opened={"folder": str(job.folder.absolute()), "last_page": job.last_page_id()})
        if _told_to_stop.is_set():  # a library may swallow an interruption while it is imported
            close_soon(spider.crawler, "shutdown")

    crawler = run_crawl(settings, _spider_named(spider, settings), opened, **arguments)
    reason: str = crawler.stats.get_value("finish_reason")
    # To have no page yet is no failure in a crawl that was told to stop.
    if reason != "shutdown" and (records := summarise(crawler).records):
        for note in records.marks_needed:
            logger.warning("Needs a mark: %s", note)
    return reason


def fetch(settings: "Settings", send: Send, sources: list[str]) -> object:
    from tucuxi_scrapy.operations.wrappers import fetch_html

    return fetch_html(sources, settings)


def read(settings: "Settings", send: Send, sources: list[str]) -> object:
    from tucuxi_scrapy.operations.read import read_each

    return {
        source: _failure(page) if isinstance(page, TucuxiError) else page.markdown
        for source, page in read_each(sources, settings)
    }


def query(settings: "Settings", send: Send, model: str, sql: str, refresh: bool) -> object:
    from tucuxi_scrapy.api.tables import TYPE_NAMES
    from tucuxi_scrapy.operations.query import run_query, why_incomplete
    from tucuxi_scrapy.tables.output import outputs_are_private

    answer, fetched, _ = run_query(Path(model), sql, settings, refresh=refresh)
    columns = {name: TYPE_NAMES[kind] for name, kind in answer.columns.items()}
    more = {"fetched": fetched, "problem": why_incomplete(answer), "is_private": outputs_are_private()}
    return answer._asdict() | {"columns": columns} | more


def fetch_missing(settings: "Settings", send: Send, folder: str, arguments: dict[str, Any]) -> None:
    from tucuxi_scrapy.operations import crawl

    crawl.fetch_missing(Path(folder), arguments, settings)


def replay(settings: "Settings", send: Send, folders: list[str], screenshots: str | None) -> object:
    from tucuxi_scrapy.job.reader import Jobs
    from tucuxi_scrapy.operations.views import audit

    with Jobs(map(Path, folders), scored_alike="none") as jobs:
        return list(audit.replay(jobs, settings, Path(screenshots) if screenshots else None))


TASKS: dict[str, Callable[..., object]] = {
    task.__name__: task for task in (crawl, fetch, fetch_missing, query, read, replay)
}


def main() -> None:
    # The user's pipelines may print or read, so the pipes are moved out of their way.
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    send = partial(_send, replies)
    request = json.loads(requests.readline())
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a shell's background job ignores it
    try:
        Thread(target=_interrupt_when_told, args=[requests], daemon=True).start()
        with python_errors():
            send(result=TASKS[request["task"]](_settings(request["settings"]), send, **request["parameters"]))
    except TucuxiError as error:
        send(error=_failure(error))
    except Exception as error:
        if _told_to_stop.is_set():  # an interrupted import may fail in any way
            return
        text = f"{type(error).__name__}: {error}"
        send(error={"text": text, "is_input": False, "traceback": traceback.format_exc()})
    finally:
        signal.signal(signal.SIGINT, signal.SIG_IGN)


def _failure(error: TucuxiError) -> dict[str, object]:
    return {"text": str(error), "is_input": isinstance(error, InputError), "traceback": None}


def _send(replies: IO[bytes], **message: object) -> None:
    with suppress(BrokenPipeError):  # the caller has died
        replies.write(json.dumps(message).encode() + b"\n")
        replies.flush()


def _interrupt_when_told(requests: IO[bytes]) -> None:
    requests.readline()
    _told_to_stop.set()
    if sys.platform == "win32":  # where os.kill ends a process at once
        signal.raise_signal(signal.SIGINT)
    else:  # where the signal must reach the main thread, to end its waiting
        os.kill(os.getpid(), signal.SIGINT)
    time.sleep(STOP_SECONDS)
    os._exit(1)


def _settings(given: dict[str, Any]) -> "Settings":
    """As `tucuxi` has them with `-s`, but for a quieter log."""
    from scrapy.utils.project import get_project_settings

    os.environ["SCRAPY_SETTINGS_MODULE"] = "tucuxi_scrapy.settings"
    settings = get_project_settings()
    if not given.get("LOG_FILE"):
        settings.set("LOG_LEVEL", "WARNING", "project")
    settings.setdict(given, "cmdline")
    return settings


def _spider_named(name: str, settings: "Settings") -> "type[Spider] | str":
    """By its name or its import path."""
    from scrapy import Spider
    from scrapy.spiderloader import get_spider_loader

    module, _, attribute = name.rpartition(".")
    if not module or name in get_spider_loader(settings).list():
        return name
    try:
        spider = getattr(import_module(module), attribute, None)
    except ImportError as error:
        raise InputError(f"The spider {name} cannot be imported ({error}); check its import path.") from None
    if not (isinstance(spider, type) and issubclass(spider, Spider)):
        raise InputError(f"{name} is no spider; give the class, or a path such as myspiders.BirdsSpider.")
    return spider


if __name__ == "__main__":
    with suppress(KeyboardInterrupt):
        main()
