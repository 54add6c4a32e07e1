"""Pages on which a wrapper could give a wrong value, or lose a row, and raise no doubt."""

from itertools import pairwise

import pytest
from shop import BOOKS, PEOPLE, TITLES, framed, pages, url

from tucuxi_scrapy.wrappers.checks.blocks import Blocks
from tucuxi_scrapy.wrappers.checks.columns import column_doubts
from tucuxi_scrapy.wrappers.examples import Example
from tucuxi_scrapy.wrappers.learn.learning import learn
from tucuxi_scrapy.wrappers.locating import locate
from tucuxi_scrapy.wrappers.page import PageMarkup
from tucuxi_scrapy.wrappers.repair.checking import check
from tucuxi_scrapy.wrappers.repair.repairing import repair
from tucuxi_scrapy.wrappers.rules import VoteResult
from tucuxi_scrapy.wrappers.verification import FieldProfile
from tucuxi_scrapy.wrappers.wrapper import Wrapper

OFFERS = [{"title": book["title"], "price": book["price"]} for book in BOOKS]
POSTS = [
    {"title": title, "date": f"{11 + n} {('Jan', 'Feb', 'Mar')[n % 3]} 202{n}"}
    for n, title in enumerate(TITLES)
]


def learned(design, records):
    return learn(
        [Example(url(number), design(record), [record]) for number, record in enumerate(records[:3])]
    )


def offers(rows, cell):
    def item(number, row):
        price = cell.format("price", row["price"]) if row["price"] else ""
        age = cell.format("age", f"{number + 2} days ago")
        return f"<li><a href='/{number}'>{row['title']}</a> {price} {age}</li>"

    return framed(f"<ul>{''.join(item(*each) for each in enumerate(rows))}</ul>")


@pytest.mark.parametrize("cell", ["<span class='{}'>{}</span>", "<span><!--{}-->{}</span>"])
def test_a_row_without_a_value_does_not_take_its_neighbour(cell):
    rows = [*OFFERS[:3], OFFERS[3] | {"price": None}, *OFFERS[4:]]
    for marked in (OFFERS, rows):
        wrapper = learn([Example(url(1), offers(marked, cell), OFFERS[:2])])
        assert wrapper.read(PageMarkup(url(2), offers(rows, cell))).records == rows


def post(record, note=""):
    return framed(f"<h1>{record['title']}</h1><p class='meta'>{record['date']}{note}</p><p>Some words.</p>")


def test_a_value_does_not_run_on_into_a_note():
    extraction = learned(post, POSTS).read(PageMarkup(url(5), post(POSTS[5], f" {PEOPLE[0]} (guest)")))
    assert extraction.records[0]["date"] in (None, POSTS[5]["date"])


def first_design(book):
    return f"""<div class="bar"><h2 class="name">Home</h2></div><div id="item"><h1>{book["title"]}</h1>
        <p>Price: <b>{book["price"]}</b></p></div>"""


def second_design(book):
    return f"""<main><h2 class="name">{book["title"]}</h2>
        <dl><dt>Price</dt><dd>{book["price"]}</dd></dl></main>"""


def test_a_site_that_goes_back_to_its_design_is_read_by_that_design():
    repaired = repair(learned(first_design, OFFERS), pages(second_design, OFFERS)).wrapper
    for design in (second_design, first_design):
        assert [repaired.read(page).records[0] for page in pages(design, OFFERS)] == OFFERS


def old_index(posts):
    items = "".join(
        f"<li><span class='date'>{p['date']}</span><a href='/p'>{p['title']}</a></li>" for p in posts
    )
    return framed(f"<ul class='posts'>{items}</ul>")


@pytest.mark.parametrize("first", ["first-entry", "entry first"])
def test_a_repaired_list_keeps_a_first_row_of_another_class(first):
    def new_index(posts):
        return "<main>" + "".join(
            f"""<article class="{"entry" if n else first}"><header><h2>{p["title"]}</h2></header>
            <footer><time>{p["date"]}</time></footer></article>"""
            for n, p in enumerate(posts)
        )

    halves = [POSTS[:4], POSTS[4:]]
    wrapper = learn([Example(url(n), old_index(half), half[:2]) for n, half in enumerate(halves)])
    repaired = repair(wrapper, pages(new_index, halves)).wrapper
    assert [repaired.read(page).records for page in pages(new_index, halves)] == halves


def test_a_date_that_was_never_set_is_withheld():
    extraction = learned(post, POSTS).read(PageMarkup(url(9), post({"title": "Find", "date": "01 Jan 0001"})))
    assert "never set" in extraction.doubts[0]["date"]


def test_a_repaired_wrapper_keeps_its_designs_in_its_file():
    wrapper = learned(first_design, OFFERS)
    stored = Wrapper.from_json(repair(wrapper, pages(second_design, OFFERS)).wrapper.to_json(), "offers.json")
    assert stored.format == 3
    assert [stored.read(page).records[0] for page in pages(first_design, OFFERS)] == OFFERS
    assert not repair(stored, pages(first_design, OFFERS)).changes


@pytest.mark.parametrize("folder", ["", "books/"])
def test_a_heading_after_the_same_menu_does_not_make_a_record(folder):
    def example(title, year):
        dated = f"<p class='year'>{year}</p>" if year else ""
        html = framed(
            f"<article class='book'><h1>{title}</h1>{dated}<p class='shelf'>{title[0]}</p></article>"
        )
        return Example(f"http://shop.test/{folder}{title[-3:]}", html, [{"title": title, "year": year}])

    books = [example(title, None if n % 3 == 1 else str(1950 + 7 * n)) for n, title in enumerate(TITLES)]
    own = [PageMarkup(book.url, book.html) for book in books]
    others = [
        PageMarkup("http://shop.test/hours", framed("<h1>Opening hours</h1><p>9 to 5</p>")),
        PageMarkup("http://shop.test/news/1", framed("<article><h1>New roof</h1><p>2024</p></article>")),
    ]
    wrapper = repair(learn(books[:3]), own + others).wrapper
    assert [wrapper.read(page).records for page in own] == [book.records for book in books]
    assert not any(wrapper.read(page).records for page in others)


def test_a_column_that_turns_constant_in_a_new_place_is_withheld():
    wrapper = learn([Example(url(1), old_index(POSTS), POSTS[:2])])
    html = old_index([each | {"title": "<b>Read on</b>"} for each in POSTS]).replace("'posts'", "'teasers'")
    extraction = wrapper.read(PageMarkup(url(2), html))
    assert extraction.records == [each | {"title": None} for each in POSTS]
    assert "in every record" in extraction.doubts[0]["title"]


def cards(rows, classes=(), after=""):
    def card(number, row):
        name = dict(classes).get(number, "card")
        photo = "".join(f"<img src='{each}'>" for each in (row.get("photo") or "").split())
        return f"""<article class="{name}"><h2>{row["title"]}</h2><time>{row["date"]}</time>
            <div class="photo">{photo}</div></article>"""

    return framed(f"<main>{''.join(card(*each) for each in enumerate(rows))}</main>{after}")


@pytest.mark.parametrize("number", [0, 3, len(POSTS) - 1])
def test_a_block_like_the_records_is_read_or_doubted(number):
    wrapper = learn([Example(url(1), cards(POSTS), POSTS[:3])])
    extraction = wrapper.read(PageMarkup(url(2), cards(POSTS, {number: "featured"})))
    assert len(extraction.records) == len(POSTS)
    for record, doubts, true in zip(extraction.records, extraction.doubts, POSTS, strict=True):
        assert record == true or ("was not read" in doubts["title"] and not any(record.values()))


def test_a_block_that_the_marks_pass_over_raises_no_doubt():
    html = cards(POSTS, {1: "advert"})
    wrapper = Wrapper.from_json(learn([Example(url(1), html, [POSTS[0], *POSTS[2:4]])]).to_json(), "posts")
    assert wrapper.read(PageMarkup(url(2), html)).records == [POSTS[0], *POSTS[2:]]


def test_the_last_row_takes_nothing_from_beyond_the_list():
    rows = [each | {"photo": f"http://shop.test/{n}.jpg" if n % 2 else None} for n, each in enumerate(POSTS)]
    wrapper = learn([Example(url(1), cards(rows), rows[:4])])
    aside = "<aside><div class='photo'><img src='http://shop.test/99.jpg'></div></aside>"
    assert wrapper.read(PageMarkup(url(2), cards(rows[:3], after=aside))).records == rows[:3]


def article(record, name="post"):
    cells = "".join(f"<span>{record[key]}</span> · " for key in ("date", "time") if record[key])
    return framed(f"<main><header class='{name}'><h1>{record['title']}</h1><p>{cells}</p></header></main>")


ARTICLES = [each | {"time": f"{n + 2} min"} for n, each in enumerate(POSTS)]


def blog():
    addresses = ("http://shop.test/2020/01/one/", "http://shop.test/2021/02/two/", "http://shop.test/last/")
    return learn([Example(at, article(each), [each]) for at, each in zip(addresses, ARTICLES, strict=False)])


def test_a_value_of_another_column_is_withheld():
    extraction = blog().read(
        PageMarkup("http://shop.test/2020/03/one/", article(ARTICLES[4] | {"date": None}))
    )
    assert extraction.records[0]["date"] is None


def test_a_page_is_read_though_one_element_has_another_class():
    page = PageMarkup("http://shop.test/pinned/", article(ARTICLES[4], "pinned"))
    assert blog().read(page).records == [ARTICLES[4]]


def test_a_sentence_in_the_place_of_a_date_is_withheld():
    html = article(ARTICLES[4] | {"date": "Version 1.10.2 mends 3 faults of the 1.10 line."})
    extraction = blog().read(PageMarkup(url(4), html))
    assert extraction.records[0]["date"] is None


def test_a_search_page_with_an_unset_date_gives_no_record():
    html = article({"title": "Search", "date": "01 Jan 0001", "time": "0 min"})
    assert not blog().read(PageMarkup("http://shop.test/search/", html)).records


def test_plain_pages_of_an_unchanged_site_are_no_breakage():
    wrapper = learned(first_design, OFFERS)
    plain = [
        PageMarkup(f"http://shop.test/{name}", f"<h1>{name}</h1><p>Hello.</p>") for name in ("about", "terms")
    ]
    own = pages(first_design, OFFERS)
    assert repair(wrapper, own + plain)[1:] == ([], [])
    assert not check(wrapper, own[:1] + plain)


def block_doubts(html, rows, name):
    """Of records that rules have read with these values."""
    page = PageMarkup(url(1), html)
    places = [{key: locate(page, value)[0] for key, value in row.items() if value} for row in rows]
    return Blocks(page, places).doubts(
        name, FieldProfile().with_values(filter(None, (r.get(name) for r in rows)))
    )


def test_a_record_that_is_split_at_its_second_photo_is_doubted():
    rows = [each | {"photo": f"http://shop.test/{n}.jpg"} for n, each in enumerate(POSTS[:3])]
    more = {"photo": "http://shop.test/9.jpg"}
    html = cards([rows[0], rows[1] | {"photo": f"{more['photo']} {rows[1]['photo']}"}, rows[2]])
    assert set(block_doubts(html, [rows[0], more, *rows[1:]], "photo")) == {1, 2}


def test_rows_that_take_the_next_ones_value_are_doubted():
    shifted = [row | {"date": after["date"]} for row, after in pairwise(POSTS[:5])]
    doubts = block_doubts(cards(POSTS[:5]), [*shifted, {"title": POSTS[4]["title"]}], "date")
    assert ["another record" in doubts[number] for number in range(4)] == [True] * 4
    assert not block_doubts(cards(POSTS), POSTS, "date")


def test_a_blank_is_doubted_if_its_element_holds_a_value():
    rows = [*POSTS[:2], POSTS[2] | {"date": None}, *POSTS[3:]]
    assert block_doubts(cards(POSTS), rows, "date") == {
        2: f'not found, though "{POSTS[2]["date"]}" stands in its place'
    }
    assert not block_doubts(cards([row | {"date": row["date"] or ""} for row in rows]), rows, "date")


def test_a_row_with_one_value_left_is_not_lost():
    html = cards(POSTS).replace(f"<h2>{POSTS[3]['title']}</h2>", "")
    extraction = learn([Example(url(1), cards(POSTS), POSTS[:3])]).read(PageMarkup(url(2), html))
    assert len(extraction.records) == len(POSTS)


@pytest.mark.parametrize(
    "ending",
    ["<code><a href='/m'>mod_proxy</a></code>", "<a href='/m'>mod_proxy</a>", "<code>mod_proxy</code>"],
)
def test_a_sentence_is_not_cut_at_a_link_that_ends_it(ending):
    def design(record):
        return framed(f"<h1>Module</h1><table><tr><th>Purpose:</th><td>{record['purpose']}</td></tr></table>")

    wrapper = learned(design, [{"purpose": f"Serves {title}"} for title in TITLES])
    extraction = wrapper.read(PageMarkup(url(9), design({"purpose": f"Adds support for {ending}"})))
    is_whole = extraction.records == [{"purpose": "Adds support for mod_proxy"}]
    assert is_whole or ("code" not in ending and "may go on" in extraction.doubts[0]["purpose"])


def test_a_disputed_value_from_the_element_of_something_else_is_doubted():
    page = PageMarkup(url(1), cards(POSTS))
    spans = [locate(page, each["title"])[0] for each in POSTS]
    profile = FieldProfile().with_values(TITLES).with_places([(page, span) for span in spans])
    spans[2] = locate(page, POSTS[2]["date"])[0]
    column = [VoteResult(page.value(span), (span,), 0.6) for span in spans]
    assert set(column_doubts(profile, column, page)) == {2}


def test_an_optional_image_is_not_overlooked_in_its_own_element():
    def design(record, before=""):
        image = f"<div class='cover'>{before}<img src='{record['image']}'></div>" if record["image"] else ""
        return framed(f"<h1>{record['title']}</h1>{image}<p>Price: <b>{record['price']}</b></p>")

    rows = [
        each | {"image": f"http://shop.test/{n}.jpg" if n != 1 else None} for n, each in enumerate(OFFERS)
    ]
    extraction = learned(design, rows).read(PageMarkup(url(5), design(rows[5], "<span>New</span>")))
    assert extraction.records == [rows[5]] or "image" in extraction.doubts[0]
