"""`tucuxi report`: one page that stands alone."""

from harness import page
from parsel import Selector

from tucuxi_scrapy.console.report import write_report
from tucuxi_scrapy.job.reader import Jobs
from tucuxi_scrapy.job.writer import JobWriter
from tucuxi_scrapy.operations.report import MAX_ROWS

MARKUP = "<img src=x onerror=alert(1)>"


def report_of(*folders):
    with Jobs(folders) as jobs:
        write_report(jobs, path := folders[0].with_suffix(".html"))
    return Selector(path.read_text("utf-8"))


def test_a_scored_crawl_is_reported_with_its_text_as_text(web, tucuxi):
    web.pages = {
        "http://a.test/": page("http://b.test/", "/gone", title="Cars", text="Engines and wheels."),
        "http://b.test/": page(title=f"Birds {MARKUP}", text="A bird lines its nest with feathers."),
    }
    tucuxi.crawl("a.test")
    tucuxi.run("report", "job", "-o", "out.html")
    report = Selector((tucuxi.folder / "out.html").read_text("utf-8"))
    assert report.css("#pages td a::text").getall() == [f"Birds {MARKUP}", "Cars"]
    assert report.css("#failures td a::text").getall() == ["http://a.test/gone"]
    assert {"Harvest", "Scores", "Concepts", "Host graph"} < set(report.css("h2::text").getall())
    assert "a.test to b.test: 1" in report.css("svg title::text").getall()
    assert not report.css("script, img, link, [src]")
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
