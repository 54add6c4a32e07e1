import shutil
from html import escape

import pytest
from harness import Reply
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from playwright.sync_api import sync_playwright

from tucuxi_scrapy.texts.chunks import chunks_of
from tucuxi_scrapy.texts.extraction import main_text, text_of_file
from tucuxi_scrapy.texts.inline import InlineReader
from tucuxi_scrapy.texts.model import MainText
from tucuxi_scrapy.texts.structure import StructureReader
from tucuxi_scrapy.texts.tree import visible_tree
from tucuxi_scrapy.texts.writing import paragraph_of
from tucuxi_scrapy.web.formats.reading import File
from tucuxi_scrapy.web.html.page import build_tree
from tucuxi_scrapy.web.http.content import Content

FIRST = "The heron stands in the shallows for hours, and strikes only when a fish comes within reach. " * 3
SECOND = "It nests in colonies high in the trees, often in the same wood for a hundred years or more. " * 3
MENU = '<nav><a href="/">Home</a> <a href="/shop">Shop</a> <a href="/help">Help</a></nav>'
ARTICLE = f"""<title>Herons</title>{MENU}<article><h1>Herons</h1><p>{FIRST}</p><h2>Nests</h2>
<p>{SECOND}See <a href="/rooks">the rook</a> too.</p><pre><code>count = 1
print(count)</code></pre></article><footer>All rights reserved</footer>"""


def test_an_article_keeps_its_paragraphs_and_loses_its_menus():
    paragraphs = main_text("http://a.test/", ARTICLE).paragraphs
    assert [(part.kind, part.text) for part in paragraphs][-4:] == [
        ("text", FIRST.strip()),
        ("heading", "Nests"),
        ("text", f"{SECOND}See the rook too."),
        ("code", "count = 1\nprint(count)"),
    ]
    assert paragraphs[-3].level == 2
    assert 0 < paragraphs[-2].linked < 0.1


def between_prose(html):
    found = main_text("http://a.test/b/", f"{MENU}<article><p>{FIRST}</p>{html}<p>{SECOND}</p></article>")
    return MainText(found.paragraphs[1:-1])


@pytest.mark.parametrize(
    ("html", "markdown"),
    [
        ("<p>10<sup>6</sup> of H<sub>2</sub>O, x<sup>n + 1</sup></p>", "10^6 of H2O, x^(n + 1)"),
        ('<p>A <code><a href="#s">Set</a></code> rule</p>', "A [`Set`](http://a.test/b/#s) rule"),
        (
            '<p><a href="javascript:x()">Go</a> on!<a href="(c)">to</a></p>',
            "Go on\\![to](http://a.test/b/%28c%29)",
        ),
        ('<figure><img data-src="i.png" src="data:," alt="Owl"></figure>', "![Owl](http://a.test/b/i.png)"),
        ('<h2 id="n">Nests<a href="#n">¶</a></h2>', "## Nests"),
        ("<h3><button>Why?</button></h3><div role=region hidden>Because.</div>", "### Why?\n\nBecause."),
        ("<ol start=3><li><p>a</p><ul><li>b</ul><li>c</ol>", "3. a\n   - b\n4. c"),
        (
            '<div class="fragment"><div class="line">a</div> <div class="line">  b</div></div>',
            "```\na\n  b\n```",
        ),
        ("<table><tr><td>int f<td>(<td>void<td>)</table>", "int f ( void )"),
        ('<p>Next: <a rel="next" href="n">The following page</a></p>', ""),
        (f'<div class="sidebar"><p>{"A note. " * 30}</p></div>', ("A note. " * 30).strip()),
        ("<dl><dt>Term<dd>Meaning</dl>", "**Term**\n\nMeaning"),
        ("<blockquote><p>One<p>Two</blockquote>", "> One\n>\n> Two"),
        ('<div class="highlight-sh"><div><pre>$ a<br>  b</pre></div></div>', "```sh\n$ a\n  b\n```"),
        ('<pre><code class="language-c"><div>a</div><div> ```</div></code></pre>', "````c\na\n ```\n````"),
        ("<table><tr><td><h2>Left</h2><td>Right<tr><td>a<td>b</table>", "## Left\n\nRight\n\na b"),
        ("<table><tr><td>a<td>b|c<tr><td><td>d</table>", "|  |  |\n| --- | --- |\n| a | b\\|c |\n|  | d |"),
        (
            "<table><tr><th>A<th>B<tr><td rowspan=2>x<td>1<tr><td>2<tr><td colspan=2>y</table>",
            "| A | B |\n| --- | --- |\n| x | 1 |\n| x | 2 |\n| y |  |",
        ),
        (
            '<section id="comments"><h2>Comments</h2><p>Use a hash.</p></section>',
            "## Comments\n\nUse a hash.",
        ),
        ('<aside class="footnote"><p>A note.</p></aside><div class="share-bar">Share</div>', "A note."),
    ],
)
def test_markdown_keeps_the_structure(html, markdown):
    assert between_prose(html).markdown == markdown


@settings(max_examples=150)
@given(
    st.lists(st.sampled_from([*"\\`*_[]()<>&#!|~$-+=.:; a1", "&amp;", "<b>", "1. ", "---"]), min_size=1).map(
        "".join
    ),
    st.sampled_from(
        ["<p>{}", "<h2>{}</h2>", "<ul><li>{}</ul>", "<blockquote>{}</blockquote>", "<p><a href=/x>{}</a>"]
    ),
)
def test_text_stays_text(text, wrapping):
    assume(text := " ".join(text.split()))
    blocks = StructureReader(InlineReader("http://a.test/")).blocks(
        visible_tree(build_tree(wrapping.format(escape(text))))
    )
    [paragraph] = map(paragraph_of, blocks)
    [inline] = [
        token
        for token in MarkdownIt("js-default", {"html": True}).parse(paragraph.markdown)
        if token.children
    ]
    assert paragraph.text == text
    assert [(part.type, part.content) for part in inline.children if "link" not in part.type] == [
        ("text", text)
    ]


def test_a_page_that_nests_deeply_keeps_its_words_in_order():
    text = main_text("http://a.test/", "".join(f"<blockquote><b>w{n} " for n in range(1500))).text
    assert text.split() == [f"w{n}" for n in range(1500)]


@pytest.mark.parametrize(
    ("head", "stated"),
    [
        ("<p>Written on 2020-01-02 by someone", (None, None)),
        ('<meta name=Author content="A. Roe"><meta name=DC.date content=2021/3/4>', ("A. Roe", "2021-03-04")),
        (
            '<script type="application/ld+json">{"@graph": [{"author": [{"@id": "r"}, "Doe"], '
            '"datePublished": "2022-05-06T07:00"}, {"@id": "r", "name": "Roe"}]}</script>',
            ("Roe; Doe", "2022-05-06"),
        ),
        (
            '<script type="application/ld+json">/*<![CDATA[*/ {"author": "Roe", // of the desk\n'
            '"datePublished": "2022-05-06",} /*]]>*/</script>',
            ("Roe", "2022-05-06"),
        ),
    ],
)
def test_the_author_and_the_date_are_those_that_the_page_states(head, stated):
    assert main_text("http://a.test/", f"<html lang=cy>{head}")[1:] == (*stated, "cy")


def test_a_pdf_keeps_its_paragraphs_headings_and_pages(tmp_path):
    html = f'<h1>Herons</h1><p>{FIRST}</p><p>{SECOND}</p><p style="break-before: page">The end</p>'
    with sync_playwright() as playwright:
        tab = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        tab.set_content(html)
        content = Content(b"", None, tab.pdf(), False)
    found = text_of_file(File("http://a.test/a.pdf", content, "application/pdf"))
    assert found.markdown.split("\n\n") == [
        *("<!-- page 1 -->", "# Herons", FIRST.strip(), SECOND.strip()),
        *("<!-- page 2 -->", "The end"),
    ]
    assert [(chunk.anchor, chunk.headings) for chunk in chunks_of(found.paragraphs)] == [
        ("page=1", ["Herons"]),
        ("page=2", ["Herons"]),
    ]


def test_texts_are_made_on_request_and_catch_up_with_the_job(web, tucuxi):
    web.pages = {
        "http://a.test/": Reply(ARTICLE),
        "http://a.test/rooks": Reply("Rooks.\n\nThey are black.", headers={"Content-Type": "text/plain"}),
    }
    tucuxi.crawl("a.test", spider="national", content="true", max_pages=1)
    assert not (tucuxi.folder / "job/derived").exists()
    [row] = tucuxi.export("texts")
    assert f"{FIRST.strip()}\n\nNests\n\n" in row["text"]
    assert "Shop" not in row["text"]
    tucuxi.crawl("a.test", spider="national", content="true", max_pages="")
    assert [row["text"] for row in tucuxi.export("texts")][1:] == ["Rooks.\n\nThey are black."]
    tucuxi.crawl("a.test", spider="national", job="bare")
    assert "content=true" in tucuxi.refusal("export", "bare", "texts")


def test_a_first_section_in_the_box_of_the_main_heading_is_kept_once():
    opening = "<h1>heron(1)</h1><h2>NAME</h2><div><p>heron - wait for a fish</p></div>"
    body = f"<div id=content><h2>USE</h2><p>{FIRST}</p><p>{SECOND}</p></div>"
    for html in (f"<div id=header>{opening}</div>{body}", f"<article><div>{opening}</div>{body}</article>"):
        texts = [paragraph.text for paragraph in main_text("http://a.test/", html).paragraphs]
        assert texts[:4] == ["heron(1)", "NAME", "heron - wait for a fish", "USE"]
