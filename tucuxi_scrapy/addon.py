"""The Scrapy add-on that installs a spider's profile."""

from collections.abc import Collection
from pathlib import Path
from typing import Self

from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured
from scrapy.settings import SETTINGS_PRIORITIES, Settings
from scrapy.utils.conf import closest_scrapy_cfg
from scrapy.utils.spider import DefaultSpider

from tucuxi_scrapy.crawling import internals
from tucuxi_scrapy.crawling.profiles import PROFILES
from tucuxi_scrapy.crawling.startup import defaults
from tucuxi_scrapy.crawling.startup.arguments import Arguments, FocusedArguments
from tucuxi_scrapy.crawling.startup.external_spiders import FROM_SPIDER, external_arguments
from tucuxi_scrapy.crawling.startup.resuming import check_starting_point, find_resumption, named_job, setup_in
from tucuxi_scrapy.crawling.startup.scrapy_settings import check_settings, is_set
from tucuxi_scrapy.crawling.startup.setup import CrawlSetup, check_required, exit_on_input_error
from tucuxi_scrapy.crawling.startup.stored_settings import given_settings, unset_empty
from tucuxi_scrapy.crawling.startup.stored_setup import StoredSetup, unset_empty_arguments
from tucuxi_scrapy.spider import ProfileSpider
from tucuxi_scrapy.version import __version__
from tucuxi_scrapy.web import AGENT
from tucuxi_scrapy.web.http.robots import product_tokens

STOCK = [path for path, number in defaults.SETTINGS["DOWNLOADER_MIDDLEWARES"].items() if number is None]
ABOVE_COMMAND_LINE = SETTINGS_PRIORITIES["cmdline"] + 1


class Addon(CrawlSetup):
    """Reads the spider's `profile` and arguments. Whatever the project or the user sets wins over it."""

    def __init__(self, crawler: Crawler) -> None:
        spider, settings = crawler.spider, crawler.settings
        internals.use_bundled_suffixes()
        if spider is None or isinstance(spider, DefaultSpider):  # `shell` and `fetch` crawl nothing
            raise NotConfigured
        self._crawler = crawler
        self._spider, self.is_external = spider, not isinstance(spider, ProfileSpider)
        typed = given_settings(settings)
        with setup_in(named_job(spider, settings, is_external=self.is_external)) as stored:
            unset_empty(settings, spider, stored.run.settings if stored else [])
            arguments = self._read_arguments(settings, stored, typed)
            self.arguments, self.unfinished_job = find_resumption(crawler, arguments, stored)
        with setup_in(self.unfinished_job) as unfinished:  # which has the same arguments
            if unfinished:
                unfinished.pass_settings(spider, settings, typed)
                unset_empty(settings, spider, unfinished.run.settings)
                check_settings(settings)
        source, manifest = stored or unfinished, self._manifest
        origins = {
            "the manifest": manifest and manifest.options,
            "the job": source and source.inherited_options,
        }
        self.inherited = "; ".join(f"From {name}: {options}" for name, options in origins.items() if options)
        if self.arguments.follow:
            self.profile.link_order.check(settings)
        middlewares = settings.getdict("DOWNLOADER_MIDDLEWARES")
        self.turned_off = {path.rpartition(".")[2] for path in STOCK if middlewares.get(path, 0) is None}
        own_agent = settings["USER_AGENT"] if is_set(settings, "USER_AGENT") else None
        self.agents = product_tokens(settings["ROBOTSTXT_USER_AGENT"] or own_agent or AGENT)

    def _read_arguments(
        self, settings: Settings, stored: StoredSetup | None, typed: Collection[str]
    ) -> Arguments:
        """What a manifest or the job supplies is put where `-a` and `-s` put it, and read as if typed."""
        spider, self._manifest = self._spider, None
        if isinstance(spider, ProfileSpider) and (name := getattr(spider, "manifest", None)):
            from tucuxi_scrapy.crawling.manifest.starting import ManifestSetup

            self._manifest = ManifestSetup(str(name))
            self._manifest.pass_arguments(spider, PROFILES.load(spider.profile, settings).arguments)
            if not stored:
                self._manifest.warn_of_settings(typed)
        if stored:
            stored.pass_settings(spider, settings, typed)
        check_settings(settings)
        if isinstance(spider, ProfileSpider):
            self.profile_name, self.profile = spider.profile, PROFILES.load(spider.profile, settings)
            model = self.profile.arguments
            check_starting_point(spider.name, model, spider.given_arguments(model), settings, stored)
            if stored and stored.job.fact("profile") == spider.profile:
                stored.pass_arguments(spider, model, model.model_fields, typed)
            unset_empty_arguments(spider, model.model_fields)
            given = spider.given_arguments(model)
        else:
            if stored:
                stored.pass_arguments(spider, FocusedArguments, FROM_SPIDER, typed)
            self.profile_name, model, given = external_arguments(spider, settings)
            self.profile = PROFILES.load(self.profile_name, settings)
        if settings["JOBDIR"]:
            given.setdefault("job", settings["JOBDIR"])
        arguments = model.check(given, settings)
        if stored:
            stored.pass_inputs(arguments)
        if self._manifest:
            self._manifest.pass_inputs(arguments)
        return arguments

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        with exit_on_input_error(crawler):
            return cls(crawler)

    @property
    def has_own_callback(self) -> bool:
        return getattr(self._spider.parse, "__func__", None) is not ProfileSpider.parse

    def yields_page(self, callback: object) -> bool:
        function = getattr(callback or self._spider.parse, "__func__", None)
        return self.profile.feeds_get_pages and function is ProfileSpider.parse

    def update_settings(self, settings: Settings) -> None:
        for layer in (*self.profile.all_settings(), defaults.SETTINGS):
            for name, value in layer.items():
                if isinstance(value, dict):
                    table = settings.getdict(name)
                    settings[name].update({k: v for k, v in value.items() if k not in table}, "addon")
                elif not settings.getpriority(name):
                    settings.set(name, value, "addon")
        for name, value in defaults.FROM_ARCHIVES.items() if self.arguments.warc else ():
            if isinstance(value, dict):
                settings[name].update(value, ABOVE_COMMAND_LINE)
            else:
                settings.set(name, value, ABOVE_COMMAND_LINE)
        middlewares = settings["DOWNLOADER_MIDDLEWARES"]
        for stock, replacement in defaults.REPLACEMENTS.items():
            if stock not in middlewares:
                middlewares.update({stock: None, **replacement}, "addon")
        # Scrapy would look for the cache beside that file.
        if settings["HTTPCACHE_ENABLED"] and not closest_scrapy_cfg():
            folder = Path(".scrapy", settings["HTTPCACHE_DIR"]).absolute()
            settings.set("HTTPCACHE_DIR", str(folder), settings.getpriority("HTTPCACHE_DIR") or 0)
        contact = self.arguments.contact
        about = f"+{contact}" if contact else "research crawler; obeys robots.txt"
        settings.set("USER_AGENT", f"{AGENT}/{__version__} ({about})", "addon")
        if contact:
            settings["DEFAULT_REQUEST_HEADERS"].set("From", contact, "addon")
        with exit_on_input_error(self._crawler):
            check_required(self.arguments, settings)
