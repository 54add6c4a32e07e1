"""Listings and content, told apart by the page alone."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tucuxi_scrapy.web.html.page import parse_html
from tucuxi_scrapy.web.html.page_kinds import kind_of_page

SENTENCE = "The heron waits in the reeds for a fish, and its nest is high in the trees. "
MENU = "".join(f'<li><a href="/menu/{n}">Section {n}</a></li>' for n in range(12))


def kind(body):
    html = f"<title>Herons | Marsh</title><nav><ul>{MENU}</ul></nav><h1>Herons</h1>{body}"
    return kind_of_page(parse_html("http://a.test/here/", html))


def series(template, count=6):
    return "".join(
        template.format(
            n=n, link=f'<a href="/posts/{n}">Where the herons went in week {n}</a>', text=SENTENCE
        )
        for n in range(count)
    )


def prose(sentences):
    return f"<p>{SENTENCE * sentences}</p>"


TEASERS = series("<article><h2>{link}</h2><p>{text}{text}</p><time>1 May 2024</time></article>")
CONTENTS = f"<ul>{series('<li>{link}</li>', 15)}</ul>"
LISTINGS = {
    "teasers": TEASERS,
    "one teaser": series("<article><h2>{link}</h2><p>{text}{text}</p></article>", 1),
    "teasers without elements round them": series("<h3>{link}</h3><p>{text}{text}</p>"),
    "whole posts": series("<div><h2>{link}</h2>" + prose(30) + "</div>"),
    "links round cards": series('<a href="/p/{n}"><h3>Week {n}</h3><p>{text}</p></a>'),
    "empty links over cards": series('<div><h2>Week {n}</h2><p>{text}</p><a href="/p/{n}"></a></div>'),
    "an archive": f"<ul>{series('<li>2024-05-0{n} {link}</li>')}</ul>",
    "a table of contents": f"<p>In this chapter:</p>{CONTENTS}",
    "an index": series('<h2>{n}</h2><ul><li><a href="/a#{n}">egret</a><li><a href="/b#{n}">ibis</a></ul>', 9),
    "names with descriptions": f"<table>{series('<tr><td><a href=/m/{n}>m{n}</a><td>{text}')}</table>",
    "Japanese teasers": series(
        '<div><h2><a href="/{n}">サギの巣作り {n}</a></h2><p>木の上に巣を作る。</p></div>'
    ),
}
CONTENT = {
    "nothing": "",
    "a short page": "<p>Closed on Mondays.</p>",
    "a short page between its neighbours": prose(1) + "<p><a href=/1>Back</a></p><p><a href=/3>Next</a></p>",
    "a chapter's introduction": prose(3) + prose(3) + CONTENTS,
    "a post with related ones": prose(3) + prose(4) + TEASERS,
    "an article with many links": series("<p>{link} {text}{text} {link} {text}{text}</p>", 20),
    "figures": f"<table>{series('<tr><td><a href=/c/{n}>Country</a><td>1,234,56{n}', 40)}</table>",
    "facts": f"<table>{series('<tr><td><a href=/c/{n}>Egret</a><td>white all over<td>{text}', 40)}</table>",
    "a list of facts": f"<ul>{series('<li><a href=/c/{n}>Heron</a>: 98 cm, 1,020 to 2,070 g', 30)}</ul>",
    "a poem": series("<p>The heron stands in line {n}</p>", 30)
    + "<p><a href=/1>Back</a><p><a href=/3>On</a>",
    "a thread": series("<div><h4><a href=/users/{n}>birder{n}</a></h4><p>{text}{text}{text}</p></div>"),
    "posts with permalinks": series(
        '<div><h3><a href="/t?p={n}#p{n}">Re: a nest in May</a></h3>{text}</div>'
    ),
    "references": series('<p><a href="http://b.test/{n}">A paper on herons, number {n}</a></p>'),
    "a title that links to the post": '<h2><a href="/?p=1">Herons | Marsh</a></h2>' + prose(2),
}


@pytest.mark.parametrize("name", LISTINGS)
def test_a_page_that_mainly_leads_to_others_is_a_listing(name):
    assert kind(LISTINGS[name]) == "listing"


@pytest.mark.parametrize("name", CONTENT)
def test_a_page_with_something_of_its_own_is_content(name):
    assert kind(CONTENT[name]) == "content"


TAGS = [
    "<div>",
    "</div>",
    "<main>",
    "<nav>",
    "</nav>",
    "<h1>",
    "<h2>",
    "</h2>",
    "<li>",
    "<dt>",
    "<dd>",
    "</a>",
]
LINKS = [
    "<a href=/a>",
    "<a href=/b></a>",
    "<a href=/c>Where the herons went</a>",
    "<table><tr><td>",
    "Herons",
]


@given(st.lists(st.sampled_from([*TAGS, *LINKS, SENTENCE]), max_size=30))
def test_any_markup_has_a_kind_and_real_prose_before_it_makes_it_content(pieces):
    assert kind("".join(pieces)) in ("content", "listing")
    assert kind(prose(15) + "".join(piece for piece in pieces if piece != "<main>")) == "content"


def test_a_page_that_opens_with_long_prose_is_content_without_its_layout():
    page = parse_html("http://a.test/here/", f'<h1><a href="/">Marsh</a></h1>{prose(4) * 8}{TEASERS}')
    assert (kind_of_page(page), "layout" in vars(page)) == ("content", False)


NOTICE = prose(8) * 6
AROUND_A_LISTING = {
    "a notice before the main part": f"<div>{NOTICE}</div><main>{TEASERS}</main>",
    "a hidden notice": f"<div hidden>{NOTICE}</div>{TEASERS}",
    "a sidebar": f"<aside>{NOTICE}</aside>{TEASERS}",
    "a footer": f"<ul>{series('<li>{link} {text}', 30)}</ul><footer>{NOTICE}</footer>",
    "its own paragraphs": series("<p>{link} {text}{text}<a href=/posts/{n}>Read on about week {n}</a>", 30),
}


@pytest.mark.parametrize("name", AROUND_A_LISTING)
def test_long_paragraphs_that_are_no_introduction_leave_a_listing_one(name):
    assert kind(AROUND_A_LISTING[name]) == "listing"
