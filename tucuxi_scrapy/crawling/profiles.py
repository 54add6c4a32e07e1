"""A profile is a kind of crawl: its arguments, its order of links and its settings."""

from typing import Any, ClassVar

from tucuxi_scrapy.crawling.links.orders import DepthOrder, RecordsOrder, TopicOrder
from tucuxi_scrapy.crawling.startup.arguments import (
    Arguments,
    FocusedArguments,
    NationalArguments,
    WrapperArguments,
)
from tucuxi_scrapy.utils.registry import Registry


class Profile:
    """Fetches the seeds' sites breadth-first. Its settings beat the add-on's, but not the project's."""

    arguments: ClassVar[type[Arguments]] = Arguments
    link_order: ClassVar[type[DepthOrder]] = DepthOrder
    feeds_get_pages: ClassVar[bool] = True  # or else feeds get its records
    render: ClassVar[str] = "auto"  # unless the argument or TUCUXI_RENDER says otherwise
    loads_for_archive: ClassVar[bool] = (
        True  # each page with scripts goes to the browser, for what it requests
    )
    settings: ClassVar[dict[str, Any]] = {}

    @classmethod
    def all_settings(cls) -> list[dict[str, Any]]:
        """Its own first, and then those of the profiles that it extends."""
        return [vars(profile).get("settings", {}) for profile in cls.__mro__]


class NationalProfile(Profile):
    arguments = NationalArguments
    render = "never"
    loads_for_archive = False
    settings: ClassVar[dict[str, Any]] = {
        "DOWNLOAD_DELAY": 2.0,
        "RETRY_TIMES": 30,
        "CONCURRENT_REQUESTS": 2000,
        "TUCUXI_ACTIVE_REQUESTS": 200,
        "TUCUXI_BRIEF_RETRY_TIMES": 2,
        "TUCUXI_NETWORK_RETRY_DELAY": 900.0,
        "TUCUXI_DELAY_FACTOR": 5.0,
        "TUCUXI_SHARE_ADDRESSES": True,
        "TUCUXI_ALL_LINKS": True,
        "TUCUXI_COMMIT_PAGES": 80,
    }


class WrapperProfile(Profile):
    arguments = WrapperArguments
    link_order = RecordsOrder
    feeds_get_pages = False
    settings: ClassVar[dict[str, Any]] = {
        "ITEM_PIPELINES": {"tucuxi_scrapy.pipelines.records.RecordsPipeline": 650}
    }


class FocusedProfile(Profile):
    arguments = FocusedArguments
    link_order = TopicOrder
    settings: ClassVar[dict[str, Any]] = {
        "EXTENSIONS": {"tucuxi_scrapy.crawling.patience.Patience": 100},
        "DOWNLOADER_MIDDLEWARES": {
            "tucuxi_scrapy.middlewares.copies.CopiesMiddleware": 14,
            "tucuxi_scrapy.middlewares.unreadable.UnreadableMiddleware": 21,
            "tucuxi_scrapy.middlewares.search.SearchMiddleware": 45,
        },
        "ITEM_PIPELINES": {
            "tucuxi_scrapy.pipelines.chains.ChainsPipeline": 500,
            "tucuxi_scrapy.pipelines.embedding.EmbeddingPipeline": 550,
            "tucuxi_scrapy.pipelines.cohesion.CohesionPipeline": 600,
        },
    }


PROFILES = Registry(
    "profile",
    "TUCUXI_PROFILES",
    Profile,
    {
        "plain": f"{__name__}.Profile",
        "national": f"{__name__}.NationalProfile",
        "wrapper": f"{__name__}.WrapperProfile",
        "focused": f"{__name__}.FocusedProfile",
    },
)
