"""Yes and no in the browser."""

import pytest
from judged_jobs import made_up_pages, write_job
from playwright.sync_api import expect

from tucuxi_scrapy.job.judgements import JudgementStore
from tucuxi_scrapy.job.reader import Job
from tucuxi_scrapy.job.sampling import sample_result
from tucuxi_scrapy.operations.answers import read_answers


@pytest.fixture
def folder(tucuxi):
    return write_job(tucuxi.folder / "job", made_up_pages(60, {"en": 0, "de": -2})[0])


def verdicts(folder):
    with Job(folder) as job:
        return {each.url: each.relevant for each in JudgementStore(job).judgements()}


def button(tab, name, row=0):
    return tab.locator(".verdict").nth(row).get_by_role("button", name=name)


def press(tab, name, row=0):
    with tab.expect_navigation():
        button(tab, name, row).click()


def follow(tab, name):
    with tab.expect_navigation():
        tab.get_by_role("link", name=name, exact=True).click()


def titles(tab):
    return tab.locator("tbody a").all_inner_texts()


def test_any_answer_stays_in_its_row_and_can_be_undone(folder, console, tab):
    tab.goto(f"{console}pages?job=job")
    shown = titles(tab)
    press(tab, "No")
    assert titles(tab) == shown
    expect(tab.get_by_role("button", name="No", pressed=True)).to_be_focused()
    press(tab, "Undo")
    assert (titles(tab), verdicts(folder)) == (shown, {})
    press(tab, "No")
    follow(tab, "Next")
    assert len({*shown, *titles(tab)}) == 60  # though one has moved up into the first fifty
    tab.go_back()
    follow(tab, "sort them again")
    assert shown[0] not in titles(tab)
    tab.go_back()
    follow(tab, shown[0])
    expect(tab.get_by_role("button", name="No", pressed=True)).to_be_visible()
    with tab.expect_navigation():
        button(tab, "Yes").dblclick()
    expect(tab.get_by_text("1.00, relevant")).to_be_visible()
    assert list(verdicts(folder).values()) == [True]
    press(tab, "Undo")
    expect(button(tab, "Yes")).to_be_focused()
    assert verdicts(folder) == {}

    follow(tab, "Teach")
    offered = titles(tab)
    assert len(offered) == 5
    for row in range(5):
        press(tab, "Yes" if row % 2 else "No", row)
        assert titles(tab) == offered
    expect(button(tab, "No", 4)).to_be_focused()
    press(tab, "Undo", 4)
    expect(tab.get_by_role("status")).to_contain_text("4 judged")
    follow(tab, "Next pages")
    assert not set(offered[:4]) & set(titles(tab))

    follow(tab, "Judgements")
    listed = titles(tab)
    assert set(listed) == {shown[0], *offered}
    press(tab, "Undo", listed.index(offered[0]))
    press(tab, "No", listed.index(offered[1]))
    assert titles(tab) == listed
    assert sorted(verdicts(folder).values()) == [False, False, True]
    with tab.expect_download() as started:
        tab.get_by_role("link", name="Download as CSV").click()
    started.value.save_as(file := folder.parent / "judgements.csv")
    assert read_answers(file) == verdicts(folder)


def test_a_sample_is_drawn_and_answered_without_scores(folder, console, tab):
    tab.goto(f"{console}sample?job=job")
    tab.get_by_label("Pages").fill("6")
    with tab.expect_navigation():
        tab.get_by_role("button", name="Draw a sample").click()
    expect(tab.get_by_role("status")).to_contain_text("no estimate yet")
    follow(tab, (drawn := titles(tab))[0])
    press(tab, "Yes")
    expect(tab.locator("h2 .badge")).to_have_count(0)
    follow(tab, "Back to the sample")
    for row in range(1, 6):
        press(tab, "Yes", row)
    assert titles(tab) == drawn
    with Job(folder) as job:
        recall = sample_result(job).recall.value
    expect(tab.get_by_role("definition")).to_contain_text(["100%", f"{recall:.0%}", "6 of 6"])
