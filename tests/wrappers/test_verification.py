import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from shop import ABOUT, BOOKS, INDEX, book_wrapper, old, pages, rebuilt, url, with_total

from tucuxi_scrapy.errors import InputError
from tucuxi_scrapy.wrappers.examples import Example
from tucuxi_scrapy.wrappers.labels import texts_after
from tucuxi_scrapy.wrappers.learn.learning import learn
from tucuxi_scrapy.wrappers.marks.cotesting import contentions
from tucuxi_scrapy.wrappers.page import PageMarkup
from tucuxi_scrapy.wrappers.patterns import Patterns
from tucuxi_scrapy.wrappers.repair.checking import check
from tucuxi_scrapy.wrappers.voting import VoteResult
from tucuxi_scrapy.wrappers.wrapper import Wrapper


@pytest.fixture(scope="module")
def wrapper():
    return Wrapper.from_json(book_wrapper().to_json(), "books.json")


def test_patterns_keep_what_chance_does_not_explain():
    patterns = Patterns.learn(["New York", "New Haven", "New Delhi", "New Bern"])
    assert patterns.starts == [["new", "<Word>", "<edge>"]]
    assert patterns.fit("New Ulm") > patterns.fit("Old Ulm") > patterns.fit("12 km")


@settings(max_examples=60)
@given(st.lists(st.text(min_size=1).filter(str.strip), min_size=1, max_size=8), st.text())
def test_no_known_value_is_a_mismatch(values, other):
    patterns = Patterns.learn(values)
    assert not any(map(patterns.mismatch, values))
    assert 0 <= patterns.fit(other) <= 1


def test_right_values_pass_however_unusual(wrapper):
    odd = {"title": "1984", "authors": ["anon."], "price": "from 1.200 kr", "weight": "2 kg (boxed)"}
    extractions = [wrapper.read(page) for page in pages(old, [*BOOKS, odd])]
    assert [extraction.records for extraction in extractions] == [[book] for book in [*BOOKS, odd]]
    assert not any(extraction.needs_repair for extraction in extractions)


def test_a_gross_mismatch_is_withheld_with_its_reason(wrapper):
    extraction = wrapper.read(PageMarkup(url(9), old(BOOKS[4] | {"price": "Add to basket"})))
    assert extraction.records == [BOOKS[4] | {"price": None}]
    assert "no digit" in extraction.doubts[0]["price"]


def test_a_neighbour_never_stands_in_for_a_missing_value(wrapper):
    html = old(BOOKS[4]).replace(f"<tr><td>Price:</td><td>{BOOKS[4]['price']}</td></tr>", "")
    assert wrapper.read(PageMarkup(url(4), html)).records == [BOOKS[4] | {"price": None}]


def test_places_that_the_marks_did_not_tell_apart_are_withheld_where_they_differ():
    marks = [
        Example(url(n), with_total(book), [{"price": book["price"]}]) for n, book in enumerate(BOOKS[:3])
    ]
    unsure, dearer = learn(marks), PageMarkup(url(5), with_total(BOOKS[5], "$99.95"))
    assert unsure.confidence()["price"] <= 0.5
    assert unsure.read(PageMarkup(url(4), with_total(BOOKS[4]))).records == [{"price": BOOKS[4]["price"]}]
    extraction = unsure.read(dearer)
    assert extraction.records == [{"price": None}]
    assert extraction.doubts == [{"price": 'could be "$26.45" or "$99.95"; mark this page'}]
    [contention] = contentions(unsure, [*pages(with_total), dearer], 5)
    assert contention == (url(5), "price", {"here": "$26.45", "elsewhere": "$99.95"})

    taught = learn([*marks, Example(url(6), with_total(BOOKS[6], "$80.10"), [{"price": "$80.10"}])])
    assert taught.read(dearer).records == [{"price": "$99.95"}]


@pytest.mark.parametrize(
    "html",
    [
        "<p>TAX &amp; fees: $5</p>",
        "<dt>Tax (fees)<dd><b>$5</b>",
        "<p><b>Tax, fees</b>: $5<p>Tax fees are due",
    ],
)
def test_a_label_is_followed_to_its_value_however_it_is_written(html):
    assert texts_after(PageMarkup(url(0), html), "tax fees") == ["$5"]


@pytest.mark.parametrize("page", [ABOUT, INDEX])
def test_other_kinds_of_page_give_no_records(wrapper, page):
    extraction = wrapper.read(page)
    assert (extraction.records, extraction.is_of_page_type) == ([], False)


def test_a_page_that_drops_its_only_label_keeps_its_other_fields():
    def book(title, author, price):
        offer = price and f"<p>Price: <b>{price}</b></p>"
        return f"<h1>{title}</h1><ul><li><i class=by>{author}</i></li></ul><div><hr></div>{offer}"

    record = {"title": "Heron", "author": "Ann Lee", "price": "£3.50"}
    wrapper = learn([Example("http://a.test/books/1", book(**record), [record])])
    html = book("Egret", "Bo Day", "")
    assert wrapper.read(PageMarkup("http://a.test/books/2", html)).records == [
        {"title": "Egret", "author": "Bo Day", "price": None}
    ]
    assert wrapper.read(PageMarkup("http://a.test/about", html)).records == []

    lean = learn([Example("http://a.test/books/1", book(**record), [{"title": "Heron", "price": "£3.50"}])])
    assert lean.read(PageMarkup("http://a.test/books/2", html)).records == [{"title": "Egret", "price": None}]
    assert lean.read(PageMarkup("http://a.test/books/about", html)).records == []


def test_experience_widens_the_patterns(wrapper):
    wider = wrapper.with_verified_values([{"weight": "2 kg"}, {"weight": "3 kg"}])
    assert wider.profiles["weight"].patterns.fit("4 kg") > wrapper.profiles["weight"].patterns.fit("4 kg")


def test_check_tells_a_changed_site_from_other_pages(wrapper):
    assert check(wrapper, [*pages(old), ABOUT, INDEX]) == []
    assert check(wrapper, pages(rebuilt))
    [problem] = check(wrapper, pages(old, [book | {"price": "Log in"} for book in BOOKS]))
    assert problem.startswith("price fails in 8 of 8")


def test_a_damaged_or_later_file_is_refused(wrapper):
    data = json.loads(wrapper.to_json())
    for text in ["", "[]", "{}", wrapper.to_json()[:-30], json.dumps(data | {"profiles": {}})]:
        with pytest.raises(InputError, match="damaged"):
            Wrapper.from_json(text, "books.json")
    with pytest.raises(InputError, match="later format"):
        Wrapper.from_json(json.dumps(data | {"format": 4}), "books.json")


def test_an_optional_blank_between_two_readings_is_doubted():
    def item(*images):
        return (
            f"<h1>Lamp {len(images)}</h1><div>{''.join(f'<p><img src=/{n}.png></p>' for n in images)}</div>"
        )

    marks = [(["a"], "http://a.test/a.png"), (["b"], "http://a.test/b.png"), ([], None)]
    wrapper = learn(
        [
            Example(f"http://a.test/{n}", item(*images), [{"name": f"Lamp {len(images)}", "image": image}])
            for n, (images, image) in enumerate(marks)
        ]
    )
    page = PageMarkup("http://a.test/4", item())
    assert wrapper.read(page).doubts == [{}]
    split = VoteResult(alternatives=("http://a.test/c.png", "http://a.test/d.png"))
    assert wrapper._doubt("image", {"image": split}, page, has_label=False) == "the rules disagree"
