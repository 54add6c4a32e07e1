"""What `crawling/internals/` relies on in Scrapy. After an upgrade, these say what has moved."""

import inspect
import json
import re
import sys
import zlib

import pytest
from harness import Reply, page
from hypothesis import given
from hypothesis import strategies as st
from scrapy.core.downloader.handlers import http11
from scrapy.crawler import AsyncCrawlerProcess
from scrapy.downloadermiddlewares import cookies, httpproxy
from scrapy.exceptions import IgnoreRequest
from scrapy.http import TextResponse
from scrapy.resolver import CachingThreadedResolver
from scrapy.utils._compression import _DecompressionMaxSizeExceeded
from twisted.internet.endpoints import HostnameEndpoint
from twisted.internet.protocol import Factory
from twisted.internet.testing import MemoryReactorClock
from twisted.python.failure import Failure
from twisted.web.client import ResponseNeverReceived

from tucuxi_scrapy.crawling import internals
from tucuxi_scrapy.crawling.internals import http

PROBE = """
import json, logging, sys
from scrapy import Request, Spider, signals
from scrapy.core.downloader.handlers.http11 import HTTP11DownloadHandler
from scrapy.crawler import AsyncCrawlerProcess
from scrapy.extensions.feedexport import FeedExporter
from tucuxi_scrapy.crawling import internals
from tucuxi_scrapy.crawling.internals import http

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
        seen["pool"] = http.connection_pool(HTTP11DownloadHandler(crawler)).persistent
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


def test_a_transfer_overrides_the_steps_of_scrapys_agent():
    """test_replies.py, test_limits.py and test_addresses.py show that each has its effect."""
    source = inspect.getsource(http11._ScrapyAgent)
    for part in ("._get_agent(", "._cb_bodyready,", "._cb_bodydone,", "._timeout_cl =", ".deliverBody("):
        assert part in source
    buffer_calls = re.findall(r"_bodybuf\.(\w+)", inspect.getsource(http11._ResponseReader))
    assert set(buffer_calls) == {"write", "getvalue", "truncate"}


def test_an_endpoint_resolves_names_through_the_reactor_that_it_is_given():
    reactor = MemoryReactorClock()
    answering = http._ReactorWithAnswer(reactor, ["127.0.0.1", "::1"])
    HostnameEndpoint(answering, "a.test", 81).connect(Factory())
    reactor.advance(1)
    assert [client[:2] for client in reactor.tcpClients] == [("127.0.0.1", 81), ("::1", 81)]


@given(
    st.lists(st.binary(min_size=1, max_size=30), max_size=4),
    st.sampled_from([b"\r\n", b"\n"]),
    st.integers(1, 9),
)
def test_chunks_are_read_however_they_arrive(chunks, end, step):
    sent = b"".join(b"%x %b%b%b" % (len(chunk), end, chunk, end) for chunk in chunks) + b"0" + end * 2
    read, finished = [], []
    decoder = http._LenientChunks(read.append, finished.append)
    for start in range(0, len(sent), step):
        decoder.dataReceived(sent[start : start + step])
    assert (b"".join(read), finished) == (b"".join(chunks), [b""])


def test_a_response_remembers_whether_it_was_given_an_encoding():
    response = TextResponse("http://a.test/", body="<meta charset=koi8-r>é".encode())
    assert "é" not in response.css("::text").get()
    assert not internals.has_given_encoding(response)
    internals.give_encoding(response, "utf-8")
    assert internals.has_given_encoding(response)
    assert response.css("::text").get() == "é"


def test_decompression_stops_at_a_size():
    assert [internals.decompress(zlib.compress(b"abc"), b"deflate", most) for most in (3, 2)] == [
        b"abc",
        None,
    ]


def test_the_proxy_middleware_looks_for_bypasses_with_one_global():
    assert "proxy_bypass(" in inspect.getsource(httpproxy.HttpProxyMiddleware)
    assert "proxy_bypass" in vars(httpproxy)


def test_cookies_split_domains_with_one_global():
    internals.use_bundled_suffixes()
    assert "_split_domain(" in inspect.getsource(cookies._is_public_domain)
    assert not cookies._split_domain.suffix_list_urls
    assert cookies._is_public_domain("co.uk")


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


def test_no_cycle_keeps_a_download_in_memory(web, tucuxi):
    script = """
import atexit, gc
from tucuxi_scrapy.cli import main
from tucuxi_scrapy.crawling.internals.http import Transfer
gc.disable()
gc.freeze = lambda: None
atexit.register(lambda: print(sum(type(each) is Transfer for each in gc.get_objects())))
main()
"""
    web.pages = {"http://a.test/": page(*(f"/{n}" for n in range(20)))}
    web.pages |= {f"http://a.test/{n}": Reply("") for n in range(20)}
    counted = tucuxi.run_patched(script, *tucuxi.crawl_words("http://a.test/", spider="national"))
    assert int(counted.stdout.split()[-1]) <= 1
