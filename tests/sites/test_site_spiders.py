"""One-file spiders, and Scrapy's own features under the ring."""

import json
import random
from dataclasses import dataclass
from datetime import UTC, datetime
from decimal import Decimal

import pytest
from harness import page
from serve import example_web

from tucuxi_scrapy.job.values import decode, encode


def items_of(tucuxi, *words):
    tucuxi.run(*words, "-s", "DOWNLOAD_DELAY=0", "-O", "items.jsonl")
    return [json.loads(line) for line in (tucuxi.folder / "items.jsonl").read_text().splitlines()]


def test_the_examples_run_against_the_example_web(tucuxi):
    tucuxi.env["no_proxy"] = "127.0.0.1"
    with example_web() as origins:
        birds = items_of(tucuxi, "crawl", "example_birds", "-a", f"seeds={origins['magazine']}/")
        recipes = items_of(tucuxi, "crawl", "example_recipes", "-a", f"seeds={origins['kitchen']}/")
    assert any("albatross" in item["title"] and item["lead"] for item in birds)
    assert not any("excavator" in item["title"] for item in birds)
    assert len(recipes) == 5
    assert all(recipe["steps"] for recipe in recipes)


@pytest.mark.parametrize("profile", ["plain", "focused", "national"])
def test_each_template_makes_a_spider_that_runs(web, tucuxi, profile):
    web.pages = {"http://a.test/": page("/b", "http://other.test/"), "http://a.test/b": page()}
    tucuxi.run("genspider", "-t", profile, "mine", "http://a.test/")
    more = {"focused": ["-a", "thesaurus=bird,nest"], "national": ["-a", "contact=a@b.test"]}.get(profile, [])
    assert sorted(item["url"] for item in items_of(tucuxi, "runspider", "mine.py", *more)) == list(web.pages)


def test_the_http_cache_spares_the_site_and_the_wait(web, tucuxi):
    tree = web.tree(8, hosts=1)
    tucuxi.crawl("h0.test/0", job="first", spider="national", settings={"HTTPCACHE_ENABLED": True})
    web.hits.clear()
    tucuxi.crawl("h0.test/0", spider="national", settings={"HTTPCACHE_ENABLED": True, "DOWNLOAD_DELAY": 600})
    assert web.hits == []
    assert tucuxi.urls() == sorted(tree)


@pytest.mark.parametrize("limit", ["CLOSESPIDER_PAGECOUNT", "CLOSESPIDER_ITEMCOUNT"])
def test_closespider_stops_the_crawl(web, tucuxi, limit):
    web.tree(50, hosts=1)
    tucuxi.crawl("h0.test/0", spider="national", settings={limit: 5})
    assert 5 <= len(tucuxi.urls()) <= 6


@dataclass(frozen=True)
class Price:
    amount: Decimal


@pytest.mark.parametrize("seed", range(20))
def test_stored_values_come_back_equal(seed):
    rng = random.Random(seed)
    leaves = [None, True, -1, 0.5, "$", "é", b"\0\xff", datetime.now(UTC), Price(Decimal("1.10")), (1, "a")]

    def value(depth):
        if not depth:
            return rng.choice(leaves)
        members = [value(rng.randrange(depth)) for _ in range(3)]
        return rng.choice(
            [members, tuple(members), set(leaves), dict(zip(rng.sample(leaves, 3), members, strict=True))]
        )

    original = value(4)
    assert decode(json.loads(json.dumps(encode(original)))) == original


def test_stored_text_can_name_no_class_but_an_items():
    with pytest.raises(TypeError):
        decode({"$": "item", "class": "subprocess:Popen", "value": {"args": "true"}})
