import random
from html import escape

import pytest
from markdown_it import MarkdownIt

from tucuxi_scrapy.operations.views.markdown_html import html_of
from tucuxi_scrapy.texts.extraction import main_text, text_of_file
from tucuxi_scrapy.texts.inline import InlineReader
from tucuxi_scrapy.texts.model import MainText
from tucuxi_scrapy.texts.structure import StructureReader
from tucuxi_scrapy.texts.tree import visible_tree
from tucuxi_scrapy.texts.writing import paragraph_of
from tucuxi_scrapy.web.formats.reading import File
from tucuxi_scrapy.web.html.page import build_tree
from tucuxi_scrapy.web.http.content import Content

MATHJAX = '<script src="/mathjax.js"></script>'
ROOT = "<math><msqrt><mi>y</mi></msqrt></math>"


def read(html):
    blocks = StructureReader(InlineReader("http://a.test/")).blocks(visible_tree(build_tree(f"<body>{html}")))
    return MainText([paragraph for paragraph in map(paragraph_of, blocks) if paragraph.markdown])


@pytest.mark.parametrize(
    ("html", "markdown"),
    [
        (r"Let $\vec{v}_1$, \(n\) and $k$ be", r"Let $\vec{v}_1$, $n$ and $k$ be"),
        (r"So \[ a^2 \\[2pt] b \] holds", "So\n\n$$a^2 \\\\[2pt] b$$\n\nholds"),
        ("$$a_1 % first<br>+ b$$", "$$a_1 + b$$"),
        (r"\begin{align}a &amp;= b\end{align}", r"$$\begin{align}a &= b\end{align}$$"),
        (r"$\hat{a}<em>i + \hat{b}</em>j$", r"$\hat{a}_i + \hat{b}_j$"),
        (MATHJAX + "The $n$th of $ x + 1 $ is $2$", "The $n$th of $x + 1$ is $2$"),
        ('<span class="MathJax"><i>x</i>2</span><script type="math/tex">x^2</script>', "$x^2$"),
        ('<script type="math/tex; mode=display">% <![CDATA[\na<b %]]></script>', "$$a<b$$"),
        (f'<mjx-container display="true"><svg></svg>{ROOT}</mjx-container>', r"$$\sqrt{y}$$"),
        (
            '<mjx-container><mjx-math><mjx-mover><mjx-over><mjx-mo><mjx-c class="mjx-c5E"></mjx-over>'
            '<mjx-base><mjx-mi><mjx-c class="mjx-c1D431 TEX-B"></mjx-container>',
            r"$\hat{\mathbf{x}}$",
        ),
        (
            "<mjx-container><svg><g data-mml-node=math><g data-mml-node=msubsup>"
            + "".join(f'<g data-mml-node=mi><use data-c="{n}"/></g>' for n in ("1D6FC", "32", "1D456")),
            r"$\alpha_{i}^{2}$",
        ),
        (f'<span class="MathJax" data-mathml="{ROOT}">√y</span>', r"$\sqrt{y}$"),
        (
            '<span class="katex-display"><span class="katex"><math><semantics><mi>z</mi><annotation '
            r'encoding="application/x-tex">\bar z</annotation></semantics></math><i>z</i></span></span>',
            r"$$\bar z$$",
        ),
        ('<span data-latex="a*b*c">abc</span>', "$a*b*c$"),
        ('<span class="math inline">a_b</span> <span class="math">Algebra</span>', "$a_b$ Algebra"),
        ('<img class="equation" alt="A slate" src="s.png">', "![A slate](http://a.test/s.png)"),
        ('<div class="math"><p><img src="f.png" alt="e^x"></p></div>', "$$e^x$$"),
        (r'<img class="mwe-math-fallback-image-inline" alt="{\displaystyle \pi }">', r"$\pi$"),
        (
            "<math><munderover><mo>∑</mo><mi>i</mi><mi>n</mi></munderover><mfrac><mi>π</mi><msup><mrow>"
            "<mi>sin</mi><mi>x</mi></mrow><mn>2</mn></msup></mfrac><mtext>if so</mtext></math>",
            r"$\sum_{i}^{n}\frac{\pi}{{\sin x}^{2}}\text{if so}$",
        ),
        (r"$\alpha <b>x</b>$ <code>$a^2$</code>", r"\$\\alpha **x**\$ `$a^2$`"),
        (r"$\a^2 &lt;img src=x&gt; [a](b)$", r"$\a^2 < img src=x> [a] (b)$"),
    ],
)
def test_formulas_are_tex(html, markdown):
    assert read(html).markdown == markdown


@pytest.mark.parametrize("head", ["", MATHJAX])
@pytest.mark.parametrize(
    "text",
    ["$5 or $6", "$5-$10", "US$5, A$7", "$HOME/$USER", "$a and $b", "${A}_${B}", "$$ to $$$", "$5 or 6$"],
)
def test_prices_and_variables_are_no_formulas(head, text):
    found = read(head + text)
    assert found.text == text
    assert found.markdown == text if text == "$5 or $6" else found.markdown.count("\\$") == text.count("$")


def test_a_displayed_formula_is_a_paragraph_of_its_own():
    assert [part.kind for part in read("<p>As $$x^2$$ grows").paragraphs] == ["text", "formula", "text"]


@pytest.mark.parametrize(
    "html",
    [
        "<div><ul role=tablist><li role=tab>A<li role=tab>B</ul>"
        "<div><div role=tabpanel>one</div><div role=tabpanel hidden>two</div></div></div>",
        "<input type=radio id=a><label for=a>A</label><div>one</div>"
        "<input type=radio id=b><label for=b>B</label><div>two</div>",
        "<input type=radio id=a><input type=radio id=b><label for=a>A</label><label for=b>B</label>"
        "<section>one</section><section>two</section>",
        '<nav><a data-toggle=tab href="#b">B</a><a data-toggle=tab href="#a">A</a></nav>'
        '<div><div id=a>one</div><div id=b class=tab-pane style="display: none">two</div></div>',
    ],
)
def test_a_tabs_label_stands_above_its_content(html):
    assert read(html).markdown == "**A**\n\none\n\n**B**\n\ntwo"


@pytest.mark.parametrize(
    ("html", "label"),
    [
        ('<div class="admonition tip"><p class="admonition-title">Tip</p><p>Wait.</div>', "Tip"),
        ('<div class="alert alert-danger">Wait.</div>', "Danger"),
        ('<div class="warning"><h3>Hot</h3>Wait.</div>', "Warning: Hot"),
        ('<details class="info"><summary>Why</summary>Wait.</details>', "Info: Why"),
        (
            '<div class="admonitionblock"><table><tr><td><div class="title">Note</div><td>Wait.</table>',
            "Note",
        ),
    ],
)
def test_a_note_is_a_quote_that_names_its_kind(html, label):
    assert read(html).markdown == f"> **{label}**\n>\n> Wait."


@pytest.mark.parametrize(
    "html",
    [
        "<table><tr><td><pre>7\n8\n9</pre><td><pre>a\n\n  b</pre></table>",
        "<div><div><div>1</div><div>2</div><div>3</div></div><pre>a\n\n  b</pre></div>",
        "<pre>a\n\n  b<ol><li>1<li>2<li>3</ol></pre>",
        "<p><code>a<br><br>  b</code></p>",
        "<pre><ol><li>a<li><li>  b</ol></pre>",
        "<pre><i>1</i>a\n<i>2</i>\n<i>3</i>  b</pre>",
        '<pre><i style="user-select: none">4 </i>a\n\n<i class="x-line-number">6</i>  b</pre>',
        "<pre><span class=line>a</span><span class=line></span><span class=line>  b</span></pre>",
        "<table class=code><tr><td>1<td>a<tr><td>2<td><tr><td>3<td>  b</table>",
        "<table><tr><td><td class=blob-code>a<tr><td><td class=blob-code>\n<tr><td><td class=blob-code>  b",
    ],
)
def test_code_keeps_its_lines_and_loses_their_numbers(html):
    assert read(html).markdown == "```\na\n\n  b\n```"


@pytest.mark.parametrize(
    ("html", "text"),
    [
        ("<pre><span class=mi>1</span> a\n<span class=mi>2</span> b</pre>", "1 a\n2 b"),
        ("<pre>seq 2\n<span class=output>1\n2</span></pre>", "seq 2\n1\n2"),
        (
            "<div><pre>for n in 1, 2:\n  print(n)</pre><pre>1\n2</pre></div>",
            "for n in 1, 2:\n  print(n)\n\n1\n2",
        ),
        ("<table><tr><td>1<td><code>a</code><tr><td>2<td><code>b</code></table>", "1 | a\n2 | b"),
    ],
)
def test_numbers_that_are_content_stay(html, text):
    assert read(html).text == text


@pytest.mark.parametrize(
    ("html", "markdown", "text"),
    [
        ("Now <s>£9</s> £7", "Now ~~£9~~ £7", "Now ~~£9~~ £7"),
        ('<b style="text-decoration: line-through">£9</b> £7', "**~~£9~~** £7", "~~£9~~ £7"),
        ("<del><p>Was £9</p></del>Now £7", "~~Was £9~~\n\nNow £7", "~~Was £9~~\n\nNow £7"),
        ("<pre><del>a\n b\n</del>c</pre>", "```\n~~a~~\n ~~b~~\nc\n```", "~~a~~\n ~~b~~\nc"),
        (
            "<table><tr><th>Name<th>Since<tr><td><del>gc.trace</del><td>1.7</table>",
            "| Name | Since |\n| --- | --- |\n| ~~gc.trace~~ | 1.7 |",
            "Name | Since\n~~gc.trace~~ | 1.7",
        ),
    ],
)
def test_struck_out_text_stays_and_is_marked(html, markdown, text):
    assert (read(html).markdown, read(html).text) == (markdown, text)


@pytest.mark.parametrize(
    "html", ["<s>red owl</s> red <b>owl</b>", "a<s>(owl)</s>b owl", "<pre><s>owl</s> owl"]
)
def test_the_console_finds_each_word_at_its_place_in_the_text(html):
    [paragraph], places = read(html).paragraphs, {}
    html_of(paragraph, 0, lambda text, place: places.setdefault(place, text))
    assert all(paragraph.text.startswith(text, place) for place, text in places.items())
    assert "".join(places.values()).count("owl") == 2


@pytest.mark.parametrize(
    "html",
    [
        '<img src="wait.gif" data-lazy-src="owl,1.jpg">',
        '<img src="wait.gif" data-hi-res="owl,1.jpg">',
        '<img src="s.jpg" srcset="s.jpg 300w,owl,1.jpg 900w, m.jpg 600w">',
        '<picture><source data-srcset="s.jpg, owl,1.jpg 2x"><img src="data:,"></picture>',
        '<img src="wait.gif"><noscript><img src="owl,1.jpg"></noscript>',
    ],
)
def test_an_image_has_its_real_address(html):
    assert read(html).markdown == "![](http://a.test/owl,1.jpg)"


def test_shadow_roots_and_inline_frames_are_read():
    shadow = "<h2><slot name=t>None</slot></h2><p><slot></slot> <slot name=u>fly</slot></p>"
    card = f"<x-card><template shadowrootmode=open>{shadow}</template>They<i slot=t>Owls</i></x-card>"
    html = f'<template>Unused</template><iframe srcdoc="{escape(card)}"></iframe>'
    assert read(html).markdown == "## *Owls*\n\nThey fly"


@pytest.mark.parametrize(
    "opening", ["<div><template shadowrootmode=open>w ", "<math><mrow>w ", "<del><div>w "]
)
def test_deep_nesting_loses_no_word(opening):
    assert read(opening * 300).markdown.count("w") == 300


@pytest.mark.parametrize("name", ["owls.md", "OWLS.MD?raw=1", "llms.txt"])
def test_markdown_served_as_plain_text_stays_markdown(name):
    markdown = "# Owls\n\n- [Barn](http://a.test/barn): $\\{a_1\\}*b*c$\n\n```py\nhoot()\n```"
    markdown += "\n\n- [x] Boots\n- [ ] Map"
    file = File(f"http://a.test/{name}", Content(b"", "utf-8", markdown.encode(), False), "text/plain")
    assert text_of_file(file).markdown == markdown


PIECES = [*'\\`*_[]()<>&#!|~$-+=.:"é鳥。「£', *["a", "1", " "] * 5, "&amp;", "<b>", "1. ", "---", "    "]
SPANS = ["b", "i", "strong", "em", "code", "s", "span", "a href=/x"]
BLOCKS = ["<p>{}</p>", "<h2>{}</h2>", "<dl><dt>{}</dl>", "<pre>{}</pre>"]
BLOCKS += ["<table><tr><th>A<th>B<tr><td>{}<td>c</table>"]
CONTAINERS = ["<blockquote>{}</blockquote>", "<ul><li>{}<li>z</ul>", "<ol start=9><li>{}<li>z</ol>"]


def random_inline(rng, depth=0):
    parts = []
    for _ in range(rng.randint(1, 3)):
        if depth < 3 and rng.random() < 0.45:
            tag = rng.choice(SPANS)
            parts.append(f"<{tag}>{random_inline(rng, depth + 1)}</{tag.split()[0]}>")
        else:
            text = escape("".join(rng.choices(PIECES, k=rng.randint(1, 3))))
            parts.append(text + "<br>" * (rng.random() < 0.1))
    return "".join(parts)


def random_blocks(rng, depth=0):
    return "".join(
        rng.choice(CONTAINERS).format(random_blocks(rng, depth + 1))
        if depth < 2 and rng.random() < 0.3
        else rng.choice(BLOCKS).format(random_inline(rng))
        for _ in range(rng.randint(1, 2))
    )


def test_a_parser_gives_back_the_text_of_any_page():
    rng, parser = random.Random(1), MarkdownIt("js-default", {"html": True})
    for _ in range(600):
        html = random_blocks(rng)
        page, found = build_tree(html), read(html)
        if any(inner.tag == "math" for inner in visible_tree(page).descendants()):
            continue
        if page.css_first("pre s"):  # which gains marks
            continue
        back = build_tree(parser.render(found.markdown))
        for selector in ("body", "s, del"):
            texts = [characters_within(tree, selector) for tree in (page, back)]
            assert texts[0] == texts[1], (html, found.markdown)


def characters_within(tree, selector):
    inside = {inner.mem_id for node in tree.css(selector) for inner in node.traverse(include_text=True)}
    nodes = tree.body.traverse(include_text=True)
    return "".join("".join(n.text_content.split()) for n in nodes if n.is_text_node and n.mem_id in inside)


BARS = '<rect width="9" height="9"/>' * 8
TITLE = "<title>Nests</title>"


@pytest.mark.parametrize(
    ("html", "alt"),
    [
        (f'<svg width="600" height="300">{TITLE}<desc>They rose.</desc><path/></svg>', "Nests"),
        (f'<svg viewBox="0 0 600 300" aria-label="Eggs [2020]">{TITLE}{BARS}</svg>', r"Eggs \[2020\]"),
        ('<svg width="100%"><desc>They\n rose.</desc><text>2020</text></svg>', "They rose."),
        (f'<figure><svg viewBox="0 0 10 10">{TITLE}<path/></svg></figure>', "Nests"),
        (f'<svg style="width: 30em; stroke-width: 1px">{TITLE}<path/></svg>', "Nests"),
        (f'<img alt="Nests" src="data:image/png;base64,{"A" * 5000}">', "Nests"),
        (f'<img alt="Nests" width="16" src="data:image/png;base64,{"A" * 5000}">', None),
        ('<img alt="Nests" src="data:image/gif;base64,R0lGODlhAQABAAAAACw=">', None),
        (f'<svg width="600"><g>{TITLE}{BARS}</g></svg>', None),
        (f'<svg width="600"><desc>Created with Sketch.</desc>{BARS}</svg>', None),
        (f'<svg width="600" aria-hidden="true">{TITLE}{BARS}</svg>', None),
        (f'<svg width="0" height="0">{TITLE}{BARS}</svg>', None),
        (f'<svg width="120" height="20px">{TITLE}{BARS}</svg>', None),
        (f'<svg width="512" style="height: 1.5em">{TITLE}{BARS}</svg>', None),
        (f'<svg viewBox="0 0 24 24">{TITLE}{BARS}</svg>', None),
        (f'<svg viewBox="0 0 512 512" role="img">{TITLE}<path/></svg>', None),
        (f'<svg class="octicon" width="512">{TITLE}{BARS}</svg>', None),
        (f'<figure><button><svg width="512">{TITLE}{BARS}</svg></button></figure>', None),
    ],
)
def test_a_figure_without_an_address_leaves_its_description_and_an_icon_nothing(html, alt):
    assert read(html).markdown == (f"![{alt}]()" if alt else "")


def test_a_drawn_figure_stays_in_the_main_text():
    prose = "<p>The wardens counted the nests of the herons in the marsh, as they do in every spring.</p>"
    figure = f"<figure><svg>{TITLE}<text>2020</text></svg></figure>"
    found = main_text("http://a.test/", f"<main><h1>Herons</h1>{prose}{figure}{prose}</main>")
    assert "spring.\n\n![Nests]()\n\nThe wardens" in found.markdown
    assert "Nests" not in found.text
    assert '<span class="image">[Image: Nests]</span>' in "".join(map(html_of, found.paragraphs))


@pytest.mark.parametrize(
    "item",
    [
        '<input type=checkbox id="" disabled {}> ',
        "<label><input type=checkbox {}><span></span></label> ",
        "\n<p><input type=checkbox disabled {}>",
    ],
)
def test_a_task_keeps_its_box(item):
    found = read(f"<ul><li>{item.format('checked')}Boots<ul><li>{item.format('')}Laces</ul><li>[x] Map</ul>")
    assert found.markdown == "- [x] Boots\n  - [ ] Laces\n- \\[x\\] Map"
    assert found.text == "[x] Boots\n[ ] Laces\n[x] Map"


def test_a_control_is_no_task():
    assert read("<ul><li><input type=checkbox id=a><label for=a>More</label></ul>").markdown == "- More"


@pytest.mark.parametrize(
    ("html", "text"),
    [
        ("H<sup>2</sup>0", "H^(2)0"),
        ("<b>x<sup>2</sup></b><i>y</i>", "x^(2)y"),
        ("a<sub>i</sub>b, x<sub>i</sub><sup>2</sup>", "a_(i)b, x_i^2"),
        ("101<sub>2</sub>, H<sub>2</sub>0, H<sub>2</sub>O", "101_2, H_(2)0, H2O"),
        ("x<sup>2</sup><sub>1</sub>", "x^2_1"),
        ("5 m<sup>2</sup><br>6 m<sup>2</sup>.", "5 m^2\n6 m^2."),
    ],
)
def test_what_is_raised_or_lowered_does_not_run_into_its_neighbours(html, text):
    assert read(html).text == text
