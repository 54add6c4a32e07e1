"""Crawls from sitemaps, feeds, long lists and seeds with passwords."""

import gzip
import json

import pytest
from harness import Reply, page, redirect, robots

from tucuxi_scrapy.job.writer import JobWriter
from tucuxi_scrapy.web.seeds.files import parse_seeds


def sitemap(*urls, root="urlset", entry="url"):
    return f"<{root}>{''.join(f'<{entry}><loc>{url}</loc></{entry}>' for url in urls)}</{root}>"


def feed(titles):
    items = "".join(f"<item><title>{title}</title><link>{url}</link></item>" for url, title in titles.items())
    return Reply(f"<rss><channel>{items}</channel></rss>")


@pytest.mark.parametrize(
    ("spider", "follow"), [("plain", "true"), ("national", "true"), ("focused", "false")]
)
def test_sitemaps_and_feeds_stand_for_their_pages(web, tucuxi, spider, follow):
    maps = ["http://a.test/maps/1.gz", "http://cdn.a.test/2.txt"]
    listed = ["http://a.test/x/1", "http://a.test/y/old", "http://b.test/2024/post", "http://s.test/club"]
    web.pages = {
        "http://a.test/maps/all": redirect("index.xml"),
        "http://a.test/maps/index.xml": Reply(
            sitemap(*maps, "http://foreign.test/map.xml", root="sitemapindex", entry="sitemap")
        ),
        maps[0]: Reply(
            gzip.compress(sitemap(listed[0], "http://other.test/").encode()),
            headers={"Content-Type": "application/octet-stream"},
        ),
        maps[1]: robots(listed[1]),
        "http://b.test/blog/feed/": feed({listed[2]: "Post"}),
        "http://service.test/club": feed({listed[3]: "Club"}),
        "http://empty.test/map.xml": Reply(sitemap()),
        listed[0]: page("2", "/elsewhere"),
        listed[1]: redirect("/z/new"),
        listed[3]: page("/someone-else"),
    }
    web.pages["http://foreign.test/map.xml"] = Reply(sitemap())
    web.fallback = lambda hit: page(text=hit.url)
    seeds = "a.test/maps/all b.test/blog/feed/ service.test/club empty.test/map.xml"
    tucuxi.crawl(seeds, spider=spider, follow=follow)
    more = "http://a.test/x/2" if follow == "true" else "http://other.test/"  # `focused` has the whole web
    assert tucuxi.urls() == sorted([listed[0], *listed[2:], "http://a.test/z/new", more])
    assert bool(web.asked("foreign.test")) == (spider == "focused")
    assert tucuxi.failures() == {"http://empty.test/map.xml": "a sitemap or feed that lists no page in scope"}


def test_an_llms_txt_stands_for_its_pages_in_a_refresh_too(web, tucuxi):
    def text(body):
        return Reply(body, headers={"Content-Type": "text/plain"})

    listing = "# A\n\n## Docs\n- [One](docs/1.md): first\n- [API](/api/llms.txt)\n"
    web.pages = {"http://a.test/llms.txt": text(listing), "http://a.test/api/llms.txt": text("- [Two](2.md)")}
    web.fallback = lambda hit: text(f"# {hit.url}")
    tucuxi.crawl("a.test/llms.txt", spider="plain", follow="false")
    assert tucuxi.urls() == ["http://a.test/api/2.md", "http://a.test/docs/1.md"]
    web.pages["http://a.test/llms.txt"].body += "- [Three](http://a.test/3.md)"
    web.pages["http://a.test/api/llms.txt"].body += "\n- [Four](4.md)"
    tucuxi.crawl("a.test/llms.txt", spider="plain", follow="false", refresh="all")
    found = {row["url"]: row["change"] for row in tucuxi.export("changes")}
    assert found == {"http://a.test/3.md": "new", "http://a.test/api/4.md": "new"}


def test_a_focused_crawl_begins_with_the_entries_that_name_its_topic(web, tucuxi):
    titles = {f"http://a.test/{n}": "Tax forms" for n in range(600)}
    wanted = {"http://a.test/7": "A bird and its nest", "http://a.test/bird-feather": ""}
    web.pages["http://a.test/feed"] = feed(titles | wanted)
    web.fallback = lambda hit: page(text="The bird has a nest and feathers.")
    tucuxi.crawl("a.test/feed", max_pages=2, patience=1)
    assert tucuxi.urls() == sorted(wanted)


def test_a_password_reaches_its_origin_and_is_written_nowhere(web, tucuxi):
    elsewhere = ["http://a.test:81/", "http://b.test/"]
    web.pages = {
        "http://a.test/": page("/away", "/broken", elsewhere[0]),
        "http://a.test/away": redirect(elsewhere[1]),
        "http://a.test/broken": Reply(status=0),
    }
    web.fallback = lambda hit: page()
    settings = {"LOG_LEVEL": "DEBUG", "HTTPCACHE_ENABLED": True}
    log = tucuxi.crawl("http://me:sesame@a.test/", spider="plain", scope="test", settings=settings).stderr
    assert set(elsewhere) < set(web.asked())
    for hit in web.hits:
        expected = "Basic bWU6c2VzYW1l" if hit.url.startswith("http://a.test/") else None
        assert hit.headers.get("Authorization") == expected
    written = log.encode() + b"".join(
        file.read_bytes() for file in tucuxi.folder.rglob("*") if file.is_file()
    )
    assert b"sesame" not in written
    assert b"bWU6c2VzYW1l" not in written


def test_a_long_list_is_all_in_scope_at_once_and_a_resume_queues_the_rest(web, tucuxi):
    """Its middle is forbidden, which is quicker than fetching it."""
    seeds = ["http://a.test/", *(f"http://closed.test/{n}" for n in range(2500)), "http://z.test/"]
    (tucuxi.folder / "seeds.txt").write_text("\n".join(seeds))
    web.pages = {
        seeds[0]: page("http://z.test/orphan", seeds[-1]),
        seeds[-1]: redirect("http://new.test/"),
        "http://closed.test/robots.txt": robots("User-agent: *\nDisallow: /"),
    }
    web.fallback = lambda hit: page(text=hit.url)
    tucuxi.crawl("seeds.txt", spider="plain", max_pages=1)
    assert "in, accepted" in tucuxi.run("why", "job", seeds[-1]).stdout
    tucuxi.crawl("seeds.txt", spider="plain", max_pages="")
    assert tucuxi.urls() == [seeds[0], "http://new.test/", "http://z.test/orphan"]
    assert len(tucuxi.export("seeds")) == len(seeds)


def test_only_the_batches_that_changed_are_queued_again(tmp_path):
    text = "".join(f"h{n}.test\n" for n in range(2500))
    with JobWriter(tmp_path) as job:
        for lines, sizes in (
            (text, [1000, 1000, 500]),
            (text, []),
            (text + "new.test", [501]),
            ("a.test", [1]),
        ):
            job.set_seeds(parse_seeds(lines))
            assert [len(batch) for batch in iter(job.take_unqueued_seeds, [])] == sizes
        assert list(job.seed_batches()) == [["http://a.test/"]]
        assert "a.test" not in json.dumps(job.fact("seeds"))


def test_a_line_added_to_the_seed_file_during_the_last_page_is_fetched(web, tucuxi):
    (seeds := tucuxi.folder / "seeds.txt").write_text("a.test\n")
    web.pages = {
        "http://a.test/": lambda hit: seeds.write_text("a.test\nb.test\n") and page(),
        "http://b.test/": page(),
    }
    tucuxi.crawl("seeds.txt", spider="plain")
    assert tucuxi.urls() == ["http://a.test/", "http://b.test/"]


def test_a_crawl_that_its_seeds_folder_confined_says_so(web, tucuxi):
    web.pages = {"http://a.test/docs/intro/": page("/docs/more/"), "http://a.test/docs/more/": page("/blog/")}
    advice = "add -a scope=a.test"
    assert advice in tucuxi.crawl("a.test/docs/intro/", spider="plain", include="/docs/*").stderr
    assert (
        advice not in tucuxi.crawl("a.test/docs/intro/", spider="plain", scope="a.test", job="wider").stderr
    )
