"""Replies that browsers forgive, and redirects that set cookies."""

import gzip
import json
import zlib
from collections import Counter

import brotli
import pytest
from harness import Reply, page

PAGE = "<!doctype html><html><title>Città</title><p>High water.</p></html>\n".encode("cp1252")
ZIPPED = gzip.compress(PAGE)
CHUNKS = b"%x\r\n%b\r\n" % (len(PAGE), PAGE)
LENGTH = b"Content-Length: %d" % len(PAGE)

SPIDER = """
from scrapy import Spider

class Titles(Spider):
    name = "titles"
    start_urls = {}

    def parse(self, response):
        yield {{"url": response.url, "title": response.css("title::text").get(), "meta": repr(response.meta)}}

    async def start(self):
        async for request in super().start():
            yield request.replace(dont_filter=False)
"""


def raw(*lines, body=PAGE, status=b"HTTP/1.1 200 OK"):
    return Reply(
        raw=[b"\r\n".join([status, *lines, b"Connection: close", b"Content-Type: text/html", b"", body])]
    )


def coded(body, *codings):
    return raw(*(b"Content-Encoding: " + coding for coding in codings), body=body)


READABLE = {
    "long-header": raw(b"Content-Security-Policy: " + b"a" * 200_000),
    "illegal-names": raw(b" X: y", b"Bad Name: 1", b"Caf\xe9(1): 2", b": 3", b"No colon", b"A: \0"),
    "spaced-name": raw(b"Content-Encoding : br", body=brotli.compress(PAGE)),
    "blank-lines": raw(status=b"\r\n\r\nhttp/1.1  200OK"),
    "other-version": raw(status=b"HTTP/2 200"),
    "early-hints": raw(status=b"HTTP/1.1 103 Early Hints\r\nLink: </a>\r\n\r\nHTTP/1.1 200"),
    "doubled-length": raw(LENGTH, LENGTH),
    "two-lengths": raw(b"Content-Length: 5", LENGTH),
    "no-number": raw(b"Content-Length: unknown"),
    "negative": raw(b"Content-Length: -1"),
    "too-long": raw(b"Content-Length: 9999"),
    "length-before-gzip": raw(b"Content-Length: 9999", b"Content-Encoding: gzip", body=ZIPPED),
    "identity": raw(b"Transfer-Encoding: identity", LENGTH),
    "doubled-chunked": raw(b"Transfer-Encoding: Chunked, chunked", body=CHUNKS + b"0\r\n\r\n"),
    "no-last-chunk": raw(b"Transfer-Encoding: chunked", body=CHUNKS),
    "loose-chunks": raw(b"Transfer-Encoding: chunked", body=b"%x  \n%b\n0\n\n" % (len(PAGE), PAGE)),
    **{f"not-{name}": coded(PAGE, name.encode()) for name in ("gzip", "deflate", "br", "zstd", "utf-8", "")},
    "gzip-said-twice": coded(ZIPPED, b"gzip", b"GZIP"),
    "gzip-done-twice": coded(gzip.compress(ZIPPED), b"gzip"),
    "gzip-unsaid": coded(ZIPPED),
    "gzip-as-deflate": coded(ZIPPED, b"deflate"),
    "gzip-and-none": coded(ZIPPED, b"gzip, none"),
    "raw-deflate": coded(zlib.compress(PAGE, wbits=-15), b"deflate"),
    "two-codings": coded(brotli.compress(ZIPPED), b"x-gzip, br"),
}
BROKEN = {
    "cut": (raw(LENGTH, body=PAGE[:50]), "the reply was cut short"),
    "cut-gzip": (
        raw(b"Content-Length: 999", b"Content-Encoding: gzip", body=ZIPPED[:-12]),
        "the reply was cut short",
    ),
    "damaged": (coded(ZIPPED[:10] + bytes([7]) * 50, b"gzip"), "the reply could not be decompressed"),
    "endless-head": (raw(*[b"A: " + b"a" * 1000] * 1100), "connection failed"),
}


def titles(tucuxi, urls, *more):
    """What a spider's own callback sees."""
    (tucuxi.folder / "titles.py").write_text(SPIDER.format(urls))
    tucuxi.run("runspider", "titles.py", "-O", "titles.jsonl", "-s", "DOWNLOAD_DELAY=0", *more)
    rows = [json.loads(line) for line in (tucuxi.folder / "titles.jsonl").read_text("utf-8").splitlines()]
    assert not any("secret" in row["meta"] for row in rows)
    return {row["url"]: row["title"] for row in rows}


def test_odd_replies_lose_nothing_and_broken_ones_are_listed(web, tucuxi):
    web.pages = {f"http://a.test/{name}": reply for name, reply in READABLE.items()}
    expected = dict.fromkeys(web.pages, "Città")
    assert titles(tucuxi, [*expected]) == expected
    web.pages |= {f"http://b.test/{name}": reply for name, (reply, _) in BROKEN.items()}
    web.pages["http://a.test/empty"] = Reply(headers={"Content-Encoding": "gzip"})
    tucuxi.crawl(" ".join(web.pages), spider="plain", settings={"RETRY_TIMES": 0, "TUCUXI_WALLS": False})
    kinds = {url: reason.partition(":")[0] for url, reason in tucuxi.failures().items()}
    assert kinds == {f"http://b.test/{name}": kind for name, (_, kind) in BROKEN.items()}
    assert {row["url"]: row["title"] for row in tucuxi.export("pages")} == expected | {
        "http://a.test/empty": None
    }
    tucuxi.run("export", "job", "warc", "-o", "pages.warc.gz")
    assert b"Bad Name: 1" in gzip.decompress((tucuxi.folder / "pages.warc.gz").read_bytes())


def test_learn_query_and_explain_read_a_page_as_a_crawl_does(web, tucuxi):
    def shop(name):
        body = f"""<?xml version="1.0"?><html><head><script src="s"/><title>{name}</title></head>
            <body><h1>{name}</h1><p>A bird. <a href="/find?q={name}">More</a></p></body></html>"""
        return Reply(body.encode("cp1252"), headers={"Content-Type": "application/xhtml+xml"})

    names = {f"http://a.test/{n}": name for n, name in enumerate(("Città", "Caffè", "Perché"))}
    web.pages = {url: shop(name) for url, name in names.items()}
    marks = [
        {"url": url, "records": [{"name": name, "more": f"/find?q={name}"}]} for url, name in names.items()
    ]
    (tucuxi.folder / "marks.jsonl").write_text("\n".join(map(json.dumps, marks[:2])))
    tucuxi.run("learn", "marks.jsonl", "-o", "shop.json")
    (tucuxi.folder / "model.toml").write_text('[tables.shop]\nwrapper = "shop.json"\nurl = "http://a.test/2"')
    tucuxi.run("query", "model.toml", "SELECT name, more FROM shop", "-o", "rows.jsonl")
    row = json.loads((tucuxi.folder / "rows.jsonl").read_text("utf-8"))
    assert row == {"name": "Perché", "more": "http://a.test/find?q=Perch%E9"}
    (tucuxi.folder / "saved.html").write_bytes(web.pages["http://a.test/0"].body)
    assert "Città" in tucuxi.run("explain", "bird,nest", "saved.html").stdout


def moved(location, cookie=None):
    return Reply(status=302, headers={"Location": location} | ({"Set-Cookie": cookie} if cookie else {}))


def guarded(hit):
    """Each host has its own way to ask for a cookie."""
    host, path = hit.url[7:].split(".test")
    cookie = hit.headers.get("Cookie", "")
    if path == "/robots.txt":
        return None
    if host == "loop":
        return moved(path, "n=secret")
    if host == "away":
        return moved("http://other.test/", "away=secret; Domain=test")
    if host == "other" or "pass=secret" in cookie:
        return page(title="Inside")
    if host == "self":
        return moved(path, "pass=secret; Path=/")
    if path != "/check":
        return moved("/check", f"back={path}")
    return moved(cookie.removeprefix("back="), "pass=secret")


@pytest.mark.parametrize("has_cookies", [False, True])
def test_a_redirect_that_sets_a_cookie_is_followed_with_it(web, tucuxi, has_cookies):
    web.fallback = guarded
    inside = [f"http://{host}.test/{n}" for host in ("self", "check") for n in (1, 2)]
    seeds = " ".join([*inside, "loop.test", "away.test"])
    tucuxi.crawl(seeds, "-O", "feed.jsonl", spider="plain", settings={"COOKIES_ENABLED": has_cookies})
    feed = (tucuxi.folder / "feed.jsonl").read_text("utf-8")
    assert sorted(json.loads(line)["url"] for line in feed.splitlines()) == sorted(
        [*inside, "http://other.test/"]
    )
    assert tucuxi.failures() == {"http://loop.test/": "bad redirect: it goes round in a loop"}
    assert Counter(web.asked("self.test")) == {inside[0]: 2, inside[1]: 1 if has_cookies else 2}
    assert "Cookie" not in web.visits("other.test")[0].headers
    assert "secret" not in feed


def test_so_is_that_of_a_spiders_own_request(web, tucuxi):
    web.fallback = guarded
    urls = ["http://self.test/1", "http://self.test/2", "http://check.test/1"]
    assert titles(tucuxi, urls) == dict.fromkeys(urls, "Inside")
    assert len(web.asked("self.test")) == 4


def test_scrapys_own_cookies_ask_for_no_list_of_suffixes(web, tucuxi):
    web.pages = {"http://a.test/": page(headers={"Set-Cookie": "a=1"})}
    tucuxi.env["TLDEXTRACT_CACHE"] = str(tucuxi.folder / "suffixes")
    stock = json.dumps({"scrapy.downloadermiddlewares.cookies.CookiesMiddleware": 700})
    settings = {"COOKIES_ENABLED": True, "DOWNLOADER_MIDDLEWARES": stock}
    assert "tldextract" not in tucuxi.crawl("a.test", spider="plain", settings=settings).stderr
    assert not (tucuxi.folder / "suffixes").exists()
