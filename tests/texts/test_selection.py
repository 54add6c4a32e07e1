"""Which blocks of a page are its content."""

import random

import numpy as np
import pytest
from harness import Reply

from tucuxi_scrapy.texts.blocks import blocks_of
from tucuxi_scrapy.texts.extraction import main_text, titled_markdown
from tucuxi_scrapy.texts.features import BlockFeatures
from tucuxi_scrapy.texts.selection import chosen
from tucuxi_scrapy.texts.template import TemplateSample, template_of, without_template
from tucuxi_scrapy.texts.tree import visible_tree
from tucuxi_scrapy.web.formats.reading import File
from tucuxi_scrapy.web.html.page import parse_html
from tucuxi_scrapy.web.http.content import Content

WORDS = "the heron and its young wait in a wet marsh for fish that swim past reeds at low tide".split()  # noqa: SIM905
MENU = "<nav>" + "".join(f'<a href="/{word}">Menu {word}</a> ' for word in WORDS) + "</nav>"
FOOTER = "<footer><p>Copyright 2024 The Marsh Trust. All rights reserved.</p></footer>"


def prose(seed, words=60):
    return " ".join(random.Random(seed).choices(WORDS, k=words)).capitalize() + "."


def texts_of(body):
    html = f"<title>The Marsh Trust</title>{MENU}{body}{FOOTER}"
    return [paragraph.text for paragraph in main_text("http://a.test/", html).paragraphs]


@pytest.mark.parametrize("seed", range(20))
@pytest.mark.parametrize("box", ["main", "div role=main", "div id=content"])
def test_no_section_is_lost_however_short_it_is_beside_the_others(seed, box):
    chance, parts, wanted = random.Random(seed), [], []
    for number in range(chance.randint(2, 5)):
        paragraphs = [
            prose(chance.random(), chance.randint(14, 90)) for _ in range(chance.choice([1, 1, 3, 30]))
        ]
        parts.append(f"<section><h2>Part {number}</h2><p>{'<p>'.join(paragraphs)}</section>")
        wanted += [f"Part {number}", *paragraphs]
    found = texts_of(f"<{box}><h1>Wading</h1>{''.join(parts)}</{box.split()[0]}>")
    assert [text for text in found if text != "Wading"] == wanted


def test_a_products_name_and_price_stay_beside_its_prose():
    found = texts_of(
        f"<main><div><h1>Waders</h1><b>€59</b></div><div><p>{prose(1)}<p>{prose(2)}</div></main>"
    )
    assert found == ["Waders", "€59", prose(1), prose(2)]


def test_a_table_of_links_and_a_footnote_stay():
    rows = "".join(f'<tr><td><a href="/{word}">{word}</a><td>{len(word)}' for word in WORDS)
    note = f'<aside class="footnote"><p>{prose(3, 20)}</p></aside>'
    found = texts_of(
        f"<div><p>{prose(1)}</p><table><colgroup><col><col><col></colgroup><tr><th>Word<th>Letters{rows}</table>{note}</div>"
    )
    assert [len(text.splitlines()) for text in found] == [1, len(WORDS) + 1, 1]


@pytest.mark.parametrize("box", ["main", "div"])
def test_a_list_of_links_stays_under_its_heading(box):
    items = "".join(f'<li><a href="http://b.test/{n}">Problem {n}</a>' for n in range(25))
    found = texts_of(
        f"<{box}><h1>Wading</h1><p>{prose(1)}<p>{prose(2)}<h2>Practice</h2><ul>{items}</ul></{box}>"
    )
    assert found[-2:] == ["Practice", "\n".join(f"Problem {n}" for n in range(25))]


@pytest.mark.parametrize(
    ("html", "text"),
    [
        ('<div class="katex-enabled"><p>Half is <math><mi>x</mi></math>.</div>', "Half is $x$."),
        ('<p>It is <span data-formula="=A1^2">49</span>.', "It is 49."),
        (r"<p>Write \(ab\) to group.", r"Write \(ab\) to group."),
        ('<p>See <a data-toggle="tab" href="#b">it</a> first.</p><div id=b>Keys.</div>', "See it first."),
        ('<p>Prix: <span class="prix ttc">12 €</span>', "Prix: 12 €"),
    ],
)
def test_text_is_not_taken_for_a_formula_a_tab_or_a_tooltip(html, text):
    assert text in texts_of(f"<main><p>{prose(1)}</p>{html}<p>{prose(2)}</main>")


def test_a_markdown_file_keeps_its_formulas():
    content = Content(b"", "utf-8", b"So \\(a_1 + b\\):\n$$\nx^2\n=\n- c\n$$\n", False)
    assert (
        titled_markdown(File("http://a.test/", content, "text/markdown")) == "So $a_1 + b$:\n\n$$x^2 = - c$$"
    )


def test_markdown_that_stands_alone_begins_with_a_title():
    html = f"<title>Herons</title><p>{prose(1)}".encode()
    file = File("http://a.test/", Content(b"", "utf-8", html, True), "text/html")
    assert titled_markdown(file) == f"# Herons\n\n{prose(1)}"


def test_a_figure_that_most_pages_share_stays_among_their_own_text():
    shared = "The wardens have counted 12 pairs here, as of the latest survey of the marsh."
    htmls = [f"<title>{n}</title><main><p>{shared}<div><p>{prose(n)}</div></main>" for n in range(5)]
    template = template_of(TemplateSample.of(parse_html("http://a.test/", html)) for html in htmls)
    assert template
    assert main_text("http://a.test/", htmls[0], template).text == f"{shared}\n\n{prose(0)}"


def test_what_most_of_a_hosts_pages_have_is_left_out_but_labels_and_versions_are_not(web, tucuxi):
    appeal = "Our wardens work all year, and they can go on only if readers like you give what they can."

    def page(number):
        own = f"<p>{prose(number)}<h2>Habits</h2><p>Returns:<p>{prose(-number - 1)}"
        own += f"<table><tr><th>Eggs<td>{number}<tr><th>Flies<td>Yes</table><pre>watch it</pre>"
        return Reply(f"<title>Bird {number}</title><main><h1>Bird {number}</h1>{own}<p>{appeal}</main>")

    web.pages = {f"http://a.test/{number}": page(number) for number in range(5)}
    web.pages |= {
        f"http://b.test/v{n}/bird": Reply(page(1).body.replace("</title>", f" v{n}</title>"))
        for n in range(5)
    }
    tucuxi.crawl(" ".join(web.pages), spider="plain")
    texts = {row["url"]: row["text"].split("\n\n") for row in tucuxi.export("texts")}
    own = ["Bird 1", prose(1), "Habits", "Returns:", prose(-2), "Eggs | 1\nFlies | Yes", "watch it"]
    assert (texts["http://a.test/1"], texts["http://b.test/v1/bird"]) == (own, [*own, appeal])


def test_a_heading_stays_though_the_menu_of_every_page_repeats_it(web, tucuxi):
    names = ["Herons", "Egrets", "Bitterns", "Storks", "Cranes"]
    menu = "".join(f'<li><a href="/{name}">{name}</a>' for name in names)
    for name in names:
        own = f"<h1>{name}</h1><h2>Overview</h2><p>{prose(name)}"
        web.pages[f"http://a.test/{name}"] = Reply(f"<nav><ul>{menu}</ul></nav><main>{own}</main>")
    tucuxi.crawl(" ".join(web.pages), spider="plain")
    assert {tuple(row["headings"]) for row in tucuxi.export("chunks")} == {(n, "Overview") for n in names}


def chosen_beside_prose(html):
    """The other blocks that stay, where the model is sure of prose and code and doubts all else."""
    page = parse_html("http://a.test/", f"{MENU}<p>{prose(1)}</p>{html}<p>{prose(2)}</p>{FOOTER}")
    blocks = blocks_of(visible_tree(page.tree))
    is_sure = np.array([block.size > 100 or block.element.tag == "pre" for block in blocks])
    kept = chosen(BlockFeatures(page, blocks), np.where(is_sure, 0.99, 0.01))
    return [block.text for block, stays in zip(blocks, kept & ~is_sure, strict=True) if stays]


@pytest.mark.parametrize(
    ("html", "texts"),
    [
        ("<div><div>Output</div><div><pre>3 herons</pre></div></div>", ["Output"]),
        ("<div><div>sh <button>Copy</button></div><pre>count</pre></div>", []),
        ("<div>Sponsored</div><pre>count</pre>", []),
        (
            f"<div class=warning><p>{prose(3)}<div><div><button role=tab>Maps</button></div>"
            '<div role=tabpanel><ul><li><a href="/by">Licence</a></ul></div></div></div>',
            ["Warning", "Maps", "Licence"],
        ),
        (f'<blockquote><p>{prose(3)}<ul><li><a href="/by">Licence</a></ul></blockquote>', ["Licence"]),
    ],
)
def test_code_keeps_its_title_and_a_note_its_links(html, texts):
    assert chosen_beside_prose(html) == texts


@pytest.mark.parametrize(
    ("above", "stays"),
    [
        ('<nav><ul><li><a href="/">Birds</a><li>Grey herons</ul></nav>', False),
        ('<div class="breadcrumbs"><a href="/">Birds</a> Herons</div>', False),
        ("<p>Field guide &gt;&gt; Waders &gt;&gt; Grey herons</p>", False),
        ('<div><a role=button href="/edit">Edit this page</a></div>', False),
        ("<p>This guide is out of date if version &gt; 2</p>", True),
    ],
)
def test_breadcrumbs_and_buttons_are_left_out_whatever_the_model_says(above, stays):
    page = parse_html("http://a.test/", f"<main>{above}<h1>Grey herons</h1><p>{prose(1)}</main>")
    blocks = blocks_of(visible_tree(page.tree))
    kept = chosen(BlockFeatures(page, blocks), np.ones(len(blocks)))
    assert kept.tolist() == [stays] * (len(blocks) - 2) + [True, True]


def test_a_link_that_most_pages_have_is_no_label():
    edit = '<p><a href="/edit">Edit this page</a>'
    htmls = [f"<main><h1>Bird {n}</h1>{edit}<p>Returns:<p>{prose(n)}</main>" for n in range(5)]
    pages = [parse_html("http://a.test/", html) for html in htmls]
    kept = without_template(
        blocks_of(visible_tree(pages[0].tree)), template_of(map(TemplateSample.of, pages))
    )
    assert [block.text for block in kept] == ["Bird 0", "Returns:", prose(0)]


def test_a_page_with_no_heading_loses_its_breadcrumbs_too():
    page = parse_html("http://a.test/", f"<main><nav><ul><li>Grey herons</ul></nav><p>{prose(1)}</main>")
    features = BlockFeatures(page, blocks_of(visible_tree(page.tree)))
    assert chosen(features, np.ones(2)).tolist() == [False, True]
