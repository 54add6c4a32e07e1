"""The spider that every profile's spider extends."""

from collections.abc import AsyncIterator
from typing import Any

from scrapy import Spider
from scrapy.http import Response

from tucuxi_scrapy.crawl import Crawl
from tucuxi_scrapy.profiles import PROFILES


class ProfileSpider(Spider):
    """Makes an item of each page. Its seeds and links are the frontier's business.

    A subclass names its `profile`, and may give any argument as a class attribute.
    """

    profile = "plain"

    def __init__(self, name: str | None = None, **arguments: Any) -> None:
        super().__init__(name, **arguments)
        known = PROFILES[self.profile].arguments
        # scrapyd adds arguments whose names begin with an underscore.
        if misspelt := {
            name: value
            for name, value in arguments.items()
            if not (name in known.model_fields or name.startswith("_") or hasattr(type(self), name))
        }:
            known.check(misspelt)

    async def parse(self, response: Response, **kwargs: Any) -> AsyncIterator[Any]:
        crawl = Crawl.of(self.crawler)
        assert response.request is not None
        yield crawl.profile.item.from_visit(crawl.visits[response.request], response)
