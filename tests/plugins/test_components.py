"""Ordinary Scrapy middlewares and pipelines, in a crawl."""

import json
import re
import shlex
from pathlib import Path

import pytest
from harness import page, robots

from tucuxi_scrapy.crawling.startup.defaults import SETTINGS

ROOT = Path(__file__).parents[2]
PLUGINS = """
import json
from itemadapter import ItemAdapter
from scrapy import Request
from scrapy.exceptions import DropItem

class Rewrite:
    def process_request(self, request):
        if "/go/" in request.url:
            return request.replace(url="http://" + request.url.split("/go/")[1], headers={"X-Moved": "1"})
        if "marked" not in request.meta:
            return Request(request.url, meta={"marked": True})  # with nothing of the first

    def process_response(self, request, response):
        if response.status == 202 and "again" not in request.meta:
            return request.replace(meta=request.meta | {"again": True})
        return response.replace(body=response.body.replace(b"Birds", b"Aves"))

class Judge:
    def process_item(self, item):
        page = ItemAdapter(item)
        if "text" not in page:
            return item
        page["score"] = 0.9 if "heron" in page["text"] else 0.1
        page["nouns"] = len(page["chains"].words) if page["chains"] else None
        page["links"] = [url for url in page["links"] if "unwanted" not in url]
        page["links"] += ["good", "mailto:a@b.test"] * (page["depth"] == 0)
        if "advert" in page["text"]:
            raise DropItem("an advert")
        if "owl" in page["text"]:
            page["relevant"] = True
        return item

class ToDict:
    def process_item(self, item):
        return ItemAdapter(item).asdict() | {"seen": True}

class Broken:
    def process_request(self, request):
        if request.url.endswith("/dull"):
            raise KeyError("oops")

class NeedsMood:
    needs = ["mood"]
"""
SPIDER = """
from tucuxi_scrapy.spider import ProfileSpider

class Mine(ProfileSpider):
    name, job, start_urls, allowed_domains = "mine", "job", ["http://a.test/"], ["a.test"]

    def parse(self, response):
        yield {"at": response.url, "score": response.meta["tucuxi"]["score"]}
"""


@pytest.fixture(autouse=True)
def plugins(tucuxi):
    (tucuxi.folder / "plug.py").write_text(PLUGINS)
    tucuxi.env["PYTHONPATH"] = f"{tucuxi.folder}:{ROOT / 'examples/plugins'}"


@pytest.fixture
def site(web):
    web.pages = {
        "http://a.test/": page("/dull", "/good", "/advert", "/unwanted", "http://b.test/", text="heron"),
        "http://a.test/dull": page("/dull/next", text="owl"),
        "http://a.test/good": page("/good/next", text="heron"),
        "http://a.test/advert": page("/advert/next", text="advert"),
    }
    web.pages |= {f"http://a.test/{name}/next": page() for name in ("dull", "good", "advert")}
    return web


def test_a_replaced_request_continues_its_visit_under_every_rule(web, tucuxi):
    paths = ["/slow", "/go/a.test/moved", "/go/a.test/private", "/go/b.test/", "/1", "/2", "/3"]
    web.pages = {
        "http://a.test/robots.txt": robots("User-agent: *\nDisallow: /private\nCrawl-delay: 0.1"),
        "http://a.test/": page(*paths),
        "http://a.test/slow": [page(status=202), page(title="Ready")],
    }
    web.fallback = lambda hit: page()
    settings = {"DOWNLOADER_MIDDLEWARES": '{"plug.Rewrite": 543}'}
    tucuxi.crawl("http://a.test/", spider="plain", max_host_pages=4, settings=settings)
    assert [row["title"] for row in tucuxi.export("pages")] == ["Aves", "Ready", "Aves", "Aves"]
    assert web.asked("b.test") == []
    assert min(web.gaps("a.test")) >= 0.09
    tucuxi.crawl("http://a.test/", spider="plain", max_host_pages="", settings=settings)
    assert "http://a.test/moved" in tucuxi.urls()
    assert tucuxi.failures() == {
        "http://a.test/private": "forbidden by robots.txt",
        "http://b.test/": "out of scope",
    }


@pytest.mark.parametrize("number", [300, 950])
def test_a_pipeline_scores_drops_and_adds_columns(site, tucuxi, number):
    pipelines = {"plug.Judge": number, "tucuxi_scrapy.pipelines.cohesion.CohesionPipeline": None}
    settings = {"ITEM_PIPELINES": json.dumps(pipelines)}
    tucuxi.crawl("http://a.test/", "-O", "feed.jsonl", scope="a.test", settings=settings)
    rows = {row["url"].removeprefix("http://a.test"): row for row in tucuxi.export("pages")}
    assert sorted(rows) == ["/", "/advert/next", "/dull", "/dull/next", "/good", "/good/next"]
    assert [(rows[path]["score"], rows[path]["relevant"]) for path in ("/good", "/dull", "/dull/next")] == [
        (0.9, True),
        (0.1, True),
        (0.1, False),
    ]
    assert rows["/good"]["nouns"] == 2
    feed = [json.loads(line) for line in (tucuxi.folder / "feed.jsonl").read_text().splitlines()]
    assert sorted(feed, key=str) == sorted(
        ({name: row[name] for name in feed[0]} for row in rows.values()), key=str
    )
    assert "text" not in feed[0]


def test_pages_pass_the_pipelines_beside_a_spiders_own_parse_and_rank_its_links(site, tucuxi):
    (tucuxi.folder / "mine.py").write_text(SPIDER)
    words = ["-s", 'ITEM_PIPELINES={"plug.Judge": 650}', "-s", "DOWNLOAD_DELAY=0", "-O", "feed.jsonl"]
    tucuxi.run("runspider", "mine.py", *words)
    paths = [url.removeprefix("http://a.test") for url in site.asked()]
    assert paths == ["/", "/dull", "/good", "/advert", "/good/next", "/dull/next", "/advert/next"]
    assert json.loads((tucuxi.folder / "feed.jsonl").read_text().splitlines()[0]) == {
        "at": "http://a.test/",
        "score": 0.9,
    }
    assert "http://a.test/advert" not in tucuxi.urls()


def test_a_page_that_a_pipeline_replaces_is_still_stored_and_followed(site, tucuxi):
    site.pages["http://a.test/good"] = page("/good/next", head='<meta name="robots" content="noindex">')
    done = tucuxi.crawl("http://a.test/", spider="plain", settings={"ITEM_PIPELINES": '{"plug.ToDict": 300}'})
    assert done.stderr.count("A pipeline returned dict") == 1
    assert [row["seen"] for row in tucuxi.export("pages")] == [True] * 6


@pytest.mark.parametrize(
    ("pipelines", "message"),
    [
        ({"tucuxi_scrapy.pipelines.chains.ChainsPipeline": None}, "CohesionPipeline needs the page's chains"),
        (
            {"tucuxi_scrapy.pipelines.cohesion.CohesionPipeline": None},
            "RankingPipeline needs the page's score",
        ),
        ({"plug.NeedsMood": 650}, "NeedsMood needs the page's mood"),
        ({"plug.Gone": 650}, "Cannot load a component"),
    ],
)
def test_a_missing_provider_is_one_sentence(tucuxi, pipelines, message):
    words = tucuxi.crawl_words("http://a.test/", settings={"ITEM_PIPELINES": json.dumps(pipelines)})
    assert message in tucuxi.refusal(*words)
    assert not (tucuxi.folder / "job").exists()


@pytest.mark.parametrize(
    ("table", "path"),
    [
        ("EXTENSIONS", "tucuxi_scrapy.crawling.crawl.Crawl"),
        ("EXTENSIONS", "tucuxi_scrapy.crawling.page_flow.PageFlow"),
        ("EXTENSIONS", "tucuxi_scrapy.crawling.limits.ReplyLimits"),
        ("DOWNLOADER_MIDDLEWARES", "tucuxi_scrapy.middlewares.parsing.ParsingMiddleware"),
        ("ITEM_PIPELINES", "tucuxi_scrapy.pipelines.ranking.RankingPipeline"),
    ],
)
def test_a_required_component_can_only_be_replaced_by_a_subclass(web, tucuxi, table, path):
    web.pages = {"http://a.test/": page("/b"), "http://a.test/b": page(title="Nest")}
    module, _, name = path.rpartition(".")
    words = tucuxi.crawl_words("http://a.test/", spider="plain", settings={table: json.dumps({path: None})})
    assert f"without {name}; put it or a subclass in {table}" in tucuxi.refusal(*words)
    assert not web.hits
    assert not (tucuxi.folder / "job").exists()
    (tucuxi.folder / "own.py").write_text(f"from {module} import {name}\nclass Own({name}): pass")
    tucuxi.env["PYTHONPATH"] = str(tucuxi.folder)
    replaced = json.dumps({path: None, "own.Own": SETTINGS[table][path]})
    tucuxi.crawl("http://a.test/", spider="plain", settings={table: replaced})
    assert tucuxi.urls() == sorted(web.pages)


def test_a_crawl_that_follows_no_links_needs_no_ranking(web, tucuxi):
    web.pages = {"http://a.test/": page("/b")}
    pipelines = json.dumps({"tucuxi_scrapy.pipelines.ranking.RankingPipeline": None})
    tucuxi.crawl("http://a.test/", spider="plain", follow="false", settings={"ITEM_PIPELINES": pipelines})
    assert tucuxi.urls() == ["http://a.test/"]


def test_the_manuals_examples_are_the_real_files_and_run(web, tucuxi):
    manual = (ROOT / "docs/how-to/extending.md").read_text("utf-8")
    source = (ROOT / "examples/plugins/myplugins.py").read_text("utf-8")
    assert all(code in source for code in re.findall(r"(?s)```python\n(.*?)```", manual))
    web.pages = {
        "http://a.test/": page("/short", text="word " * 30),
        "http://a.test/short": page(title="Nest"),
    }
    tables = []
    for number, line in enumerate(re.findall(r"(?m)^    tucuxi (.*)", manual)):
        line = line.replace("https://example.org/", "http://a.test/").replace("job=job", f"job={number}")
        tucuxi.run(*shlex.split(line), "-s", "DOWNLOAD_DELAY=0")
        tables.append(tucuxi.export("pages", number or "0"))
    assert web.visits()[0].headers["Accept-Language"] == "it"
    assert [row["words"] for row in tables[1]] == [32]
    assert [(row["score"], row["concepts"]) for row in tables[2]] == [(0.5, ["bird"]), (0.5, ["nest"])]
    tucuxi.run(
        "rescore",
        "2",
        "nest",
        "-a",
        "measure=title",
        "-s",
        'TUCUXI_MEASURES={"title": "myplugins.TitleScorer"}',
    )
    assert [row["score"] for row in tucuxi.export("pages", "2")] == [1, 0]


def test_a_profile_is_registered_by_name(web, tucuxi):
    (tucuxi.folder / "shy.py").write_text(
        "from tucuxi_scrapy.crawling.profiles import NationalProfile\n"
        "class Shy(NationalProfile):\n    settings = {'DEPTH_LIMIT': 1}\n"
    )
    web.fallback = lambda hit: page(f"{hit.url}x")
    settings = {"TUCUXI_PROFILES": '{"shy": "shy.Shy"}'}
    tucuxi.crawl("http://a.test/", spider="plain", profile="shy", contact="a@b.test", settings=settings)
    assert web.asked() == ["http://a.test/", "http://a.test/x"]


def test_a_bug_in_a_middleware_is_logged_and_its_page_waits_for_the_next_run(site, tucuxi):
    words = ["http://a.test/", "-O", "feed.jsonl", "-s", "FEED_EXPORT_FIELDS=url,text"]
    broken = tucuxi.start_crawl(
        *words, forked=True, spider="plain", settings={"DOWNLOADER_MIDDLEWARES": '{"plug.Broken": 543}'}
    )
    assert 'raise KeyError("oops")' in broken.communicate()[1]
    tucuxi.crawl(*words, spider="plain", settings={"DOWNLOADER_MIDDLEWARES": ""})
    feed = [json.loads(line) for line in (tucuxi.folder / "feed.jsonl").read_text().splitlines()]
    assert sorted(row["url"] for row in feed if row["text"].startswith("Birds")) == sorted(site.pages)
