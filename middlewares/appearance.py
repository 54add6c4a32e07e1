"""Asks the parser whether a page with scripts looks finished."""

import re

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response

from tucuxi_scrapy.crawling.components import Component
from tucuxi_scrapy.crawling.crawl import visit_stored
from tucuxi_scrapy.crawling.parser import APPEARANCE
from tucuxi_scrapy.crawling.render.policy import NEEDED_SCRIPTS, appearance_of, is_shell
from tucuxi_scrapy.crawling.visit import Visit
from tucuxi_scrapy.web.html.parsing import Extractor

_has_script = re.compile(rb"<script", re.IGNORECASE).search
IS_SHELL = "is_shell"


class AppearanceMiddleware(Component):
    """A crawl that renders nothing only counts the pages that needed it."""

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        is_counting = self.crawl.render == "never"
        self._extractor: dict[str, Extractor] = (
            {IS_SHELL: is_shell} if is_counting else {APPEARANCE.name: appearance_of}
        )
        if is_counting:
            crawler.signals.connect(self._count, visit_stored)

    def process_response(self, request: Request, response: Response) -> Response:
        if (visit := self.crawl.visit_of(request)) and _has_script(response.body):
            visit.extractors |= self._extractor
        return response

    def _count(self, visit: Visit) -> None:
        if (page := visit.stored_page) and page.parts.get(IS_SHELL):
            self.crawler.stats.inc_value(NEEDED_SCRIPTS)
