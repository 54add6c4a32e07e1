"""Parses a page once, in a process that can be stopped, and takes from it all that a crawl needs.

The HTML standard's parsing algorithm is quadratic on deep nesting, on many attributes in one tag and on
formatting tags left open, and lexbor cannot be interrupted.
"""

import signal
import sys
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, NamedTuple

from selectolax.lexbor import LexborHTMLParser, SelectolaxError

from tucuxi_scrapy.errors import TucuxiError
from tucuxi_scrapy.utils.processes import Pool, WorkerDiedError, limit_memory
from tucuxi_scrapy.web.html.blocks import Block
from tucuxi_scrapy.web.html.page import HtmlPage, build_tree
from tucuxi_scrapy.web.http.content import Content

MAX_PARSE_SECONDS = 1  # of CPU
CHARACTERS_A_SECOND = 8_000_000  # which a large page gets on top of that
MAX_MEMORY_BYTES = 2**30
MAX_BATCH_SECONDS = 60
BATCH = 32

Extractor = Callable[[HtmlPage], Any]
"""It runs in another process, so it has to be picklable, and so does its result."""

Analyzer = Callable[[list[Block], str | None], Any]
"""Works on a page's text and declared language. Each process makes its own, so it may be costly to make."""


class ParseTask(NamedTuple):
    url: str
    content: Content
    extractors: Mapping[str, Extractor]


class AnalysisTask(NamedTuple):
    """For a text that came from no HTML page, or was changed."""

    analyzer: str
    blocks: list[Block]
    language: str | None


class ParsedPage(NamedTuple):
    title: str
    language: str | None
    links: list[str]
    parts: dict[str, Any]  # the result of each extractor and analyzer


class PageTooComplexError(TucuxiError):
    """A page whose tree does not fit in memory."""


PARSING_ERRORS = (PageTooComplexError, WorkerDiedError)


def parsing_pool(
    size: int = 0, analyzers: Mapping[str, Callable[[], Analyzer]] | None = None
) -> Pool[ParseTask | AnalysisTask, Any]:
    """Its results raise one of PARSING_ERRORS for a page that costs too much."""
    return Pool(partial(_Parser, analyzers or {}), size, MAX_BATCH_SECONDS, BATCH)


class _Parser:
    def __init__(self, analyzers: Mapping[str, Callable[[], Analyzer]]) -> None:
        self._analyzers = {name: make() for name, make in analyzers.items()}

    def __call__(self, task: ParseTask | AnalysisTask) -> Any:
        if isinstance(task, AnalysisTask):
            return self._analyzers[task.analyzer](task.blocks, task.language)
        page = HtmlPage(task.url, _build_within_limits(task.content.text), task.content.encoding)
        parts = {name: extract(page) for name, extract in task.extractors.items()}
        parts |= {name: analyze(page.blocks(), page.language) for name, analyze in self._analyzers.items()}
        return ParsedPage(page.title, page.language, page.links, parts)


def _build_within_limits(html: str) -> LexborHTMLParser:
    _limit_cpu(MAX_PARSE_SECONDS + len(html) / CHARACTERS_A_SECOND)
    limit_memory(MAX_MEMORY_BYTES)
    try:
        return build_tree(html)
    except (MemoryError, SelectolaxError):
        raise PageTooComplexError(f"it needs more than {MAX_MEMORY_BYTES >> 20} MB") from None
    finally:
        _limit_cpu(0)


def _limit_cpu(seconds: float) -> None:
    """The timer's signal ends the process. Windows has only the pool's timeout."""
    if sys.platform != "win32":
        signal.setitimer(signal.ITIMER_PROF, seconds)
