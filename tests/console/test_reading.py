"""Reading a job's results in the browser."""

import json
from threading import Event

import pytest
from contrast import faint_texts
from harness import page
from hypothesis import given, settings
from hypothesis import strategies as st
from playwright.sync_api import expect

from tucuxi_scrapy.console import background
from tucuxi_scrapy.job.reader import Jobs
from tucuxi_scrapy.job.writer import JobWriter
from tucuxi_scrapy.lexicon.wordnet import load_lexicon
from tucuxi_scrapy.operations.views.highlighting import pieces
from tucuxi_scrapy.operations.views.reading import excerpt_of
from tucuxi_scrapy.relevance.chains import MAX_CHARACTERS
from tucuxi_scrapy.texts.element import Element
from tucuxi_scrapy.texts.model import Paragraph
from tucuxi_scrapy.texts.writing import paragraph_of

MARKUP = "<img src=x onerror=alert(1)>"


def follow(tab, name):
    tab.get_by_role("link", name=name, exact=True).click()


def search(tab, text):
    tab.get_by_role("searchbox").fill(text)
    with tab.expect_navigation():
        tab.keyboard.press("Enter")


def download(tab, name):
    with tab.expect_download() as started:
        follow(tab, name)
    return started.value.path().read_bytes()


def test_a_scored_job_is_read_from_its_list_to_its_downloads(web, tucuxi, console, tab):
    text = (
        "The bird lines its nest with 10⁶ ﬁne feathers in 1½ days. Herons and owls are birds that lay eggs."
    )
    table = "<table><tr><th>Name<th>Count<tr><td>owl<td>2</table>"
    web.pages = {
        "http://a.test/": page("http://b.test/", title="Cars", text="Engines turn the wheels of a car."),
        "http://b.test/": page(title=f"Birds {MARKUP}", text=text + table),
    }
    tucuxi.crawl("a.test")
    tab.goto(f"{console}pages?job=job")
    titles = tab.locator("tbody a")
    expect(titles).to_have_text([f"Birds {MARKUP}", "Cars"])
    tab.goto(f"{console}pages?job=job&min=0.5&max=1")
    expect(titles).to_have_count(1)
    titles.click()
    expect(tab.locator("mark", has_text="Herons")).to_be_visible()
    expect(tab.locator("article td mark", has_text="owl")).to_be_visible()
    expect(tab.locator("article")).to_contain_text(text)
    expect(tab.get_by_role("img", name="Concept map")).to_contain_text("heron")
    assert faint_texts(tab) == []
    assert text.encode() in download(tab, "Its document as Markdown")
    follow(tab, "Passages")
    search(tab, "feathers")
    expect(tab.locator(".passage").first).to_contain_text(text)
    search(tab, '"')
    expect(tab.get_by_text("No passage matches")).to_be_visible()
    follow(tab, "Sites")
    follow(tab, "a.test")
    expect(titles).to_have_text(["Cars"])
    follow(tab, "Documents")
    expect(titles).to_have_count(2)
    follow(tab, "Graph")
    expect(tab.get_by_role("group", name="Links of b.test")).to_contain_text("a.test to b.test: 1")
    follow(tab, "Downloads")
    assert json.loads(download(tab, "edges.json")) == [
        {"source": "http://a.test/", "target": "http://b.test/"}
    ]
    assert download(tab, "archive.warc.gz").startswith(b"\x1f\x8b")
    assert b"Crawl report" in download(tab, "report.html")
    assert tab.request.get(f"{console}download?job=job&file=../pages.csv").status == 400


def test_a_bare_job_is_paged_sorted_and_searched_as_it_grows(tucuxi, console, tab):
    job = JobWriter(tucuxi.folder / "job")
    job.set_fact("profile", "wrapper")
    job.set_fact("fields", {"title": False, "price": False})

    def add(number, title):
        url, blank = f"http://a.test/{number}", dict.fromkeys(("content_type", "language", "parent"))
        job.add_page(
            blank | {"url": url, "title": title, "status": 200, "depth": number, "fetched_at": "2025"}
        )
        rows = [{"_url": url, "title": title, "price": f"£{number}", "_doubts": []}]
        job.add_records(url, rows)
        job.commit()

    for number in range(60):
        add(number, "Élan 100%" if number == 7 else f"Book {number}")
    tab.goto(f"{console}pages?job=job")
    follow(tab, "Depth")
    follow(tab, "Next")
    expect(tab.get_by_text("51 to 60 of 60")).to_be_visible()
    expect(tab.locator("tbody a").last).to_have_text("Book 0")
    for text in ("éLAN", "0%"):
        search(tab, text)
        expect(tab.locator("tbody a")).to_have_text(["Élan 100%"])
    follow(tab, "Élan 100%")
    expect(tab.locator("article")).to_contain_text("kept no content")
    follow(tab, "Documents")
    expect(tab.get_by_role("status")).to_contain_text("This job kept no content")
    expect(tab.get_by_role("status")).to_contain_text("with “Page bodies” kept")
    expect(tab.get_by_role("status")).not_to_contain_text("-a ")
    follow(tab, "Records")
    expect(tab.get_by_text("1 to 50 of 60")).to_be_visible()
    add(60, MARKUP)
    search(tab, "onerror")
    expect(tab.locator("tbody td").first).to_have_text(MARKUP)
    job.close()


def test_slow_work_goes_on_between_requests_and_is_done_once(tmp_path, monkeypatch):
    def slow(jobs):
        runs.append(go_on.wait(60))
        return "done"

    runs, go_on = [], Event()
    JobWriter(tmp_path).close()
    with Jobs([tmp_path]) as jobs:
        monkeypatch.setattr(background, "WAIT_SECONDS", 0)
        with pytest.raises(background.NotReadyError):
            background.cached_result(slow, jobs.jobs[0])
        monkeypatch.undo()
        go_on.set()
        assert [background.cached_result(slow, jobs.jobs[0]) for _ in range(2)] == ["done"] * 2
    assert runs == [True]


@settings(max_examples=50)
@given(st.text(), st.text())
def test_highlighting_loses_no_text(before, after):
    text = f"{before} , 1½ ﬁne Barn-Owls , ﬁnch , {after}"
    found = list(pieces(text, load_lexicon().vocabulary, {"barn owl": 3, "finch": 1}))
    assert "".join(piece for piece, _ in found) == text
    assert {("Barn-Owls", 3), ("ﬁnch", 1)} <= set(found)


def test_a_table_longer_than_a_screen_stays_a_table():
    rows = [f"{number} | {'x' * 1000}" for number in range(2 * MAX_CHARACTERS // 1000)]
    table = paragraph_of(
        Element("table", [Element("tr", [Element("td", [row]), Element("td", ["y"])]) for row in rows])
    )
    first = excerpt_of(whole := [table, Paragraph("The end.")])
    assert first.html().count("<tr>") >= len(rows)
    last = excerpt_of(whole, first.later)
    assert ([paragraph.text for paragraph in last.paragraphs], last.earlier) == (["The end."], 0)


@settings(max_examples=15)
@given(
    st.lists(st.sampled_from([0, 1, MAX_CHARACTERS - 1, MAX_CHARACTERS, 2 * MAX_CHARACTERS + 1]), max_size=4)
)
def test_the_screens_of_a_long_text_hold_all_of_it_once(sizes):
    whole = [Paragraph(str(number) * size) for number, size in enumerate(sizes)]
    screens = [excerpt_of(whole)]
    while screens[-1].later:
        screens.append(excerpt_of(whole, screens[-1].later))
    shown = "".join(paragraph.text for screen in screens for paragraph in screen.paragraphs)
    assert shown == "".join(paragraph.text for paragraph in whole)
    assert [screen.earlier for screen in screens[1:]] == [screen.start for screen in screens[:-1]]
