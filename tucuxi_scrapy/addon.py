"""The Scrapy add-on that installs a spider's profile."""

from pathlib import Path
from typing import Self

from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured
from scrapy.settings import Settings
from scrapy.utils.conf import closest_scrapy_cfg
from scrapy.utils.spider import DefaultSpider

from tucuxi_scrapy.crawling.arguments import Arguments
from tucuxi_scrapy.crawling.external_spiders import external_profile
from tucuxi_scrapy.crawling.profiles import RING, Profile
from tucuxi_scrapy.strategies.options import LinkOptions
from tucuxi_scrapy.version import __version__
from tucuxi_scrapy.web import AGENT

STOCK_COOKIES = "scrapy.downloadermiddlewares.cookies.CookiesMiddleware"
COOKIES = "tucuxi_scrapy.middlewares.cookies.CookiesMiddleware"


class Addon:
    """Reads the spider's `profile` and arguments. Whatever the project or the user sets wins over it."""

    profile_name: str
    profile: Profile

    def __init__(self, crawler: Crawler) -> None:
        spider = crawler.spider
        if spider is None or isinstance(spider, DefaultSpider):  # `shell` and `fetch` crawl nothing
            raise NotConfigured
        own_choice = getattr(spider, "tucuxi_profile", None)
        self.is_guest = own_choice is None
        self.profile_name, self.profile, given = (
            own_choice() if own_choice else external_profile(spider, crawler.settings)
        )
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
        middlewares = settings["DOWNLOADER_MIDDLEWARES"]
        if STOCK_COOKIES not in middlewares:  # or the project has its own way with them
            middlewares.update({STOCK_COOKIES: None, COOKIES: 700}, "addon")
        if (
            settings["HTTPCACHE_ENABLED"] and not closest_scrapy_cfg()
        ):  # Scrapy would look for the cache beside that file
            settings.set(
                "HTTPCACHE_DIR", str(Path(".scrapy", settings["HTTPCACHE_DIR"]).absolute()), "cmdline"
            )
        contact = self.arguments.contact
        about = f"+{contact}" if contact else "research crawler; obeys robots.txt"
        settings.set("USER_AGENT", f"{AGENT}/{__version__} ({about})", "addon")
        if contact:
            settings["DEFAULT_REQUEST_HEADERS"].set("From", contact, "addon")
