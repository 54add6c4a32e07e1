"""The Scrapy add-on that installs a spider's profile."""

from typing import Self

from scrapy.crawler import Crawler
from scrapy.settings import Settings

from tucuxi_scrapy import __version__
from tucuxi_scrapy.arguments import Arguments
from tucuxi_scrapy.errors import InputError
from tucuxi_scrapy.profiles import PROFILES, RING
from tucuxi_scrapy.strategies.options import LinkOptions
from tucuxi_scrapy.web import AGENT


class Addon:
    """Reads the spider's `profile` and arguments. Whatever the project or the user sets wins over it."""

    def __init__(self, crawler: Crawler) -> None:
        spider = crawler.spider
        self.profile_name: str = getattr(spider, "profile", "plain")
        if self.profile_name not in PROFILES:
            raise InputError(f"There is no profile {self.profile_name!r}; use one of {', '.join(PROFILES)}.")
        self.profile = PROFILES[self.profile_name]
        names = self.profile.arguments.model_fields
        given = {name: getattr(spider, name) for name in names if hasattr(spider, name)}
        self.arguments: Arguments = self.profile.arguments.check(given)
        if isinstance(self.arguments, LinkOptions):
            self.arguments.check_links(crawler.settings)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    @classmethod
    def of(cls, crawler: Crawler) -> Self:
        addon = crawler.get_addon(cls)
        assert addon is not None
        return addon

    def update_settings(self, settings: Settings) -> None:
        for name, value in (*RING.items(), *self.profile.settings.items()):
            if isinstance(value, dict):
                settings[name].update({k: v for k, v in value.items() if k not in settings[name]}, "addon")
            else:
                settings.set(name, value, "addon")
        contact = self.arguments.contact
        about = f"+{contact}" if contact else "research crawler; obeys robots.txt"
        settings.set("USER_AGENT", f"{AGENT}/{__version__} ({about})", "addon")
        if contact:
            settings["DEFAULT_REQUEST_HEADERS"].set("From", contact, "addon")
