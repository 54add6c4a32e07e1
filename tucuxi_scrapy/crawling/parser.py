"""Makes a page item of each response. HTML is parsed in other processes, so that no page stalls the crawl."""

import asyncio
from collections.abc import Callable, Mapping
from concurrent.futures import Future
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from scrapy.http import Response

from tucuxi_scrapy.crawling.download.responses import content_of
from tucuxi_scrapy.frontier.base import Link
from tucuxi_scrapy.items import PageItem
from tucuxi_scrapy.utils.processes import Pool
from tucuxi_scrapy.web.html.page import HtmlPage, parse_html
from tucuxi_scrapy.web.html.page_kinds import kind_of_page
from tucuxi_scrapy.web.html.parsing import AnalysisTask, Analyzer, Extractor, ParseTask, parsing_pool
from tucuxi_scrapy.web.http.content import Content

if TYPE_CHECKING:
    from tucuxi_scrapy.crawling.render.policy import Appearance
    from tucuxi_scrapy.web.auth.signs import SignInSigns
    from tucuxi_scrapy.web.html.wall_signs import WallSigns
    from tucuxi_scrapy.wrappers.wrapper import Extraction

T = TypeVar("T")


@dataclass(frozen=True)
class Part(Generic[T]):
    """Something that one component has the parser take from a page, and others read."""

    name: str

    def of(self, page: PageItem) -> T | None:
        return page.parts.get(self.name)


APPEARANCE: "Part[Appearance]" = Part("appearance")
SIGN_IN_SIGNS: "Part[SignInSigns]" = Part("sign_in_signs")
ACTIONS: Part[dict[str, str]] = Part("actions")  # why each link that acts is not followed
WALL_SIGNS: "Part[WallSigns]" = Part("wall_signs")
EXTRACTION: "Part[Extraction]" = Part("extraction")

EXTRACTORS: dict[str, Extractor] = {
    "blocks": HtmlPage.blocks,
    "anchors": HtmlPage.anchors,
    "kind": kind_of_page,
}
_LIGHT_PARTS = {"robots_tags", "resources", "requisites", "wall_signs"}


class PageParser:
    """A page is parsed once, so components say beforehand what they need of its tree."""

    def __init__(self, processes: int, threshold: float) -> None:
        self._processes, self._threshold = processes, threshold
        self._extractors: dict[str, Extractor] = {}
        self._analyzers: dict[str, Callable[[], Analyzer]] = {}

    def require(self, name: str, extractor: Extractor | None = None) -> None:
        """From now on every HTML page has this in its `parts`."""
        self._extractors = self._extractors | {name: extractor or EXTRACTORS[name]}

    def add_analyzer(self, name: str, make: Callable[[], Analyzer]) -> None:
        """Before the first page. It runs right after the parse, which saves a trip between processes."""
        self._analyzers[name] = make

    async def analysis(self, page: PageItem, name: str) -> Any:
        """An analyzer's result for the page's text as it now stands."""
        if name not in page.parts:
            page.parts[name] = await asyncio.wrap_future(self._analyze(page, name))
        return page.parts[name]

    async def parse(self, link: Link, response: Response, extractors: Mapping[str, Extractor]) -> PageItem:
        """`extractors` are for this page alone. Raises one of PARSING_ERRORS."""
        content = content_of(response)
        page = PageItem(
            link.url,
            response.status,
            content_type=content.media_type,
            depth=link.depth,
            fetched_at=datetime.now(UTC).isoformat(timespec="seconds"),
            threshold=self._threshold,
            extract=self._extract_now,
        )
        page.response, page.content = response, content
        if content.is_html:
            task = ParseTask(link.url, page.content, {**self._extractors, **extractors})
            title, page.language, page.links, page.parts = await asyncio.wrap_future(self._pool.submit(task))
            page.title, page.analyses = title or None, tuple(self._analyzers)
            page.kind = page.parts.get("kind")
            page.parsed_links = page.links.copy()
        return page

    async def extract(self, url: str, content: Content, extractor: Extractor) -> Any:
        """From an HTML page that is no visit's. Raises one of PARSING_ERRORS."""
        parsed = await asyncio.wrap_future(self._pool.submit(ParseTask(url, content, {"only": extractor})))
        return parsed.parts["only"]

    async def parts_of(self, url: str, content: Content) -> dict[str, Any]:
        """As `extract`, for all that components have required."""
        parsed = await asyncio.wrap_future(self._pool.submit(ParseTask(url, content, self._extractors)))
        return dict(parsed.parts)

    def close(self) -> None:
        self._pool.close()

    @cached_property
    def _pool(self) -> Pool[ParseTask | AnalysisTask, Any]:
        """Links alone take less time than the crawl's own process spends on a page, so one keeps up."""
        is_light = not self._analyzers and self._extractors.keys() <= _LIGHT_PARTS
        return parsing_pool(1 if is_light else self._processes, self._analyzers)

    def _analyze(self, page: PageItem, name: str) -> Future[Any]:
        return self._pool.submit(AnalysisTask(name, page.blocks, page.language))

    def _extract_now(self, page: PageItem, name: str) -> Any:
        """For a pipeline that reads a field without having declared it. Later pages come with it."""
        if name in self._analyzers:
            return self._analyze(page, name).result()
        if name not in EXTRACTORS or not page.content.is_html:
            return None
        self.require(name)
        return EXTRACTORS[name](parse_html(page.url, page.content.text, page.content.encoding))
