"""Scrapy's settings keep their meaning, or are refused."""

import json
import re
from pathlib import Path

import pytest
from harness import TUCUXI, page, robots
from scrapy.settings import Settings

from tucuxi_scrapy.crawling.startup.defaults import SETTINGS
from tucuxi_scrapy.crawling.startup.scrapy_settings import check_settings
from tucuxi_scrapy.errors import InputError
from tucuxi_scrapy.web.http.robots import RobotsRules, product_tokens

PROJECT = """
import scrapy
from collections import Counter
from lxml.html import fromstring

class Prices:
    def process_item(self, item):
        item["price"] *= 2
        return item

class Mine(scrapy.Spider):
    name, job, start_urls = "mine", "nurse", ["http://a.test/"]

    def parse(self, response):
        self.state["pages"] = self.state.get("pages", ()) + (response.url,)
        yield {"price": len(self.state["pages"])}
        self.state["hosts"] = self.state.get("hosts", Counter()) + Counter(["a.test"])
        [text] = fromstring("<a>words</a>").xpath("text()")  # a kind of str, as in a CrawlSpider
        yield from response.follow_all(css="a", meta=response.meta | {"link_text": text})
"""


def most_at_once(hits):
    return max(sum(other.arrived <= hit.arrived < other.answered for other in hits) for hit in hits)


def test_concurrency_holds_for_each_slot_but_never_against_a_crawl_delay(web, tucuxi):
    web.fallback = lambda hit: page(*(f"/{n}" for n in range(8)), wait=0.4 * (not hit.url.endswith("/")))
    web.pages = {f"http://{host}.test/robots.txt": robots("") for host in "ab"}
    web.pages["http://c.test/robots.txt"] = robots("User-agent: *\nCrawl-delay: 0.01")
    settings = {"CONCURRENT_REQUESTS_PER_DOMAIN": 3, "DOWNLOAD_SLOTS": '{"b.test": {"concurrency": 2}}'}
    tucuxi.crawl("a.test b.test c.test", spider="plain", max_host_pages=6, settings=settings)
    assert [most_at_once(web.visits(f"{host}.test")) for host in "abc"] == [3, 2, 1]
    assert len(tucuxi.urls()) == 18


def test_a_project_keeps_its_name_its_pipelines_and_its_jobdir(web, tucuxi):
    web.pages = {
        "http://a.test/robots.txt": robots("User-agent: mybot\nDisallow: /1\n\nUser-agent: *\nDisallow: /2"),
        "http://a.test/": page("/1", "/2"),
        "http://a.test/2": page("/3"),
        "http://a.test/3": page(),
    }
    settings = {
        "ADDONS": {"tucuxi_scrapy.addon.Addon": 0},
        "SPIDER_MODULES": ["mine"],
        "ITEM_PIPELINES": {"mine.Prices": 300},
        "USER_AGENT": "Mozilla/5.0 (compatible; MyBot/1.0)",
        "JOBDIR": "kept",
        "DOWNLOAD_DELAY": 0,
    }
    (tucuxi.folder / "theirs.py").write_text(
        "".join(f"{name} = {value!r}\n" for name, value in settings.items())
    )
    (tucuxi.folder / "scrapy.cfg").write_text("[settings]\ndefault = theirs\n")
    (tucuxi.folder / "mine.py").write_text(PROJECT)
    for limit in (2, 3):
        words = ["crawl", "mine", "-O", "items.json", "-s", f"TUCUXI_MAX_PAGES={limit}"]
        tucuxi.run(*words, program=TUCUXI.with_name("scrapy"))
    assert json.loads((tucuxi.folder / "items.json").read_text()) == [
        {"price": 2},
        {"price": 4},
        {"price": 6},
    ]
    assert tucuxi.urls("kept") == ["http://a.test/", "http://a.test/2", "http://a.test/3"]
    assert not (tucuxi.folder / "kept/spider.state").exists()
    refused = tucuxi.run(
        "crawl", "mine", "-L", "ERROR", "-s", "SCHEDULER=a.B", status=2, program=TUCUXI.with_name("scrapy")
    )
    assert refused.stderr.startswith("SCHEDULER cannot be a.B")


def test_settings_for_links_hold_on_a_worker_named_by_host_and_port(web, tucuxi, redis):
    web.pages = {"http://a.test/": page("/a", "/b", "/" + "x" * 40), "http://a.test/a": page("/a/deep")}
    web.fallback = lambda hit: page()
    settings = {"DEPTH_PRIORITY": -1, "URLLENGTH_LIMIT": 40, "REFERER_ENABLED": True}
    tucuxi.crawl(
        "a.test",
        spider="plain",
        settings=settings
        | {"REDIS_HOST": "127.0.0.1", "REDIS_PORT": redis.port, "REDIS_PARAMS": '{"password": "sesame"}'},
    )
    assert [(hit.url[13:], hit.headers.get("Referer")) for hit in web.visits()] == [
        ("/", None),
        ("/a", "http://a.test/"),
        ("/a/deep", "http://a.test/a"),
        ("/b", "http://a.test/"),
    ]
    assert redis.client.hget("tucuxi:plain:tally", "fetched") == b"4"


@pytest.mark.parametrize(
    ("agent", "group"),
    [
        ("mybot", "mybot"),
        ("Mozilla/5.0 (compatible; MyBot/2.1; +http://other.test/bot)", "mybot"),
        ("mybot-news (other@example.org)", "*"),
        ("Mozilla/5.0", "mozilla"),
    ],
)
def test_a_user_agent_picks_its_group(agent, group):
    groups = ["*", "mozilla", "mybot", "other", "tucuxi"]
    body = "".join(f"User-agent: {name}\nDisallow: /{n}\n" for n, name in enumerate(groups))
    rules = RobotsRules(body.encode(), product_tokens(agent))
    assert [name for n, name in enumerate(groups) if not rules.allows(f"http://a.test/{n}")] == [group]


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("SCHEDULER", "scrapy_redis.scheduler.Scheduler"),
        ("SCHEDULER_MEMORY_QUEUE", "scrapy.squeues.LifoMemoryQueue"),
        ("ROBOTSTXT_PARSER", "scrapy.robotstxt.PythonRobotParser"),
        ("TWISTED_REACTOR_ENABLED", False),
        ("JOBDIR", "."),
        ("FEEDS", {"FEEDS.json": {"format": "json"}}),
    ],
)
def test_what_cannot_hold_is_refused(name, value, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("spider.state").touch()
    Path("FEEDS.json").write_text("[]")
    check_settings(Settings({"SCHEDULER_MEMORY_QUEUE": "scrapy.squeues.FifoMemoryQueue"}))
    with pytest.raises(InputError, match=name):
        check_settings(Settings({name: value}))


def test_the_manual_lists_all_that_the_add_on_changes():
    manual = (Path(__file__).parents[2] / "docs/reference/scrapy-settings.md").read_text("utf-8")
    assert {name for name in SETTINGS if "TUCUXI" not in name} <= set(re.findall(r"`(\w+)`", manual))
