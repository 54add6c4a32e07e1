"""Asks the parser whether a page with scripts looks finished."""

import re

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured
from scrapy.http import Response

from tucuxi_scrapy.crawling.components import Component
from tucuxi_scrapy.crawling.parser import APPEARANCE
from tucuxi_scrapy.crawling.render.policy import appearance_of

_has_script = re.compile(rb"<script", re.IGNORECASE).search


class AppearanceMiddleware(Component):
    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        if self.crawl.render == "never":
            raise NotConfigured

    def process_response(self, request: Request, response: Response) -> Response:
        if (visit := self.crawl.visit_of(request)) and _has_script(response.body):
            visit.extractors[APPEARANCE.name] = appearance_of
        return response
