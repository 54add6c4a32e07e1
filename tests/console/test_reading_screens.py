"""Searching, sorting and reading in the browser. The tests share a console, and written jobs."""

import re

import pytest
from contrast import faint_texts
from harness import Tucuxi, Web
from playwright.sync_api import expect

from tucuxi_scrapy.job.history import PageChange
from tucuxi_scrapy.job.writer import JobWriter
from tucuxi_scrapy.relevance.chains import MAX_CHARACTERS
from tucuxi_scrapy.web.http.content import Content

A = "http://a.test/"
LONG_HOST = "museo-nazionale-di-storia-naturale.beniculturali.regione.test"
PASSAGE = "The kingfisher digs its burrow into a steep bank, well above the winter floods."
CHAPTERS = 12
STRUCTURED = r"""<main><h1>Kit</h1><p>Pack these things before you leave, for $5 or $6.<h2>Steps</h2>
<ol start=3><li>Boots<ul><li><del>Red</del> <b>Brown</b> laces</ul><li>Map</ol>
<blockquote>Go early.</blockquote><pre>if a &lt; b:
    go()</pre><p>It is <span data-latex="\frac{a}{2}"></span> or <span data-latex="\unheard{x}"></span>,
or <span data-latex="\href{http://c.test/}{\text{<i>b</i>}}"></span>.
<p>See <a href="/map">the map</a>, <a href="javascript:go()">this</a>, &lt;script>go()&lt;/script>,
[that](javascript:go()) and <img src="http://c.test/owl.png" alt="an owl">.</main>"""
TITLES = ["Eagle", "Éclair", "«Egret»", "Øre", "Part 2.9", "Part 2.10", "zebra", "Ёлка", "Москва", "東京"]
SORTED_FIELDS = {
    "name": ["1984", "Atlas 30", "Catch 22", "eagle", "Éclair", "Zebra"],
    "change": ["-12", "\u22127", "-5", "0", "3", "20"],
    "price": ["7,5 €", "ab 9 €", "950 €", "1.200 €", "1.200,50 €", "auf Anfrage"],
    "pounds": ["£7.05", "£7.5", "£10", "£1,200", "£1,200.50", "£2 million"],
    "date": ["28 December 2020", "January 2021", "3 March 2021", "April 1, 2021", "02.05.2021", "2022-01-01"],
}


def add_page(job, url, title, html=None, **columns):
    row = {"url": url, "title": title, "status": 200, "depth": 0, "fetched_at": "2025-01-01T00:00:00+00:00"}
    body = f"<title>{title}</title>{html}".encode()
    job.add_page(row | {"content_type": "text/html"} | columns, html and Content(b"", "utf-8", body, True))
    return job.page(url)


def write_lists(job):
    job.set_fact("fields", dict.fromkeys(SORTED_FIELDS, False))
    for number, title in enumerate(reversed(TITLES)):
        add_page(job, f"{A}{number}", title, score=0.9, language="de")
    for number in (3, 0, 5, 1, 4, 2, 6):
        values = {name: [*texts, None][number] for name, texts in SORTED_FIELDS.items()}
        job.add_records(f"{A}{number}", [{"_url": f"{A}{number}", **values}])
    add_page(job, "https://b.test/", "Concept", score=0.4996, concepts=["café"], extra={"rendered": True})
    add_page(job, "http://b.test/stra%C3%9Fe", "Path", score=0.1)
    add_page(job, "http://xn--mnchen-3ya.test/?from=http://b.test/", "Host", score=0.1)
    add_page(job, "http://b.test:81/", "ΟΔΌΣ", score=0.1)
    add_page(job, "http://c.test/", "Index", score=0.8, kind="listing", concepts=["owl", "wren"])


def write_hosts(job):
    hosts = [LONG_HOST, *(f"h{number}.test" for number in range(1, 60))]
    for number, host in enumerate(hosts):
        add_page(job, f"http://{host}/", host)
        job.add_links(f"http://{host}/", [f"http://{LONG_HOST}/", f"http://{hosts[(number + 1) % 60]}/"])


def write_rare(job):
    for number in range(300):
        add_page(job, f"{A}{number}", "Page", score=0.1 if number else 0.9)


def write_texts(job):
    for number in reversed(range(1, CHAPTERS + 1)):
        links = [("prev", number - 1)] * (number > 1) + [("next", number + 1)] * (number < CHAPTERS)
        html = "".join(f'<link rel={rel} href="{other}.html">' for rel, other in links)
        add_page(
            job,
            f"{A}book/{number}.html",
            f"Chapter {number}",
            f"{html}<p>This is what chapter {number} says.<pre>{'line<br>' * 40}</pre>",
        )
    filler = "<p>Engines turn the wheels of a car, and number %d turns them as well as any other does."
    before = "".join(filler % number for number in range(MAX_CHARACTERS // 70))
    add_page(
        job,
        "http://long.test/",
        "Long",
        f"<main>{before}<h2>Rivers</h2><p>{PASSAGE}<h2>End</h2>{before[:9000]}",
    )
    rows = "<tr><th>Lock<th>Read<th>Write<tr><td>SHARE<td><td>&lt;b>X<tr><td><td>An exclusive latch.<td>"
    barred = "<table><tr><th>Sign<th>Means<tr><td>a | b<td>either</table>"
    add_page(job, "http://table.test/", "Locks", f"<h2>Modes</h2><table>{rows}</table><h2>Signs</h2>{barred}")
    add_page(job, "http://kit.test/", "Kit", STRUCTURED)
    code = "<div>Run this:<pre>def area(r):\n    pi = %s\n    return pi * r * r</pre></div>"
    old = add_page(job, "http://code.test/", "Code", code % "3")
    job.history.add_change(
        PageChange(old.url, "changed", old.fetched_at, "Code", old.id, old.id + 1, old.fetched_at)
    )
    add_page(job, old.url, "Code", code % "3.14")


@pytest.fixture(scope="module")
def console(tmp_path_factory):
    folder = tmp_path_factory.mktemp("console")
    for write in (write_lists, write_hosts, write_rare, write_texts):
        with JobWriter(folder / write.__name__.removeprefix("write_")) as job:
            job.set_fact("profile", "wrapper")
            write(job)
            job.commit()
    with Web() as web, Tucuxi(folder, web).start("serve") as process:
        yield process.stdout.readline().split()[-1]
        process.kill()


def follow(tab, name):
    with tab.expect_navigation():
        tab.get_by_role("link", name=name, exact=True).first.press("Enter")


def search(tab, text):
    tab.get_by_role("searchbox").fill(text)
    with tab.expect_navigation():
        tab.keyboard.press("Enter")


def test_a_search_ignores_accents_and_case_in_any_script(console, tab):
    tab.goto(f"{console}pages?job=lists")
    for text, title in [("CAFÉ", "Concept"), ("strasse", "Path"), ("münchen", "Host"), ("οδος", "ΟΔΌΣ")]:
        search(tab, text)
        expect(tab.locator("tbody a")).to_have_text([title])
    expect(tab.get_by_role("searchbox")).to_be_focused()
    tab.keyboard.type("!")
    expect(tab.get_by_role("searchbox")).to_have_value("οδος!")
    tab.goto(f"{console}records?job=lists&q=eclair")
    expect(tab.locator("tbody td:first-child")).to_have_text(["Éclair"])


def test_a_site_leads_to_its_pages_alone_and_a_page_shows_its_true_score(console, tab):
    tab.goto(f"{console}sites?job=lists")
    follow(tab, "b.test")
    expect(tab.locator("tbody a")).to_have_text(["Concept", "Path"])
    search(tab, "test")
    expect(tab.locator("tbody td:nth-child(2)")).to_have_text(["0.4996", "0.10"])
    follow(tab, "Concept")
    expect(tab.locator("h2 .badge")).to_have_text(["0.4996, not relevant", "rendered in a browser"])


def test_tables_sort_by_value_date_and_collation(console, tab):
    tab.goto(f"{console}records?job=lists")
    for column, (name, texts) in enumerate(SORTED_FIELDS.items(), 1):
        follow(tab, name)
        expect(cells := tab.locator(f"tbody td:nth-child({column})")).to_have_text([*texts, ""])
    expect(tab.get_by_role("link", name="date")).to_be_focused()
    tab.keyboard.press("Enter")
    expect(cells).to_have_text([*reversed(texts), ""])
    tab.goto(f"{console}pages?job=lists&site=a.test&sort=%2Btitle")
    expect(tab.locator("tbody a")).to_have_text(TITLES)


def test_a_refused_search_names_its_field_and_keeps_its_form(console, tab):
    assert tab.goto(f"{console}pages?job=lists&q=owl&min=0.8&max=0.2").status == 400
    expect(tab.get_by_role("alert")).to_have_text("Score from: It is above “up to”; swap the two.")
    expect(tab.get_by_label("Score from")).to_be_focused()
    expect(tab.get_by_role("searchbox")).to_have_value("owl")
    tab.goto(f"{console}pages?job=lists&min=nan")
    expect(tab.get_by_role("alert")).to_contain_text("Score from: 'nan' is no score")


def test_a_host_is_picked_from_the_table_or_from_the_links_of_another(console, tab):
    tab.goto(f"{console}graph?job=hosts")
    links = tab.get_by_role("group", name=f"Links of {LONG_HOST}")
    expect(links.get_by_role("heading")).to_have_text(["Linked from 59 hosts", "Links to 1 host"])
    links.get_by_text("47 more").click()
    with tab.expect_navigation():
        links.get_by_role("link", name="h9.test").click()
    expect(tab.get_by_label("Linked from").get_by_role("link")).to_have_text(["h8.test"])
    expect(tab.get_by_label("Links to").get_by_role("link")).to_have_text(["h10.test", LONG_HOST])
    follow(tab, "Host")
    follow(tab, "Next")
    expect(tab.get_by_text("Next")).to_be_focused()  # though it leads no further
    expect(tab.get_by_role("link", name="h51.test")).to_be_in_viewport()
    follow(tab, "h51.test")
    expect(tab.get_by_role("group", name="Links of h51.test")).to_be_in_viewport()
    follow(tab, "1 page")
    expect(tab.locator("tbody a")).to_have_text(["h51.test"])


def test_a_passage_opens_marked_and_in_view_far_down_a_long_page(console, tab):
    tab.goto(f"{console}passages?job=texts&q=kingfisher+burrow")
    follow(tab, "Rivers")
    expect(tab.locator("mark")).to_have_text([PASSAGE])
    expect(tab.locator("mark")).to_be_in_viewport()
    address = tab.url
    follow(tab, "Previous")
    expect(tab.get_by_text("This is a later part")).to_be_visible()
    tab.goto(re.sub(r"passage=\w+", "passage=0", address))
    expect(tab.get_by_role("status")).to_contain_text("no longer has that passage")
    follow(tab, "Next")
    expect(tab.locator("article")).to_contain_text(PASSAGE)


def test_a_document_is_read_in_order(console, tab):
    tab.goto(f"{console}documents?job=texts")
    follow(tab, "Chapter 1")
    texts = [f"This is what chapter {number} says." for number in range(1, CHAPTERS + 1)]
    expect(tab.locator("article p")).to_have_text(texts[:10])
    follow(tab, "Chapter 12")
    expect(tab.locator("article p")).to_have_text(texts[10:])
    expect(tab.locator("article").last).to_be_focused()


def test_a_document_opens_at_the_page_that_led_to_it(console, tab):
    for number in (7, 12):
        tab.goto(f"{console}page?job=texts&url={A}book/{number}.html")
        follow(tab, "Read its document")
        expect(tab.get_by_text(f"what chapter {number} says")).to_be_in_viewport()
        expect(tab.get_by_label("Contents").locator("[aria-current]")).to_have_text(f"Chapter {number}")


def test_a_text_has_its_structure_and_stays_text(console, tab):
    requested = []
    tab.on("request", lambda request: requested.append(request.url))
    for view in ("page", "document"):
        tab.goto(f"{console}{view}?job=texts&url=http://kit.test/")
        text = tab.locator("article")
        expect(text.locator("h3, h4")).to_have_text(["Kit", "Steps"])
        expect(text.locator("ol[start='3'] > li > ul > li > :is(s, strong)")).to_have_text(["Red", "Brown"])
        expect(text.locator("blockquote")).to_have_text("Go early.")
        assert text.locator("pre").inner_text() == "if a < b:\n    go()"
        expect(text.locator("mfrac")).to_have_text("a2")
        expect(text.locator(".formula code")).to_have_text([r"\unheard{x}"])
        expect(text).to_contain_text("for $5 or $6.")
        expect(text).to_contain_text(
            "this, <script>go()</script>, [that](javascript:go()) and [Image: an owl]"
        )
        expect(text.locator("script, img, i")).to_have_count(0)
        links = text.locator("p [href]").evaluate_all("all => all.map(link => link.href)")
        assert links == ["http://kit.test/map", "http://c.test/owl.png"]
    assert all(url.startswith(console) for url in requested)


def test_pages_are_filtered_by_kind_and_a_listing_says_why_it_is_not_relevant(console, tab):
    tab.goto(f"{console}pages?job=lists")
    tab.get_by_label("Kind").select_option("listing")
    search(tab, "")
    expect(tab.locator("tbody td:nth-child(3)")).to_have_text(["listing"])
    follow(tab, "Index")
    expect(tab.locator("h2 .badge")).to_have_text(["0.80, not relevant", "listing"])
    expect(tab.get_by_role("note")).to_contain_text("A listing is not relevant whatever its score")


def test_a_search_without_a_word_finds_nothing(console, tab):
    for view, text in [("pages", '"'), ("pages", "["), ("records", "."), ("sites", "\xad")]:
        tab.goto(f"{console}{view}?job=lists&q={text}")
        expect(tab.get_by_text(f"No {view} match.")).to_be_visible()
    tab.goto(f'{console}pages?job=lists&q="wren owl"')
    expect(tab.locator("tbody a")).to_have_text(["Index"])
    tab.goto(f"{console}records?job=lists&q=€")
    expect(tab.locator("tbody tr")).to_have_count(5)


def test_an_unknown_host_is_named_above_the_table(console, tab):
    tab.goto(f"{console}graph?job=hosts&host=nowhere.test")
    expect(tab.get_by_role("alert")).to_contain_text("nowhere.test is not a host of this graph")
    search(tab, "h51")
    expect(tab.get_by_role("cell", name="h51.test", exact=True)).to_be_visible()
    expect(tab.get_by_role("alert")).to_have_count(0)


def test_a_small_share_does_not_read_as_none(console, tab):
    tab.goto(f"{console}watch?job=rare")
    expect(tab.get_by_text("0.3% of the pages")).to_be_visible()


def test_text_has_the_contrast_of_wcag_aa(console, tab):
    views = ["", "new", "thesaurus", "query", "watch?job=rare", "pages?job=lists&min=2", "changes?job=texts"]
    views += ["graph?job=hosts", "page?job=lists&url=http://c.test/", "page?job=texts&url=http://kit.test/"]
    for view in views:
        tab.goto(console + view)
        assert faint_texts(tab) == [], view
    badges = "".join(f'<span class="badge {kind}">{kind}.</span>' for kind in ("", "good", "warn", "bad"))
    hues = "".join(f'<span style="color: var(--hue-{hue})">{hue}</span>' for hue in range(1, 7))
    tab.locator("article").evaluate("(article, html) => article.innerHTML = html", badges + hues)
    assert faint_texts(tab) == []


def test_a_table_is_shown_as_one(console, tab):
    cells = ["Lock", "Read", "Write", "SHARE", "", "<b>X", "", "An exclusive latch.", ""]
    tab.goto(f"{console}passages?job=texts&q=exclusive+latch")
    follow(tab, "Modes")
    expect(tab.locator(":is(th, td) mark")).to_have_text(list(filter(None, cells)))
    expect(tab.locator("#passage")).to_have_text("Lock")
    expect(tab.locator("article :is(th, td)")).to_have_text([*cells, "Sign", "Means", "a | b", "either"])
    follow(tab, "Read its document")
    expect(tab.locator("article :is(th, td)")).to_have_text([*cells, "Sign", "Means", "a | b", "either"])


def test_a_difference_in_code_is_shown_by_its_line(console, tab):
    tab.goto(f"{console}changes?job=texts")
    assert tab.locator(".line.mono").all_inner_texts() == ["    pi = 3", "    pi = 3.14"]
