"""A job whose scope grows follows the links that its pages have stored."""

import pytest
from harness import Reply, page, redirect

from tucuxi_scrapy.job.writer import JobWriter

A = "http://a.test"
SEED = f"{A}/docs/"


def serve(web, pages):
    web.fallback = lambda hit: page() if "robots" not in hit.url else None
    web.pages |= {f"{A}{path}": reply for path, reply in pages.items()}


def asked(web):
    """The paths that were requested since the last call."""
    paths = [url.removeprefix(A) for url in web.asked()]
    web.hits.clear()
    return paths


@pytest.mark.parametrize(
    ("before", "after", "scope", "more"),
    [
        ("", "", "a.test", []),
        ("", "+a.test/blog/", None, []),
        ("", f"{A}/blog/", None, ["/blog/"]),
        ("+a.test\n-a.test/blog/", "+a.test", None, []),
    ],
)
def test_each_way_of_widening_fetches_only_what_came_in(web, tucuxi, before, after, scope, more):
    serve(
        web, {"/docs/": page("/blog/a", "/docs/moved", "http://b.test/"), "/docs/moved": redirect("/blog/b")}
    )
    (seeds := tucuxi.folder / "seeds.txt").write_text(f"{SEED}\n{before}")
    tucuxi.crawl("seeds.txt", spider="plain", content=False)
    assert asked(web) == ["/docs/", "/docs/moved"]
    seeds.write_text(f"{SEED}\n{after}")
    assert "-a scope" not in tucuxi.crawl("seeds.txt", spider="plain", scope=scope).stderr
    assert sorted(asked(web)) == [*more, "/blog/a", "/blog/b"]
    assert tucuxi.failures() == {}


def test_a_line_that_is_added_to_a_running_crawl_counts_for_its_stored_pages(web, tucuxi):
    (seeds := tucuxi.folder / "seeds.txt").write_text(SEED)
    serve(web, {"/docs/": page("/blog/a", "/docs/last")})
    serve(web, {"/docs/last": lambda hit: seeds.write_text(f"{SEED}\n+a.test") and page()})
    tucuxi.crawl("seeds.txt", spider="plain")
    assert asked(web) == ["/docs/", "/docs/last", "/blog/a"]


def test_the_usual_rules_hold(web, tucuxi):
    trap, private = "/x" * 30, "http://127.0.0.1:9/"
    said = '<meta name="robots" content="{}">'.format
    links = "/a", "/a.png", "/excluded", trap, private, "/docs/nofollow", "/docs/noindex"
    serve(web, {"/docs/": page(*links)})
    serve(web, {"/docs/nofollow": page("/b", head=said("nofollow"))})
    serve(web, {"/docs/noindex": page("/c", "/docs/deep", head=said("noindex"))})
    serve(web, {"/docs/deep": page("/d", head=said("noindex"))})
    tucuxi.crawl(SEED, spider="plain")
    asked(web)
    (tucuxi.folder / "seeds.txt").write_text("http://a.test/docs/\n+http://(")
    tucuxi.crawl("seeds.txt", spider="plain", exclude="/excluded", max_depth=2)
    assert asked(web) == ["/a", "/c"]
    failures = tucuxi.failures()
    assert failures.keys() == {f"{A}/excluded", A + trap, private, f"{A}/d"}
    assert failures[f"{A}/d"] == "left out: its depth is 3, and the limit is 2"


def test_a_focused_crawl_ranks_them_by_their_anchors_after_a_run_at_its_page_limit(web, tucuxi):
    anchors = '<p><a href="/1">Taxes</a><p><a href="/2">The feathers of a bird</a><p><a href="/3">Cars</a>'
    serve(web, {"/docs/": page(text=anchors)})
    (tucuxi.folder / "seeds.txt").write_text(f"{SEED}\n+a.test/docs/")
    tucuxi.crawl("seeds.txt", max_pages=1)
    tucuxi.crawl("seeds.txt", scope="a.test")
    tucuxi.crawl("seeds.txt", max_pages=2)
    assert asked(web) == ["/docs/", "/2"]


def test_stored_links_are_not_read_while_the_scope_stays(web, tucuxi):
    serve(web, {})
    tucuxi.crawl(SEED, spider="plain")
    with JobWriter(tucuxi.folder / "job") as job:
        job.add_links(f"{A}/docs/old", [f"{A}/docs/unseen"])
        job.commit()
    tucuxi.crawl(SEED, spider="plain")
    assert asked(web) == ["/docs/"]
    tucuxi.crawl(SEED, spider="plain", scope="a.test")
    assert asked(web) == ["/docs/unseen"]


@pytest.mark.parametrize("content", [True, False])
def test_a_link_that_was_stored_before_signing_in_does_not_log_out(web, tucuxi, content):
    home = page(text='<a href="/docs/bye">Log out</a> <a href="/bye">Log out</a>', headers={"ETag": '"1"'})
    web.pages = {
        "http://a.test/docs/": lambda hit: Reply(status=304) if "If-None-Match" in hit.headers else home,
        "http://a.test/docs/bye": redirect("/docs/"),
    }
    tucuxi.crawl("a.test/docs/", spider="plain", content=content)
    web.hits.clear()
    tucuxi.crawl("http://me:secret@a.test/docs/", spider="plain", scope="a.test", refresh="all")
    assert web.asked() == ["http://a.test/docs/"]
    assert "http://a.test/bye" in tucuxi.failures()


def test_a_job_from_archives_is_widened_once_it_is_live(web, tucuxi):
    web.pages = {"http://a.test/docs/home": page("/blog/x"), "http://a.test/blog/x": page()}
    tucuxi.crawl("a.test/docs/home", spider="plain", archive=True, job="archive")
    tucuxi.crawl(None, spider="plain", warc="archive/warc")
    tucuxi.crawl(None, spider="plain", refresh="all")
    assert tucuxi.urls() == ["http://a.test/docs/home"]
    tucuxi.crawl(None, spider="plain", scope="a.test")
    assert tucuxi.urls() == sorted(web.pages)


def test_a_refresh_at_the_page_limit_leaves_no_redirect_waiting(web, tucuxi):
    web.pages = {
        "http://a.test/": page("/old"),
        "http://a.test/old": redirect("/new"),
        "http://a.test/new": page(),
    }
    tucuxi.crawl("a.test", spider="plain", max_pages=2)
    assert "still waiting" not in tucuxi.crawl(None, spider="plain", refresh="all").stderr
    assert "max_pages" not in tucuxi.run("status", "job").stdout
