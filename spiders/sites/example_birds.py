from collections.abc import Iterator
from typing import Any

from scrapy.http import Response

from tucuxi_scrapy.spider import ProfileSpider


class ExampleBirdsSpider(ProfileSpider):
    """The first paragraph of each page about birds, on the example web."""

    name = "example_birds"
    profile = "focused"
    seeds = "http://127.0.0.1:8700/"
    thesaurus = "bird, seabird, feather, beak, nest"

    def parse(self, response: Response, **kwargs: Any) -> Iterator[Any]:
        page = response.meta["tucuxi"]
        if page["relevant"]:
            yield {"title": page["title"], "score": page["score"], "lead": response.css("main p::text").get()}
