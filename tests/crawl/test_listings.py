"""What follows from a page's being a listing."""

import json
import sqlite3
from contextlib import closing

from harness import Reply, page

from tucuxi_scrapy.job.reader import Job
from tucuxi_scrapy.job.writer import JobWriter

A = "http://a.test"
TEXT = "The bird lines its nest with a feather, and other birds nest beside it."
OVERRULING = """
class Overrule:
    def process_item(self, item):
        item["kind"] = "content" if item["kind"] == "listing" else "listing"
        return item
"""


def blog(web):
    teasers = (f'<h2><a href="/{n}">A bird and its nest, {n}</a></h2><p>{TEXT}</p>' for n in range(3))
    web.pages = {f"{A}/{n}": page(title=f"Birds {n}", text=TEXT * 3) for n in range(3)}
    web.pages[f"{A}/"] = Reply(f"<title>Birds</title>{''.join(teasers)}")


def verdicts(tucuxi):
    return {row["url"].removeprefix(A): (row["kind"], row["relevant"]) for row in tucuxi.export("pages")}


def test_a_listing_keeps_its_score_but_is_relevant_nowhere(web, tucuxi):
    blog(web)
    log = tucuxi.crawl(A, "-O", "feed.jsonl").stderr
    expected = {"/": ("listing", False)} | {f"/{n}": ("content", True) for n in range(3)}
    assert verdicts(tucuxi) == expected
    assert "4 pages, 3 of them relevant." in log
    assert f"  {A}/  " not in log.partition("of them relevant.")[2]
    front = json.loads((tucuxi.folder / "feed.jsonl").read_text().splitlines()[0])
    assert (front["kind"], front["relevant"], front["score"] > 0.5) == ("listing", False, True)
    assert len(tucuxi.run("export", "job", "pages", "--relevant").stdout.splitlines()) == 3

    with closing(sqlite3.connect(tucuxi.folder / "job/job.sqlite")) as db, db:
        db.execute("UPDATE pages SET kind = NULL")  # as in a job of an earlier release
    assert verdicts(tucuxi)["/"] == (None, True)
    assert "3 of 4 pages relevant" in tucuxi.run("rescore", "job", "bird,feather,nest").stdout
    assert verdicts(tucuxi) == expected


def test_a_pipeline_can_overrule_the_kind(web, tucuxi):
    blog(web)
    (tucuxi.folder / "own.py").write_text(OVERRULING)
    tucuxi.env["PYTHONPATH"] = str(tucuxi.folder)
    tucuxi.crawl(A, settings={"ITEM_PIPELINES": json.dumps({"own.Overrule": 800})})
    assert verdicts(tucuxi) == {"/": ("content", True)} | {f"/{n}": ("listing", False) for n in range(3)}


def test_a_national_crawl_tells_kinds_if_it_keeps_content(web, tucuxi):
    blog(web)
    web.pages[f"{A}/feed"] = Reply("<rss><channel/></rss>", headers={"Content-Type": "application/xml"})
    web.pages[f"{A}/0"] = page("/feed", text=TEXT)
    tucuxi.crawl(A, spider="national", content=True)
    kinds = {row["url"].removeprefix(A): row["kind"] for row in tucuxi.export("pages")}
    assert kinds == {"/": "listing", "/feed": "listing", "/0": "content", "/1": "content", "/2": "content"}


def test_the_count_of_relevant_pages_agrees_with_their_rows(tmp_path):
    cases = [
        {"kind": kind, "score": score, "relevant": verdict}
        for kind in (None, "content", "listing")
        for score in (None, 0.2, 0.8)
        for verdict in (None, False, True)
    ]
    with JobWriter(tmp_path) as job:
        for n, case in enumerate(cases):
            job.add_page({"url": f"{A}/{n}", "status": 200, "depth": 0, "fetched_at": "", **case})
        job.commit()
    with Job(tmp_path) as job:
        assert job.count_relevant() == sum(bool(row["relevant"]) for row in job.pages()) == 9 + 2
