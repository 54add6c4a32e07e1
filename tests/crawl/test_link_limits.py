"""`include`, `exclude`, `max_depth` and `max_time`."""

import pytest
from harness import Reply, finish, page, redirect, robots, wait_until

from tucuxi_scrapy.crawling.startup.arguments import Arguments
from tucuxi_scrapy.errors import InputError

A = "http://a.test"
SPIDER = """
import scrapy
from tucuxi_scrapy.spider import ProfileSpider

class Own(ProfileSpider):
    name, follow = "own", False

    def parse(self, response):
        yield from response.follow_all(css="a")
"""


def serve(web, pages):
    web.pages |= {f"{A}{path}": reply for path, reply in pages.items()}


def asked(web):
    """The paths that were requested since the last call."""
    paths = sorted(url.removeprefix(A) for url in web.asked())
    web.hits.clear()
    return paths


def sitemap(*paths, kind="urlset", entry="url"):
    entries = "".join(f"<{entry}><loc>{A}{path}</loc></{entry}>" for path in paths)
    return Reply(f"<{kind}>{entries}</{kind}>", headers={"Content-Type": "application/xml"})


@pytest.mark.parametrize("spider", ["plain", "focused"])
def test_what_patterns_left_out_is_explained_and_fetched_once_they_allow_it(web, tucuxi, spider):
    web.fallback = lambda hit: page() if "robots" not in hit.url else None
    links = "/docs/città", "/docs/a.pdf", "/docs/moved", "/blog/"
    serve(web, {"/": redirect("/home"), "/home": page(*links), "/docs/moved": redirect("/shop")})
    log = tucuxi.crawl(A, spider=spider, include="/docs/*", exclude="*.pdf").stderr
    assert asked(web) == ["/", "/docs/citt%C3%A0", "/docs/moved", "/home"]
    assert "Not fetched: 3 left out" in log
    assert "waiting" not in log
    status = tucuxi.run("status", "job").stdout
    assert "Left out 3 URLs" in status
    assert "Errors" not in status
    explained = tucuxi.run("why", "job", f"{A}/docs/a.pdf").stdout
    assert "out, it matches the exclude pattern *.pdf" in explained
    assert "a run that allows it will fetch it" in explained

    if spider == "focused":
        tucuxi.run("rescore", "job", "heron,egret", "-a", "measure=cohesion")
    tucuxi.crawl(None, spider=spider, include="", thesaurus=None)
    assert asked(web) == ["/blog/", "/shop"]
    assert tucuxi.failures() == {f"{A}/docs/a.pdf": "left out: it matches the exclude pattern *.pdf"}


def test_waiting_urls_and_refreshes_obey_new_patterns(web, tucuxi):
    serve(web, {"/": redirect("/home"), "/home": page("/a", "/b", "/c", "/d")})
    serve(web, dict.fromkeys(("/a", "/b", "/c", "/d"), page()))
    tucuxi.crawl(A, spider="plain", max_pages=3)
    assert asked(web) == ["/", "/a", "/b", "/home"]
    tucuxi.crawl(A, spider="plain", include="/b /d", refresh="all", max_pages="")
    assert asked(web) == ["/", "/b", "/d", "/home"]
    assert list(tucuxi.failures()) == [f"{A}/c"]
    tucuxi.crawl(A, spider="plain", include="")
    assert asked(web) == ["/c"]
    assert tucuxi.failures() == {}


def test_a_shorter_way_or_a_larger_depth_reaches_a_deep_url(web, tucuxi):
    serve(web, {"/": page("/a", "http://b.test/"), "/a": page("/b"), "/b": page("/c", "/d", "/")})
    serve(web, {"/c": page(), "/d": page("/e")})
    web.pages["http://b.test/"] = lambda hit: (
        wait_until(lambda: f"{A}/b" in web.asked()) or page(f"{A}/c", wait=0.5)
    )
    tucuxi.crawl(A, spider="plain", scope="test", max_depth=2)
    assert asked(web) == ["/", "/a", "/b", "/c", "http://b.test/"]
    assert tucuxi.failures() == {f"{A}/d": "left out: its depth is 3, and the limit is 2"}
    tucuxi.crawl(None, spider="plain", max_depth=3)
    assert asked(web) == ["/d"]


def test_a_seeds_sitemaps_and_what_pages_embed_are_held_to_exclude_alone(web, tucuxi):
    embedded = '<img src="/logo.png"><img src="/ads/1.png">'
    index = sitemap("/1.xml", "/ads/2.xml", kind="sitemapindex", entry="sitemap")
    serve(web, {"/index.xml": index, "/1.xml": sitemap("/docs/a", "/b"), "/docs/a": page(text=embedded)})
    limits = {"include": "/docs/*", "exclude": "/ads/* *.txt", "max_depth": 1}
    tucuxi.crawl(f"{A}/index.xml", spider="plain", archive=True, **limits)
    assert f"{A}/robots.txt" in web.asked(robots=True)
    assert asked(web) == ["/1.xml", "/docs/a", "/index.xml", "/logo.png"]


def test_a_job_from_warc_files_takes_what_the_patterns_allow(web, tucuxi):
    serve(web, {"/": page("/a", "/b"), "/a": page(), "/b": page()})
    tucuxi.crawl(A, spider="plain", archive=True, job="live")
    tucuxi.crawl(None, spider="plain", warc="live/warc", include="/a")
    assert tucuxi.urls() == [f"{A}/a"]


def test_a_pages_scripts_fetch_nothing_that_is_excluded(web, tucuxi):
    script = "<script>fetch('/ads/1'); fetch('/api').then(async r => app.innerHTML = await r.text())</script>"
    serve(web, {"/": Reply(f'<main id="app"></main>{script}'), "/api": Reply("<p>A heron.</p>")})
    tucuxi.crawl(A, spider="plain", render="always", include="/docs/*", exclude="/ads/*")
    assert asked(web) == ["/", "/api"]


def test_a_spiders_own_requests_are_held_too(web, tucuxi, tmp_path):
    (tmp_path / "own.py").write_text(SPIDER)
    serve(web, {"/": page("/a", "/x", "/moved"), "/moved": redirect("/x2"), "/a": page("/b")})
    words = "runspider", "own.py", "-a", f"seeds={A}", "-a", "job=job", "-s", "DOWNLOAD_DELAY=0"
    tucuxi.run(*words, "-a", "exclude=/x*", "-a", "max_depth=1")
    assert asked(web) == ["/", "/a", "/moved"]
    tucuxi.run(*words, "-a", "exclude=", "-a", "max_depth=")
    assert asked(web) == ["/b", "/x", "/x2"]


def test_workers_agree_on_patterns_and_any_of_them_takes_up_what_was_left_out(web, tucuxi, redis):
    serve(web, {"/robots.txt": robots("User-agent: *\nCrawl-delay: 0.1"), "/": page("/a", "/b")})
    serve(web, {"/a": lambda hit: wait_until(lambda: refused) or page(), "/b": page()})
    refused, common = [], {"spider": "plain", "settings": {"REDIS_URL": redis.url}}
    first = tucuxi.start_crawl(A, forked=True, job="first", exclude="/b", **common)
    wait_until(lambda: f"{A}/a" in web.asked())
    refused.append(tucuxi.refusal(*tucuxi.crawl_words(A, job="second", **common)))
    finish(first)
    assert "another include, exclude or max_depth" in refused[0]
    assert asked(web) == ["/", "/a"]
    tucuxi.crawl(A, job="second", **common)
    assert asked(web) == ["/b"]


def test_max_time_ends_a_run_that_waits_for_a_host_and_the_next_goes_on(web, tucuxi):
    serve(web, {"/": [page(wait=600), page("/a")]})
    log = tucuxi.crawl(A, spider="plain", job=None, max_time="1s").stderr
    assert "It stopped as this run had lasted its max_time." in log
    [job] = tucuxi.folder.glob("jobs/*")
    serve(web, {"/robots.txt": robots(""), "/a": Reply(status=429, headers={"Retry-After": "600"})})
    assert "1 URL is waiting." in tucuxi.crawl(A, spider="plain", job=job, max_time="2s").stderr
    assert tucuxi.urls(job) == [f"{A}/"]
    assert "stopped (max_time)" in tucuxi.run("status", job).stdout


@pytest.mark.parametrize(
    ("text", "seconds"),
    [("90s", 90), ("90", 90), ("2H", 7200), ("1h30m", 5400), ("1.5 hours", 5400), ("5 min", 300), (2.5, 2.5)],
)
def test_max_time_is_read_as_people_write_it(text, seconds):
    assert Arguments.check({"max_time": text}).max_time == seconds


@pytest.mark.parametrize(
    "given",
    [
        *({"max_time": text} for text in ("0s", "soon", "-1h", "inf", "5ms", "1 month")),
        {"max_depth": "-1"},
        {"include": "docs/*"},
        {"max_depth": 0, "warc": "a.warc"},
    ],
)
def test_a_bad_limit_is_refused_by_name(given):
    with pytest.raises(InputError, match=next(iter(given))):
        Arguments.check(given)


def test_a_list_of_patterns_may_have_spaces_in_them():
    assert Arguments.check({"include": ["/a b/*", "/c"]}).include == "/a%20b/* /c"


def test_a_shorter_way_that_is_found_late_brings_a_fetched_pages_links_within_max_depth(web, tucuxi):
    birds = "The bird sits on its nest and preens a feather."
    ways = {"/": ["/a", "/z"], "/a": ["/b"], "/b": ["/c"], "/c": ["/d"], "/d": ["/e"], "/z": ["/c"]}
    serve(web, {path: page(*links, text=birds) for path, links in ways.items()})
    tucuxi.crawl(A, max_depth=3, exclude="/z")
    assert asked(web) == ["/", "/a", "/b", "/c"]
    tucuxi.crawl(A, max_depth=3, exclude="/y")
    assert asked(web) == ["/d", "/z"]
    assert tucuxi.failures() == {f"{A}/e": "left out: its depth is 4, and the limit is 3"}
