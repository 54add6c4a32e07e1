"""Pages of other kinds that show records as the marked pages do."""

import pytest
from shop import PEOPLE, TITLES, framed

from tucuxi_scrapy.wrappers.examples import Example
from tucuxi_scrapy.wrappers.learn.learning import learn
from tucuxi_scrapy.wrappers.page import PageMarkup
from tucuxi_scrapy.wrappers.repair.repairing import repair

POSTS = [
    {"title": title, "date": f"{11 + n} May 202{n}", "author": PEOPLE[n % 4]}
    for n, title in enumerate(TITLES)
]


def blog_page(address, posts, name="single"):
    entries = "".join(
        f"""<div class="{name}"><h2>{post["title"]}</h2><p class="meta"><time>{post["date"]}</time>
        by <a href="/a">{post["author"]}</a>, filed under <a href="/c">Comics</a></p></div>"""
        for post in posts
    )
    return PageMarkup(f"http://blog.test{address}", framed(f"<main>{entries}</main>"))


OWN = [blog_page(f"/blog/202{n}/05/{post['title'][-3:]}/", [post]) for n, post in enumerate(POSTS)]


@pytest.fixture(scope="module")
def wrapper():
    return learn([Example(page.url, page.markup, [post]) for page, post in zip(OWN[:3], POSTS, strict=False)])


@pytest.mark.parametrize(
    ("address", "name"), [("/tags/may/", "single"), ("/tags/may/", "entry"), ("/blog/page/2/", "entry")]
)
def test_an_index_gives_no_record_and_starts_no_repair(wrapper, address, name):
    index = blog_page(address, POSTS, name)
    extraction = wrapper.read(index)
    assert (extraction.records, extraction.needs_repair) == ([], False)
    assert repair(wrapper, [index]) == (wrapper, [], [])


@pytest.mark.parametrize(
    "page", [blog_page("/tags/rare/", POSTS[4:5], "entry"), blog_page("/blog/page/2/", POSTS)]
)
def test_a_page_of_unsure_kind_gives_only_doubts(wrapper, page):
    extraction = wrapper.read(page)
    assert extraction.records == [dict.fromkeys(POSTS[0])]
    assert "another kind" in extraction.doubts[0]["title"]
    assert not extraction.needs_repair
    assert repair(wrapper, [page]) == (wrapper, [], [])


@pytest.mark.parametrize(("address", "name"), [("/drafts/new/", "single"), ("/blog/new/", "pinned")])
def test_another_address_or_layout_alone_is_no_reason_for_doubt(wrapper, address, name):
    assert wrapper.read(blog_page(address, POSTS[5:6], name)).records == POSTS[5:6]


@pytest.mark.parametrize(
    ("address", "is_alike"),
    [
        ("/blog/1999/12/other-words/", True),
        ("/blog/1999/12/", False),
        ("/blog/1999/12/index.html", False),
        ("/blog/1999/12/page/2/", False),
        ("/news/1999/12/other-words/", False),
    ],
)
def test_a_dated_address_is_alike_whatever_words_follow_its_date(wrapper, address, is_alike):
    assert wrapper.kind.is_numbered_alike(blog_page(address, [])) == is_alike


def test_a_label_without_its_value_does_not_vouch_for_the_next_one(wrapper):
    html = OWN[5].markup.replace(f'<a href="/a">{POSTS[5]["author"]}</a>', "")
    assert wrapper.read(PageMarkup(OWN[5].url, html)).records == [POSTS[5] | {"author": None}]
