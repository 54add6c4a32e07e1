"""pywb replays an archive of the example web in Chromium, with the example web stopped."""

import json
import re
import shutil
import socket
import time
from pathlib import Path
from zipfile import ZipFile

import pytest
import serve
from harness import wait_until
from playwright.sync_api import expect, sync_playwright

from tucuxi_scrapy.crawling.archive.files import warc_files
from tucuxi_scrapy.crawling.render.installed import find_browser

PYWB = Path(__file__).parents[2] / ".venv/pywb/bin"
GREEN, RED = "rgb(40, 90, 60)", "rgb(140, 30, 30)"
EARLIEST, LATEST = "2000", "2999"


def start_pywb(tucuxi):
    """`own` has pywb's index of the WARC files, and `exported` has ours."""
    if not (PYWB / "wayback").exists():
        pytest.fail("This test needs pywb; install it with: make pywb")
    tucuxi.run("init", "own", program=PYWB / "wb-manager")
    tucuxi.run("add", "own", *warc_files(tucuxi.folder / "job"), program=PYWB / "wb-manager")
    with ZipFile(tucuxi.folder / "site.wacz") as package:
        package.extractall(exported := tucuxi.folder / "collections/exported")
    (exported / "indexes/index.cdx").rename(exported / "indexes/index.cdxj")
    (tucuxi.folder / "config.yaml").write_text("framed_replay: false\n")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    with (tucuxi.folder / "pywb.log").open("w") as log:
        server = tucuxi.start("-b", "127.0.0.1", "-p", port, program=PYWB / "wayback", stdout=log, stderr=log)

    def is_listening():
        assert server.poll() is None, (tucuxi.folder / "pywb.log").read_text()
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    wait_until(is_listening)
    return f"http://127.0.0.1:{port}"


def watched_tab(browser, replay, problems, scale):
    tab = browser.new_page(device_scale_factor=scale)
    tab.on("request", lambda request: request.url.startswith(replay) or problems.append(request.url))
    tab.on("requestfailed", lambda request: problems.append((request.url, request.failure)))
    tab.on(
        "response", lambda response: response.status < 400 or problems.append((response.url, response.status))
    )
    tab.on("pageerror", lambda error: problems.append(error.message))
    return tab


def load(tab, url):
    """A background image may start after the load event, and leaving the page would abort it."""
    tab.goto(url, wait_until="networkidle")


def test_pywb_replays_the_example_web_before_and_after_a_refresh(tucuxi, monkeypatch):
    monkeypatch.setattr(serve, "WEB", shutil.copytree(serve.WEB, tucuxi.folder / "web"))
    tucuxi.env["no_proxy"] = "*"
    with serve.example_web() as origins:
        birds, sightings = origins["birds"], origins["sightings"]
        options = {"spider": "plain", "archive": "true", "render": "auto"}
        seeds = f"{birds}/ {birds}/owls.html {sightings}/"
        tucuxi.crawl(seeds, **options)
        first = max(line.split()[1] for line in tucuxi.run("export", "job", "cdxj").stdout.splitlines())
        pages = tucuxi.urls()
        (serve.WEB / "birds/style/colours.css").write_text(f"h1 {{ color: {RED}; }}")
        (serve.WEB / "birds/visit.html").unlink()
        wait_until(lambda: time.strftime("%Y%m%d%H%M%S", time.gmtime()) > first)  # an index counts in seconds
        tucuxi.crawl(seeds, refresh="all", **options)
    tucuxi.run("export", "job", "wacz", "-o", "site.wacz")

    replay, problems = start_pywb(tucuxi), []
    with sync_playwright() as playwright:
        lines = (tucuxi.folder / "collections/exported/pages/pages.jsonl").read_text().splitlines()
        listed = {entry["url"]: entry for entry in map(json.loads, lines[1:])}
        gone = listed[f"{birds}/visit.html"]
        assert gone["url"] not in tucuxi.urls()
        assert (sorted(listed), gone["title"]) == (pages, "Opening hours and prices | Marsh and Cliff")

        browser = playwright.chromium.launch(executable_path=find_browser(None), args=["--no-proxy-server"])
        for scale, (collection, date, colour) in enumerate(
            [("own", EARLIEST, GREEN), ("exported", LATEST, RED)], 1
        ):
            tab, at = watched_tab(browser, replay, problems, scale), f"{replay}/{collection}"
            load(tab, f"{at}/{date}/{birds}/species/heron.html")
            expect(tab.locator("main h1")).to_have_css("color", colour)
            images = tab.eval_on_selector_all(
                "main img, footer img", "all => all.map(i => [i.currentSrc, i.naturalWidth])"
            )
            assert [(url.rpartition("/")[2], width) for url, width in images] == [
                ("heron-large.svg" if scale == 2 else "heron.svg", 60),
                ("sun.svg", 16),
            ]
            assert tab.evaluate("performance.getEntries().some(entry => entry.name.endsWith('/reeds.svg'))")
            load(tab, f"{at}/{date}/{birds}/owls.html")
            expect(tab.locator("main h1")).to_have_text("The barn owl")
            load(tab, f"{at}/{date}/{sightings}/")
            tab.get_by_role("button", name="Load more").click()
            tab.locator("a[href$='swift.html']").click()
            expect(tab.locator("main h1")).to_contain_text("wift")
        for url, entry in listed.items():
            load(tab, f"{at}/{re.sub('[^0-9]', '', entry['ts'])[:14]}/{url}")
            expect(tab).to_have_title(entry["title"])
    assert problems == []
