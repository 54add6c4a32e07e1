# ruff: noqa: RUF001
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tucuxi_scrapy.lexicon.words import lower, tokenize
from tucuxi_scrapy.relevance.labels import Labels
from tucuxi_scrapy.thesaurus.model import Concept, Thesaurus
from tucuxi_scrapy.thesaurus.reading import parse_thesaurus

# A language, a term, its forms, and words that only look like it.
FORMS = [
    ("ar", "طائر", "الطائر والطائر للطائر بالطائر طائره الطَّائِرُ", ""),
    ("ar", "عش", "العش والعش للعش عشها", "عشر عشاء"),
    ("ar", "أسد", "الأسد الاسد", "سد"),
    ("ar", "الريش", "ريش بالريش", ""),
    ("he", "ציפור", "הציפור והציפור לציפור ציפורים הציפורים", "ציפורן"),
    ("he", "לב", "הלב", "כלב שלב"),
    ("ko", "새", "새는 새가 새를 새들은 새의", "새벽 새로운 새우"),
    ("ko", "둥지", "둥지를 둥지에서는 둥지로", ""),
    ("ko", "차", "차가 차를", "차이"),
    ("ro", "cuib", "cuibul cuiburi cuiburile cuibului", ""),
    ("sv", "fågel", "fågeln fåglar fåglarna flyttfåglar", ""),
    ("sv", "bo", "boet", "bok bord"),
    ("no", "egg", "egget eggene", ""),
    ("bg", "град", "градът градове градовете", "градина"),
    ("fr", "œuf", "œufs oeufs l'œuf d’oeufs", "bœuf neuf"),
    ("fr", "oiseaux", "oiseau l’oiseau", ""),
    ("fr", "mer", "mers", "mère merci"),
    ("fr", "ecole", "école écoles", ""),
    ("it", "uovo", "uova dell'uovo", "nuovo"),
    ("es", "vino", "vinos", "viene venir"),
    ("de", "Vogel", "Vögel Vögeln Zugvögel Singvogel Voegel", "Vogelnest"),
    ("de", "Ei", "Eier Eiern", "ein Eis Polizei"),
    ("de", "Wein", "Weine Rotwein", "Schwein Wildschwein"),
    ("de", "Reis", "", "Preis Kreis Reise"),
    ("de", "Ion", "Ionen", "Million Version"),
    ("de", "war", "", "ist sind"),
    ("ru", "гнездо", "гнёзда гнездах гнёзд", ""),
    ("ru", "дом", "дома домов", "домен"),
    ("pl", "gniazdo", "gniazda gnieździe gniazd", ""),
    ("fi", "lintu", "linnut linnun lintujen muuttolinnut", ""),
    ("tr", "kuş", "kuşlar kuşların kuşu", "kuşak kuşku"),
    ("tr", "İnek", "inek İnekler ineği", ""),
    ("tr", "ırmak", "IRMAK Irmaklar", ""),
    ("el", "πουλί", "πουλιά πουλιών ΠΟΥΛΙΑ", "που"),
    ("hi", "पक्षी", "पक्षियों", "पक्ष"),
    ("hi", "कान", "कानों", "का की"),
    ("ta", "பறவை", "பறவைகள்", ""),
]


def found(labels, text):
    matches = labels.phrases.find(lower(tokenize(text)), nested=True)
    return [concept for _, _, phrase in matches for concept in labels.concepts[phrase]]


@pytest.mark.parametrize(("language", "term", "forms", "others"), FORMS)
def test_a_term_matches_its_forms_and_no_other_word(language, term, forms, others):
    for heading in ("", f"language: {language}\n"):
        labels = Labels(parse_thesaurus(heading + term), language, None, 1.0)
        matched = [word for word in f"{term} {forms} {others}".split() if found(labels, word)]
        assert matched == [term, *forms.split()]


def test_each_word_of_a_phrase_is_inflected():
    terms = ("хищная птица", "перелёт птиц", "птица")
    labels = Labels(Thesaurus(tuple(Concept(term, None) for term in terms)), "ru", None, 1.0)
    assert found(labels, "о перелёте птиц и хищных птицах") == [1, 2, 0, 2]


def test_a_compound_that_is_a_term_is_not_taken_for_its_head():
    labels = Labels(Thesaurus((Concept("vogelnest", None), Concept("nest", None))), "de", None, 1.0)
    assert found(labels, "Vogelnester und Storchennester") == [0, 1]


def test_combining_marks_stay_in_their_words():
    assert tokenize("पक्षी, পাখি। طَائِر c++") == ["पक्षी", ",", "পাখি", "طَائِر", "c++"]


def test_a_term_is_found_in_text_without_spaces():
    labels = Labels(Thesaurus((Concept("បក្សី", None),)), "km", None, 1.0)
    assert found(labels, "សត្វបក្សីហើរ") == [0]


@given(
    st.sampled_from(["ar", "de", "ko", "tr", "xx"]),
    st.lists(st.text("aeinrsßıİöال새가\u0301\u064e", min_size=1, max_size=8), min_size=1, max_size=4),
)
def test_a_term_always_matches_itself(language, terms):
    labels = Labels(Thesaurus(tuple(Concept(term, None) for term in terms)), language, None, 1.0)
    assert all(number in found(labels, term) for number, term in enumerate(terms) if tokenize(term))
