"""The spider that every profile's spider extends."""

from copy import copy
from typing import Any

from scrapy import Spider
from scrapy.http import Response

from tucuxi_scrapy.crawling.crawl import Crawl
from tucuxi_scrapy.crawling.startup.arguments import Arguments
from tucuxi_scrapy.crawling.visit import PageState


class ProfileSpider(Spider):
    """Yields each page. Its seeds and links are the frontier's business.

    A subclass names its `profile`, and may give any argument as a class attribute. If it has its own
    `parse`, its items take the place of the pages in feeds, and `response.meta["tucuxi"]` has the page's row.
    """

    profile = "plain"
    seeds: str | list[str]

    def __init__(self, name: str | None = None, **arguments: Any) -> None:
        super().__init__(name, **arguments)
        self._argument_names = list(arguments)
        if self.start_urls and not hasattr(self, "seeds"):
            self.seeds, self.start_urls = self.start_urls, []

    def given_arguments(self, model: type[Arguments]) -> dict[str, Any]:
        """The profile's arguments, and those that are neither its nor the spider's, to be refused."""
        # scrapyd adds arguments whose names begin with an underscore.
        unknown = [name for name in self._argument_names if name[0] != "_" and not hasattr(type(self), name)]
        given = {name: getattr(self, name) for name in (*model.model_fields, *unknown) if hasattr(self, name)}
        if domains := given.pop("allowed_domains", None) or getattr(self, "allowed_domains", None):
            given.setdefault("scope", domains)
        return given

    def parse(self, response: Response, **kwargs: Any) -> Any:
        visit = Crawl.of(self.crawler).visit_for(response)
        if not visit or not (page := visit.page):
            return
        if visit.page_state is PageState.PARSED:
            yield page
        elif (records := visit.records) and records.held is None:
            yield from map(copy, records.rows)  # which a pipeline may change
