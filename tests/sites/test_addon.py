"""A project made by `scrapy startproject`, with the add-on as its only change."""

import json
from urllib.parse import parse_qs

import pytest
from harness import TUCUXI, Reply, page, redirect, robots, wait_until

SCRAPY = TUCUXI.with_name("scrapy")
SETTINGS = """
ADDONS = {"tucuxi_scrapy.addon.Addon": 0}
DOWNLOAD_DELAY = 0
LOG_LEVEL = "INFO"
TUCUXI_RETRY_DELAY = 0.01
"""
SHOP = """
from datetime import date
import scrapy

class Product(scrapy.Item):
    name = scrapy.Field()
    seen = scrapy.Field()

class Shop(scrapy.Spider):
    name = "shop"
    start_urls = ["http://shop.test/"]
    max_pages = 1  # its own business

    def parse(self, response):
        yield scrapy.FormRequest("http://shop.test/login", formdata={"user": "é"}, callback=self.listing)

    def listing(self, response):
        yield scrapy.Request("http://shop.test/gone", errback=self.failed, priority=-1)
        yield scrapy.Request("http://shop.test/private", errback=self.failed, priority=-1)
        for n in range(6):
            extras = {"product": Product(name=f"p{n}"), "when": (date(2020, 1, n + 1), b"\\xff")}
            url = f"http://shop.test/{n}"
            yield scrapy.Request(url, self.product, cb_kwargs=extras, priority=n, dont_filter=True)

    def product(self, response, product, when):
        assert isinstance(product, Product) and when[1] == b"\\xff"
        product["seen"] = [when[0].day, response.meta["tucuxi"]["relevant"]]
        yield product

    def failed(self, failure):
        yield {"name": failure.request.url, "seen": failure.type.__name__}
"""
ODD = """
import scrapy

class Odd(scrapy.Spider):
    name = "odd"

    async def start(self):
        yield scrapy.Request(self.home)

    async def parse(self, response):
        shared = []
        for link in response.css("a"):
            yield response.follow(link, lambda reply: shared.append(reply.url) or {"so_far": list(shared)})
        for url in ("http://files.test/open", "http://files.test/closed"):
            try:
                await self.crawler.engine.download_async(scrapy.Request(url))
            except scrapy.exceptions.IgnoreRequest:
                yield {"refused": url}
"""


@pytest.fixture
def project(tucuxi):
    tucuxi.run("startproject", "theirs", ".", program=SCRAPY)
    with (tucuxi.folder / "theirs/settings.py").open("a") as settings:
        settings.write(SETTINGS)
    (tucuxi.folder / "theirs/spiders/shop.py").write_text(SHOP)
    (tucuxi.folder / "theirs/spiders/odd.py").write_text(ODD)
    return lambda: [json.loads(line) for line in (tucuxi.folder / "items.jsonl").read_text().splitlines()]


@pytest.mark.parametrize("feed", ["-O", "-o"])
def test_callbacks_priorities_posts_and_cookies_outlive_a_crash(web, tucuxi, project, feed):
    def product(hit):
        is_member = hit.headers.get("Cookie") == "session=42"
        return page(title="Shop", text="A heron builds a nest." * (hit.url[-1] == "0")) if is_member else None

    web.pages = {f"http://shop.test/{n}": product for n in range(6)} | {
        "http://shop.test/robots.txt": robots("User-agent: *\nDisallow: /private"),
        "http://shop.test/": page(),
        "http://shop.test/login": Reply(
            status=302, headers={"Location": "/list", "Set-Cookie": "session=42"}
        ),
        "http://shop.test/list": [Reply(status=503), page()],
        "http://shop.test/3": [page(wait=600), product],
    }
    words = "crawl", "shop", feed, "items.jsonl", "-a", "thesaurus=bird,nest"
    crawl = tucuxi.start(*words, program=SCRAPY)
    wait_until(lambda: "http://shop.test/3" in web.asked())
    [job] = (tucuxi.folder / "jobs").iterdir()
    wait_until(lambda: "http://shop.test/4" in tucuxi.urls(job))
    crawl.kill()
    crawl.wait()
    tucuxi.run(*words, program=SCRAPY)

    assert [url[17:] for url in web.asked()] == ["", "login", "list", "list", *"5433210", "gone"]
    login = web.visits()[1]
    assert (login.method, parse_qs(login.body.decode())) == ("POST", {"user": ["é"]})
    assert project() == [
        *({"name": f"p{n}", "seen": [n + 1, n == 0]} for n in reversed(range(6))),
        {"name": "http://shop.test/gone", "seen": "HttpError"},
        {"name": "http://shop.test/private", "seen": "IgnoreRequest"},
    ]
    products = [row for row in tucuxi.export("pages", job) if row["title"] == "Shop"]
    assert (products[0]["url"], products[0]["relevant"]) == ("http://shop.test/0", True)


def test_closures_work_and_the_manners_hold_for_every_download(web, tucuxi, project):
    home = f"{web.origin}/"
    inside = f"http://localhost:{web.server_port}/"
    web.fallback = lambda hit: page()
    web.pages = {
        home: page("/a", "/a#again", "/b", "/c"),
        f"{home}c": redirect(inside),
        "http://files.test/robots.txt": robots("User-agent: *\nDisallow: /closed"),
    }
    for _ in range(2):  # a run that finished is not resumed
        tucuxi.run(
            "crawl", "odd", "-a", f"home={home}", "-O", "items.jsonl", "-L", "CRITICAL", program=SCRAPY
        )
    assert web.asked("files.test") == ["http://files.test/open"] * 2
    assert inside not in web.asked()
    assert {"so_far": [f"{home}a", f"{home}b"]} in project()
    assert {"refused": "http://files.test/closed"} in project()
