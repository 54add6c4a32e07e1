import re

from harness import Reply
from playwright.sync_api import expect

from tucuxi_scrapy.console.queries import _notes
from tucuxi_scrapy.wrappers.examples import Example
from tucuxi_scrapy.wrappers.learn.learning import learn


def test_notes_hold_no_log_lines():
    stderr = (
        "2027-01-01 10:00:00 [scrapy.core.scraper] ERROR: Error downloading <GET http://shop.test/>\n"
        "2027-01-01 10:00:01 [tucuxi_scrapy.operations.query_pages] WARNING: Repaired the wrapper\n"
        "2 rows\n"
    )
    assert _notes(stderr) == ["Repaired the wrapper", "2 rows"]


def test_a_failed_download_is_told_in_plain_words(web, tab, console, tucuxi):
    owl, lost = "http://a.test/owl", "http://a.test/lost"
    web.pages = {owl: Reply("<h1>Owl</h1>"), lost: Reply("", status=404)}
    wrapper = learn([Example(owl, "<h1>Owl</h1>", [{"name": "Owl"}])])
    (tucuxi.folder / "birds.json").write_text(wrapper.to_json())
    (tucuxi.folder / "urls.csv").write_text(f"url\n{owl}\n{lost}\n")
    (tucuxi.folder / "birds.toml").write_text(
        '[tables.urls]\ncsv = "urls.csv"\n[tables.birds]\nwrapper = "birds.json"\nurl_from = "urls.url"\n'
    )
    tab.goto(f"{console}query")
    tab.get_by_label("SQL").fill("SELECT name FROM birds")
    tab.get_by_role("button", name="Run").click()
    expect(tab.locator("#answer td")).to_have_text("Owl")
    expect(tab.locator("#answer")).to_contain_text("404")
    expect(tab.locator("#answer")).not_to_contain_text(re.compile(r"\[(scrapy|tucuxi)|WARNING|ERROR"))


def test_a_query_is_planned_run_and_downloaded(tab, console, tucuxi):
    (tucuxi.folder / "a-typo.toml").write_text("[table.ships]\ncsv = ships.csv\n")
    tab.goto(f"{console}query")
    expect(tab.locator("main")).to_contain_text("a-typo.toml is not TOML")
    rows = "".join(f"<i>{n}</i>,{n}\n" for n in range(250))
    (tucuxi.folder / "birds.csv").write_text(f"name,seen\n{rows}")
    model = '[tables.birds]\ncsv = "{}"\ntypes = {{ seen = "integer" }}\n'
    (tucuxi.folder / "birds.toml").write_text(model.format("birds.csv"))
    (tucuxi.folder / "ships.csv").write_text("ship\nArgo\n")
    (tucuxi.folder / "ships.toml").write_text('[tables.ships]\ncsv = "ships.csv"\n')
    (tucuxi.folder / "slip.toml").write_text("[tables.ships]\ncsv = ships.csv\n")
    (tucuxi.folder / "a-pyproject.toml").write_text("[tool.docs]\ntables = true\n")
    tab.goto(f"{console}query")
    expect(tab.get_by_role("option")).to_have_text(["birds.toml", "ships.toml", "slip.toml"])
    expect(tab.locator("#unread")).to_contain_text("a-typo.toml is not TOML")
    expect(tab.locator("#unread p")).to_have_count(1)
    tab.get_by_label("SQL").fill("SELECT ship FROM ships")
    tab.get_by_label("Model").select_option("slip.toml")
    expect(tab.get_by_role("alert")).to_contain_text("Model: slip.toml is not TOML")
    tab.get_by_label("Model").select_option("ships.toml")
    expect(tab.get_by_label("Tables and classes")).to_contain_text("ship text")
    tab.get_by_role("button", name="Run").click()
    expect(tab.locator("#answer td")).to_have_text("Argo")
    expect(tab.get_by_role("button", name="Run")).to_be_focused()
    tab.get_by_role("link", name="Thesauri").click()
    tab.go_back()
    expect(tab.get_by_label("SQL")).to_have_value("SELECT ship FROM ships")
    expect(tab.get_by_label("Model")).to_have_value("ships.toml")
    expect(tab.get_by_label("Tables and classes")).to_contain_text("ship text")

    tab.get_by_label("Model").select_option("birds.toml")
    expect(tab.get_by_label("Tables and classes")).to_contain_text("seen integer")
    tab.get_by_label("SQL").fill("SELECT wings FROM birds")
    tab.get_by_role("button", name="Run").click()
    expect(tab.get_by_role("alert")).to_contain_text("wings")
    expect(tab.get_by_label("SQL")).to_be_focused()
    tab.get_by_label("SQL").fill("--output=x\nSELECT * FROM birds ORDER BY seen")
    tab.get_by_role("button", name="Show the plan").click()
    expect(tab.locator("#plan")).to_contain_text("In all: 0 pages.")
    tab.get_by_role("button", name="Run").click()
    expect(tab.locator("#answer h2")).to_contain_text("250 rows")
    expect(tab.locator("#answer tbody tr")).to_have_count(200)
    expect(tab.locator("#answer td").first).to_have_text("<i>0</i>")
    with tab.expect_download() as download:
        tab.get_by_role("button", name="Download CSV").click()
    assert download.value.suggested_filename == "answer.csv"
    assert download.value.path().read_text("utf-8-sig") == f"name,seen\n{rows}"

    outside = tucuxi.folder.with_name(f"{tucuxi.folder.name}-outside.csv")
    outside.write_text("private,seen\na,1\n")
    (tucuxi.folder / "link.csv").symlink_to(outside)
    for name in (outside, f"../{outside.name}", "link.csv"):
        (tucuxi.folder / "birds.toml").write_text(model.format(name))
        tab.goto(f"{console}query?model=birds.toml")
        expect(tab.get_by_role("alert")).to_contain_text("outside the console's folder")
        assert "private" not in tab.locator("main").inner_text()
