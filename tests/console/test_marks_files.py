"""What the console keeps beside a file of marks, and what it learns from them."""

import shutil
from contextlib import closing

import pytest

from tucuxi_scrapy.console.marking.learning import learn_marks, save
from tucuxi_scrapy.console.marking.marks_file import MarksFile
from tucuxi_scrapy.console.workspace import Workspace
from tucuxi_scrapy.job.writer import JobWriter
from tucuxi_scrapy.operations.marking import checked_value
from tucuxi_scrapy.web.http.content import Content
from tucuxi_scrapy.wrappers.page import PageMarkup
from tucuxi_scrapy.wrappers.records import WRAPPER_FACT

BOOK = "<h1>{}</h1><p>Price: <b>£{}.50</b></p>"
PAGES = {f"http://a.test/p/{n}": BOOK.format(name, n) for n, name in enumerate(["Heron", "Crane", "Plover"])}
FIRST, SECOND, _ = PAGES
VOUCHER = "http://a.test/p/9"
PAGES[VOUCHER] = BOOK.format("Voucher", 9) + "<h2>Terms of the gift</h2>"


@pytest.fixture
def workspace(tmp_path):
    with closing(JobWriter(tmp_path / "job")) as writer:
        for url, html in PAGES.items():
            row = dict.fromkeys(["content_type", "language", "parent", "title"])
            row |= {"url": url, "status": 200, "depth": 0, "fetched_at": "2020-01-01"}
            writer.add_page(row, Content(b"", "utf-8", html.encode(), True))
        writer.commit()
    return Workspace(tmp_path)


def marked(workspace, name, **values):
    marks = MarksFile(workspace, name)
    for field, value in values.items():
        marks.mark(marks.page("job", FIRST), 0, field, value)
    return marks


def learned(workspace, marks):
    return learn_marks(workspace, marks, "job").wrapper


@pytest.mark.parametrize("is_replaced_first", [False, True])
def test_a_field_of_a_wrapper_that_the_last_release_saved_can_be_unmarked(workspace, is_replaced_first):
    marks = marked(workspace, "books", title="Heron", price="£0.50")
    marks.wrapper_path.write_text(learned(workspace, marks).to_json(), "utf-8")
    marks = MarksFile(workspace, "books")
    if is_replaced_first:
        save(learned(workspace, marks), marks, replace=True)
    marks.unmark(marks.page("job", FIRST), 0, "price")
    assert list(learned(workspace, marks).fields) == ["title"]


def test_the_fields_of_a_deleted_wrapper_do_not_come_back(workspace):
    other = learned(workspace, marked(workspace, "other", title="Heron", price="£0.50"))
    workspace.path("books.json").write_text(other.to_json(), "utf-8")
    marks = marked(workspace, "books", title="Heron")
    save(learned(workspace, marks), marks, replace=True)
    assert set(learned(workspace, marks).fields) == {"title", "price"}
    assert workspace.files(".json") == ["books.json"]
    marks.wrapper_path.unlink()
    save(learned(workspace, marks), marks, replace=False)
    assert list(learned(workspace, marks).fields) == ["title"]


def test_a_page_without_records_may_be_the_only_mark_on_a_wrappers_crawl(workspace):
    wrapper = learned(workspace, marked(workspace, "other", title="Heron", price="£0.50"))
    workspace.path("books.json").write_text(wrapper.to_json(), "utf-8")
    with closing(JobWriter(workspace.path("job"))) as writer:
        writer.set_fact(WRAPPER_FACT, wrapper.to_json())
        writer.set_fact("fields", list(wrapper.fields))
        writer.commit()
    marks = MarksFile(workspace, "books")
    marks.mark_empty(marks.page("job", VOUCHER))
    for each, counts in [(wrapper, [1, 1, 1, 1]), (learned(workspace, marks), [1, 1, 1, 0])]:
        assert [len(each.read(PageMarkup(*page)).records) for page in PAGES.items()] == counts


def test_a_copy_goes_only_with_the_last_marks_on_it(workspace):
    marks = marked(workspace, "books", title="Heron")
    marks.path.rename(workspace.path("put aside"))
    marks = MarksFile(workspace, "books")
    for is_backed_up in (False, True):
        marks.mark(page := marks.page("job", SECOND), 0, "title", "Crane")
        if is_backed_up:
            shutil.copy(marks.path, f"{marks.path}.bak")
        marks.forget(page)
        assert len(list(marks.folder.iterdir())) == 1 + is_backed_up


@pytest.mark.parametrize(("offset", "occurrence"), [(0, 1), (4, 2), (5, 3), (2997, 1000), (9999, 1000)])
def test_a_selection_means_the_nearest_of_many_occurrences(offset, occurrence):
    page = PageMarkup(FIRST, f"<p>{'20 x ' * 1000}</p>")
    assert checked_value(page, "20", page.markup.index("<p>"), offset).occurrence == occurrence
