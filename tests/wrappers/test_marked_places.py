"""Tables with spans, places, attributes, paragraphs, nested lists, and what holds no records."""

import json
import random

import pytest
from shop import BOOKS, book_wrapper, framed, old, pages, rebuilt, url

from tucuxi_scrapy.errors import InputError
from tucuxi_scrapy.wrappers.examples import Example, PlacedText
from tucuxi_scrapy.wrappers.learn.learning import learn
from tucuxi_scrapy.wrappers.marks.completing import with_what_it_reads
from tucuxi_scrapy.wrappers.marks.files import read_marks
from tucuxi_scrapy.wrappers.page import PageMarkup
from tucuxi_scrapy.wrappers.repair.repairing import repair
from tucuxi_scrapy.wrappers.wrapper import Wrapper

URL = "http://a.test/list/1"
TEAMS = [("Ash", 2, 2), ("Elm", 3, 3), ("Fir", 1, 5), ("Oak", 6, 0), ("Yew", 4, 4)]
LEAGUE = "<table><tr><th>Team<th>Drawn<th>Lost" + "".join(
    "<tr><td>{}<td>{}<td>{}".format(*row) for row in TEAMS
)


def read(wrapper, html, address=URL):
    return Wrapper.from_json(wrapper.to_json(), "it").read(PageMarkup(address, html))


def ends(rows):
    return [*rows[:2], rows[-1]]


def league(field, place=lambda text: text):
    marks = [{"team": team, field: place(str(lost))} for team, _, lost in ends(TEAMS)]
    wrapper = learn([Example(URL, LEAGUE, marks)])
    return wrapper, read(wrapper, LEAGUE)


def test_a_clicked_place_is_kept():
    _, extraction = league("n", lambda text: PlacedText.at(text, 2))
    assert [record["n"] for record in extraction.records] == list("23504")


def test_typed_marks_that_fit_two_columns_give_a_doubt_unless_the_name_tells():
    wrapper, extraction = league("n")
    assert [record["n"] for record in extraction.records] == ["2", "3", None, None, "4"]
    assert "could be" in extraction.doubts[2]["n"]
    assert wrapper.confidence()["n"] <= 0.5
    assert [record["lost"] for record in league("lost")[1].records] == list("23504")


def spanning_table(rng):
    html, rows = "<table><thead><tr><th>Family<th>Tool<th>Size<tbody>", []
    for family in rng.sample(range(100), 5):
        tools = [f"tool {rng.randrange(10**6)}" for _ in range(rng.randint(1, 4))]
        for number, tool in enumerate(tools):
            html += "<tr>" + f"<td rowspan={len(tools)}>Family {family}" * (not number) + f"<td>{tool}"
            html += f"<td rowspan={len(tools)}>{family + 100} mm" * (not number)
            rows.append({"family": f"Family {family}", "tool": tool, "size": f"{family + 100} mm"})
    return html, rows


@pytest.mark.parametrize("seed", range(5))
def test_cells_that_span_rows_stand_in_each_and_marks_come_in_any_order(seed):
    rng = random.Random(seed)
    (html, rows), (other, expected) = spanning_table(rng), spanning_table(rng)
    wrapper = learn([Example(URL, html, rng.sample(ends(rows) if seed % 2 else rows, 3))])
    assert read(wrapper, html).records == rows
    assert read(wrapper, other).records == expected


@pytest.mark.parametrize(
    "markup",
    [
        '<p class="rating {}"></p>',
        '<i class="icon stars-{} big"></i>',
        '<img src="s.png" alt="Rated {} of 9">',
        '<meta itemprop="rating" content="{}">',
    ],
)
def test_a_value_in_an_attribute(markup):
    def page(name, stars):
        return f"<h1>{name}</h1><div>{markup.format(stars)}</div><p>In stock</p>"

    marks = {"Rope": "4", "Oar": "2", "Buoy": "4"}
    wrapper = learn(
        [Example(URL, page(*mark), [{"name": mark[0], "stars": mark[1]}]) for mark in marks.items()]
    )
    assert read(wrapper, page("Net", "3")).records == [{"name": "Net", "stars": "3"}]


@pytest.mark.parametrize(
    "frame", ["<div class=about>{}</div><p>Ships soon</p>", "<h2>About</h2>{}<h2>Delivery</h2>"]
)
def test_a_value_over_several_paragraphs(frame):
    def page(parts):
        return "<h1>Item</h1>" + frame.format("".join(f"<p>{part}</p>" for part in parts))

    marked = [["Soft rope.", "By the metre."], ["Bright orange."], ["Of ash.", "Varnished.", "Sold singly."]]
    wrapper = learn([Example(URL, page(parts), [{"about": " ".join(parts)}]) for parts in marked])
    assert read(wrapper, page(["Holds in <a href=/s>sand</a>.", "Folds flat."])).records == [
        {"about": "Holds in sand. Folds flat."}
    ]


def test_a_sentence_is_not_cut_at_markup_that_the_marks_lacked():
    texts = ["Its name", "Its owner", "If true, <code>SELECT</code> is <a href=/x>allowed</a>", "Its size"]
    html = "".join(f"<tr><td>c{number}<td><p>{text}</p>" for number, text in enumerate(texts))
    wrapper = learn([Example(URL, f"<table>{html}", [{"c": f"c{n}", "about": texts[n]} for n in (0, 1, 3)])])
    assert read(wrapper, f"<table>{html}").records[2]["about"] == "If true, SELECT is allowed"


def test_another_products_rating_and_a_bare_heading_are_no_values():
    def page(name, stars):
        card = '<div class="card"><b>Other</b><p class="stars Five"></p></div>'
        own = f'<p class="stars {stars}"></p>' * bool(stars)
        return f"<main><h1>{name}</h1>{own}<p>In stock</p></main><aside>{card * 2}</aside>"

    marks = {"Rope": "Four", "Oar": "Two", "Buoy": "One"}
    wrapper = learn(
        [Example(URL, page(*mark), [{"name": mark[0], "stars": mark[1]}]) for mark in marks.items()]
    )
    assert read(wrapper, page("Net", None)).records == [{"name": "Net", "stars": None}]
    assert read(wrapper, page("All goods", None), "http://a.test/list/all").records == []


def test_a_list_in_which_a_few_rows_lack_a_value_is_not_repaired():
    rows = [{"title": book["title"], "price": book["price"]} for book in BOOKS]
    html = cards(rows).replace(f"<b>{rows[4]['price']}</b>", "")
    wrapper = learn([Example(URL, html, ends(rows))])
    assert repair(wrapper, [PageMarkup(URL, html)]) == (wrapper, [], [])


def test_lists_within_lists_give_a_row_for_each_inner_record(tmp_path):
    shelves = {"Knots": ["Bend", "Hitch"], "Sails": ["Jib", "Lug", "Gaff"], "Oars": ["Scull"]}
    item = "<li><b>{}</b> <i>£{}</i></li>"
    html = "".join(
        f"<h2>{shelf}</h2><ul>{''.join(item.format(book, ord(book[0])) for book in books)}</ul>"
        for shelf, books in shelves.items()
    )
    marks = [
        {"shelf": shelf, "books": [{"title": book, "price": f"£{ord(book[0])}"} for book in shelves[shelf]]}
        for shelf in ("Knots", "Oars")
    ]
    (tmp_path / "marks.jsonl").write_text(json.dumps({"url": URL, "records": marks}))
    wrapper = learn([Example(URL, html, read_marks(tmp_path / "marks.jsonl")[0].records)])
    assert [(record["shelf"], record["title"]) for record in read(wrapper, html).records] == [
        (shelf, book) for shelf in shelves for book in shelves[shelf]
    ]


def cards(books):
    return "".join('<div class="card"><h3>{title}</h3><b>{price}</b></div>'.format(**book) for book in books)


def test_a_block_and_a_kind_of_page_may_be_marked_as_holding_no_records():
    rows = [{"title": book["title"], "price": book["price"]} for book in BOOKS]

    def listing(own, others):
        return f"<h1>Books</h1><div><h2>You may also like</h2>{cards(others)}</div><div>{cards(own)}</div>"

    def basket(books):
        return f'<h1>Your basket</h1><div class="basket">{cards(books)}</div><button>Pay now</button>'

    wrapper = learn(
        [
            Example(URL, listing(rows[:4], rows[6:]), ends(rows[:4]), without=("you may also like",)),
            Example("http://a.test/list/basket", basket(rows[:2]), []),
        ]
    )
    assert read(wrapper, listing(rows[4:], rows[:3])).records == rows[4:]
    assert read(wrapper, basket(rows[3:]), "http://a.test/list/7") == ([], [], False, False, False)
    with pytest.raises(InputError, match="no block is headed"):
        learn([Example(URL, cards(rows), ends(rows), without=("Offers",))])


def test_marks_that_cannot_be_read_back_are_refused():
    html = "<p><b>1 kg</b> <b>2 kg</b></p>"
    marks = [Example(f"{URL}{n}", html, [{"weight": f"{n} kg"}], f"line {n}") for n in (1, 2)]
    with pytest.raises(InputError, match=r"line [12]: "):
        learn(marks)


def test_marking_after_a_repair_keeps_the_repairs_and_all_of_a_fields_values():
    repaired = repair(book_wrapper(), pages(rebuilt)).wrapper
    marks = [Example(url(1), rebuilt(BOOKS[1]), [{"authors": BOOKS[1]["authors"][0]}])]
    crawled = [(url(number), rebuilt(book)) for number, book in enumerate(BOOKS)]
    wrapper = learn(with_what_it_reads(marks, repaired, crawled))
    assert [record for page in pages(rebuilt) for record in wrapper.read(page).records] == BOOKS


def test_one_marked_value_of_a_field_with_many_stands_for_those_that_follow():
    marks = [Example(url(n), framed(old(BOOKS[n])), [{"authors": BOOKS[n]["authors"]}]) for n in (0, 1)]
    marks.append(Example(url(3), rebuilt(BOOKS[3]), [{"authors": BOOKS[3]["authors"][0]}]))
    assert read(learn(marks), rebuilt(BOOKS[5]), url(5)).records == [{"authors": BOOKS[5]["authors"]}]


def test_a_null_where_a_value_stands_is_an_error_and_not_learned_by_heart():
    names = ["Heron", "Crane", "Plover", "Avocet", "Curlew"]
    html = "".join(f"<article><h2>{name} notes</h2><p>On the {name[::-1]}</p></article>" for name in names)
    records = [{"title": f"{name} notes", "summary": f"On the {name[::-1]}"} for name in names]
    marks = [records[0], records[1] | {"summary": None}, records[-1]]
    with pytest.raises(InputError, match=r"marks disagree.*On the enarC"):
        learn([Example("http://a.test/", html, marks)])
