"""Refreshing in the console, the list of changes, and a page's history."""

import io
import json
import re
import zipfile
from concurrent.futures import ThreadPoolExecutor
from threading import Event
from urllib.parse import urlencode
from urllib.request import ProxyHandler, build_opener

import pytest
from harness import page, redirect, wait_until
from playwright.sync_api import expect

from tucuxi_scrapy.job.history import ChangeFilter, PageChange
from tucuxi_scrapy.job.reader import Job
from tucuxi_scrapy.job.status import Status
from tucuxi_scrapy.job.writer import JobWriter
from tucuxi_scrapy.operations.views import changes
from tucuxi_scrapy.tables.browsing import ROWS, TableOptions
from tucuxi_scrapy.web.http.content import Content

A = "http://a.test/"
MARKUP = "<img src=x onerror=alert(1)>"
TOOLS = 60


def follow(tab, name):
    with tab.expect_navigation():
        tab.get_by_role("link", name=name, exact=True).last.press("Enter")


def download(tab, name):
    with tab.expect_download() as started:
        tab.get_by_role("link", name=name).click()
    return started.value.path().read_bytes()


@pytest.fixture
def site(tucuxi):
    """The folder of a job, whose crawl does not outlive the test."""
    yield (folder := tucuxi.folder / "jobs/site")
    if (folder / "job.sqlite").exists():
        (folder / "stop").touch()
        wait_until(lambda: not Status.of(folder).is_live)


def test_an_archiving_job_is_refreshed_once_stopped_resumed_and_read(web, site, console, tab):
    web.pages = {
        A: page("/owl", "/dodo", title="Birds"),
        f"{A}owl": page(title="Owl", text="The owl lays two eggs in spring."),
        f"{A}dodo": page(title="Dodo", text="The dodo cannot fly."),
    }
    tab.goto(f"{console}new?profile=plain&name=site&delay=0&seeds=a.test")
    tab.get_by_label("Write a web archive").press("Space")
    tab.get_by_role("button", name="Start crawl").press("Enter")
    expect(tab.get_by_role("status")).to_have_text("finished")

    may_answer = Event()
    owl = page("/wren", title="Owl", text="The owl lays three eggs in spring.")
    web.pages |= {
        f"{A}owl": lambda hit: may_answer.wait(60) and owl,
        f"{A}dodo": redirect(f"{A}wren"),
        f"{A}wren": page(title="Wren"),
    }
    # A browser may send both clicks of a double click.
    address = f"{console}watch?job=jobs/site"
    form = urlencode({"action": "refresh", "after": ""}).encode()
    send = build_opener(ProxyHandler({})).open
    with ThreadPoolExecutor() as pool:
        assert list(pool.map(lambda _: send(address, form).status, "12")) == [200, 200]
    expect(tab.locator("#found")).to_contain_text("This is a refresh")
    expect(tab.get_by_role("button", name="Refresh")).to_have_count(0)
    tab.get_by_role("button", name="Pause").press("Enter")
    expect(tab.get_by_role("status")).to_have_text("paused")
    may_answer.set()
    tab.get_by_role("button", name="Stop").press("Enter")
    expect(tab.locator("#found")).to_contain_text("was stopped")
    expect(tab.locator("#command")).to_contain_text("refresh=all")
    tab.get_by_role("button", name="Resume").press("Enter")
    expect(tab.locator("#found")).to_contain_text("found 1 new, 1 changed, 1 gone, 1 unchanged, 0 failed.")
    expect(tab.get_by_role("status")).to_have_text("finished")
    expect(tab.locator("#command")).not_to_contain_text("refresh")  # which Resume and "Add seeds" run
    send(address, form)
    assert web.asked().count(A) == 2

    follow(tab, "See the changes")
    expect(tab.locator("del")).to_have_text(["The owl lays two eggs in spring."])
    expect(tab.locator("ins b")).to_have_text(["three"])
    expect(tab.get_by_role("row", name="Dodo")).to_contain_text(f"Moved to {A}wren")
    follow(tab, "Dodo")
    expect(tab.get_by_role("link", name=f"{A}wren")).to_have_attribute("href", re.compile(r"^page\?"))
    expect(tab.locator("#history .badge")).to_have_text(["gone", "first fetched"])
    follow(tab, "Read this version")
    expect(tab.locator("article")).to_contain_text("The dodo cannot fly.")
    follow(tab, "Downloads")
    assert download(tab, "index.cdxj").count(b"test,a)/owl ") == 2
    assert "datapackage.json" in zipfile.ZipFile(io.BytesIO(download(tab, "replay.wacz"))).namelist()

    follow(tab, "Watch")
    tab.get_by_label("Most pages to refresh").fill("1")
    tab.get_by_role("button", name="Refresh").dblclick()
    expect(tab.locator("#found")).to_contain_text("found 0 new, 0 changed, 0 gone, 1 unchanged, 0 failed.")


@pytest.fixture
def shop(tucuxi):
    """Each tool's price changed on 1 March, and on 2 March the first was gone."""

    def add(number, price):
        html = f"<title>Tool {number}</title><p>It costs {price} with the box.<p>Keep it dry."
        html += "".join(f"<p>Note {n} on {price}" for n in range(5 * (number == 1)))
        row = {"url": f"{A}{number}", "status": 200, "title": f"Tool {number}", "depth": 0}
        job.add_page(
            row | {"fetched_at": "2025-02-01T08:00:00+00:00"}, Content(b"", "utf-8", html.encode(), True)
        )
        return job.page(row["url"])

    with JobWriter(tucuxi.folder / "shop") as job:
        job.set_fact("profile", "wrapper")
        for number in range(TOOLS):
            old = add(number, "£1")
            ids = old.id, old.id + 1, old.fetched_at
            records = [{"price": "£1"}], [{"price": MARKUP}]
            job.history.add_change(
                PageChange(old.url, "changed", "2025-03-01T23:59:59+00:00", old.title, *ids, *records)
            )
            add(number, MARKUP.replace("<", "&lt;"))
        job.history.add_change(PageChange(f"{A}0", "gone", "2025-03-02T00:00:00+00:00", "Tool 0", 2, None))
        job.commit()
    return job.folder


def test_a_refresh_that_kept_its_pages_says_so_and_failures_are_tried_again(web, site, console, tab):
    pages = {A: page("/owl", "/dodo"), f"{A}owl": page(title="Owl"), f"{A}dodo": page(title="Dodo")}
    web.pages = pages
    tab.goto(f"{console}new?profile=plain&name=site&delay=0&seeds=a.test")
    tab.get_by_role("button", name="Start crawl").press("Enter")
    expect(tab.get_by_role("status")).to_have_text("finished")
    expect(tab.get_by_role("button", name="Try failures again")).to_have_count(0)
    web.pages = {}
    tab.get_by_role("button", name="Refresh").press("Enter")
    expect(tab.locator("#found")).to_contain_text("3 kept. The site may be out of order")
    web.pages = pages
    tab.get_by_role("button", name="Try failures again").press("Enter")
    expect(tab.locator("#found")).to_contain_text("found 0 new, 0 changed, 0 gone, 3 unchanged, 0 failed.")


def test_changes_are_paged_sorted_filtered_and_lead_to_each_version(shop, console, tab):
    def search(text="", kind="", since="", until=""):
        tab.get_by_label("Kind of change").select_option(kind)
        tab.get_by_label("From").fill(since)
        tab.get_by_label("up to").fill(until)
        tab.get_by_role("searchbox").fill(text)
        with tab.expect_navigation():
            tab.keyboard.press("Enter")

    titles, count = tab.locator("td.wide > a"), tab.get_by_label("More rows")
    tab.goto(f"{console}changes?job=shop")
    expect(titles.nth(1)).to_have_text("Tool 59")
    follow(tab, "Seen (UTC)")
    expect(titles.nth(1)).to_have_text("Tool 1")
    search(until="2025-03-01")
    follow(tab, "Next")
    expect(count).to_contain_text("51 to 60 of 60")
    for wanted in ({"since": "2025-03-02"}, {"kind": "gone"}):
        search(**wanted)
        expect(titles).to_have_text(["Tool 0"])
    search(kind="new")
    expect(tab.get_by_text("No changes match.")).to_be_visible()
    search("tool 1")
    expect(tab.locator(".fields td").locator("nth=0")).to_have_text("price")
    expect(tab.locator(".fields").first).to_contain_text(re.compile(f"£1\\s*{re.escape(MARKUP)}"))
    follow(tab, "See the whole difference")
    expect(tab.locator("ins.line")).to_have_count(6)
    expect(tab.locator("article")).to_contain_text(MARKUP)
    expect(tab.locator("main img")).to_have_count(0)
    follow(tab, "All versions")
    expect(tab.locator("#history time")).to_have_text(["2025-03-01 23:59", "2025-02-01 08:00"])
    follow(tab, "Read this version")
    expect(tab.locator("article")).to_contain_text("It costs £1")
    follow(tab, "Downloads")
    expect(tab.get_by_role("link", name=re.compile("wacz|cdxj"))).to_have_count(0)
    assert json.loads(download(tab, "changes.jsonl").splitlines()[-1])["change"] == "gone"
    for path, problem in (
        ("changes?job=shop&since=March", "From: 'March' is no date"),
        ("changes?job=shop&since=2025-03-02&until=2025-03-01", "From: It is later than “up to”"),
        (f"version?job=shop&url={A}1&id=1", "no such version"),
        ("page?job=shop", "is not a page"),
    ):
        assert tab.goto(console + path).status == 400
        expect(tab.locator("main")).to_contain_text(problem)


def test_a_screen_compares_only_its_own_rows_and_only_so_much(shop, monkeypatch):
    compared = []
    monkeypatch.setattr(changes, "compared_lines", lambda url, html: compared.append(html) or [])
    with Job(shop) as job:
        changes.find_changes(job, TableOptions(), ChangeFilter("changed"))
        assert len(compared) == 2 * ROWS
        compared.clear()
        monkeypatch.setattr(changes, "MAX_COMPARED_CHARACTERS", 500)
        rows = changes.find_changes(job, TableOptions(), ChangeFilter("changed")).rows
    assert sum(map(len, compared)) <= 500
    assert rows[0]["difference"]
    assert not rows[-1]["difference"]
