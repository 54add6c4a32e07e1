"""What `crawling/internals.py` relies on in Scrapy. After an upgrade, these say what has moved."""

import inspect
import json
import sys

import pytest
from harness import page
from scrapy.core.downloader.handlers import http11
from scrapy.crawler import AsyncCrawlerProcess
from scrapy.exceptions import IgnoreRequest
from scrapy.resolver import CachingThreadedResolver
from scrapy.utils._compression import _DecompressionMaxSizeExceeded
from twisted.python.failure import Failure
from twisted.web.client import ResponseNeverReceived

from tucuxi_scrapy.crawling import internals

PROBE = """
import json, logging, sys
from scrapy import Request, Spider, signals
from scrapy.core.downloader.handlers.http11 import HTTP11DownloadHandler
from scrapy.crawler import AsyncCrawlerProcess
from scrapy.extensions.feedexport import FeedExporter
from tucuxi_scrapy.crawling import internals

seen = {}

class Mark:
    def process_item(self, item):
        return item | {"marked": True}

class Probe(Spider):
    name = "probe"

    async def start(self):
        internals.watch_requests(self.crawler, bool, lambda _, result: seen.update(done=result.status))
        yield Request("http://a.test/")

    async def parse(self, response):
        crawler, exporter = self.crawler, self.crawler.get_extension(FeedExporter)
        seen["pipelines"] = [type(each).__name__ for each in internals.pipelines(crawler)]
        seen["run"] = await internals.run_pipelines(crawler, {})
        internals.write_to_feeds(exporter, {"direct": True}, self)
        internals.flush_feeds(exporter)
        seen["flushed"] = open("feed.jsonl").read()
        seen["overwrite"] = internals.feed_options(exporter)[0]["overwrite"]
        await internals.emit_item(crawler, {})
        seen["delays"] = [internals.slot_delay(crawler, "a.test")]
        internals.forget_slot(crawler, "a.test")
        seen["delays"].append(internals.slot_delay(crawler, "a.test"))
        seen["pool"] = internals.connection_pool(HTTP11DownloadHandler(crawler)).persistent
        internals.wake(crawler)
        seen["closing"] = [internals.is_closing(crawler)]
        crawler.signals.connect(self.note_closing, signals.spider_closed)

    def note_closing(self):
        seen["closing"].append(internals.is_closing(self.crawler))

feeds = {"feed.jsonl": {"format": "jsonl", "overwrite": True}}
settings = {"FEEDS": feeds, "ITEM_PIPELINES": {Mark: 1}, "DOWNLOAD_DELAY": 0.5, "LOG_LEVEL": "ERROR"}
process = AsyncCrawlerProcess(settings | {"TELNETCONSOLE_ENABLED": False, "REMOTE_CONTROL_ENABLED": False})
process.crawl(Probe)
process.start()
sys.stderr = sys.stdout
internals.log_to_current_stderr()
seen["logs_to_stdout"] = any(getattr(each, "stream", 0) is sys.stdout for each in logging.root.handlers)
print(json.dumps(seen | {"feed": open("feed.jsonl").read().splitlines()[-1]}))
"""


def test_the_engines_parts_are_where_they_were(web, tucuxi):
    web.pages["http://a.test/"] = page()
    assert json.loads(tucuxi.run("-c", PROBE, program=sys.executable).stdout) == {
        "done": 200,  # engine._handle_downloader_output is looked up for each request
        "pipelines": ["Mark"],  # scraper.itemproc.middlewares
        "run": {"marked": True},  # scraper.itemproc.process_item_async
        "feed": '{"marked": true}',  # scraper.start_itemproc_async
        "flushed": '{"direct": true}\n',  # FeedExporter.item_scraped and its slots' files
        "overwrite": True,  # FeedExporter.feeds
        "delays": [0.5, 0],  # downloader.slots
        "pool": True,  # HTTP11DownloadHandler._pool
        "closing": [False, True],  # engine._slot.closing and nextcall
        "logs_to_stdout": True,  # get_scrapy_root_handler
    }


def test_ctrl_c_installs_a_handler_named_signal_kill():
    assert "self._signal_kill" in inspect.getsource(AsyncCrawlerProcess._signal_shutdown)


def test_replies_are_parsed_by_a_class_with_a_line_limit():
    assert "_LenientHTTPClientParser" in inspect.getsource(http11._LenientHTTP11ClientProtocol)
    assert http11._LenientHTTPClientParser.MAX_LENGTH > 0


def test_the_resolver_answers_from_its_global_cache():
    internals.pin_address("pinned.test", "192.0.2.7")
    assert CachingThreadedResolver(None, 10, 1).getHostByName("pinned.test").result == "192.0.2.7"


def test_errors_keep_their_causes():
    inner = ValueError()
    assert inner in internals.causes(ResponseNeverReceived([Failure(inner)]))
    with pytest.raises(IgnoreRequest) as raised:
        raise IgnoreRequest from _DecompressionMaxSizeExceeded(2, 1)
    assert internals.is_too_large_decompressed(raised.value)


def test_a_tunnels_error_quotes_the_proxys_status():
    assert '"status": int(' in inspect.getsource(http11._TunnelingTCP4ClientEndpoint)
    assert internals.is_refused_by_proxy(http11.TunnelError(f"Could not open [{ {'status': 403}!r}]"))
