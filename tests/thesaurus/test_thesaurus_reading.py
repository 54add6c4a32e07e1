import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tucuxi_scrapy.errors import InputError
from tucuxi_scrapy.lexicon.wordnet import load_lexicon
from tucuxi_scrapy.thesaurus.entries import MAX_TERMS
from tucuxi_scrapy.thesaurus.model import Thesaurus
from tucuxi_scrapy.thesaurus.reading import read_thesaurus


@pytest.mark.parametrize(
    ("term", "others", "meaning"),
    [
        ("bat", "cave, echolocation, wing", "mammal"),
        ("crane", "heron, stork", "bird"),
        ("crane", "bulldozer, excavator", "lifts"),
        ("mercury", "Venus, Mars", "planet"),
        ("mercury", "lead, zinc", "metallic"),
        ("dog", "", "Canis"),
        ("crane", "heron, stork, crane\n  BT lifting device", "lifts"),
        ("mouse", "mouse\n  SYN computer mouse", "cursor"),
    ],
)
def test_a_term_takes_the_sense_that_suits_the_others(term, others, meaning):
    synsets = load_lexicon().synsets
    (offset,) = (c.offset for c in read_thesaurus(f"{term}, {others}").concepts if c.term == term)
    assert meaning in synsets.glosses[synsets.offsets.searchsorted(offset)]


@pytest.mark.parametrize(
    "content",
    [
        b"owl\nsea eagle\ncaf\xc3\xa9\nc#",
        "OWL\r\n\r\n  Sea   Eagle \r\nCafé\r\nC#\r\n".encode("utf-8-sig"),
        "c#\tcafé\tsea eagle\towl\towl".encode("utf-16"),
        'Term;\n"owl";\n"sea eagle";\ncafé;\nc#;\n;\n'.encode("cp1252"),
        "My birds\n\nKeywords\nowl\nsea eagle\ncafé\nc#\n".encode(),
        "```text\nowl\nsea eagle\ncafé\nc#\n```\n".encode(),
        "# Birds\n- owl  # at night\n- sea_eagle\n1. cafe\u0301\n2. c#\n".encode(),
    ],
)
def test_a_list_reads_the_same_however_it_was_saved(tmp_path, content):
    (tmp_path / "terms.txt").write_bytes(content)
    assert read_thesaurus(str(tmp_path / "terms.txt")) == read_thesaurus("café, c#, owl, sea eagle")


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("missing.txt", "no file"),
        ("missing.tx", "no file"),
        ("./missing", "no file"),
        (" , ,", "no terms"),
        ("word " * 100, "over 120 characters"),
        ("owl\nwar, 1914", "line 2, the weight '1914'"),
        ("-owl, -duck", "every term is excluded"),
        ("owl, -owl", "both wanted and excluded"),
        ("owl^2, owl^3", "weights 2 and 3"),
        ("crane#9", "no sense 9"),
        ("crane (99999999-n)", "no noun"),
        ("thesaurus-format: 3\nowl", "not version 1 or 2"),
        ("crane#4, crane#5, heron\n  RT crane", "several senses"),
        pytest.param(",".join(f"t{n}" for n in range(MAX_TERMS + 1)), "more than 100,000 terms", id="many"),
    ],
)
def test_a_mistake_is_named(source, message):
    with pytest.raises(InputError, match=message):
        read_thesaurus(source)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("birds.json", '["owl"]', "plain text"),
        ("birds.csv", "owl,new\nduck,new", "add a header"),
        ("birds.csv", "term,weight", "no terms"),
    ],
)
def test_what_is_no_list_is_not_read_as_terms(tmp_path, name, content, message):
    (tmp_path / name).write_text(content)
    with pytest.raises(InputError, match=message):
        read_thesaurus(str(tmp_path / name))


@settings(max_examples=30)
@given(st.permutations(["bat", "cave", "Node.js", "TCP/IP", "machine learning", "海豚"]))
def test_order_does_not_matter_and_json_keeps_everything(terms):
    thesaurus = read_thesaurus(",".join(terms) + ",")
    assert len(thesaurus.concepts) == len(terms)
    assert Thesaurus.from_json(thesaurus.to_json()) == read_thesaurus(",".join(sorted(terms)))


@pytest.mark.parametrize("stored", ["", "[]", '{"version": 0, "concepts": []}'])
def test_another_version_is_refused(stored):
    with pytest.raises(InputError, match="another version"):
        Thesaurus.from_json(stored)
