"""How a page is cut, and what is left out."""

import random

import pytest

from tucuxi_scrapy.passages.fragments import MAX_CHARACTERS, fragments_of, sentences_of
from tucuxi_scrapy.passages.terms import language
from tucuxi_scrapy.texts.extraction import main_text
from tucuxi_scrapy.texts.model import PageText, Paragraph

PROSE = "In 1998, J. Silva counted the dolphins of the river from a canoe."
NO_ANCHOR = ((0, ""),)


def cut(*paragraphs):
    return list(fragments_of(PageText(1, "http://a.test/", None, "en", list(paragraphs))))


@pytest.mark.parametrize("seed", range(10))
def test_fragments_are_short_end_with_sentences_and_lose_nothing(seed):
    size = random.Random(seed).randint
    texts = [" ".join(f"Word {'and ' * size(4, 90)}end." for _ in range(size(1, 30))) for _ in range(8)]
    fragments = [fragment.text for fragment in cut(*map(Paragraph, texts))]
    assert all(len(text) <= MAX_CHARACTERS and text.endswith("end.") for text in fragments)
    assert " ".join(fragments).split() == " ".join(texts).split()


def test_a_text_without_stops_is_cut_between_words():
    fragments = cut(Paragraph("river " * 1000))
    assert max(len(fragment.text) for fragment in fragments) <= MAX_CHARACTERS
    assert " ".join(fragment.text for fragment in fragments).split() == ["river"] * 1000


def test_initials_and_abbreviations_end_no_sentence():
    first = "Dr. J. Silva saw approx. ten of them. "
    assert sentences_of(f"{first}They fled.") == [first, "They fled."]


@pytest.mark.parametrize(
    "paragraphs",
    [
        [Paragraph("All about the dolphins of the river.", "list", linked=0.9)] * 9,
        [Paragraph("Silva, V. and Best, R. (1996). The dolphins of the river. Mammal Notes.")],
        [Paragraph("3. Silva VM, Best RC. River dolphins. Mammal Notes. 1996;12(3):1-7.")],
        [Paragraph("Bibliografía", "heading"), Paragraph("Los delfines del río y su vida. Lima, 1996.")],
        [Paragraph("© 2020 The River Society. All rights reserved.")],
        [Paragraph("Share this page")],
    ],
)
def test_what_nobody_would_quote_is_left_out(paragraphs):
    assert cut(*paragraphs, Paragraph("Counts", "heading"), Paragraph(PROSE)) == [
        (("Counts",), NO_ANCHOR, PROSE)
    ]


def test_prose_about_references_stays():
    text = "A reference is another name for an object that exists."
    assert cut(Paragraph("References", "heading"), Paragraph(text)) == [(("References",), NO_ANCHOR, text)]


def test_fragments_follow_headings_and_terms():
    body = f"""<main><h1 id="rivers">Rivers</h1><p>{PROSE}</p>
    <h2 id="deep">Is it deep?</h2><p>Yes.</p><h3>Dry season</h3><p>{PROSE}</p>
    <h2 id="api">Functions</h2><dl><dt id="swim">swim()</dt><dt id="swim-to">swim(to)</dt><dd>Moves.</dd>
    <dt id="dive">dive()</dt><dd><p>{f"{PROSE} " * 40}</p></dd></dl></main>"""
    fragments = cut(*main_text("http://a.test/", body).paragraphs)
    assert [(headings, anchor, text.split()[0]) for headings, [(_, anchor)], text in fragments] == [
        (("Rivers",), "rivers", "In"),
        (("Rivers", "Is it deep?"), "deep", "Yes."),
        (("Rivers", "Is it deep?", "Dry season"), "deep", "In"),
        (("Rivers", "Functions", "swim()"), "swim", "swim()"),
        (("Rivers", "Functions", "dive()"), "dive", "dive()"),
        (("Rivers", "Functions", "dive()"), "dive", "In"),
    ]


@pytest.mark.parametrize("length", [1_900, MAX_CHARACTERS - 1, MAX_CHARACTERS])
def test_a_term_is_not_parted_from_a_definition_that_fills_a_fragment(length):
    first, *_ = cut(Paragraph("dive()", "term", anchor="dive"), Paragraph((f"{PROSE} " * 40)[:length]))
    assert first.text.startswith("dive()\n\nIn 1998")


@pytest.mark.parametrize(
    ("code", "one", "other", "same"),
    [
        ("de", "Häuser", "haus", True),
        ("es", "canción", "canciones", True),
        ("it", "città", "CITTA", True),
        ("es", "año", "ano", False),
        ("sv", "får", "far", False),
        ("en", "C++", "C", False),
    ],
)
def test_terms_follow_the_language(code, one, other, same):
    assert (language(code).terms(one) == language(code).terms(other)) == same


@pytest.mark.parametrize("seed", range(10))
def test_no_fragment_ends_between_a_term_and_its_definition(seed):
    size = random.Random(seed).randint
    entries = [
        (Paragraph(f"TERM {n}", "term"), Paragraph(f"{PROSE} " * size(1, 40) + "End.")) for n in range(12)
    ]
    texts = [fragment.text for fragment in cut(*(paragraph for entry in entries for paragraph in entry))]
    assert all(text.endswith(".") and len(text) <= MAX_CHARACTERS for text in texts)
    assert " ".join(texts).split() == " ".join(each.text for entry in entries for each in entry).split()


@pytest.mark.parametrize(
    ("box", "entry"),
    [
        ("table><tr><th>name<th>Default: on</th", "<tr><td>name{}<td>{} Default: on"),
        ("dl><dt>Settings<dd><table><tr><th>name<th>Default: on</th", "<tr><td>name{}<td>{} Default: on"),
        ("ul", "<li>name{} {} Default: on"),
        ("ol", "<li><p>name{}<p>{}<ul><li>Default: on</ul>"),
        ("blockquote><table><tr><th>name<th>Default: on</th", "<tr><td>name{}<td>{} Default: on"),
    ],
)
def test_a_row_or_an_item_that_fits_is_not_cut(box, entry):
    sizes = [3, 7, 2, 9, 28, 4, 11, 6, 5, 13, 8]
    entries = "".join(entry.format(number, f"{PROSE} " * size) for number, size in enumerate(sizes))
    paragraphs = main_text("http://a.test/", f"<main><{box}>{entries}").paragraphs
    texts = [fragment.text.removeprefix("Settings\n\n") for fragment in cut(*paragraphs)]
    assert all(text.startswith("name") and text.endswith("Default: on") for text in texts)
    assert max(map(len, texts)) <= MAX_CHARACTERS
    assert " ".join(texts).split() == paragraphs[-1].text.split()


def test_a_row_too_long_for_a_fragment_is_cut_and_the_next_keeps_its_line():
    body = f"<table><tr><th>Name<th>Use<tr><td>long<td>{'river ' * 500}<tr><td>short<td>{PROSE}</table>"
    texts = [fragment.text for fragment in cut(*main_text("http://a.test/", body).paragraphs)]
    assert max(map(len, texts)) <= MAX_CHARACTERS
    assert texts[-1].splitlines()[-1] == f"short | {PROSE}"
