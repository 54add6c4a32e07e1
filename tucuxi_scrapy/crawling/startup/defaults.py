"""What the add-on changes in a project. A table of components is merged into the project's own."""

from typing import Any

SETTINGS: dict[str, Any] = {
    "SCHEDULER": "tucuxi_scrapy.crawling.scheduler.Scheduler",
    "EXTENSIONS": {
        "tucuxi_scrapy.crawling.signing_in.SignIn": -110,
        "tucuxi_scrapy.crawling.crawl.Crawl": -100,
        "tucuxi_scrapy.crawling.page_flow.PageFlow": -90,
        "tucuxi_scrapy.crawling.limits.ReplyLimits": -80,
        "tucuxi_scrapy.crawling.walls.WallDetector": -75,
        "tucuxi_scrapy.crawling.refresher.Refresher": -70,
        "tucuxi_scrapy.crawling.archiving.Archiver": -60,
        "tucuxi_scrapy.crawling.job_scoring.JobScorer": -10,  # so that it closes before the feeds do
        "tucuxi_scrapy.crawling.spider_state.SpiderState": 0,
        "tucuxi_scrapy.crawling.audit.fetching.MissingFilesFetcher": 50,
        "tucuxi_scrapy.crawling.feeds.FeedResumer": 100,
        "tucuxi_scrapy.crawling.progress.Progress": 110,
        "tucuxi_scrapy.crawling.watchers.PauseWatcher": 120,
        "tucuxi_scrapy.crawling.watchers.TimeWatcher": 125,
        "tucuxi_scrapy.crawling.seed_watcher.SeedFileWatcher": 130,
        "scrapy.extensions.spiderstate.SpiderState": None,
    },
    "DOWNLOADER_MIDDLEWARES": {
        "tucuxi_scrapy.middlewares.pages.PagesMiddleware": 10,
        "tucuxi_scrapy.middlewares.actions.ActionsMiddleware": 11,
        "tucuxi_scrapy.middlewares.directives.DirectivesMiddleware": 12,
        "tucuxi_scrapy.middlewares.requisites.RequisitesMiddleware": 13,
        "tucuxi_scrapy.middlewares.rewrites.RewritesMiddleware": 15,
        "tucuxi_scrapy.middlewares.walls.WallsMiddleware": 16,
        "tucuxi_scrapy.middlewares.sessions.SessionMiddleware": 17,
        "tucuxi_scrapy.middlewares.rendering.RenderingMiddleware": 18,
        "tucuxi_scrapy.middlewares.parsing.ParsingMiddleware": 20,
        "tucuxi_scrapy.middlewares.appearance.AppearanceMiddleware": 22,
        "tucuxi_scrapy.middlewares.refresh.RefreshMiddleware": 25,
        "tucuxi_scrapy.middlewares.scope.ScopeMiddleware": 30,
        "tucuxi_scrapy.middlewares.traps.TrapsMiddleware": 35,
        "tucuxi_scrapy.middlewares.robots.RobotsMiddleware": 40,
        "tucuxi_scrapy.middlewares.limits.LimitsMiddleware": 48,
        "tucuxi_scrapy.middlewares.sniffing.SniffingMiddleware": 585,
        "tucuxi_scrapy.middlewares.redirects.RedirectMiddleware": 602,
        "tucuxi_scrapy.middlewares.sessions.RefusalsMiddleware": 603,
        "tucuxi_scrapy.middlewares.media.MediaMiddleware": 605,
        "tucuxi_scrapy.middlewares.backoff.BackoffMiddleware": 610,
        "tucuxi_scrapy.middlewares.reuse.ReuseMiddleware": 940,
        "tucuxi_scrapy.middlewares.addresses.AddressMiddleware": 950,
        "tucuxi_scrapy.middlewares.gate.GateMiddleware": 980,
        "tucuxi_scrapy.middlewares.credentials.CredentialsMiddleware": 990,
        "scrapy.downloadermiddlewares.robotstxt.RobotsTxtMiddleware": None,
        "scrapy.downloadermiddlewares.retry.RetryMiddleware": None,
    },
    "SPIDER_MIDDLEWARES": {"tucuxi_scrapy.middlewares.origins.OriginsMiddleware": 10},
    "ITEM_PIPELINES": {
        "tucuxi_scrapy.pipelines.listings.ListingsPipeline": 5,
        "tucuxi_scrapy.pipelines.files.FilesPipeline": 10,
        "tucuxi_scrapy.pipelines.documents.DocumentsPipeline": 700,
        "tucuxi_scrapy.pipelines.noindex.NoindexPipeline": 900,
        "tucuxi_scrapy.pipelines.edges.EdgesPipeline": 1100,
        "tucuxi_scrapy.pipelines.ranking.RankingPipeline": 1200,
    },
    "DOWNLOAD_HANDLERS": {
        **dict.fromkeys(("http", "https"), "tucuxi_scrapy.crawling.download.handler.DownloadHandler"),
        **dict.fromkeys(("data", "file", "ftp", "s3")),
    },
    "FEED_EXPORTERS": {"csv": "tucuxi_scrapy.crawling.feed_files.SafeCsvItemExporter"},
    "FEED_STORAGES": dict.fromkeys(("", "file"), "tucuxi_scrapy.crawling.feed_files.FeedStorage"),
    "CONCURRENT_REQUESTS": 512,
    "CONCURRENT_REQUESTS_PER_DOMAIN": 1,
    "DOWNLOAD_DELAY": 1.0,
    "DOWNLOAD_DELAY_JITTER": 0,
    "DOWNLOAD_MAXSIZE": 200 * 2**20,
    "DOWNLOAD_TIMEOUT": 60,
    "DOWNLOAD_VERIFY_CERTIFICATES": True,
    "DOWNLOAD_WARNSIZE": 0,
    "DNS_TIMEOUT": 20,
    "LOGSTATS_INTERVAL": 0,  # the crawl logs its own progress
    "REDIRECT_MAX_TIMES": 10,
    "RETRY_GIVE_UP_LOG_LEVEL": "DEBUG",
    "ROBOTSTXT_OBEY": True,
    "SCRAPER_SLOT_MAX_ACTIVE_SIZE": 128 * 2**20,  # so that one large file being read stops no download
    "TELNETCONSOLE_ENABLED": False,
    "REMOTE_CONTROL_ENABLED": False,
    "TUCUXI_ACTIVE_REQUESTS": 32,
    "TUCUXI_MIN_FREE_MB": 200,
    "TUCUXI_RETRY_DELAY": 2.0,
    "TUCUXI_RETRY_DELAY_MAX": 900.0,
    "TUCUXI_RENDER_TIMEOUT": 30.0,
    "TUCUXI_COMMIT_PAGES": 10,
    "TUCUXI_CONTENT_TRAPS": True,
    "TUCUXI_WALLS": True,
    "TUCUXI_PROGRESS": True,
    "TUCUXI_PROCESSES": 0,
    "TUCUXI_PUBLIC_ONLY": False,
    "TUCUXI_REDIS_PREFIX": "tucuxi",
}

# Only a subclass can take the place of these.
REQUIRED = {
    "EXTENSIONS": [
        "tucuxi_scrapy.crawling.crawl.Crawl",
        "tucuxi_scrapy.crawling.page_flow.PageFlow",
        "tucuxi_scrapy.crawling.limits.ReplyLimits",
    ],
    "DOWNLOADER_MIDDLEWARES": ["tucuxi_scrapy.middlewares.parsing.ParsingMiddleware"],
}
REQUIRED_TO_FOLLOW = {"ITEM_PIPELINES": ["tucuxi_scrapy.pipelines.ranking.RankingPipeline"]}

# With the argument `warc`. They beat all other settings, so that nothing is fetched, awaited or cut off.
FROM_ARCHIVES: dict[str, Any] = {
    "EXTENSIONS": {"tucuxi_scrapy.crawling.importing.Importer": -50},
    "DOWNLOADER_MIDDLEWARES": {
        "tucuxi_scrapy.middlewares.archived.LinkedPartsMiddleware": 13,
        "tucuxi_scrapy.middlewares.archived.CaptureDateMiddleware": 19,
        "tucuxi_scrapy.middlewares.archived.ArchivedRepliesMiddleware": 1_000_000,
        "tucuxi_scrapy.middlewares.traps.TrapsMiddleware": None,
        "tucuxi_scrapy.middlewares.robots.RobotsMiddleware": None,
        "tucuxi_scrapy.middlewares.backoff.BackoffMiddleware": None,
        "tucuxi_scrapy.middlewares.addresses.AddressMiddleware": None,
        "tucuxi_scrapy.middlewares.gate.GateMiddleware": None,
    },
    "ITEM_PIPELINES": {
        "tucuxi_scrapy.pipelines.listings.ListingsPipeline": None,
        "tucuxi_scrapy.pipelines.ranking.RankingPipeline": None,
    },
    "AUTOTHROTTLE_ENABLED": False,
    "HTTPCACHE_ENABLED": False,
    "RETRY_ENABLED": False,
}

# Each takes the place of one of Scrapy's, unless the project has its own way with that one.
REPLACEMENTS = {
    "scrapy.downloadermiddlewares.httpcompression.HttpCompressionMiddleware": {
        "tucuxi_scrapy.middlewares.compression.CompressionMiddleware": 590
    },
    "scrapy.downloadermiddlewares.cookies.CookiesMiddleware": {
        "tucuxi_scrapy.middlewares.cookies.CookiesMiddleware": 700
    },
}
