"""The spider that every profile's spider extends."""

from copy import copy
from typing import Any

from scrapy import Spider
from scrapy.http import Response

from tucuxi_scrapy.crawling.crawl import Crawl
from tucuxi_scrapy.crawling.profiles import PROFILES, Profile
from tucuxi_scrapy.errors import InputError


class ProfileSpider(Spider):
    """Makes an item of each page. Its seeds and links are the frontier's business.

    A subclass names its `profile`, and may give any argument as a class attribute. If it has its own
    `parse`, its items take the place of the pages in feeds, and `response.meta["tucuxi"]` has the page's row.
    """

    profile = "plain"
    seeds: str | list[str]

    def __init__(self, name: str | None = None, **arguments: Any) -> None:
        super().__init__(name, **arguments)
        if self.profile not in PROFILES:
            raise InputError(f"There is no profile {self.profile!r}; use one of {', '.join(PROFILES)}.")
        if self.start_urls and not hasattr(self, "seeds"):
            self.seeds, self.start_urls = self.start_urls, []
        known = PROFILES[self.profile].arguments
        # scrapyd adds arguments whose names begin with an underscore.
        if misspelt := {
            name: value
            for name, value in arguments.items()
            if not (name in known.model_fields or name.startswith("_") or hasattr(type(self), name))
        }:
            known.check(misspelt)

    def is_plain(self, callback: object) -> bool:
        """Whether the callback does no more than make an item of the page."""
        return (
            PROFILES[self.profile].feeds_pages
            and getattr(callback or self.parse, "__func__", None) is ProfileSpider.parse
        )

    def tucuxi_profile(self) -> tuple[str, Profile, dict[str, Any]]:
        """For the add-on: the profile's name, the profile, and the arguments that were given."""
        profile = PROFILES[self.profile]
        given = {name: getattr(self, name) for name in profile.arguments.model_fields if hasattr(self, name)}
        return self.profile, profile, given

    def parse(self, response: Response, **kwargs: Any) -> Any:
        crawl = Crawl.of(self.crawler)
        assert response.request is not None
        visit = crawl.visits[response.request]
        if "tucuxi" not in response.meta:  # or the page has passed the stages already
            yield crawl.profile.item.from_visit(visit, response)
        elif visit.harvest and visit.harvest.held is None:
            yield from map(copy, visit.harvest.rows)  # which a pipeline may change
