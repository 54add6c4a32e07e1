import json
import random
import re

import pytest
from harness import Reply
from markdown_it import MarkdownIt

from tucuxi_scrapy.job.writer import JobWriter
from tucuxi_scrapy.operations.export.selection import ExportOptions, PageSelection
from tucuxi_scrapy.operations.judge import judge
from tucuxi_scrapy.operations.results import open_results
from tucuxi_scrapy.texts.chunks import by_id, chunks_of
from tucuxi_scrapy.texts.extraction import main_text
from tucuxi_scrapy.texts.model import Paragraph


def words(rng, most):
    return " ".join(
        f"w{rng.randrange(10**6)}" + "." * (rng.random() < 0.1) for _ in range(rng.randint(1, most))
    )


def block(rng, nested=False):
    def several(make):
        return "".join(make() for _ in range(rng.randint(2, 12)))

    kinds = [
        lambda: f'<p>{words(rng, 90)} <a href="/x">{words(rng, 3)}</a> {words(rng, 9)}</p>',
        lambda: "<pre>" + several(lambda: words(rng, 5) + "\n" * rng.randint(1, 2)) + "</pre>",
        lambda: (
            "<table><tr><th>A<th>B"
            + several(lambda: f"<tr><td>{words(rng, 4)}<td>{words(rng, 4)}")
            + "</table>"
        ),
        lambda: "<ol>" + several(lambda: f"<li>{block(rng, nested=True)}") + "</ol>",
        lambda: f"<h{(level := rng.randint(2, 4))}>{words(rng, 3)}</h{level}>",
    ]
    return rng.choice(kinds[:2] if nested else kinds)()


def test_chunks_lose_nothing_and_cut_no_code_row_or_link():
    rng, parse = random.Random(1), MarkdownIt("js-default").parse
    for _ in range(25):
        text, size = (
            main_text("http://a.test/", "".join(block(rng) for _ in range(12))),
            rng.randint(200, 900),
        )
        chunks = [chunk.markdown for chunk in chunks_of(text.paragraphs, size)]
        assert re.findall(r"w\d+", " ".join(chunks)) == re.findall(r"w\d+", text.markdown)
        assert all(len(chunk) <= size or "```" in chunk for chunk in chunks)
        whole, cut = parse(text.markdown), [token for chunk in chunks for token in parse(chunk)]
        code = [
            [token.content.split() for token in tokens if token.type == "fence"] for tokens in (whole, cut)
        ]
        assert code[0] == code[1]
        assert sum(token.type == "td_open" for token in whole) == sum(
            token.type == "td_open" for token in cut
        )
        assert all(chunk.count("[") == chunk.count("](") for chunk in chunks)


def paragraphs_of(*texts, kind="text"):
    return [Paragraph(text, kind, markdown=text) for text in texts]


def test_an_edit_in_a_long_section_changes_few_ids():
    rng, lost = random.Random(4), []
    for _ in range(40):
        texts = [words(rng, 25) for _ in range(200)]
        before = by_id("u", chunks_of(paragraphs_of(*texts), 600))
        texts.insert(rng.randrange(20), words(rng, 25))
        lost.append(len(before.keys() - by_id("u", chunks_of(paragraphs_of(*texts), 600))))
    assert sum(lost) / len(lost) < 2
    assert max(lost) <= 5


def test_an_id_is_unique_and_depends_on_page_headings_and_text_alone():
    chunk = next(chunks_of(paragraphs_of("Again.")))
    ids = list(by_id("u", [chunk, chunk, chunk._replace(headings=["A"])]))
    assert len({*ids, *by_id("v", [chunk])}) == 4
    assert list(by_id("u", [chunk._replace(markdown="New."), chunk._replace(anchor="moved")]))[1] == ids[0]


def test_no_formula_is_cut_and_prices_are_none():
    rng = random.Random(5)
    forms = ["${0}$", "$${0}$$", "(${0} \\$ x$).", "$$a\n{0}\nb$$", "$a \\text{{ if $x$ is }} {0}$"]
    for _ in range(60):
        formulas = [rng.choice(forms).format(words(rng, 20)) for _ in range(6)]
        text = " ".join(f"{words(rng, 12)} `$` \\$5 {formula}" for formula in formulas)
        block = " + ".join(["x"] * 99)
        paragraphs = paragraphs_of(text) + paragraphs_of(block, kind="formula")
        chunks = [chunk.markdown for chunk in chunks_of(paragraphs, 100, rng.choice([0, 40]))]
        assert all(any(formula in chunk for chunk in chunks) for formula in [*formulas, block])
    prices = paragraphs_of("It costs \\$5" + " or so" * 50 + ", or 6\\$.")
    assert all(len(chunk.markdown) <= 100 for chunk in chunks_of(prices, 100))


def test_an_overlap_repeats_the_end_of_the_chunk_before_within_the_size():
    rng = random.Random(6)
    paragraphs = paragraphs_of(*(words(rng, 80) for _ in range(30)))
    chunks = [chunk.markdown.split() for chunk in chunks_of(paragraphs, 50, 10, lambda t: len(t.split()))]
    assert max(map(len, chunks)) <= 50
    read = list(chunks[0])
    for chunk in chunks[1:]:
        shared = chunk.index(read[-1]) + 1
        assert shared <= 10
        assert chunk[:shared] == read[-shared:]
        read += chunk[shared:]
    assert read == " ".join(paragraph.text for paragraph in paragraphs).split()


def test_a_chunk_has_its_path_of_headings_and_the_nearest_anchor():
    html = """<section id="owls"><h1>Owls</h1><h2><a name="barn"></a>Barn</h2><p>Pale.</p>
    <h3>Food</h3><p>Voles.</p><a id="tawny"></a><h2>Tawny</h2><p>Brown.</p></section>"""
    assert list(chunks_of(main_text("http://a.test/", html).paragraphs)) == [
        (["Owls", "Barn"], "barn", "# Owls\n\n## Barn\n\nPale."),
        (["Owls", "Barn", "Food"], "barn", "### Food\n\nVoles."),
        (["Owls", "Tawny"], "tawny", "## Tawny\n\nBrown."),
    ]


def test_an_export_keeps_relevant_and_distinct_pages(web, tucuxi):
    rng = random.Random(2)
    story, other = (
        "".join(f"<p>The bird has a feather in its nest. {words(rng, 3)}" for _ in range(40)) for _ in "ab"
    )
    bodies = {
        "a": f'<h1 id="top">Birds</h1>{story}',
        "a-print": f"<h1>Birds</h1>{story} Printed.<footer>All rights reserved</footer>",
        "b": f"<h1>Birds</h1>{other}",
        "c": "<p>The train left the station.",
    }
    web.pages = {f"http://a.test/{name}": Reply(body) for name, body in bodies.items()}
    tucuxi.crawl(" ".join(web.pages), follow="false")

    def rows(*words):
        return [json.loads(line) for line in tucuxi.run("export", "job", *words).stdout.splitlines()]

    [pair] = [{row["url"], row["duplicate_of"]} for row in rows("pages") if row["duplicate_of"]]
    assert pair == {"http://a.test/a", "http://a.test/a-print"}
    assert len(rows("texts", "--distinct")) == 3
    chunks = rows("chunks", "--relevant", "--chunk-size", 300)
    assert {row["url"] for row in chunks} == {
        "http://a.test/a#top",
        "http://a.test/a-print",
        "http://a.test/b",
    }
    assert all(row["score"] > 0.5 and row["document"] and len(row["markdown"]) <= 300 for row in chunks)
    assert "leave them out" in tucuxi.refusal("export", "job", "edges", "--relevant")


def test_the_current_version_stands_for_its_copies(web, tucuxi):
    rng = random.Random(3)
    story = "".join(f"<p>The bird has a feather in its nest. {words(rng, 3)}" for _ in range(40))
    old, newer, current = (f"http://a.test/docs/{version}nests/" for version in ("1.9/", "1.10/", "stable/"))
    web.pages = {url: Reply(f"<h1>Birds</h1>{story}") for url in (old, newer, current)}
    tucuxi.crawl(" ".join(web.pages), follow="false", measure="hybrid")

    def kept(**options):
        with open_results([tucuxi.folder / "job"]) as jobs:
            return list(filter(PageSelection(jobs, ExportOptions(distinct=True, **options)).keeps, web.pages))

    judge([tucuxi.folder / "job"], {old: True, newer: True})
    assert kept() == [current]
    with JobWriter(tucuxi.folder / "job") as job:
        job.set_fact("threshold", 1)  # which only the judged pages reach
        job.commit()
    assert kept(relevant=True) == [current]
    judge([tucuxi.folder / "job"], {current: False})
    assert kept(relevant=True) == [old]


def test_a_badge_above_the_title_is_no_chunk_of_its_own():
    title = Paragraph("Owls", "heading", 1, markdown="# Owls")
    chunks = chunks_of([*paragraphs_of("Version: 1.3"), title, *paragraphs_of("They fly.")])
    assert list(chunks) == [(["Owls"], "", "Version: 1.3\n\n# Owls\n\nThey fly.")]


@pytest.mark.parametrize(
    ("box", "entry"),
    [
        ("table><tr><th>Name<th>Use", '<tr><td><del><a name="{0}"></a> {0}</del><td>{1}'),
        ("table", '<tr id="{0}"><td>{0}<td>{1}'),
        ("ul", '<li id="{0}">{0} {1}'),
        ("ol", '<li id="{0}"><p>{0} {1}<p>{1}<ul><li>{1}</ul>'),
        ("dl", '<dt id="{0}">{0}<dd>{1}'),
        ("div", '<p><a name="{0}"></a>{0} {1}<sup id="mark">*</sup><p>{1}'),
    ],
)
def test_a_chunk_within_a_section_cites_the_entry_in_which_it_starts(box, entry):
    entries = "".join(entry.format(f"n{number}", "It says how long an owl waits.") for number in range(40))
    text = main_text("http://a.test/", f'<main><h1 id="top">Owls</h1><{box}>{entries}')
    first, *others = chunks_of(text.paragraphs, 300)
    assert first.anchor == "top"
    assert len(others) > 3
    last = re.findall(r"n\d+", first.markdown)
    for chunk in others:
        opening = re.match(r"(?:\|.*\n\| ---.*\n)?[\W\d]*(n\d+)", chunk.markdown)
        assert chunk.anchor == (opening[1] if opening else last[-1])
        last += re.findall(r"n\d+", chunk.markdown)


def test_a_box_of_the_layout_is_no_anchor():
    content = '<h1>Owls</h1><p>They fly at night.<div id="food"><h2>Food</h2><p>Voles.</div>'
    text = main_text("http://a.test/", f'<div id="skip"><main id="content">{content}</main></div>')
    assert [chunk.anchor for chunk in chunks_of(text.paragraphs)] == ["", "food"]


def test_the_id_of_a_block_of_code_is_no_anchor():
    code = "".join(f'<pre id="code{number}">{"hoot() " * 12}</pre>' for number in range(3))
    text = main_text("http://a.test/", f'<main><h1 id="owls">Owls</h1>{code}</main>')
    assert [chunk.anchor for chunk in chunks_of(text.paragraphs, 100)] == ["owls"] * 3


@pytest.mark.parametrize("overlap", [0, 60])
@pytest.mark.parametrize("box", ["div", "blockquote", "ol><li"])
def test_a_short_line_stays_with_the_code_after_it(box, overlap):
    files = "".join(
        "<p>It says how long an owl waits.</p>" * (number % 3)
        + f'<p><a href="/{"long/" * 4 * (number % 6)}">file{number}.py</a></p>'
        + f"<pre>code{number}\n{'hoot() ' * 3 * number}</pre>"
        for number in range(20)
    )
    text = main_text("http://a.test/", f"<main><h1>Owls</h1><{box}>{files}")
    chunks = [chunk.markdown for chunk in chunks_of(text.paragraphs, 300, overlap)]
    assert len(set(re.findall(r"file\d+", " ".join(chunks)))) == 20
    for chunk in chunks:
        assert re.findall(r"file(\d+)", chunk) == re.findall(r"code(\d+)", chunk)
        assert re.search(r"\w", chunk)
