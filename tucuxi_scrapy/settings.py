"""The project's settings. Those that make a crawl what it is are in profiles.py."""

import sys

BOT_NAME = "tucuxi"
SPIDER_MODULES = ["tucuxi_scrapy.spiders"]
COMMANDS_MODULE = "tucuxi_scrapy.commands"
ADDONS = {"tucuxi_scrapy.addon.Addon": 0}

LOG_LEVEL = "INFO"
FEED_EXPORT_ENCODING = "utf-8"

# Scrapy starts this many tasks for every response, however few items it has.
CONCURRENT_ITEMS = 1
REACTOR_THREADPOOL_MAXSIZE = 32  # name look-ups
if sys.platform != "win32":
    ASYNCIO_EVENT_LOOP = "uvloop.Loop"

COOKIES_ENABLED = False
METAREFRESH_ENABLED = False  # such a page is kept, and its target is one of its links
DEFAULT_REQUEST_HEADERS = {"Accept": "text/html,application/xhtml+xml,application/xml;q=0.9,*/*;q=0.8"}
