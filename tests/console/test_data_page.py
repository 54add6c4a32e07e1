import json

from harness import Reply, page
from playwright.sync_api import expect

SHOP = "http://shop.test/"


def test_declared_data_is_read_and_downloaded_by_type(web, tucuxi, tab, console):
    web.pages[SHOP] = page("/Heron", "/Crane")
    for name, price in (("Heron", 3), ("Crane", 4)):
        things = [{"@type": "Product", "name": f"<i>{name}</i>", "offers": {"price": price}}]
        things += [{"@type": "Person", "name": "Ann"}] * (name == "Crane")
        web.pages[SHOP + name] = Reply(
            f"<script type=application/ld+json>{json.dumps(things)}</script><h1>{name}</h1>"
        )
    tucuxi.crawl(SHOP, content="true")
    tab.goto(f"{console}pages?job=job")
    tab.get_by_role("link", name="Data", exact=True).click()
    expect(tab.get_by_label("Types").get_by_role("link")).to_have_text(["Product (2)", "Person (1)"])
    expect(tab.locator("tbody tr", has_text="<i>Heron</i>").locator("td").last).to_have_text("3")
    tab.get_by_role("link", name="Person (1)").click()
    tab.get_by_label("Search things").fill("ann")
    with tab.expect_event("load"):
        tab.get_by_role("button", name="Search").click()
    expect(tab.locator("tbody td").last).to_have_text("Ann")
    with tab.expect_download() as download:
        tab.get_by_role("link", name="csv", exact=True).click()
    assert download.value.path().read_text("utf-8-sig").split() == [
        "_url,_format,name",
        f"{SHOP}Crane,json-ld,Ann",
    ]
    tab.goto(f"{console}data?job=job&type=Recipe")
    expect(tab.get_by_role("alert")).to_contain_text("No page declares the type 'Recipe'")
