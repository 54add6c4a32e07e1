"""What a refresh calls a change, and what it shows of one."""

import random

import pytest
from harness import Reply

from tucuxi_scrapy.crawling.refresh.content import content_digest, content_lines
from tucuxi_scrapy.crawling.refresh.differences import MAX_COMPARED_LINES, marked_lines
from tucuxi_scrapy.web.html.page import parse_html

URL = "http://a.test/guide/owls.html"
PROSE = "<p>" + "The wardens walk the dyke at dusk and note each owl that they hear. " * 5 + "</p>"
ARTICLE = f"<main><article><h1>Owls</h1>{PROSE}@</article></main>"
BARE = "@"
BESIDE = f"<article><h1>Owls</h1>{PROSE}</article>@"
AFTER = f"<main><h1>Owls</h1>{PROSE}</main>@"

FACTS = [
    ("<p>The hide was created in {}.", "1951", "1957"),
    ("<p>Entries close 2031-04-02 {}", "09:00:00", "17:00:00"),
    ("<p>{}", "2:03:59", "2:00:35"),
    ("<p>The path closed {} days ago.", 3, 9),
    ("<p>The path closed <time datetime=2031-04-02>{} days ago</time>, after a flood.", 3, 9),
    ("<li>Built {} years ago", 100, 200),
    ("<p>Updated 5 March 2031: now {}", 12, 14),
    ("<p>Opens <time datetime=2031-04-02>{} April 2031</time>", 2, 9),
    ("<p>Opens <time datetime=2031-04-0{}>soon</time>", 2, 9),
    ("<p><span class=clock>{}:00 to 17:00</span>", 8, 9),
    ("<a href=//files.test/owls-{}.zip>Download</a>", "1.2", "1.3"),
    ("<a href=/watch?v={}>Film</a>", "abc", "abd"),
    ("<a href=//forge.test/o/r/commit/{}>The fix</a>", "1a2b3c4d", "5e6f7a8b"),
    ("<a href=mailto:{}@a.test>Write</a>", "ann", "bob"),
    (
        "<section><ul class=dropdown-menu><li><a href={}.pdf>Map</a><li><a href=b.pdf>Key</a></ul></section>",
        1,
        2,
    ),
    ("<img src=map-{}.png>", 20310402, 20310409),
    ("<img src=data:, data-src={}.png>", "barn", "tawny"),
    ("<img src=owl.png alt='A {} owl'>", "barn", "tawny"),
    ("<iframe src=//films.test/{}></iframe>", "one", "two"),
    ("<select><option>Small<option>{}</select>", "Large", "Huge"),
    ("<input name=seats value={}>", 4, 6),
    ("<div class=builder-widget><p>£{}</div>", "7.50", "6.00"),
    ("<aside><b>{} €</b> <a href=/cart>Buy</a></aside>", "7,50", "6,00"),
    ("<div class=menu><a href=/soup>Soup of the day</a> <a href=/pie>Pie</a> ${}</div>", 5, 6),
    ("<div class=views-row><div class=views-field>{} pairs</div></div>", 5, 6),
    ("<section id=related-work><p><a href=/a>Ann</a> counted {}</section>", 5, 6),
    ("<ul><li><a href=/a>Barn</a><li><a href=/b>Snowy</a><li><a href=/c>{}</a></ul>", "Tawny", "Eagle"),
    ("<div class=card-header><a href=/a>{0}</a> <a href=/b>Ann</a></div>" * 3, "Tawny", "Eagle"),
    (
        "<table class=sticky-header><tr><th>Won<td><a href=/a>{}</a><td><a href=/b>Ann</a></table>",
        "Bob",
        "Eve",
    ),
    ("<div class=hide-more-ad>{} pairs</div>", 5, 6),
    ("<div class=top-[var(--nav-height)]><a href=/a>{}</a> <a href=/b>Ann</a></div>", "Bob", "Eve"),
    ("<div hidden>Dogs may come along on a lead, on {} and on holidays.</div>", "Mondays", "Fridays"),
    ("<header><h1>{}</h1><nav><a href=/>A long way to the front page</a></nav></header>", "Open", "Shut"),
    ("<table><tr><th>Record<td>{}</table>", "2:03:59", "2:00:35"),
    ("<pre>if dark:\n{}hoot()</pre>", "", "    "),
]
NOISE_ANYWHERE = [
    ("<nav><a href=/>Home</a> <a href=/{0}>{0}</a></nav>", "news", "shop"),
    ("<a href=//forge.test/o/r/edit/{}/owls.md>Bearbeiten</a>", "1a2b3c", "4d5e6f"),
    ("<a href=//forge.test/o/r/blob/{}/guide/owls.md>ソース</a>", "1a2b3c", "4d5e6f"),
    ("<p>Last updated on {} by Ann", "Monday, March 3rd, 2031", "April 2, 2031 at 9:15 PM UTC"),
    ("<p>Last update: <a href=//forge.test/commit/{0}>2031-04-0{0}</a>", 1, 2),
    ("<p>Zuletzt geändert am {}", "3. März 2031", "2. April 2031"),
    ("<p class=last-modified>Viimeksi muokattu {}", "3.3.2031", "2.4.2031"),
    ("<p>By Ann · {} views", "999", "1,204"),
    ("<p><span class=view-count>{} katselua</span>", 17, 18),
    ("<p>Page generated in {} s.", 0.03, 0.11),
    ("<div id=clock>{}</div>", "09:00:01", "17:30:12"),
    ("<p>Posted {} ago", "5 minutes", "an hour"),
    ("<p>Julkaistu <time datetime=2031-04-02T09:00>{} sitten</time>", "5 minuuttia", "tunti"),
    ("<p>Request ID: {}", "7f3a9c-01", "b81e22-07"),
    ("<form><input type=hidden name=t value={}></form>", "a1", "b2"),
    ("<div hidden>{}</div>", "a1" * 32, "b2" * 32),
    ("<a href='/map?page=2&csrf_token={0}&utm_source={0}'>Map</a>", "a1", "b2"),
    ("<a href=/cdn-cgi/l/email-protection#{}>Write</a>", "01604163", "02634260"),
    ("<img src=owl.png?v={}>", 1, 2),
    ("<img src=/assets/owl.{}.png>", "1a2b3c4d", "5e6f7a8b"),
    ("<div class=ad-slot><a href=//ads.test/{0}>Buy {0}</a></div>", "boots", "hats"),
    (
        "<div class=related-posts><h2>Lisää</h2><a href=/{0}>All about {0}</a> In brief.</div>",
        "wrens",
        "jays",
    ),
]
NOISE_AFTER_MAIN = [
    ("<footer>© {}</footer>", 2030, 2031),
    ("<header>{}</header>", "Spring sale", "Summer sale"),
    ("<div id=sidebar><p>Tip of the day: {}</div>", "wear boots", "bring tea"),
    ("<ul><li><a href=/a>Home</a><li><a href=/b>{}</a></ul>", "News", "Shop"),
    ("<p>Sivu luotu {} sekunnissa", "0,03", "0,11"),
    ("<p>Kello on {}", "09:00:01", "17:30:12"),
    ("<p>Kävijöitä: {}", 1203, 1204),
]


def versions(layout, part, *values):
    return [
        parse_html(URL, "<title>Owls</title>" + layout.replace("@", part.format(each))) for each in values
    ]


def shown(old, new):
    lines = marked_lines(content_lines(old), content_lines(new))
    return [("-+"[line.is_added], "".join(text for text, _ in line.pieces)) for line in lines]


@pytest.mark.parametrize(("part", "was", "now"), FACTS)
def test_a_fact_is_a_change_that_is_shown(part, was, now):
    for layout in (ARTICLE, BESIDE, BARE):
        old, new = versions(layout, part, was, now)
        assert content_digest(old) != content_digest(new)
        assert any(sign == "+" and str(now) in text for sign, text in shown(old, new))


@pytest.mark.parametrize(
    ("layouts", "case"),
    [((ARTICLE, BESIDE, AFTER), case) for case in NOISE_ANYWHERE]
    + [((AFTER,), case) for case in NOISE_AFTER_MAIN],
)
def test_boilerplate_and_clocks_are_no_change(layouts, case):
    for layout in layouts:
        old, new = versions(layout, *case)
        assert shown(old, new) == []
        assert content_digest(old) == content_digest(new)


@pytest.mark.parametrize(
    "layout",
    [
        f"<header>{PROSE}@",
        "<div class=sidebar><main>@</main></div>",
        "<main><h1>Species</h1><nav><a href=/a>@</a></nav></main>",
        "<div class=ad>For sale: a pair of field glasses, hardly used. @</div>" * 4,
        "<div>" * 5000 + "@",
    ],
    ids=["left open", "misnamed", "only links", "classifieds", "deep"],
)
def test_content_counts_whatever_holds_it(layout):
    assert len(set(map(content_digest, versions(layout, "{}", "Barn", "Tawny")))) == 2


def test_a_change_far_down_a_long_page_is_shown():
    old, new = versions("<pre>" + "hoot\n" * (MAX_COMPARED_LINES + 1) + "</pre>@", "<p>{} owls", 3, 4)
    assert shown(old, new) == [("-", "3 owls"), ("+", "4 owls")]


def test_links_that_trade_targets_are_shown():
    old, new = versions(BARE, "<a href=/{0[0]}>Map</a> <a href=/{0[1]}>Key</a>", "ab", "ba")
    assert shown(old, new)[1] == ("+", "Map Key <http://a.test/b> <http://a.test/a>")


def test_the_digest_differs_exactly_if_there_is_a_difference_to_show():
    rng = random.Random(7)
    for _ in range(200):
        cases = rng.sample(FACTS + NOISE_ANYWHERE + NOISE_AFTER_MAIN, 4)
        bodies = ["".join(part.format(rng.choice(values)) for part, *values in cases) for _ in "ab"]
        old, new = versions(rng.choice((ARTICLE, BESIDE, BARE, AFTER)), "{}", *bodies)
        lines = shown(old, new)
        assert bool(lines) == (content_digest(old) != content_digest(new))
        assert all(text for _, text in lines)


def test_the_table_of_changes_names_a_links_new_target_and_not_the_clock(web, tucuxi):
    for version, arguments in ((1, {}), (2, {"refresh": "all"})):
        body = f"<p>Get <a href=//files.test/{version}.zip>the map</a>.<p>Served 10:00:0{version}"
        web.pages = {"http://a.test/": Reply(body)}
        tucuxi.crawl("a.test", **arguments)
    assert [row["difference"] for row in tucuxi.export("changes")] == [
        "- Get the map. <http://files.test/1.zip>\n+ Get the map. <http://files.test/2.zip>"
    ]
