from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import Phase, assume, example, given, settings
from hypothesis import strategies as st

from tucuxi_scrapy.errors import InputError
from tucuxi_scrapy.lexicon import wordnet
from tucuxi_scrapy.thesaurus.entries import Entry, tidy
from tucuxi_scrapy.thesaurus.formats.writing import format_thesaurus
from tucuxi_scrapy.thesaurus.model import Label
from tucuxi_scrapy.thesaurus.reading import parse_thesaurus, read_thesaurus
from tucuxi_scrapy.thesaurus.senses.disambiguation import ground

EXAMPLES = Path(__file__).parents[2] / "examples" / "thesauri"
BIRD, MACHINE, HERON, MOUSE = 2012849, 3126707, 2008041, 3793489
PREFIXES = """@prefix s: <http://www.w3.org/2004/02/skos/core#> . @prefix : <urn:x:> .
@prefix xl: <http://www.w3.org/2008/05/skos-xl#> ."""
OWL = """<?xml version="1.0"?><!DOCTYPE r:RDF [{}]>
<r:RDF xmlns:r="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns:o="http://www.w3.org/2002/07/owl#"
 xmlns:s="http://www.w3.org/2000/01/rdf-schema#"><o:Class r:about="urn:x#WadingBird"/>
<o:Class r:about="urn:x#C001"><s:label>&name;</s:label><s:subClassOf r:resource="urn:x#WadingBird"/></o:Class>
<o:ObjectProperty r:about="urn:x#eats"><s:label>eats</s:label></o:ObjectProperty></r:RDF>"""


@pytest.fixture(autouse=True)
def asked(monkeypatch):
    """Puts a wordnet of three Italian words in place of the real ones, and lists the look-ups."""
    english, real, languages = wordnet.load_lexicon(), wordnet.lexicon_for, []
    words = ["airone", "gru", "topo"]
    vocabulary = replace(
        english.vocabulary,
        words=words,
        forms=words,
        form_word=np.arange(3),
        first_sense=np.array([0, 1, 3, 4]),
        sense_synset=english.synsets.offsets.searchsorted([HERON, MACHINE, BIRD, MOUSE]),
        sense_prior=np.array([1, 0.6, 0.4, 1]),
    )

    def lexicon_for(language):
        if language == "en":
            return real(language)
        languages.append(language)
        return replace(english, vocabulary=vocabulary) if language == "it" else None

    monkeypatch.setattr(wordnet, "lexicon_for", lexicon_for)
    return languages


def senses(thesaurus):
    return {concept.term: concept.offset for concept in thesaurus.concepts}


def read(tmp_path, name, text):
    (tmp_path / name).write_text(text, "utf-8")
    return read_thesaurus(str(tmp_path / name))


@pytest.mark.parametrize("term", ["crane (bird)", "Crane [birds]", "crane#5", "crane #5", "crane.n.05"])
def test_a_pin_beats_company(term):
    assert senses(read_thesaurus(f"{term}, bulldozer, winch"))["crane"] == BIRD


def test_a_hint_finds_a_gloss_or_leaves_wordnet():
    found = senses(read_thesaurus("mouse (computer), crane (machine), python (programming language), rat"))
    assert (found["mouse"], found["crane"], found["python"]) == (MOUSE, MACHINE, None)
    assert read_thesaurus("bank (river), loan") == read_thesaurus("bank#1, loan")


@pytest.mark.parametrize("term", ["owl^0.5", "owl: 0,5", "owl = .5", "owl (weight 0.5)", "owl\t50%"])
def test_weights_and_exclusions(term):
    concepts = read_thesaurus(f"- {term}\n-cricket\nISO 9001:2015").concepts
    assert [(c.term, c.weight, c.excluded) for c in concepts] == [
        ("cricket", 1, True),
        ("iso 9001:2015", 1, False),
        ("owl", 0.5, False),
    ]


def test_the_display_form_and_the_sheet_agree():
    thesaurus = read_thesaurus(str(EXAMPLES / "wetland.txt"))
    assert thesaurus == read_thesaurus(str(EXAMPLES / "wetland.csv"))
    (crane,) = (concept for concept in thesaurus.concepts if concept.term == "crane")
    assert (crane.offset, [thesaurus.concepts[n].term for n in crane.broader]) == (BIRD, ["wading bird"])


@pytest.mark.parametrize(
    "sheet",
    [
        "My birds;;\n\nWeight;Notes;Keyword\n0,5;seen;Owl\n;;\n2;;heron\n2,5;;Total\n",
        "```csv\nterm;weight;exclude\nowl;0,5;FALSCH\nheron;2;\n```\n",
        'owl,"0,5"\nheron,2\n',
        "1\towl\t0.5\n2\theron\t2\n",
    ],
)
def test_sheets_as_they_are_saved(sheet):
    assert parse_thesaurus(sheet, name="birds.csv") == read_thesaurus("owl^0.5, heron^2")


@pytest.mark.parametrize(
    "text", ["gru\nairone", "language: Italian\nairone\ngru", "term,lang\ngru,it\nairone,it"]
)
def test_an_italian_list_is_tied_to_senses(text):
    thesaurus = parse_thesaurus(text)
    assert senses(thesaurus) == {"airone": HERON, "gru": BIRD}
    assert thesaurus.concepts[1].labels == (Label("gru", "it"),)
    assert parse_thesaurus(format_thesaurus(thesaurus)) == thesaurus


def test_letters_tell_spanish_from_italian():
    assert parse_thesaurus("topo, pájaro, cigüeña").concepts[0].labels == (Label("cigüeña", "es"),)


def test_a_translation_is_a_clue():
    assert senses(parse_thesaurus("English,Italian\nmouse,topo\n")) == {"mouse": MOUSE}


def test_an_english_list_opens_no_other_wordnet(asked):
    read_thesaurus("kubernetes, nginx, graphql, pasta, piano, data lake")
    assert asked == []


def test_skos_homonyms_and_branches():
    path = EXAMPLES / "harbour.ttl"
    whole = senses(read_thesaurus(str(path)))
    assert (whole["cranes (birds)"], whole["cranes (lifting devices)"]) == (BIRD, MACHINE)
    branch = read_thesaurus(f"{path}#Bird")
    assert branch == read_thesaurus(f"{path}#https://example.org/harbour/birds")
    assert list(senses(branch)) == ["birds", "cranes", "gulls"]
    assert branch.concepts[0].labels == (Label("uccelli", "it"),)
    with pytest.raises(InputError, match="nearest labels are: birds"):
        read_thesaurus(f"{path}#Brids")


def test_skos_xl_with_a_cycle(tmp_path):
    text = ':a xl:prefLabel [xl:literalForm "Heron"]; s:broader :b . :b s:prefLabel "Crane"; s:broader :a .'
    assert senses(read(tmp_path, "x.ttl", PREFIXES + text)) == {"crane": BIRD, "heron": HERON}
    assert len(read_thesaurus(f"{tmp_path}/x.ttl#heron").concepts) == 2


def test_owl_classes(tmp_path):
    found = senses(read(tmp_path, "x.owl", OWL.format("<!ENTITY name 'Crane'>")))
    assert (list(found), found["crane"]) == (["crane", "wading bird"], BIRD)


CLASSES = """@prefix o: <http://www.w3.org/2002/07/owl#> .
@prefix r: <http://www.w3.org/2000/01/rdf-schema#> .
:Bird a o:Class; r:label "bird" . :GreyHeron a o:Class; r:subClassOf :Bird, [a o:Restriction], o:Thing ."""


@pytest.mark.parametrize(
    ("more", "added"),
    [
        (':one a o:NamedIndividual, :GreyHeron; s:prefLabel "Old Grey" .', ["old grey"]),
        (':eats a o:AnnotationProperty; s:prefLabel "eats" . : a o:Ontology; s:prefLabel "Zoo" .', []),
        (':n a s:Concept; s:prefLabel "nest" . s:Concept a o:Class . :Person a o:Class .', ["nest"]),
        (':Entry r:subClassOf s:Concept; r:label "entry" . :n a :Entry; r:label "nest" .', ["nest"]),
        (
            ':Owl a r:Class; s:prefLabel "owl" . :Bird r:subClassOf :A . :A r:label "animal" .',
            ["animal", "owl"],
        ),
    ],
)
def test_classes_stay_whatever_else_the_file_holds(tmp_path, more, added):
    concepts = read(tmp_path, "x.ttl", PREFIXES + CLASSES + more).concepts
    by_term = {concept.term: concept for concept in concepts}
    assert list(by_term) == sorted(["bird", "grey heron", *added])
    assert [concepts[n].term for n in by_term["grey heron"].broader] == ["bird"]


def test_ordered_collections(tmp_path):
    text = """:all a s:OrderedCollection; s:prefLabel "Shore"; s:memberList (:gull :waders) .
    :waders s:prefLabel "Waders"; s:memberList (:heron [s:member :crane] :all) .
    :gull s:prefLabel "gull" . :heron s:prefLabel "heron"; s:narrower :egret . :egret s:prefLabel "egret" .
    :crane s:prefLabel "crane" . :owl s:prefLabel "owl" ."""
    assert list(senses(read(tmp_path, "x.ttl", PREFIXES + text))) == [
        "crane",
        "egret",
        "gull",
        "heron",
        "owl",
    ]
    assert list(senses(read_thesaurus(f"{tmp_path}/x.ttl#Shore"))) == ["crane", "egret", "gull", "heron"]
    (tmp_path / "x.ttl").write_text(PREFIXES + text.replace(" :all)", ")"))
    assert list(senses(read_thesaurus(f"{tmp_path}/x.ttl#Waders"))) == ["crane", "egret", "heron"]


def test_entities_neither_read_files_nor_explode(tmp_path):
    (tmp_path / "private").write_text("heron")
    growth = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(7))
    for entities in (
        f'<!ENTITY name SYSTEM "{(tmp_path / "private").as_uri()}">',
        f'<!ENTITY e0 "owl">{growth}<!ENTITY name "&e7;">',
    ):
        with pytest.raises(InputError, match="not valid"):
            read(tmp_path, "x.owl", OWL.format(entities))


TERMS = st.sampled_from(["crane", "glasses", "owl", "c#", "1984"]) | st.text("ab1 .,:#-(é'^@[", max_size=6)
NAMES = st.lists(st.sampled_from(["marsh", "bird ringing", "heron"]), max_size=2)
ENTRIES = st.builds(
    Entry,
    term=TERMS.map(tidy),
    sense=st.sampled_from(["", "", "new", "bird", "crane#4"]),
    language=st.sampled_from([None, "it"]),
    labels=st.lists(st.builds(Label, TERMS, st.sampled_from([None, "en", "de"])), max_size=2),
    weight=st.none() | st.floats(1e-6, 1000),
    excluded=st.booleans(),
    broader=NAMES,
    related=NAMES,
)


@settings(max_examples=40, phases=[Phase.explicit, Phase.generate])
@given(st.lists(ENTRIES, max_size=5))
@example([Entry(tidy("1."))])
def test_what_is_written_reads_back(entries):
    try:
        thesaurus = ground([*entries, Entry("heron")])
    except InputError:
        assume(False)
    assert parse_thesaurus(format_thesaurus(thesaurus)) == thesaurus
    assert ground([Entry("heron"), *reversed(entries)]) == thesaurus
