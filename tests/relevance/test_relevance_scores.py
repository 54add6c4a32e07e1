import io
from functools import cache
from importlib.util import find_spec

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from rich.console import Console

from tucuxi_scrapy.errors import TucuxiError
from tucuxi_scrapy.lexicon.wordnet import load_lexicon
from tucuxi_scrapy.relevance import nouns
from tucuxi_scrapy.relevance.chains import MAX_TOKENS, Chainer
from tucuxi_scrapy.relevance.cohesion import ConceptScorer
from tucuxi_scrapy.relevance.explanation import RELATED_WORD, explain
from tucuxi_scrapy.relevance.options import ScoringOptions
from tucuxi_scrapy.relevance.printing import print_explanation
from tucuxi_scrapy.thesaurus.reading import read_thesaurus
from tucuxi_scrapy.web.html.blocks import Block, Region

DEFAULT_THRESHOLD = 0.5
BIRDS = "bird, feather, nest, wing, bird ringing"
SEABIRDS = "Albatrosses, petrels and gulls breed on the cliffs, where a puffin preens its plumage."
MONEY = "The bank raised its interest rate, and the price of shares fell on the stock market."


@cache
def scorer(terms=BIRDS):
    return ConceptScorer(load_lexicon(), read_thesaurus(terms))


def read(*blocks, terms=BIRDS, finder="lexicon"):
    blocks = [Block(Region.BODY, block) if isinstance(block, str) else block for block in blocks]
    return Chainer(load_lexicon(), scorer(terms).thesaurus, ScoringOptions(nouns=finder)).read(blocks)


def score(*blocks, terms=BIRDS):
    return scorer(terms).score(read(*blocks, terms=terms)).score


def senses(reading):
    lexicon = load_lexicon()
    pairs = zip(reading.words, reading.synsets, strict=True)
    return {lexicon.vocabulary.words[word]: lexicon.synsets.glosses[synset] for word, synset in pairs}


def test_a_page_is_relevant_without_any_of_the_terms():
    relevance = scorer().score(read(SEABIRDS))
    assert relevance.score > DEFAULT_THRESHOLD > 0.1 > score(MONEY)
    assert relevance.concepts[0] == "bird"


@pytest.mark.parametrize("terms", ["bird", "bird, nest", "bird, nest, egg, beak, wing, seabird, owl, duck"])
def test_one_threshold_serves_short_and_long_lists(terms):
    assert score(SEABIRDS, MONEY, terms=terms) > DEFAULT_THRESHOLD > score(MONEY * 20, "owl", terms=terms)


def test_neighbours_and_capitals_pick_a_sense():
    assert "bird" in senses(read("A crane stood among herons, storks, egrets and ibises."))["crane"]
    assert "republic" in senses(read("She flew to Turkey."))["turkey"]
    assert "bird" in senses(read("She fed the turkey."))["turkey"]


def test_a_compound_is_one_noun_but_never_spans_a_stop():
    assert set(senses(read("two sea eagles"))) == {"sea eagle"}
    assert set(senses(read("the sea, eagles"))) == set(senses(read("sea", "eagles"))) == {"sea", "eagle"}


def test_regions_and_early_words_weigh_more():
    title, item, body = (score(Block(Region[name], "owls"), MONEY) for name in ("TITLE", "LIST", "BODY"))
    assert title > item > body > score(MONEY, "owls")


def test_many_concepts_beat_one_repeated():
    assert score("bird, feather, nest, wing", MONEY) > score("nest, nest, nest, nest", MONEY)


def test_related_nouns_form_the_strong_chain():
    reading = read("Owls, hawks, vultures and eagles passed the piano, a spoon, a tax and the hotel.")
    strong = [chain for chain in explain(scorer(), reading).chains if chain.strong]
    assert len(strong) == 1
    assert strong[0].origin == "bird of prey"
    assert set(strong[0].words) == {"owl", "hawk", "vulture", "eagle"}
    assert len(reading.concept_map) == 4


@pytest.mark.parametrize(
    ("term", "hit", "miss"),
    [
        ("web crawl budget", "Web-crawl budgets matter", "the web crawl, budget aside"),
        ("c++", "Written in C++.", "Written in C."),
        ("海豚", "亚马逊河的海豚很小", "海洋"),
    ],
)
def test_a_term_that_wordnet_lacks_matches_as_written(term, hit, miss):
    assert score(hit, terms=term) > 0.4
    assert scorer(term).affinity(hit) == 1
    assert score(miss, terms=term) == scorer(term).affinity(miss) == 0


def test_words_past_the_cap_are_not_read():
    assert score("the " * (MAX_TOKENS - 1) + "owl") > 0
    assert score("the " * MAX_TOKENS + "owl") == score("x" * 10**6, "owl") == 0


def test_anchors_and_urls_are_read_as_concepts():
    affinity = scorer().affinity
    assert affinity("Birds") > affinity("/wiki/Wandering_Albatross") > 0.3 > affinity("Income tax") == 0


vocabulary = st.sampled_from([*SEABIRDS.split(), *MONEY.split(), "bird ringing", "nests"])
texts = st.one_of(st.text(), st.lists(vocabulary).map(" ".join))


@settings(max_examples=60)
@given(st.lists(st.builds(Block, st.sampled_from(Region), texts), max_size=4))
def test_the_parts_sum_to_a_score_between_0_and_1(blocks):
    reading = read(*blocks)
    explanation = explain(scorer(), reading)
    assert 0 <= explanation.score < 1
    assert sum(term.part for term in explanation.terms) == pytest.approx(explanation.score)
    assert sum(e.part for t in explanation.terms for e in t.evidence) == pytest.approx(explanation.score)
    assert sum(len(chain.words) for chain in explanation.chains) == len(reading.words)
    assert all(0 <= scorer().affinity(block.text) <= 1 for block in blocks)


def test_the_printed_explanation_tells_found_from_implied_and_keeps_text_as_text():
    console = Console(file=io.StringIO(), width=200)
    explanation = explain(scorer(), read(SEABIRDS, "Its wings are short."))
    print_explanation(explanation, "[red]Puffins[/]\x1b[2J", DEFAULT_THRESHOLD, False, console)
    printed = console.file.getvalue()
    rows = {(row[0], row[2]) for row in map(str.split, printed.splitlines()) if len(row) == 3}
    assert {("bird", "implied"), ("wing", "found")} <= rows
    assert "[red]Puffins[/]" in printed
    assert "\x1b" not in printed


@pytest.mark.skipif(not find_spec(nouns.SPACY_MODEL), reason="spaCy's model is not installed")
def test_the_tagger_tells_a_noun_from_a_verb():
    assert "duck" in senses(read("The duck swam away.", finder="spacy"))
    assert "book" not in senses(read("We will book a room.", finder="spacy"))
    assert not senses(read(finder="spacy"))


def test_a_finder_that_cannot_run_is_named(monkeypatch):
    monkeypatch.setattr(nouns, "SPACY_MODEL", "no_such_model")
    with pytest.raises(TucuxiError, match="spacy download"):
        read(finder="spacy")


def test_an_explanation_names_no_sense_that_does_not_imply_the_concept():
    explanation = explain(
        scorer("duck, bird"), read("The senate passed the bill into law.", terms="duck, bird")
    )
    glosses = {noun.gloss for term in explanation.terms for noun in term.evidence if noun.word == "bill"}
    assert glosses == {RELATED_WORD}
