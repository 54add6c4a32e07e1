"""A profile is a kind of crawl: its arguments, its items and its settings."""

from typing import Any, NamedTuple

from tucuxi_scrapy.crawling.arguments import Arguments, FocusedArguments, NationalArguments, WrapperArguments
from tucuxi_scrapy.items import PageItem, ScoredPageItem


class Profile(NamedTuple):
    arguments: type[Arguments]
    item: type[PageItem]
    settings: dict[str, Any]
    feeds_pages: bool = True  # or else feeds get its records


# What turns Scrapy into the ring. A table of components is merged into the project's own.
RING: dict[str, Any] = {
    "SCHEDULER": "tucuxi_scrapy.crawling.scheduler.Scheduler",
    "EXTENSIONS": {
        "tucuxi_scrapy.crawling.crawl.Crawl": -100,
        "tucuxi_scrapy.crawling.feeds.FeedResumer": 100,
        "tucuxi_scrapy.crawling.progress.Progress": 110,
        "tucuxi_scrapy.crawling.watchers.PauseWatcher": 120,
        "tucuxi_scrapy.crawling.watchers.SeedFileWatcher": 130,
        "scrapy.extensions.logstats.LogStats": None,
    },
    "DOWNLOADER_MIDDLEWARES": {
        "tucuxi_scrapy.middlewares.pages.PagesMiddleware": 15,
        "tucuxi_scrapy.middlewares.resources.ResourcesMiddleware": 20,
        "tucuxi_scrapy.middlewares.scope.ScopeMiddleware": 30,
        "tucuxi_scrapy.middlewares.traps.TrapsMiddleware": 35,
        "tucuxi_scrapy.middlewares.robots.RobotsMiddleware": 40,
        "tucuxi_scrapy.middlewares.directives.DirectivesMiddleware": 510,
        "tucuxi_scrapy.middlewares.redirects.RedirectMiddleware": 595,
        "tucuxi_scrapy.middlewares.media.MediaMiddleware": 605,
        "tucuxi_scrapy.middlewares.backoff.BackoffMiddleware": 610,
        "tucuxi_scrapy.middlewares.addresses.AddressMiddleware": 950,
        "scrapy.downloadermiddlewares.robotstxt.RobotsTxtMiddleware": None,
        "scrapy.downloadermiddlewares.retry.RetryMiddleware": None,
    },
    "SPIDER_MIDDLEWARES": {"tucuxi_scrapy.middlewares.origins.OriginsMiddleware": 10},
    "ITEM_PIPELINES": {
        "tucuxi_scrapy.pipelines.files.FilesPipeline": 400,
        "tucuxi_scrapy.pipelines.edges.EdgesPipeline": 700,
        "tucuxi_scrapy.pipelines.commit.CommitPipeline": 900,
    },
    "DOWNLOAD_HANDLERS": {
        **dict.fromkeys(("http", "https"), "tucuxi_scrapy.crawling.download_handler.DownloadHandler"),
        **dict.fromkeys(("data", "file", "ftp", "s3")),
    },
    "FEED_EXPORTERS": {"csv": "tucuxi_scrapy.crawling.exporters.SafeCsvItemExporter"},
    "CONCURRENT_REQUESTS_PER_DOMAIN": 1,
    "DOWNLOAD_DELAY": 1.0,
    "DOWNLOAD_DELAY_JITTER": 0,
    "DOWNLOAD_MAXSIZE": 10 * 2**20,
    "DOWNLOAD_TIMEOUT": 60,
    "DOWNLOAD_VERIFY_CERTIFICATES": True,
    "DNS_TIMEOUT": 20,
    "REDIRECT_MAX_TIMES": 10,
    "ROBOTSTXT_OBEY": True,
    "SCRAPER_SLOT_MAX_ACTIVE_SIZE": 32 * 2**20,  # so that one large file being read stops no download
    "TELNETCONSOLE_ENABLED": False,
    "REMOTE_CONTROL_ENABLED": False,
    "TUCUXI_MIN_FREE_MB": 200,
    "TUCUXI_RETRY_DELAY": 2.0,
    "TUCUXI_RETRY_DELAY_MAX": 900.0,
    "TUCUXI_COMMIT_PAGES": 10,
    "TUCUXI_CONTENT_TRAPS": True,
    "TUCUXI_PROGRESS": True,
    "TUCUXI_PROCESSES": 0,
    "TUCUXI_REDIS_PREFIX": "tucuxi",
}

PROFILES = {
    "plain": Profile(Arguments, PageItem, {}),
    "national": Profile(
        NationalArguments,
        PageItem,
        {
            "DOWNLOAD_DELAY": 2.0,
            "RETRY_TIMES": 30,
            "TUCUXI_BRIEF_RETRY_TIMES": 2,
            "TUCUXI_NETWORK_RETRY_DELAY": 900.0,
            "TUCUXI_DELAY_FACTOR": 5.0,
            "TUCUXI_SHARE_ADDRESSES": True,
            "TUCUXI_ALL_LINKS": True,
            "TUCUXI_COMMIT_PAGES": 80,
        },
    ),
    "wrapper": Profile(
        WrapperArguments,
        PageItem,
        {"ITEM_PIPELINES": {"tucuxi_scrapy.pipelines.records.RecordsPipeline": 650}},
        feeds_pages=False,
    ),
    "focused": Profile(
        FocusedArguments,
        ScoredPageItem,
        {
            "EXTENSIONS": {"tucuxi_scrapy.crawling.patience.Patience": 100},
            "DOWNLOADER_MIDDLEWARES": {"tucuxi_scrapy.middlewares.search.SearchMiddleware": 45},
            "ITEM_PIPELINES": {
                "tucuxi_scrapy.pipelines.chains.ChainsPipeline": 500,
                "tucuxi_scrapy.pipelines.cohesion.CohesionPipeline": 600,
            },
        },
    ),
}
