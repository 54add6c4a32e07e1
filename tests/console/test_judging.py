"""Yes and no in the browser."""

from judged_jobs import made_up_pages, write_job
from playwright.sync_api import expect

from tucuxi_scrapy.job.judgements import JudgementStore
from tucuxi_scrapy.job.reader import Job


def test_pages_are_judged_in_the_list_on_their_own_and_where_they_are_offered(tucuxi, console, tab):
    folder = write_job(tucuxi.folder / "job", made_up_pages(30, {"en": 0, "de": -2})[0])

    def verdicts():
        with Job(folder) as job:
            return [each.relevant for each in JudgementStore(job).judgements()]

    def press(name, row=0):
        with tab.expect_navigation():
            tab.get_by_role("button", name=name, exact=True).nth(row).click()

    tab.goto(f"{console}pages?job=job")
    best = tab.locator("tbody a").first.inner_text()
    press("No")
    assert tab.locator("tbody a").last.inner_text() == best
    expect(tab.get_by_role("button", name="No").first).to_be_focused()
    # The second click of a double click, which now meets another page's button.
    tab.get_by_role("button", name="No").first.dispatch_event("click", {"detail": 2})
    tab.get_by_role("link", name=best, exact=True).click()
    expect(tab.get_by_role("button", name="No", pressed=True)).to_be_visible()
    assert verdicts() == [False]
    with tab.expect_navigation():
        tab.get_by_role("button", name="Yes").dblclick()
    expect(tab.get_by_text("1.00, relevant")).to_be_visible()
    assert verdicts() == [True]
    press("Undo")
    expect(tab.get_by_role("button", name="Yes")).to_be_focused()
    assert verdicts() == []

    tab.get_by_role("link", name="Teach").click()
    expect(tab.locator("tbody a")).to_have_count(5)
    offered = tab.locator("tbody a").all_inner_texts()
    for row in range(5):
        assert tab.locator("tbody a").all_inner_texts() == offered
        press("Yes" if row % 2 else "No", row)
    expect(tab.get_by_role("status")).to_contain_text("5 judged")
    assert not set(offered) & set(tab.locator("tbody a").all_inner_texts())
    tab.goto(f"{console}pages?job=job")
