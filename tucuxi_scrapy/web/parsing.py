"""Parses a page once, in a process that can be stopped, and takes from it all that a crawl needs.

The HTML standard's parsing algorithm is quadratic on deep nesting, on many attributes in one tag and on
formatting tags left open, and lexbor cannot be interrupted.
"""

import faulthandler
import signal
import sys
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from selectolax.lexbor import SelectolaxError

from tucuxi_scrapy.errors import TucuxiError
from tucuxi_scrapy.utils.processes import Pool, WorkerDiedError, limit_memory
from tucuxi_scrapy.web.content import Content
from tucuxi_scrapy.web.html import HtmlPage, build_tree

MAX_PARSE_SECONDS = 1  # of CPU
MAX_MEMORY_BYTES = 2**30
MAX_BATCH_SECONDS = 60
BATCH = 32

Extractor = Callable[[HtmlPage], Any]
"""It runs in another process, so it has to be picklable, and so does its result."""


class ParseTask(NamedTuple):
    url: str
    content: Content
    extractors: Mapping[str, Extractor]


class ParsedPage(NamedTuple):
    title: str
    language: str | None
    links: list[str]
    parts: dict[str, Any]  # each extractor's result


class PageTooComplexError(TucuxiError):
    """A page whose tree does not fit in memory."""


PARSING_ERRORS = (PageTooComplexError, WorkerDiedError)


def parsing_pool(size: int = 0) -> Pool[ParseTask, ParsedPage]:
    """Its results raise one of PARSING_ERRORS for a page that costs too much."""
    return Pool(_limited_parser, size, MAX_BATCH_SECONDS, BATCH)


def _limited_parser() -> Callable[[ParseTask], ParsedPage]:
    limit_memory(MAX_MEMORY_BYTES)
    faulthandler.disable()
    return _parse


def _parse(task: ParseTask) -> ParsedPage:
    _limit_cpu(MAX_PARSE_SECONDS)
    try:
        tree = build_tree(task.content.text)
    except (MemoryError, SelectolaxError):
        raise PageTooComplexError(f"it needs more than {MAX_MEMORY_BYTES >> 20} MB") from None
    finally:
        _limit_cpu(0)
    page = HtmlPage(task.url, tree)
    parts = {name: extract(page) for name, extract in task.extractors.items()}
    return ParsedPage(page.title, page.language, page.links, parts)


def _limit_cpu(seconds: float) -> None:
    """The timer's signal ends the process. Windows has only the pool's timeout."""
    if sys.platform != "win32":
        signal.setitimer(signal.ITIMER_PROF, seconds)
