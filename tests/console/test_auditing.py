"""The tab of what an archive lacks."""

from harness import Reply, page
from playwright.sync_api import expect

A = "http://a.test/"


def test_the_button_fetches_what_the_tab_lists(web, tucuxi, console, tab):
    web.pages = {A: page("/owl", text='<img src="lost.png">'), f"{A}owl": page(text="An owl.")}
    tucuxi.quick_settings = {}  # the console starts no crawl that has settings of its own
    tucuxi.crawl(A, spider="plain", archive="true", job="jobs/site")
    tab.goto(f"{console}archive?job=jobs/site")
    expect(tab.get_by_role("status")).to_have_text("Whole in the archive: 1 of 2 pages (50%); 1 incomplete.")
    expect(tab.get_by_role("cell")).to_have_text([A, f"{A}lost.png", "HTTP 404 Not Found"])

    web.pages[f"{A}lost.png"] = Reply(b"PNG", headers={"Content-Type": "image/png"})
    web.hits.clear()
    with tab.expect_navigation():
        tab.get_by_role("button", name="Fetch what is missing").press("Enter")
    expect(tab.get_by_role("status")).to_have_text("finished")
    tab.get_by_role("link", name="Archive", exact=True).press("Enter")
    expect(tab.get_by_role("status")).to_have_text("Whole in the archive: 2 of 2 pages (100%).")
    assert web.asked() == [f"{A}lost.png"]
