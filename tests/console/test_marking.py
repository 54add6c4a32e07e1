import json
import re
import shutil
from urllib.parse import urlencode

import pytest
from harness import Reply, page, wait_until
from playwright.sync_api import expect

from tucuxi_scrapy.console.marking.marks_file import MarksFile, MarksLine
from tucuxi_scrapy.console.workspace import Workspace
from tucuxi_scrapy.errors import InputError
from tucuxi_scrapy.job.connections import is_locked
from tucuxi_scrapy.job.reader import Job
from tucuxi_scrapy.operations.marking import try_wrapper
from tucuxi_scrapy.wrappers.examples import Example
from tucuxi_scrapy.wrappers.learn.learning import learn
from tucuxi_scrapy.wrappers.marks.files import read_marks
from tucuxi_scrapy.wrappers.page import PageMarkup
from tucuxi_scrapy.wrappers.wrapper import Wrapper

SHOP = "http://shop.test/"
TITLES = ["Heron", "Crane", "Plover", "Avocet", "Curlew", "Dunlin"]


def book(number, price="<p>Price: <span class=price>£{0}.50</span> each</p>"):
    return Reply(
        f"<title>Book {number}</title><main><h1>{TITLES[number]}</h1>{price.format(number + 3)}"
        f"<ul><li>Ann {number}</li><li>Bo {number}</li></ul><img alt=Cover src=/covers/{number}.png></main>"
    )


def crawl_shop(web, tucuxi):
    web.pages[SHOP] = page(*(f"/books/{n}" for n in range(6)), title="Shop", text="bird")
    web.pages |= {f"{SHOP}books/{n}": book(n) for n in range(5)}
    web.pages[f"{SHOP}books/5"] = book(5, "<p>Price: <s>£9.99</s> <span class=offer>£{0}.50</span> each</p>")
    tucuxi.crawl(SHOP, content="true")


def mark(tab, field, value=None, button="Mark"):
    if value:
        tab.get_by_label("Value").fill(value)
    tab.get_by_label("Field").fill(field)
    with tab.expect_event("load"):
        tab.get_by_role("button", name=button, exact=True).click()


def press_twice(tab, name):
    """A double click, whose request also reaches the server a second time."""
    with tab.expect_event("load"), tab.expect_request(lambda request: request.method == "POST") as sent:
        tab.get_by_role("button", name=name, exact=True).dblclick()
    assert tab.request.post(sent.value.url, data=sent.value.post_data, max_redirects=0).status == 303
    expect(tab.get_by_role("alert")).to_have_count(0)


def test_from_marks_to_a_reviewed_crawl(web, tucuxi, tab, console):
    crawl_shop(web, tucuxi)
    tab.get_by_role("link", name="Wrappers").click()
    name = tab.get_by_label("Name of the wrapper")
    name.fill("b" * 260)
    name.press("Enter")
    expect(tab.get_by_role("alert")).to_contain_text(re.compile("^Name of the wrapper: .* too long"))
    expect(name).to_be_focused()
    expect(name).to_have_value("b" * 260)
    name.fill("books")
    tab.get_by_role("button", name="Start marking").click()
    tab.get_by_role("link", name="Book 0").click()
    tab.wait_for_load_state()
    frame = tab.frame_locator("iframe")
    frame.locator("h1").click()
    tab.get_by_role("link", name="Queries").click()
    tab.go_back()
    expect(tab.get_by_label("Value")).to_have_value("Heron")
    mark(tab, "title")
    expect(tab.get_by_role("button", name="Mark", exact=True)).to_be_focused()
    expect(tab.get_by_label("Value")).to_be_empty()
    frame.locator("[data-image]").click()
    tab.get_by_role("button", name="Use the image's address").click()
    mark(tab, "cover")
    frame.locator("li").first.dblclick(position={"x": 8, "y": 8})
    expect(tab.get_by_label("Value")).to_have_value("Ann")
    mark(tab, "authors", "Ann 0", "Add to field")
    mark(tab, "authors", "Bo 0", "Add to field")
    mark(tab, "price", "£3.60")
    expect(tab.get_by_role("alert")).to_contain_text('the nearest text is "£3.50"')
    expect(tab.get_by_role("alert")).to_contain_text('Value: "£3.60"')
    expect(tab.get_by_label("Value")).to_be_focused()
    expect(tab.get_by_label("Field")).to_have_value("price")
    tab.get_by_label("Value").fill("£3.50")
    with tab.expect_event("load"):
        tab.keyboard.press("Enter")
    tab.reload()
    expect(frame.locator("mark")).to_have_text(["Heron", "£3.50", "Ann 0", "Bo 0"])
    expect(tab.locator("#trial tr", has_text="Plover")).to_contain_text("Ann 2 | Bo 2")
    assert tab.locator("#next a").all_inner_texts() == [f"{SHOP}books/5"]
    expect(tab.locator("#next")).to_contain_text("price read backwards")

    wrapper = tucuxi.folder / "books.json"
    wrapper.write_text("mine")
    tab.get_by_role("button", name="Save books.json").click()
    expect(tab.get_by_role("alert")).to_contain_text("is no wrapper")
    assert wrapper.read_text() == "mine"
    wrapper.unlink()
    tab.get_by_role("link", name=f"{SHOP}books/0").click()
    expect(tab.get_by_role("alert")).to_have_count(0)
    tab.wait_for_load_state()
    press_twice(tab, "Save books.json")
    expect(tab.get_by_role("link", name="Crawl with it")).to_be_focused()
    expect(tab.get_by_role("link", name="Crawl with it")).to_have_attribute(
        "href", "new?profile=wrapper&wrapper=books.json"
    )
    tucuxi.run("learn", "books.marks.jsonl", "-o", "again.json")
    assert json.loads((tucuxi.folder / "again.json").read_text()) == json.loads(wrapper.read_text())

    for number in range(6):  # the price moves, and the cover goes
        web.pages[f"{SHOP}books/{number}"] = reply = book(number, "<div>Now <b>£{0}.50</b></div>")
        reply.body = reply.body.partition("<img")[0]
    tucuxi.crawl(SHOP, spider="wrapper", wrapper="books.json", job="harvest", content="true")
    marked = tab.url
    (tucuxi.folder / "job").rename(tucuxi.folder / "first")
    tab.goto(f"{console}mark")
    tab.get_by_role("link", name="books.json").click()
    expect(tab.locator("h1")).to_have_text("books.json first")
    tab.goto(marked)
    expect(tab.locator("#trial tr", has_text="Plover")).to_contain_text("£5.50")
    expect(tab.get_by_role("link", name="Crawl with it")).to_be_visible()

    tab.goto(f"{console}mark")
    tab.get_by_role("link", name="harvest").click()
    assert "price was found again" in tab.inner_text("#repairs")
    expect(tab.locator("#asks p")).to_contain_text(["cover cannot be read for sure"])
    expect(tab.locator("#asks p")).to_have_count(1)
    assert "cover: not found" in tab.inner_text("#doubts")
    assert f"Mark price on {SHOP}books/" in tab.inner_text("#repairs")
    url = tab.inner_text("#asks a").removeprefix("Mark cover on ")
    tab.locator("#asks a").click()
    expect(tab.locator("h1")).to_have_text("books.json harvest")
    expect(tab.locator(".viewer .url")).to_have_text(url)
    expect(tab.get_by_label("Field")).to_have_value("cover")
    expect(tab.get_by_label("Value")).to_be_focused()
    tab.go_back()
    tab.locator("#doubts").get_by_role("link", name=f"Mark cover on {SHOP}books/5").click()
    tab.get_by_role("button", name="None").click()
    expect(tab.get_by_role("status")).to_have_text("Marked cover in record 1.")
    assert read_marks(tucuxi.folder / "books.marks.jsonl")[-1].records == [{"cover": None}]
    expect(tab.get_by_role("button", name="Replace books.json")).to_be_visible()

    tab.goto(f"{console}mark?{urlencode({'job': 'harvest', 'wrapper': 'books', 'url': f'{SHOP}books/0'})}")
    expect(tab.get_by_text("This page has changed since it was marked")).to_be_visible()
    mark(tab, "price", "£3.50")
    first, *_, last = read_marks(tucuxi.folder / "books.marks.jsonl")
    assert (len(first.records[0]), last.records) == (4, [{"price": "£3.50"}])
    tab.goto(marked)  # the old design's page still leads to the repaired wrapper
    press_twice(tab, "Replace books.json")
    read = Wrapper.from_json(wrapper.read_text(), "").read(PageMarkup(f"{SHOP}books/5", reply.body))
    assert (read.records[0]["title"], read.records[0]["price"]) == ("Dunlin", "£8.50")


def test_marks_add_to_a_learned_wrapper_and_outlast_a_refresh(web, tucuxi, tab, console):
    def stock(price):
        rows = (
            f"<li><h2>{t}</h2><p>Price: £{price + n}</p><i>20 x {20 + n}</i>"
            f"<img src=/wait.gif srcset='/{n}s.png 1x, /{n}.png 2x'>"
            for n, t in enumerate(TITLES)
        )
        web.pages[SHOP] = Reply(f"<h1>Books</h1><ul>{''.join(rows)}</ul>")

    stock(3)
    tucuxi.crawl(SHOP, content="true")
    line = {"url": SHOP, "records": [{"title": TITLES[n]} for n in (0, 1, 5)]}
    (tucuxi.folder / "own.jsonl").write_text(json.dumps(line))
    tucuxi.run("learn", "own.jsonl", "-o", "list.json")
    tab.goto(f"{console}mark?{urlencode({'job': 'job', 'wrapper': 'list', 'url': SHOP})}")
    frame = tab.frame_locator("iframe")
    for record, row in enumerate((0, 1, 5)):
        tab.locator("select[name=record]").select_option(index=record)
        frame.locator("p").nth(row).click(position={"x": 200, "y": 8})
        expect(tab.get_by_label("Value")).to_have_value(f"£{row + 3}")
        mark(tab, "price")
    press_twice(tab, "Undo")
    mark(tab, "price", "£8")
    assert read_marks(tucuxi.folder / "list.marks.jsonl")[0].records == [
        {"price": f"£{n}"} for n in (3, 4, 8)
    ]

    tab.locator("select[name=record]").select_option(index=0)
    frame.locator("i").first.evaluate(
        """size => { getSelection().setBaseAndExtent(size.firstChild, 5, size.firstChild, 7);
        size.dispatchEvent(new MouseEvent("click", {bubbles: true, view: window})); }"""
    )
    mark(tab, "height")
    assert frame.locator("i").first.inner_html() == "20 x <mark>20</mark>"
    press_twice(tab, "Undo")

    frame.locator("[data-image]").first.click()
    tab.get_by_role("button", name="Use the image's address").click()
    expect(tab.get_by_label("Value")).to_have_value(f"{SHOP}0.png")
    mark(tab, "cover")
    expect(tab.locator("#trial tr").last).to_contain_text(f"{SHOP}5.png")
    press_twice(tab, "Undo")

    stock(13)
    tucuxi.crawl(SHOP, content="true", refresh="all")
    tab.reload()
    press_twice(tab, "Replace list.json")
    expect(tab.locator("#trial tr").last).to_contain_text(re.compile(r"Dunlin\s*£18"))
    expect(tab.get_by_role("link", name="Crawl with it")).to_be_visible()


def test_a_crawl_takes_the_mark_that_it_asked_for_beside_marks_written_by_hand(web, tucuxi, tab, console):
    def stock(author):
        for n, title in enumerate(TITLES):
            lines = f"<b>Price: </b>£{n + 3}.50<br>{author.format(n)}<b>Pages: </b>{100 + n}"
            web.pages[f"{SHOP}books/{n}"] = Reply(f"<title>{title}</title><h1>{title}</h1><p>{lines}</p>")

    stock("<b>Author: </b>Ann {}<br>")
    web.pages[SHOP] = page(*(f"/books/{n}" for n in range(1, 6)))  # the crawl never has the first
    records = [{"title": TITLES[n], "author": f"Ann {n}", "price": f"£{n + 3}.50"} for n in range(3)]
    lines = (json.dumps({"url": f"{SHOP}books/{n}", "records": [each]}) for n, each in enumerate(records))
    (tucuxi.folder / "books.marks.jsonl").write_text("\n".join(lines))
    tucuxi.run("learn", "books.marks.jsonl", "-o", "books.json", "-s", "DOWNLOAD_DELAY=0")
    tucuxi.crawl(SHOP, spider="wrapper", wrapper="books.json")
    stock("")
    assert (
        "Needs a mark: author" in tucuxi.run("crawl", "wrapper", "-a", "job=job", "-a", "refresh=all").stderr
    )
    changes = tucuxi.export("changes")

    tab.goto(f"{console}mark?{urlencode({'job': 'job', 'wrapper': 'books', 'url': f'{SHOP}books/1'})}")
    tab.frame_locator("iframe").locator("p").click(position={"x": 200, "y": 8})
    expect(tab.get_by_label("Value")).to_have_value("£4.50")
    mark(tab, "author", button="None")
    expect(tab.locator("#trial th")).to_contain_text(["title", "author always none", "price"])
    expect(tab.get_by_text("earlier copy", exact=True)).to_have_count(1)
    press_twice(tab, "Replace books.json")
    with tab.expect_navigation():
        tab.get_by_role("button", name="Use it in job").click()
    wait_until(lambda: not is_locked(tucuxi.folder / "job"))
    assert [(row["author"], row["_doubts"]) for row in tucuxi.export("records")] == [(None, [])] * 5
    assert tucuxi.export("changes") == changes
    assert "Needs a mark" not in tucuxi.run("crawl", "wrapper", "-a", "job=job", "-a", "refresh=all").stderr


def test_marks_of_the_last_release_keep_their_copies_and_two_designs_are_read(web, tucuxi, tab, console):
    crawl_shop(web, tucuxi)
    lines = [
        {"url": f"{SHOP}books/{n}", "records": [{"title": TITLES[n], "price": f"£{n + 3}.50"}], "job": "job"}
        for n in (0, 1)
    ]
    (tucuxi.folder / "books.marks.jsonl").write_text("".join(f"{json.dumps(line)}\n" for line in lines))
    for n in range(6):  # the first page still has its marked values, in other places
        cost = n + 3 + 10 * bool(n)
        web.pages[f"{SHOP}books/{n}"] = Reply(f"<div id=new><h2>{TITLES[n]}</h2>Now <b>£{cost}.50</b></div>")
    tucuxi.crawl(SHOP, content="true", refresh="all")
    tab.goto(f"{console}mark?{urlencode({'job': 'job', 'wrapper': 'books', 'url': f'{SHOP}books/0'})}")
    expect(tab.get_by_text("This page has changed since it was marked")).to_be_visible()
    tab.get_by_role("link", name=f"{SHOP}books/1", exact=True).last.click()
    expect(tab.frame_locator("iframe").locator("mark")).to_have_text(["Crane", "£4.50"])

    tab.goto(f"{console}mark?{urlencode({'job': 'job', 'wrapper': 'books', 'url': f'{SHOP}books/2'})}")
    mark(tab, "title", "Plover")
    mark(tab, "price", "£15.50")
    expect(tab.locator("#trial tr", has_text="Curlew")).to_contain_text("£17.50")
    press_twice(tab, "Save books.json")
    wrapper = Wrapper.from_json((tucuxi.folder / "books.json").read_text(), "")
    old_design = PageMarkup(f"{SHOP}books/4", book(4).body)
    assert wrapper.read(old_design).records == [{"title": "Curlew", "price": "£7.50"}]

    def copies():
        return [path.read_text() for path in (tucuxi.folder / "books.marked").glob("*.html")]

    assert sorted("Price:" in copy for copy in copies()) == [False, True, True]
    press_twice(tab, f"Forget {SHOP}books/1")
    assert len(copies()) == 2
    press_twice(tab, "Undo")
    assert any("£4.50" in copy for copy in copies())


def test_a_list_of_links_is_marked_by_its_first_two_records_and_its_last(web, tucuxi, tab, console):
    items = "".join(f'<li><a href="/books/{n}">{title}</a></li>' for n, title in enumerate(TITLES))
    web.pages[SHOP] = Reply(f"<h1>Books</h1><ul>{items}</ul>")
    tucuxi.crawl(SHOP, spider="national", content="true", follow="false")
    tab.goto(f"{console}mark?{urlencode({'job': 'job', 'wrapper': 'list', 'url': SHOP})}")
    expect(tab.locator("#proposed")).to_contain_text("Dunlin")
    press_twice(tab, "Accept these")
    expect(tab.locator("#trial")).to_contain_text("Plover")
    press_twice(tab, "Undo")
    for record, title in enumerate(["Heron", "Crane", "Dunlin"]):
        link = tab.frame_locator("iframe").get_by_text(title, exact=True)
        tab.get_by_label("Record").first.select_option(index=record)
        link.click()
        mark(tab, "title")
        link.click()
        tab.get_by_role("button", name="Use the link's address").click()
        mark(tab, "link")
    expect(tab.locator("#trial")).to_contain_text("the first 3 and last 2 of 6 records")
    expect(tab.locator("#trial tr", has_text="Plover")).to_contain_text(f"{SHOP}books/2")
    expect(tab.locator("#trial tr").last).to_contain_text("Dunlin")


def test_a_click_marks_its_own_place_and_a_page_may_hold_no_records(web, tucuxi, tab, console):
    rows = "<tr><td>Ash<td>2<td>2<tr><td>Elm<td>3<td>3<tr><td>Fir<td>1<td>5<tr><td>Yew<td>4<td>4"
    web.pages[SHOP] = Reply(
        f"<title>League</title><table><tr><th>Team<th>Drawn<th>Lost{rows}</table><a href=cups/a>A</a>"
    )
    rounds = "".join(f"<a href={n}></a>" for n in range(24))  # as many as a preview tries
    web.pages[f"{SHOP}cups/a"] = Reply(
        f"<title>Cups</title><h1>Cups</h1><table><tr><td>Ash<td>7<td>8</table>{rounds}"
    )
    web.pages |= {f"{SHOP}cups/{n}": Reply(f"<title>Round {n}</title><h1>Cups</h1>") for n in range(24)}
    tucuxi.crawl(SHOP, content="true")
    tab.get_by_role("link", name="Wrappers").click()
    tab.get_by_label("Name of the wrapper").fill("league")
    tab.get_by_role("button", name="Start marking").click()
    tab.get_by_role("link", name="League", exact=True).click()
    for record, row in enumerate((1, 2, 4)):
        tab.wait_for_load_state()
        tab.frame_locator("iframe").locator("tr").nth(row).locator("td").last.click()
        expect(tab.get_by_label("Value")).not_to_be_empty()
        tab.locator("select[name=record]").select_option(index=record)
        mark(tab, "n")
    expect(tab.locator("#trial tbody tr td:last-child")).to_contain_text(["2", "3", "5", "4"])

    marks = tucuxi.folder / "league.marks.jsonl"
    whole, other = marks.read_text(), tab.context.new_page()
    other.goto(tab.url)
    press_twice(tab, "Unmark n in record 1")
    other.get_by_role("button", name="Unmark n in record 2").click()
    expect(other.get_by_role("alert")).to_contain_text("had changed")
    other.close()
    assert read_marks(marks)[0].records == [{"n": "3"}, {"n": "4"}]
    expect(tab.get_by_role("button", name="Undo")).to_be_focused()
    press_twice(tab, "Undo")
    assert marks.read_text() == whole
    press_twice(tab, f"Forget {SHOP}")
    assert marks.read_text() == ""
    press_twice(tab, "Undo")
    assert marks.read_text() == whole

    tab.get_by_role("link", name="Choose another page").click()
    tab.get_by_role("link", name="Cups", exact=True).click()
    tab.get_by_role("button", name="No records on pages like this").click()
    expect(tab.locator("#trial tbody tr td:last-child")).to_have_text(["2", "3", "5", "4"])

    shutil.rmtree(tucuxi.folder / "job")
    tab.get_by_role("link", name="Wrappers").click()
    tab.get_by_role("link", name="league.json").click()
    expect(tab.frame_locator("iframe").locator("h1")).to_have_text("Cups")
    expect(tab.get_by_role("button", name="Forget")).to_have_count(2)


def test_a_hostile_page_runs_nothing_requests_nothing_and_leads_nowhere(web, tucuxi, tab, console):
    trap, run = f"{web.origin}/trap", "top.document.title='run'"
    web.pages[SHOP] = Reply(
        f"""<base href="{trap}/" target=_top><link rel=stylesheet href={trap}><script>{run}</script>
        <link rel=preconnect href={trap}><style>@import "{trap}";</style><body onload="{run}">
        <h1 onclick="{run}" style="background: url({trap})">bird &lt;script&gt;{run}&lt;/script&gt;</h1>
        <a href="{trap}" ping={trap}>away</a> <a href="javascript:{run}">script</a>
        <img src={trap} srcset={trap} onerror="{run}" alt='"><img src={trap}>'><iframe src={trap}></iframe>
        <object data={trap}></object><embed src={trap}><video poster={trap}></video>
        <svg onload="{run}"><image href="{trap}"/></svg><form action={trap}><button>send</button></form>
        <noscript><meta http-equiv=refresh content="0;{trap}"></noscript><xmp><img src={trap}></xmp>"""
    )
    tucuxi.crawl(SHOP, content="true", scope="shop.test")
    hits, asked = len(web.hits), []
    tab.on("request", lambda request: asked.append(request.url))
    query = urlencode({"job": "job", "wrapper": "w.json", "url": SHOP})
    tab.goto(f"{console}mark?{query}")
    frame = tab.frame_locator("iframe")
    for text in ("away", "script", "send", f"bird <script>{run}</script>"):
        frame.get_by_text(text, exact=True).click()
        expect(tab.get_by_label("Value")).to_have_value(text)
    assert [frame.url for frame in tab.frames] == [f"{console}{path}?{query}" for path in ("mark", "stored")]
    assert tab.title() != "run"
    assert len(web.hits) == hits
    assert all(url.startswith(console) for url in asked)
    names = frame.locator("body *").evaluate_all("all => all.flatMap(one => one.getAttributeNames())")
    assert set(names) == {"class", "data-address", "data-at", "data-image"}
    assert tab.locator("iframe").get_attribute("sandbox") == "allow-same-origin"
    assert "sandbox" in tab.request.get(f"{console}stored?{query}").headers["content-security-policy"]


def test_the_records_of_a_list_are_kept_in_order(tmp_path):
    marks, copy = MarksFile(Workspace(tmp_path), "list"), MarksLine(url=SHOP, records=[], html="<p>")
    for number, title in enumerate(TITLES[:3]):
        marks.mark(copy, number, "title", title)
    marks = MarksFile(Workspace(tmp_path), "list.json")
    marks.unmark(marks.page("job", SHOP), 1, "title")
    assert read_marks(tmp_path / "list.marks.jsonl")[0].records == [{"title": "Heron"}, {"title": "Plover"}]


def test_a_copy_stays_while_another_file_of_marks_uses_it(tmp_path):
    marks, copy = MarksFile(Workspace(tmp_path), "list"), MarksLine(url=SHOP, records=[], html="<p>Heron")
    marks.mark(copy, 0, "title", "Heron")
    shutil.copy(marks.path, tmp_path / "spare.marks.jsonl")
    marks.forget(copy)
    assert MarksFile(Workspace(tmp_path), "spare").page("job", SHOP).html == "<p>Heron"


@pytest.mark.parametrize(("name", "cause"), [("../out", "not a name inside"), ("mine", "not in the form")])
def test_other_files_are_left_alone(tmp_path, name, cause):
    (tmp_path / "mine.marks.jsonl").write_text('{"url": "a", "file": "a.html", "records": []}')
    with pytest.raises(InputError, match=cause):
        MarksFile(Workspace(tmp_path), name)


def test_a_wrapper_is_tried_on_pages_like_the_marked_ones_wherever_they_came_in_the_crawl(web, tucuxi):
    notes = {f"{SHOP}note-{n}": page(title=f"Note {n}", text=f"bird {n} " * n) for n in range(30)}
    books = {f"{SHOP}{title}": book(n) for n, title in enumerate(TITLES[:5])}
    web.pages = notes | books | {SHOP: page(*notes, *books, title="Shop", text="bird")}
    tucuxi.crawl(SHOP, content="true", strategy="breadth")
    marked, *others = books
    with Job(tucuxi.folder / "job") as job:
        wrapper = learn([Example(marked, job.html_of(marked), [{"title": "Heron", "price": "£3.50"}])])
        trial = try_wrapper(wrapper, job, {marked})
    assert trial.extractions.keys() == {*others}
    assert {contention.url for contention in trial.contentions} <= {*others}
