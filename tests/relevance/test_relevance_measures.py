import math

import numpy as np
import pytest
from pydantic import ValidationError

from tucuxi_scrapy.lexicon.wordnet import load_lexicon
from tucuxi_scrapy.relevance.chains import Chainer
from tucuxi_scrapy.relevance.cohesion import ConceptScorer
from tucuxi_scrapy.relevance.explanation import explain
from tucuxi_scrapy.relevance.network import ConceptNetwork
from tucuxi_scrapy.relevance.options import ScoringOptions
from tucuxi_scrapy.thesaurus.model import Concept, Label, Thesaurus
from tucuxi_scrapy.web.html.blocks import Block, Region

BIRD, NEST, FEATHER, WING, BEAK, PARROT, CAR = 1503061, 9369692, 1896031, 2151625, 1758308, 1816887, 2958343
ON_BIRDS = (
    "Albatrosses, petrels and gulls are seabirds that breed on the cliffs. A puffin preens its plumage, "
    "and the birds line each nest with feathers. Terns, skuas and gannets have long wings and a sharp beak. "
    "Falcons, owls and eagles hunt the ducks, geese, plovers and finches of the island."
)
ON_MONEY = (
    "The bank raised its interest rate, and the price of shares fell on the stock market. The minister "
    "told parliament that taxes, wages and pensions would follow, and one hawk in the treasury agreed."
)


def judge(*concepts, **options):
    arguments = load_lexicon(), Thesaurus(concepts), ScoringOptions(**options)
    chainer, scorer = Chainer(*arguments), ConceptScorer(*arguments)

    def relevance(text):
        reading = chainer.read([Block(Region.BODY, text)])
        assert sum(term.part for term in explain(scorer, reading).terms) <= scorer.score(reading).score + 1e-6
        return scorer.score(reading)

    return relevance


@pytest.mark.parametrize("size", [5, 50, 500, 5000])
def test_one_threshold_serves_every_size_of_thesaurus(size):
    synsets = load_lexicon().synsets
    core = tuple(Concept(str(offset), offset) for offset in (BIRD, NEST, FEATHER, WING, BEAK))
    nearness = (
        ConceptNetwork(synsets, Thesaurus(core), ScoringOptions().relation_weights).spread().sum(axis=1)
    )
    nearest = synsets.offsets[np.argsort(-nearness, kind="stable")].tolist()
    offsets = list(dict.fromkeys([concept.offset for concept in core] + nearest))[:size]
    relevance = judge(*(Concept(str(offset), offset) for offset in offsets))
    assert relevance(ON_BIRDS).score > 0.5 > relevance(ON_MONEY).score


def test_the_two_similarities_follow_their_formulas():
    concepts = Concept("bird", BIRD), *(Concept(f"new{n}", None) for n in range(3))
    a = 1 / (4 + 1)
    # A parrot is one step from a bird, so the thesaurus adds 0.8 to a map that scores 1.
    assert judge(*concepts, measure="linear")("parrot").score == pytest.approx(a + (1 - a) * 0.8 / 2)
    assert judge(*concepts, measure="linear")("bird").score == 1
    exponential = judge(*concepts, measure="exponential", bt_weight=0.5)
    assert exponential("parrot").score == pytest.approx(1 - math.exp(-(a + (1 - a) * 0.5)))
    assert exponential("bird").score == pytest.approx(1 - math.exp(-(1 / 4 + 1)))
    assert exponential("").score == 0


@pytest.mark.parametrize(
    ("option", "concept", "text"),
    [
        ("syn_weight", Concept("car", CAR), "automobile"),
        ("syn_weight", Concept("car", CAR, (Label("jalopette"),)), "jalopettes"),
        ("bt_weight", Concept("bird", BIRD), "parrot"),
        ("rt_weight", Concept("bird", BIRD), "plumage"),
    ],
)
def test_a_relation_weight_scales_its_relation_and_not_the_term(option, concept, text):
    usual, lowered = judge(concept), judge(concept, **{option: 0.2})
    assert 0 < lowered(text).score < usual(text).score
    if option == "syn_weight":
        assert lowered("car").score == pytest.approx(usual("car").score)


@pytest.mark.parametrize(("wanted", "count"), [(2, 2), ("2", 2), ("50%", 2), ("1%", 1), ("99", 4)])
def test_the_number_or_share_of_strong_chains(wanted, count):
    chainer = Chainer(
        load_lexicon(), Thesaurus((Concept("bird", BIRD),)), ScoringOptions(strong_chains=wanted)
    )
    reading = chainer.read([Block(Region.BODY, "The owl, the piano, the tax and the volcano.")])
    assert reading.strong_chains.sum() == count


@pytest.mark.parametrize("wanted", ["0", "0%", "101%", "0.3", "many"])
def test_other_numbers_of_chains_are_refused(wanted):
    with pytest.raises(ValidationError):
        ScoringOptions(strong_chains=wanted)


def test_a_new_concept_extends_wordnet():
    relevance = judge(
        Concept("bird", BIRD),
        Concept("parrot", PARROT),
        Concept("zorblet", None, broader=(1,), related=(3,)),
        Concept("quux", None, related=(2,)),
    )
    assert list(relevance("Zorblets").parts) == ["zorblet", "parrot", "bird", "quux"]


def test_a_circle_of_broader_terms_ends():
    circle = Concept("quux", None, broader=(1,)), Concept("zorblet", None, broader=(0,))
    assert set(judge(*circle, bt_weight=1)("quux").parts) == {"quux", "zorblet"}


def test_a_weight_favours_its_concept():
    even = judge(Concept("bird", BIRD), Concept("car", CAR))
    tilted = judge(Concept("bird", BIRD, weight=3), Concept("car", CAR))
    assert tilted("bird").score > even("bird").score
    assert tilted("car").score < even("car").score


@pytest.mark.parametrize("measure", ["cohesion", "linear", "exponential"])
def test_an_excluded_term_and_its_kinds_count_against_a_page(measure):
    excluded = Concept("parrot", PARROT, excluded=True), Concept("zorblet", None, excluded=True)
    relevance = judge(Concept("bird", BIRD), *excluded, measure=measure, strong_chains="100%")
    assert relevance("bird").score > 2 * relevance("bird, zorblet").score
    assert relevance("bird, piano").score > 2 * relevance("bird, macaw").score
    assert relevance("macaws and cockatoos").score == 0
    assert relevance("bird, macaw").concepts == ["bird"]
