"""How large and how slow a reply may be."""

import gzip
import json
import time

from harness import Reply, page, robots

from tucuxi_scrapy.crawling.limits import FAIR_RATE, LARGE_AT_ONCE, LARGE_BYTES
from tucuxi_scrapy.web.formats.document import MAX_TEXT_BYTES

A = "http://a.test"
TOO_LARGE = "larger than DOWNLOAD_MAXSIZE"
HEAD = b"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\n\r\n"

WITH_SHORT_TIMEOUT = """
from tucuxi_scrapy.cli import main
from tucuxi_scrapy.crawling.startup.defaults import SETTINGS
SETTINGS["DOWNLOAD_TIMEOUT"] = 3
main()
"""
WITH_DYING_READER = """
import os
from tucuxi_scrapy.cli import main
from tucuxi_scrapy.web.formats import reading
reading._confined_reader = os.abort
main()
"""
HOLDING = """
import asyncio

class Hold:
    held = 0

    async def process_item(self, item):
        Hold.held += 1
        await asyncio.sleep(0.5)
        item["held"] = Hold.held
        Hold.held -= 1
        return item
"""


def typed(body, kind, **headers):
    return Reply(body, headers={"Content-Type": kind, **headers})


def zipped(body):
    return Reply(gzip.compress(body, 1), headers={"Content-Encoding": "gzip"})


def sitemap(url, size):
    filler = f"<url>{' ' * 2**20}</url>" * (size >> 20)
    return f"<urlset>{filler}<url><loc>{url}</loc></url></urlset>".encode()


def kinds(tucuxi):
    return {url.rpartition("/")[2]: reason.partition(":")[0] for url, reason in tucuxi.failures().items()}


def test_each_kind_has_a_limit_above_what_is_usual(web, tucuxi):
    too_much = b" " * (MAX_TEXT_BYTES + 1)
    files = {
        "page": Reply(f"<p>{'word ' * 200}" * 15_000 + "<a href=/from-page>end</a>"),
        "file": typed(bytes(len(too_much)), "application/octet-stream"),
        "map": typed(sitemap("/from-map", 50 * 2**20), "text/xml"),
        "map.xml.gz": typed(gzip.compress(sitemap("/from-gz", 50 * 2**20), 1), "application/gzip"),
        "deep": Reply("<div>" * 3000 + "bird"),
    }
    refused = {
        "large": Reply(too_much),
        "unannounced": Reply(raw=[HEAD, too_much]),
        "bomb": zipped(too_much),
        "bomb.xml.gz": typed(gzip.compress(too_much, 1), "application/gzip"),
        "huge": typed("x", "application/pdf", **{"Content-Length": 2**30}),
    }
    web.pages = {f"{A}/{name}": reply for name, reply in (files | refused).items()}
    web.pages[f"{A}/abyss"] = Reply("<div>" * 200_000)
    web.fallback = lambda hit: page()
    tucuxi.crawl(" ".join(web.pages), spider="national")
    assert tucuxi.urls() == sorted(
        f"{A}/{name}" for name in ["page", "file", "deep", "from-page", "from-map", "from-gz"]
    )
    assert kinds(tucuxi) == dict.fromkeys(refused, TOO_LARGE) | {"abyss": "markup too complex"}


def test_what_was_too_large_is_asked_for_again_only_under_a_higher_limit(web, tucuxi):
    web.pages = {
        f"{A}/robots.txt": robots(f"Sitemap: {A}/map"),
        f"{A}/": page("plain", "zipped"),
        f"{A}/plain": page(text="a" * 2000),
        f"{A}/zipped": zipped(b"a" * 2000),
        f"{A}/map": typed(f"{A}/plain\n" * 100, "text/plain"),
    }
    for _ in range(2):
        tucuxi.crawl(f"{A}/", spider="national", settings={"DOWNLOAD_MAXSIZE": 1000})
        assert kinds(tucuxi) == dict.fromkeys(("plain", "zipped", "map"), TOO_LARGE)
        assert len(web.asked()) == 4
    tucuxi.crawl(f"{A}/", spider="national", settings={"DOWNLOAD_MAXSIZE": ""})
    assert (len(tucuxi.urls()), tucuxi.failures()) == (4, {})


def test_a_file_whose_reader_died_is_read_by_the_next_run(web, tucuxi):
    web.pages = {f"{A}/": page("notes"), f"{A}/notes": typed("Notes.", "text/plain")}
    tucuxi.run_patched(WITH_DYING_READER, *tucuxi.crawl_words(f"{A}/", spider="plain"))
    assert kinds(tucuxi) == {"notes": "unreadable file"}
    tucuxi.crawl(f"{A}/", spider="plain")
    assert tucuxi.urls() == sorted(web.pages)


def test_only_a_few_large_replies_are_in_memory_at_once(web, tucuxi):
    body = b"Owl" + b" " * LARGE_BYTES
    web.pages = {f"http://h{n}.test/": zipped(body) if n % 2 else Reply(body) for n in range(10)}
    (tucuxi.folder / "holding.py").write_text(HOLDING)
    tucuxi.env["PYTHONPATH"] = str(tucuxi.folder)
    settings = {"ITEM_PIPELINES": json.dumps({"holding.Hold": 1})}
    tucuxi.crawl(" ".join(web.pages), spider="plain", content="false", settings=settings)
    held = [row["held"] for row in tucuxi.export("pages")]
    assert len(held) == len(web.pages)
    assert max(held) <= LARGE_AT_ONCE


def test_a_reply_has_time_while_it_arrives_at_a_fair_rate_unless_the_user_set_a_timeout(web, tucuxi):
    def sent(head, piece, times, pause=0.25):
        yield head
        for _ in range(times):
            yield piece
            time.sleep(pause)

    overstated = b"HTTP/1.1 200 OK\r\nContent-Length: 999\r\n\r\n"
    web.pages = {
        "http://a.test/steady": lambda hit: Reply(raw=sent(HEAD, b"a" * 4 * FAIR_RATE, 20)),
        "http://b.test/overstated": lambda hit: Reply(raw=sent(overstated, b"<html>Owl</html>", 1, 60)),
        "http://c.test/dripping": lambda hit: Reply(raw=sent(HEAD, b"a" * 100, 240)),
        "http://d.test/stalled": lambda hit: Reply(raw=sent(HEAD, b"a" * 200 * FAIR_RATE, 1, 60)),
    }
    timed_out = "no complete reply within DOWNLOAD_TIMEOUT"
    words = tucuxi.crawl_words(" ".join(web.pages), spider="plain", settings={"RETRY_TIMES": 0})
    tucuxi.run_patched(WITH_SHORT_TIMEOUT, *words)
    assert tucuxi.urls() == [*web.pages][:2]
    assert kinds(tucuxi) == {"dripping": timed_out, "stalled": timed_out}
    settings = {"RETRY_TIMES": 0, "DOWNLOAD_TIMEOUT": 2}
    tucuxi.crawl("http://a.test/steady", spider="plain", job="strict", settings=settings, status=1)
    assert tucuxi.failures("strict") == {"http://a.test/steady": timed_out}
