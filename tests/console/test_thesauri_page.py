import re

import pytest
from harness import page
from playwright.sync_api import expect

from tucuxi_scrapy.thesaurus.choosing import choose_sense


@pytest.mark.parametrize(
    ("text", "edited"),
    [
        ("# crane\nCrane^2  # a crane\nwhooping crane\n", "# crane\nCrane#4^2  # a crane\nwhooping crane\n"),
        ("owl, crane (bird), duck", "owl, crane#4, duck"),
        ("wader\n    NT heron, crane\n", "wader\n    NT heron, crane#4\n"),
        ("owl\n-crane#5\n", "owl\n-crane#4\n"),
    ],
)
def test_a_sense_is_pinned_in_place(text, edited):
    assert choose_sense(text, "crane", "crane#4") == (edited, True)


def test_text_that_cannot_hold_the_pin_is_written_afresh():
    text, is_kept = choose_sense("# Mine\ncrane\n    SENSE bird\n    WEIGHT 2\n", "crane", "crane#4")
    assert not is_kept
    assert text.startswith("# Mine\n")
    assert "crane#4" in text
    assert "WEIGHT 2" in text


def test_leaving_unsaved_text_asks_first(tab, console, tucuxi):
    def stay(dialog):
        asked.append(dialog.type)
        dialog.dismiss()

    asked, away = [], tab.get_by_role("link", name="Queries")
    tab.on("dialog", stay)
    (tucuxi.folder / "birds.txt").write_text("owl\n")
    tab.goto(f"{console}thesaurus?file=birds.txt")
    tab.locator("textarea").fill("owl\nheron\n")
    for button in ("Check", "Save"):
        with tab.expect_event("dialog"):
            away.click(no_wait_after=True)
        with tab.expect_event("load"):
            tab.get_by_role("button", name=button, exact=True).click()
    assert (tucuxi.folder / "birds.txt").read_text() == "owl\nheron\n"
    away.click()
    expect(tab).to_have_url(f"{console}query")
    assert asked == ["beforeunload"] * 2


def test_a_sentence_outlasts_mistakes_and_back_and_is_saved_once(tab, console, tucuxi):
    sentence = "I want pages about herons and other birds that wade in marshes."
    tab.on("dialog", lambda dialog: dialog.accept())
    tab.goto(f"{console}thesaurus?new=1")
    topic, name = tab.get_by_label("Topic"), tab.get_by_label("File")
    topic.fill(sentence)
    name.fill("b" * 260)
    name.press("Enter")
    expect(tab.get_by_role("alert")).to_contain_text(re.compile("^File: .* too long"))
    expect(name).to_be_focused()
    expect(tab.locator("#senses")).to_contain_text(f"Read as a description: {sentence}")
    tab.get_by_role("link", name="Queries").click()
    tab.go_back()
    expect(topic).to_have_value(sentence)
    name.fill("waders")
    with tab.expect_request(lambda request: request.method == "POST") as sent:
        tab.get_by_role("button", name="Save", exact=True).dblclick()
    expect(tab.get_by_role("status")).to_have_text("Saved.")
    assert tab.request.post(sent.value.url, data=sent.value.post_data, max_redirects=0).status == 303
    assert (tucuxi.folder / "waders.txt").read_text() == sentence


def test_a_thesaurus_is_written_tried_and_saved(tab, console, tucuxi, web):
    def press(name):
        with tab.expect_event("load"):
            tab.get_by_role("button", name=name, exact=True).click()

    web.pages["http://birds.test/"] = page(title="<b>Marsh</b>", text="The heron and the egret eat fish.")
    other = tucuxi.folder / "other.txt"
    other.write_text("ship\n")
    (tucuxi.folder / "sheet.csv").write_text("term,weight\n" + "".join(f"term{n:02},2\n" for n in range(40)))
    tab.goto(f"{console}thesaurus")
    tab.get_by_role("link", name="New thesaurus").click()
    terms = tab.locator("textarea")
    terms.fill("# Mine\nbird\ncrane  # tall\nheron\n")
    press("Check")
    crane = tab.locator(".senses tr", has=tab.get_by_role("rowheader", name="crane"))
    crane.locator("summary").click()
    crane.get_by_role("button", name="lifts and moves").click()
    expect(terms).to_have_value("# Mine\nbird\ncrane#4  # tall\nheron\n")

    tab.get_by_label("Try it on a page").fill("other.txt")
    press("Score the page")
    expect(tab.get_by_role("alert")).to_contain_text("Try it on a page: That is not the address")
    expect(tab.get_by_label("Try it on a page")).to_be_focused()
    tab.get_by_label("Try it on a page").fill("http://birds.test/")
    tab.keyboard.press("Enter")
    expect(tab.locator("#trial h2")).to_have_text("<b>Marsh</b>")
    expect(tab.locator("#trial tr", has_text="found")).to_contain_text("heron")
    expect(tab.locator("#trial tr", has_text="implied")).to_contain_text("bird")

    for name, refusal in [("../out", "inside"), ("sheet.csv", "plain text"), ("other", "holds other text")]:
        tab.get_by_label("File").fill(name)
        press("Save")
        expect(tab.get_by_role("alert")).to_contain_text(refusal)
    assert other.read_text() == "ship\n"
    press("Replace it")
    assert other.read_text() == "# Mine\nbird\ncrane#4  # tall\nheron\n"
    terms.fill("owl\n")
    press("Save and crawl")
    assert tab.url.endswith("new?profile=focused&thesaurus=other.txt")
    assert other.read_text() == "owl\n"

    tab.goto(f"{console}thesaurus?file=sheet.csv")
    expect(tab.get_by_label("File")).to_have_value("sheet.txt")
    press("Next")
    expect(tab.get_by_role("rowheader")).to_have_count(10)
    press("Previous")
    expect(tab.get_by_role("rowheader")).to_have_count(30)


def test_opening_a_list_of_urls_fetches_nothing_until_it_is_checked(tab, console, tucuxi, web):
    web.fallback = lambda hit: page(title="The heron and the crane")
    for name in ("seeds.csv", "seeds.txt"):
        (tucuxi.folder / name).write_text(f"{web.origin}/a\n{web.origin}/b\n")
        assert "fetches none" in tab.request.get(f"{console}thesaurus?file={name}").text()
    tab.goto(f"{console}thesaurus?file=seeds.txt")
    assert not web.hits
    tab.get_by_role("button", name="Check", exact=True).click()
    expect(tab.get_by_text(f"Like: {web.origin}/b")).to_be_visible(timeout=30_000)
