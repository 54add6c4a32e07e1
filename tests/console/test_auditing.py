"""The tab of what an archive lacks."""

import json
from threading import Event
from zipfile import ZipFile

from harness import Reply, page
from playwright.sync_api import expect

A = "http://a.test/"


def test_the_button_fetches_what_the_tab_lists(web, tucuxi, console, tab):
    web.pages = {
        A: page("/owl", text='<img src="lost.png">'),
        f"{A}owl": page(text='An owl. <img src="lost.png"><img src="shut.png">'),
        f"{A}lost.png": Reply(status=403),
        f"{A}shut.png": Reply(status=403),
    }
    tucuxi.quick_settings = {}  # the console starts no crawl that has settings of its own
    tucuxi.crawl(A, spider="plain", archive="true", job="jobs/site")
    tab.goto(f"{console}archive?job=jobs/site")
    expect(tab.get_by_role("status")).to_have_text("Whole in the archive: 0 of 2 pages (0%); 2 incomplete.")
    expect(tab.get_by_role("cell")).to_have_text(
        [f"{A}lost.png", "HTTP 403 Forbidden", "2", A, f"{A}shut.png", "HTTP 403 Forbidden", "1", f"{A}owl"]
    )

    web.pages[f"{A}lost.png"] = Reply(b"PNG", headers={"Content-Type": "image/png"})
    web.hits.clear()
    with tab.expect_navigation():
        tab.get_by_role("button", name="Fetch what is missing").press("Enter")
    expect(tab.get_by_role("status")).to_have_text("finished")
    tab.get_by_role("link", name="Archive", exact=True).press("Enter")
    expect(tab.get_by_role("status")).to_have_text("Whole in the archive: 1 of 2 pages (50%); 1 incomplete.")
    expect(tab.get_by_role("button", name="Fetch what is missing")).to_have_count(0)
    assert sorted(web.asked()) == [f"{A}lost.png", f"{A}shut.png"]


def test_watch_tells_of_a_fetch_and_not_of_the_crawl_before_it(web, tucuxi, console, tab):
    web.pages = {A: page("/owl", text='<img src="lost.png"><img src="shut.png">')}
    web.fallback = lambda hit: Reply(status=403) if hit.url.endswith(".png") else None
    tucuxi.quick_settings = {}
    tucuxi.crawl(A, spider="plain", archive="true", job="jobs/site", max_pages=1)
    may_answer = Event()
    image = Reply(b"PNG", headers={"Content-Type": "image/png"})
    web.pages[f"{A}lost.png"] = lambda hit: may_answer.wait(60) and image
    tab.goto(f"{console}archive?job=jobs/site")
    tab.get_by_role("button", name="Fetch what is missing").press("Enter")
    expect(tab.locator("#fetch")).to_contain_text("Fetching what the archive lacks")
    expect(tab.locator("#command")).to_contain_text("audit ./jobs/site --fetch")
    may_answer.set()
    expect(tab.locator("#fetch")).to_contain_text("has ended. Fetched 1 file, 1 still failing.")
    expect(tab.locator("#why")).to_contain_text("Before that fetch: The crawl ended at its limit")
    tab.get_by_role("button", name="Resume").press("Enter")
    expect(tab.locator("#command")).to_contain_text("crawl plain")
    expect(tab.locator("#fetch")).to_have_count(0)
    expect(tab.get_by_role("status")).to_have_text("finished")


def test_a_new_crawl_gives_its_archive_a_title(web, tucuxi, console, tab):
    web.pages = {A: page(text="An owl.")}
    tab.goto(f"{console}new?profile=plain")
    tab.get_by_label("Seeds").first.fill(A)
    tab.get_by_label("Name").fill("owls")
    tab.get_by_label("Write a web archive").check()
    tab.get_by_label("Archive title").fill("Owls of the marsh")
    tab.get_by_role("button", name="Start crawl").press("Enter")
    expect(tab.get_by_role("status")).to_have_text("finished")
    tucuxi.run("export", "jobs/owls", "wacz", "-o", "owls.wacz")
    with ZipFile(tucuxi.folder / "owls.wacz") as package:
        assert json.loads(package.read("datapackage.json"))["title"] == "Owls of the marsh"
