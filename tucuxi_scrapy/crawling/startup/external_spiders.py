"""The arguments of a spider that was written without Tucuxi, and finds its own links."""

from functools import cached_property
from typing import Any
from zlib import crc32

from pydantic import Field
from scrapy import Spider
from scrapy.settings import BaseSettings

from tucuxi_scrapy.crawling.startup.arguments import Arguments, FocusedArguments
from tucuxi_scrapy.relevance.options import ScoringOptions
from tucuxi_scrapy.web.seeds.model import Seeds

# Names such as max_pages and search often mean something else to a spider, so these come from settings.
FROM_SETTINGS = (
    "job",
    "contact",
    "max_pages",
    "include",
    "exclude",
    "max_depth",
    "max_time",
    "content",
    "thesaurus",
    "threshold",
    *ScoringOptions.model_fields,
)
FROM_SPIDER = ("job", "thesaurus")


class ExternalArguments(Arguments):
    follow: bool = False
    content: bool = Field(False, description="true to keep page bodies, or false")
    own: dict[str, str]  # so that a run with other arguments is not taken for the same command

    @cached_property
    def seed_list(self) -> Seeds:
        return Seeds()


class ScoredExternalArguments(ExternalArguments, FocusedArguments):
    pass


def external_arguments(spider: Spider, settings: BaseSettings) -> tuple[str, type[Arguments], dict[str, Any]]:
    """The profile's name, the model of its arguments, and those that were given."""
    given = {name: settings[f"TUCUXI_{name.upper()}"] for name in FROM_SETTINGS}
    own = {name: value for name, value in vars(spider).items() if isinstance(value, str) and name[0] != "_"}
    given |= {name: own[name] for name in FROM_SPIDER if name in own}
    given = {name: value for name, value in given.items() if value is not None} | {"own": _digests(own)}
    if "thesaurus" in given:
        return "focused", ScoredExternalArguments, given
    return "plain", ExternalArguments, given


def _digests(arguments: dict[str, str]) -> dict[str, str]:
    """One of them may be a password."""
    return {name: f"{crc32(value.encode(errors='replace')):x}" for name, value in arguments.items()}
