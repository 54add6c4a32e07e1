import re

import pytest
from shop import ABOUT, BOOKS, INDEX, book_wrapper, framed, old, pages, rebuilt, url, with_total

from tucuxi_scrapy.wrappers.examples import Example
from tucuxi_scrapy.wrappers.learn.learning import learn
from tucuxi_scrapy.wrappers.page import PageMarkup
from tucuxi_scrapy.wrappers.repair.repairing import repair
from tucuxi_scrapy.wrappers.wrapper import Wrapper

DEARER = [book | {"price": f"${40 + n}.50"} for n, book in enumerate(BOOKS)]


@pytest.fixture(scope="module")
def wrapper():
    return book_wrapper()


def read(wrapper, pages):
    return [record for page in pages for record in wrapper.read(page).records]


@pytest.mark.parametrize("seen", [slice(None), slice(3, None), slice(0, 2)], ids=["all", "unmarked", "few"])
def test_a_rebuilt_site_is_read_again(wrapper, seen):
    new = pages(rebuilt, DEARER)
    assert all(wrapper.read(page).needs_repair for page in new)
    repaired = repair(wrapper, [*new[seen], ABOUT, INDEX])
    assert read(repaired.wrapper, [*new, ABOUT, INDEX]) == DEARER
    assert repaired.changes
    assert not repaired.asks


def test_a_field_that_is_gone_is_asked_for_and_not_guessed(wrapper):
    books = [book | {"price": None} for book in BOOKS]
    repaired = repair(wrapper, pages(rebuilt, books))
    assert read(repaired.wrapper, pages(rebuilt, books)) == books
    assert [ask.text.split()[0] for ask in repaired.asks] == ["price"]


def test_a_repair_does_not_settle_what_the_marks_left_open():
    marks = [
        Example(url(n), with_total(book), [{"price": book["price"]}]) for n, book in enumerate(BOOKS[:3])
    ]
    new = [
        PageMarkup(url(n), re.sub(r"<(/?)\w+[^>]*>", r"<\1section>", with_total(book, "$99.95" * (n > 5))))
        for n, book in enumerate(BOOKS)
    ]
    repaired = repair(learn(marks), new).wrapper
    assert [record["price"] for record in read(repaired, new)] == [b["price"] for b in BOOKS[:6]] + [None] * 2


def test_old_and_new_pages_are_read_side_by_side(wrapper):
    mixed = [*pages(old)[:4], *pages(rebuilt)[4:]]
    assert read(repair(wrapper, mixed).wrapper, mixed) == BOOKS


def test_a_wrapper_that_fits_is_left_alone(wrapper):
    assert repair(wrapper, [*pages(old), ABOUT, INDEX]) == (wrapper, [], [])


def listed(books):
    return [{name: book[name] for name in ("title", "price", "weight")} for book in books]


def cards(number, card, books):
    return PageMarkup(
        f"http://shop.test/?page={number}", f"<ol>{''.join(card.format(**book) for book in books)}</ol>"
    )


@pytest.fixture(scope="module")
def table():
    """A wrapper of a list, and its page."""
    url, rows = "http://shop.test/?page=1", listed(BOOKS)
    cells = "".join(
        "<tr><td>{title}</td><td>{price}</td><td>{weight}</td></tr>".format(**row) for row in rows
    )
    html = framed(f"<table><tr><th>Title</th><th>Price</th><th>Weight</th></tr>{cells}</table>")
    return learn([Example(url, html, [*rows[:2], rows[-1]])]), PageMarkup(url, html)


def test_a_table_that_became_cards_is_read_again(table):
    new = [cards(2, "<li><span>weight: {weight}</span><h2>{title}</h2><em>{price}</em></li>", DEARER[::-1])]
    assert read(repair(table[0], new).wrapper, new) == listed(DEARER[::-1])


def test_a_list_that_changes_during_a_crawl_is_read_in_both_designs(table):
    wrapper, old_page = table
    card = "<li><p>Title: <b>{title}</b></p><p>Weight: <i>{weight}</i></p><p>Price: <em>{price}</em></p></li>"
    mixed = [old_page, cards(2, card, DEARER)]
    repaired = Wrapper.from_json(repair(wrapper, mixed).wrapper.to_json(), "books.json")
    assert read(repaired, mixed) == listed(BOOKS + DEARER)


def test_a_like_list_of_other_things_is_not_taken_for_a_new_design(table):
    wrapper, old_page = table
    parcels = [{"size": f"Parcel {name}", "n": n} for n, name in enumerate(["One", "Two", "Six", "Ten"], 1)]
    mixed = [old_page, cards(2, "<li><h2>{size}</h2><em>${n}.50</em><i>{n}00 g</i></li>", parcels)]
    assert read(repair(wrapper, mixed).wrapper, mixed) == listed(BOOKS)
