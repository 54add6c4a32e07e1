import json
import random
from html import escape

import pytest

from tucuxi_scrapy.errors import InputError
from tucuxi_scrapy.wrappers.examples import Example
from tucuxi_scrapy.wrappers.landmarks import Extent, Landmarks
from tucuxi_scrapy.wrappers.learn import learning
from tucuxi_scrapy.wrappers.learn.induction import LocatedRecords, induce_located
from tucuxi_scrapy.wrappers.locating import locate
from tucuxi_scrapy.wrappers.marks.cotesting import contentions
from tucuxi_scrapy.wrappers.page import PageMarkup
from tucuxi_scrapy.wrappers.rules import ExtractionRules, FieldRules

URL = "http://shop.test/books/"
BOOKS = [
    {"title": "Emma", "price": "4.50", "year": "1815"},
    {"title": "Hard Times", "price": "12.00", "year": "1854"},
    {"title": "Kim & Co", "price": "7.25", "year": "1901"},
    {"title": "The Old Wives' Tale", "price": "19.99", "year": "1908"},
    {"title": "Nostromo", "price": "8.10", "year": "1904"},
]


def fill(template, record):
    return template.format(**{name: escape(value or "") for name, value in record.items()})


def learn(*marked):
    rules = learning.learn([Example(URL, html, records) for html, records in marked]).rules
    return ExtractionRules.model_validate_json(rules.model_dump_json(exclude_defaults=True))


def read(rules, html):
    return [
        {name: found.value for name, found in row.items()} for row in rules.extract(PageMarkup(URL, html))
    ]


def ends(rows):
    return [*rows[:2], rows[-1]]


@pytest.mark.parametrize(
    "template",
    [
        "<h1>{title}</h1><dl><dt>Price</dt><dd>£{price}</dd><dt>Year</dt><dd>{year}</dd></dl>",
        "<p>{title} ({year}) costs {price} with tax</p>",
        "<title>Shop: {title}</title><b>Price:</b> {price}<br><b>Year:</b> {year}<br>",
    ],
)
@pytest.mark.parametrize("marked", [1, 3])
def test_fields(template, marked):
    rules = learn(*((fill(template, book), [book]) for book in BOOKS[:marked]))
    assert read(rules, fill(template, BOOKS[3])) == [BOOKS[3]]


def test_a_label_outweighs_position_and_its_absence_gives_nothing():
    row = "<tr><th>{}</th><td>{}</td></tr>".format

    def page(*rows):
        return f"<table>{''.join(rows)}</table>"

    rules = learn(
        *((page(row("Year:", b["year"]), row("Ink:", "red")), [{"year": b["year"]}]) for b in BOOKS)
    )
    assert read(rules, page(row("Pages:", 300), row("Year:", 1999))) == [{"year": "1999"}]
    assert read(rules, page(row("Pages:", 300), row("Size:", 12))) == [{"year": None}]


def test_variant_layouts():
    layouts = ["<h2>Offer</h2><p>Now: {price}</p>", "<table><tr><th>Cost<td><i>{price}</i> net</table>"]
    rules = learn(*((fill(layouts[n % 2], b), [{"price": b["price"]}]) for n, b in enumerate(BOOKS[:4])))
    assert [read(rules, fill(layout, BOOKS[4])) for layout in layouts] == [[{"price": "8.10"}]] * 2


@pytest.mark.parametrize(
    ("item", "separator"), [("<a href=/who>{}</a>", ", "), ("{}", "; "), ("<li>{}</li>", ""), ("{}", "<br>")]
)
def test_many_values(item, separator):
    def page(names):
        return f"<h4>By:</h4><ul>{separator.join(map(item.format, names))}</ul><p>Shop</p>"

    rules = learn(
        *((page(names), [{"by": names}]) for names in (["Ann Lee", "Bo"], ["Cy"], ["Di", "Ed", "Flo"]))
    )
    names = ["Gil", "Hal Roe", "Ida", "Jo"]
    assert read(rules, page(names)) == [{"by": names}]


def test_addresses_and_their_parts():
    page = '<base href="/x/"><a href=/>Home</a><a href="item/{0}?a=1&b=2#top">Buy</a><img src="{0}.png">'
    rules = learn(
        *(
            (
                page.format(n),
                [{"url": f"item/{n}?a=1&b=2#top", "image": f"http://shop.test/x/{n}.png", "id": n}],
            )
            for n in ("17", "23")
        )
    )
    assert read(rules, page.format("5")) == [
        {"url": "http://shop.test/x/item/5?a=1&b=2#top", "image": "http://shop.test/x/5.png", "id": "5"}
    ]


def test_value_across_inline_tags():
    rules = learn(("<h1><b>Ann</b> Lee</h1>", [{"name": "Ann Lee"}]), ("<h1>Bo</h1>", [{"name": "Bo"}]))
    assert read(rules, "<h1>Cy <em>van</em> Dam</h1>") == [{"name": "Cy van Dam"}]


def test_linked_data_outlasts_the_layout():
    def page(book, body):
        data = json.dumps(
            {"@graph": [{"@type": "Book", "name": book["title"], "offers": {"sku": book["year"]}}]}
        )
        return f'<script type="application/ld+json">{data}</script>{fill(body, book)}'

    rules = learn(
        *((page(b, "<h1>{title}</h1>"), [{"title": b["title"], "sku": b["year"]}]) for b in BOOKS[:3])
    )
    assert read(rules, page(BOOKS[4], "<p>New</p>")) == [{"title": "Nostromo", "sku": "1904"}]


LISTS = [
    ("<table><tr><th>Title<th>Price<th>Year{}</table>", "<tr><td>{title}<td>{price}<td>{year}", ""),
    ("<h1>All</h1>{}<hr>Shop", "<b>{title}</b> <i>{price}</i> <u>{year}</u><br>", ""),
    ("<h1>All</h1><p>{}</p>", "{title} | {price} | {year}", "<br>"),
    ("<dl>{}</dl>", "<dt>{title}</dt><dd>{price}</dd><dd>{year}</dd>", ""),
]


@pytest.mark.parametrize(("frame", "row", "separator"), LISTS)
def test_lists_keep_blanks_and_repeats(frame, row, separator):
    def page(rows):
        return frame.format(separator.join(fill(row, book) for book in rows))

    rules = learn((page(BOOKS), ends(BOOKS)))
    chance = random.Random(7)
    for size in range(1, 12):
        rows = [
            book | {"price": chance.choice([None, book["price"]])} for book in chance.choices(BOOKS, k=size)
        ]
        assert read(rules, page(rows)) == rows


def test_a_list_is_told_from_menus_like_it():
    def page(names):
        items = "".join(f"<li>{name}</li>" for name in names)
        return f"<ul><li>Home<li>Help</ul><h2>Towns</h2><ul>{items}</ul><ul><li>Terms</ul>"

    rows = [{"town": town} for town in ("Ayr", "Bath", "Cork", "Deal")]
    rules = learn((page(row["town"] for row in rows), ends(rows)), (page(["Rye"]), [{"town": "Rye"}]))
    assert read(rules, page(["Ely", "Hull"])) == [{"town": "Ely"}, {"town": "Hull"}]


def test_headings_over_runs():
    def page(groups):
        return "".join(f"<h2>{kind}</h2><ul><li>{'<li>'.join(names)}</ul>" for kind, names in groups.items())

    def rows(groups):
        return [{"kind": kind, "name": name} for kind, names in groups.items() for name in names]

    marked = {"Fruit": ["fig", "lime", "plum"], "Nuts": ["pecan", "cashew"]}
    other = {"Herbs": ["dill"], "Roots": ["beet", "yam"], "Grain": ["rye"]}
    assert read(learn((page(marked), ends(rows(marked)))), page(other)) == rows(other)


def test_a_missing_value_shows_the_nearest_text():
    with pytest.raises(InputError, match=r'line 2: the title "Hard Tims".*nearest text is "Hard Times"'):
        learning.learn([Example(URL, "<p>Read Hard Times today</p>", [{"title": "Hard Tims"}], "line 2")])


def test_located_values_are_not_confused_with_their_repeats():
    template = "<p>List: <i>{}</i></p><p>Ours: <i>{}</i></p>"
    pages = [PageMarkup(URL, template.format(price, price)) for price in ("5", "6")]
    located = [
        LocatedRecords(page, [{"price": locate(page, price)[1:]}])
        for page, price in zip(pages, "56", strict=True)
    ]
    assert read(induce_located(located), template.format(9, 7)) == [{"price": "7"}]


def test_cotesting_names_the_page_where_directions_disagree():
    template = "<h4>Price:</h4>{}<h4>Stock:</h4>".format
    marks = [Example(URL, template(f"<p>{b['price']}</p>"), [{"price": b["price"]}]) for b in BOOKS[:2]]
    pages = [PageMarkup("plain", template("<p>3</p>")), PageMarkup("sale", template("<p>9</p><p>6</p>"))]
    assert contentions(learning.learn(marks), pages, 5) == [
        ("sale", "price", {"forwards": "9", "backwards": "6"})
    ]


@pytest.mark.parametrize(
    ("weight", "heading", "is_close"), [(2.5, False, True), (1, False, False), (2.5, True, False)]
)
def test_a_near_tie_is_noted_but_not_between_headings(weight, heading, is_close):
    rules = [Landmarks(view="position", anchor=tag, weight=w) for tag, w in (("<h2>", 3), ("<h1>", weight))]
    page = PageMarkup(URL, "<h1>Novels</h1><h2>Poems</h2>")
    found = FieldRules(heading=heading, ensembles=[rules]).read(Extent.whole(page))
    assert (found.value, found.alternatives, found.is_close) == ("Poems", ("Novels",), is_close)


def test_a_field_marked_with_single_values_may_have_many():
    def page(label, names, writer):
        links = ", ".join(f"<a href=/who>{name}</a>" for name in names)
        return f"<h4>{label}:</h4>{links}<h4>Writer:</h4><a href=/who>{writer}</a>"

    marked = [("Ann", "Ann"), ("Bo", "Cy")]
    rules = learn(*((page("Director", [name], writer), [{"by": [name]}]) for name, writer in marked))
    assert read(rules, page("Directors", ["Di", "Ed"], "Flo")) == [{"by": ["Di", "Ed"]}]
