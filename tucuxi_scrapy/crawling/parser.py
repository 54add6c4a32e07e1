"""Makes a page item of each response. HTML is parsed in other processes, so that no page stalls the crawl."""

import asyncio
from collections.abc import Callable, Mapping
from datetime import UTC, datetime
from functools import cached_property
from typing import Any

from scrapy.http import HtmlResponse, Response

from tucuxi_scrapy.frontier.base import Link
from tucuxi_scrapy.items import PageItem, content_of, content_type_of
from tucuxi_scrapy.utils.processes import Pool
from tucuxi_scrapy.web.formats.reading import is_mislabelled
from tucuxi_scrapy.web.html import HtmlPage, parse_html
from tucuxi_scrapy.web.parsing import Extractor, ParsedPage, ParseTask, parsing_pool

EXTRACTORS: dict[str, Extractor] = {"blocks": HtmlPage.blocks, "anchors": HtmlPage.anchors}
_TREE_WALKS = {"blocks", "extraction"}


class PageParser:
    """A page is parsed once, so components say beforehand what they need of its tree."""

    def __init__(self, processes: int, threshold: float) -> None:
        self._processes, self._threshold = processes, threshold
        self._extractors: dict[str, Extractor] = {}
        self.fallbacks: dict[str, Callable[[PageItem], Any]] = {}  # for parts that come from no tree

    def require(self, name: str, extractor: Extractor | None = None) -> None:
        """From now on every HTML page has this in its `parts`."""
        self._extractors = self._extractors | {name: extractor or EXTRACTORS[name]}

    async def parse(self, link: Link, response: Response, extractors: Mapping[str, Extractor]) -> PageItem:
        """`extractors` are for this page alone. Raises one of PARSING_ERRORS."""
        page = PageItem(
            link.url,
            response.status,
            content_type=content_type_of(response.headers),
            depth=link.depth,
            fetched_at=datetime.now(UTC).isoformat(timespec="seconds"),
            threshold=self._threshold,
            extract=self._extract_now,
        )
        is_html = isinstance(response, HtmlResponse) and not is_mislabelled(response.body)
        page.response, page.content = response, content_of(response, is_html=is_html)
        if is_html:
            task = ParseTask(link.url, page.content, {**self._extractors, **extractors})
            title, page.language, page.links, page.parts = await asyncio.wrap_future(self._pool.submit(task))
            page.title = title or None
        return page

    def close(self) -> None:
        self._pool.close()

    @cached_property
    def _pool(self) -> Pool[ParseTask, ParsedPage]:
        """Links alone take less time than the crawl's own process spends on a page, so one keeps up."""
        return parsing_pool(self._processes if _TREE_WALKS & self._extractors.keys() else 1)

    def _extract_now(self, page: PageItem, name: str) -> Any:
        """For a pipeline that reads a field without having declared it. Later pages come with it."""
        if name in self.fallbacks:
            return self.fallbacks[name](page)
        if name not in EXTRACTORS or not page.content.is_html:
            return None
        self.require(name)
        return EXTRACTORS[name](parse_html(page.url, page.content.text))
