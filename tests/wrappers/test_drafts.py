"""Marks drafted from pages that nobody has marked."""

import json
import random

import pytest

from tucuxi_scrapy.errors import InputError
from tucuxi_scrapy.wrappers.draft.drafting import draft
from tucuxi_scrapy.wrappers.examples import Example
from tucuxi_scrapy.wrappers.page import PageMarkup

WORDS = "Silent Golden Broken Distant Hidden Bitter River Harbour Garden Winter Lantern Orchard".split()  # noqa: SIM905
MENU = "<nav><ul>" + "".join(f'<li><a href="/{word}">{word} books</a>' for word in WORDS) + "</ul></nav>"
CARD = '<li class="card"><h3><a href="{link}">{title}</a></h3><p class="price">{price}</p></li>'


def books(seed, count):
    chance = random.Random(seed)
    return [
        {
            "link": f"http://shop.test/books/{chance.randrange(10**6)}",
            "title": " ".join(chance.sample(WORDS, 3)),
            "price": f"£{chance.randrange(5, 90)}.{chance.randrange(10, 99)}",
            "pages": str(chance.randrange(100, 900)),
        }
        for _ in range(count)
    ]


def cards(shown):
    return f"<ul>{''.join(CARD.format(**book) for book in shown)}</ul>"


def detail(seed):
    book, *others = books(seed, 9)
    linked = json.dumps({"@type": "Book", "isbn": f"978-{seed}"})
    return f"""<script type="application/ld+json">{linked}</script>{MENU}<h1>{book["title"]}</h1>
    <table><tr><th>Price<td>{book["price"]}<tr><th>Pages<td>{book["pages"]}</table>
    <h2>You may also like</h2>{cards(others)}"""


def drafted(*pages, kind=None):
    return draft([Example(f"http://shop.test/{n}", html, []) for n, html in enumerate(pages)], kind)


@pytest.mark.parametrize("seed", [0, 10, 20])
def test_detail_pages_give_their_own_fields_and_not_those_of_other_items(seed):
    wrapper = drafted(*(detail(seed + n) for n in range(3))).wrapper
    [book] = books(seed + 3, 1)
    del book["link"]
    read = wrapper.read(PageMarkup("http://shop.test/3", detail(seed + 3)))
    assert read.records == [book | {"isbn": f"978-{seed + 3}"}]


@pytest.mark.parametrize("seed", [0, 10, 20])
def test_a_list_is_marked_at_its_ends_and_read_whole(seed):
    examples, wrapper, _ = drafted(*(MENU + cards(books(seed + n, 7)) for n in range(2)))
    assert [record["title"] for record in examples[0].records] == [
        books(seed, 7)[n]["title"] for n in (0, 1, 6)
    ]
    read = wrapper.read(PageMarkup("http://shop.test/2", MENU + cards(books(99, 5))))
    assert read.records == [
        {name: book[name] for name in ("link", "title", "price")} for book in books(99, 5)
    ]


def test_a_tables_header_names_its_fields():
    rows = "".join("<tr><td>{title}<td>{price}<td>{pages}".format(**book) for book in books(1, 6))
    head = "<tr><th rowspan=2>Title<th colspan=2>Print<tr><th>Price<th>Pages"
    assert list(drafted(f"<table>{head}{rows}</table>").wrapper.fields) == [
        "title",
        "print_price",
        "print_pages",
    ]


@pytest.mark.parametrize(("html", "kind"), [("", None), ("<frameset>", None), (detail(1), "list")])
def test_a_page_with_nothing_to_read_is_refused(html, kind):
    with pytest.raises(InputError, match="Found no"):
        drafted(html, kind=kind)


def test_learn_takes_the_draft_and_corrections_are_never_replaced(tucuxi):
    (tucuxi.folder / "out").mkdir()
    for n in range(3):
        (tucuxi.folder / f"{n}.html").write_text(detail(n), "utf-8")
    words = ("draft", "0.html", "1.html", "2.html", "-o", "out/marks.jsonl")
    assert "4 fields from 3 detail pages" in tucuxi.run(*words, "--wrapper", "first.json").stdout
    tucuxi.run("learn", "out/marks.jsonl", "-o", "learned.json")
    first, learned = (
        json.loads((tucuxi.folder / name).read_bytes()) for name in ("first.json", "learned.json")
    )
    assert first["rules"] == learned["rules"]
    assert "exists" in tucuxi.refusal(*words)


@pytest.mark.parametrize("pages", [1, 2])
@pytest.mark.parametrize("words", [5, 400])
def test_articles_are_a_list_however_long_and_whatever_their_blog_declares(pages, words):
    def blog(seed):
        posts = (
            f"""<article><header><h2><a href="{book["link"]}">Review: {book["title"]}</a></h2></header>
            <time>{book["pages"]} days ago</time><p>{(book["title"] + " ") * words}</p></article>"""
            for book in books(seed, 10)
        )
        linked = json.dumps({"@type": "Blog", "name": "Reviews"})
        return f'<script type="application/ld+json">{linked}</script>{MENU}<main>{"".join(posts)}</main>'

    wrapper = drafted(*map(blog, range(pages))).wrapper
    read = wrapper.read(PageMarkup("http://shop.test/9", blog(9))).records
    assert [record["title"] for record in read] == [f"Review: {book['title']}" for book in books(9, 10)]


def test_microdata_and_open_graph_in_attributes_are_proposed():
    def product(seed):
        return """<head><meta property="og:description" content="A book of {pages} pages"></head>
        <div itemscope itemtype="https://schema.org/Book"><h1 itemprop="name">{title}</h1>
        <p itemprop="offers" itemscope><meta itemprop="price" content="{price}"></p></div>""".format(
            **books(seed, 1)[0]
        )

    wrapper, [book] = drafted(*map(product, range(3))).wrapper, books(3, 1)
    assert wrapper.read(PageMarkup("http://shop.test/3", product(3))).records == [
        {"name": book["title"], "price": book["price"], "description": f"A book of {book['pages']} pages"}
    ]


@pytest.mark.parametrize(
    "script",
    [
        '<script type="application/ld+json">//<![CDATA[\n{"@graph": [%s]}\n//]]></script>',
        '<script type="Application/LD+JSON; charset=utf-8"><!-- [%s, /* the end */ ] --></script>',
        '<script type="application/json" id="__NEXT_DATA__">{"props": {"book": %s}, "page": "/"}</script>',
    ],
)
def test_what_scripts_declare_is_proposed_and_read(script):
    def product(n):
        book = f'{{"@type": "Book", "isbn": "978-{n}", "price": 1{n}.50, "tags": ["a{n}", "b{n}"]}}'
        return f"{script % book}<h1>{WORDS[n]}</h1>"

    wrapper = drafted(*map(product, range(3))).wrapper
    assert wrapper.read(PageMarkup("http://shop.test/3", product(3))).records == [
        {"title": WORDS[3], "isbn": "978-3", "price": "13.50", "tags": ["a3", "b3"]}
    ]


PROSE = "is a book that takes its time, and asks the same of whoever reads it. " * 3
POSTS = {
    "each in a box, with a footer": """<div class=box><article><h2 class=entry-title>{title}</h2>
        <img src=/{n}.png><div class=entry-content><p>{summary}</p></div>
        <footer class=entry-footer>Date: {date} | Author: {author}</footer>
        <a class=entry-link href={link}></a></article></div>""",
    "whole posts": """<div class=post><h2><a href={link}>{title}</a></h2>
        <p class=postmeta><a href=/2020/{n}>{date}</a> by <a href=/people/{n}>{author}</a></p>
        <div class=text><p>{summary}</p><h3>On {n}</h3>
        <p><a href=/else/{n}>See {n}</a><img src=/{n}.png></div></div>""",
    "cards": """<div class=section-post><a href={link}><div style="background: url('/{n}.png')"></div></a>
        <div class=section-post-title><a href={link}>{title}</a></div><span class=margin-top>{date}</span>
        <div class=section-post-excerpt>{summary}</div><span class=byline>By {author}</span></div>""",
}


@pytest.mark.parametrize("design", POSTS)
def test_posts_have_plain_fields_and_no_others(design):
    def posts(start):
        return [
            {"title": book["title"], "link": book["link"], "summary": f"{book['title']} {PROSE}".strip()}
            | {"date": f"{n} May 2020", "author": f"Ann {WORDS[n % 5]}", "image": f"http://shop.test/{n}.png"}
            for n, book in enumerate(books(start, 6), start)
        ]

    def blog(start):
        return MENU + "".join(POSTS[design].format(n=n, **post) for n, post in enumerate(posts(start), start))

    wrapper = drafted(blog(1), blog(7)).wrapper
    assert wrapper.read(PageMarkup("http://shop.test/2", blog(13))).records == posts(13)


def test_a_price_is_one_value_though_its_sign_stands_apart():
    card = "<li><h2>{}</h2><span class=price><bdi><span class=symbol>$</span>{}.00</bdi></span>"
    [example] = drafted("".join(card.format(word, n) for n, word in enumerate(WORDS))).examples
    assert example.records[1] == {"title": WORDS[1], "price": "$1.00"}


def test_a_post_beside_other_articles_is_no_list():
    def post(seed):
        own, *others = books(seed, 4)
        more = "".join("<article><h2><a href={link}>{title}</a></h2></article>".format(**b) for b in others)
        story = f"<h1><a href={own['link']}>{own['title']}</a></h1><p>{own['title']} {PROSE}"
        return f"<main><article>{story}</article></main><div>{more}</div>"

    assert not drafted(*map(post, range(3))).wrapper.rules.is_list


def post(n):
    return f"""<title>{WORDS[n]} days</title><article><h1>{WORDS[n]} days</h1>
    <div><time>May {n + 1}, 2020</time>
    <p>Ann Lee</p><p>{n + 2} min read</p></div>
    <h2 id="what-s-{WORDS[n].lower()}">What's {WORDS[n]}</h2><p>{WORDS[n + 1]}.</p>
    <h2 id="hurdle-{n}">Hurdle {n}</h2><p>{WORDS[n + 2]}.</p></article>
    <h3><a href="/j">Japan: the north</a></h3>"""


@pytest.mark.parametrize("count", [1, 3])
def test_a_post_gives_its_byline_and_no_headings(count):
    [record] = drafted(*map(post, range(count))).examples[0].records
    assert record == {
        "title": "Silent days",
        "date": "May 1, 2020",
        "author": "Ann Lee",
        "reading_time": "2 min read",
    }


def article(number, body):
    return f"<h1>{WORDS[number]} notes</h1><p>Level: {number + 2}</p>{body}"


def test_code_is_no_field_and_no_label():
    def cell(word):
        code = f"<span>import</span> <span>{word}</span>\n<span>size: {len(word)}</span>"
        return f"<div>In [1]:</div><div><pre>{code}</pre></div><p>That loads {word}.</p>"

    wrapper = drafted(*(article(n, cell(WORDS[n + 5])) for n in range(3))).wrapper
    assert set(wrapper.fields) == {"title", "level"}


def test_a_function_word_is_no_label_but_a_caption_may_be_a_common_word():
    def body(one, other):
        prose = f"<p>The <i>{one} path</i> and <i>{other} road</i></p>"
        return f"{prose}<div><b>Name</b> <span>{other}</span></div><p>From: {one}</p>"

    wrapper = drafted(*(article(n, body(*WORDS[n + 4 : n + 6])) for n in range(3))).wrapper
    assert set(wrapper.fields) == {"title", "level", "name", "from"}
