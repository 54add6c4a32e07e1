"""`tucuxi report`: one page that stands alone."""

from harness import page
from parsel import Selector
from playwright.sync_api import expect

from tucuxi_scrapy.console.report import write_report
from tucuxi_scrapy.job.reader import Jobs
from tucuxi_scrapy.job.writer import JobWriter
from tucuxi_scrapy.operations.views.report import MAX_ROWS

MARKUP = "<img src=x onerror=alert(1)>"


def report_of(*folders):
    with Jobs(folders) as jobs:
        write_report(jobs, path := folders[0].with_suffix(".html"))
    return Selector(path.read_text("utf-8"))


def test_a_scored_crawl_is_reported_with_wrapper_jobs_and_with_its_text_as_text(web, tucuxi, browser):
    web.pages = {
        "http://a.test/": page("http://b.test/", "/gone", title="Cars", text="Engines and wheels."),
        "http://b.test/": page(title=f"Birds {MARKUP}", text="A bird lines its nest with feathers."),
    }
    tucuxi.crawl("a.test")
    for name, field in (("books", "title"), ("prices", "price")):
        with JobWriter(tucuxi.folder / name) as job:
            job.set_fact("fields", {field: False})
            job.add_page({"url": "http://a.test/", "status": 200, "depth": 0, "fetched_at": "2025"})
            job.add_records("http://a.test/", [{"_url": "http://a.test/", field: f"A {field}"}])
            job.commit()
    tucuxi.run("report", "books", "job", "prices", "-o", "out.html")
    report = Selector((tucuxi.folder / "out.html").read_text("utf-8"))
    assert report.css("#pages td a::text").getall() == [f"Birds {MARKUP}", "Cars"]
    assert report.css("#failures td a::text").getall() == ["http://a.test/gone"]
    assert {"Harvest of job", "Scores of job", "Concepts of job", "Host graph"} < set(
        report.css("h2::text").getall()
    )
    headings = report.css("h2::text").getall()
    assert headings.index("Pages, best first") < headings.index("Host graph")
    assert "bird" in report.css("#method").get()
    assert "a.test to b.test: 1" in report.css("svg title::text").getall()
    assert not report.css("script, img, link, [src]")
    assert len(report.css("#documents tbody tr")) == 2
    tab = browser.new_page()
    tab.goto((tucuxi.folder / "out.html").as_uri())
    expect(tab.locator("[id^=records] h2")).to_have_text(["Records of books", "Records of prices"])
    expect(tab.locator("[id^=records] td:first-child")).to_have_text(["A title", "A price"])
    tab.locator("summary", has_text="a.test").click()
    expect(tab.get_by_role("group", name="Links of a.test").get_by_label("Links to")).to_have_text(
        "b.test 1", use_inner_text=True
    )
    assert ".html" in tucuxi.refusal("report", "job", "-o", "job/job.sqlite")


def test_large_bare_and_empty_jobs_say_what_is_left_out(tmp_path):
    blank = dict.fromkeys(("title", "content_type", "language", "parent"))
    for name, size in (("one", 300), ("two", 400), ("empty", 0)):
        job = JobWriter(tmp_path / name)
        for number in range(size):
            url = f"http://h{number % 40}.test/{number}"
            job.add_page(
                blank | {"url": url, "status": 200, "depth": 0, "fetched_at": "2025-01-01T00:00:00Z"}
            )
        job.commit()
        job.close()
    report = report_of(tmp_path / "one", tmp_path / "two")
    assert len(report.css("#pages tbody tr")) == MAX_ROWS
    assert f"The first {MAX_ROWS} of 400" in report.css("#pages p::text").get()
    assert "kept no content" in report.css("#documents p::text").get()
    assert str(tmp_path) not in report.get()
    assert report_of(tmp_path / "empty").css("#pages p::text").get() == "None."
