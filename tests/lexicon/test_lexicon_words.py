import pytest
from hypothesis import given
from hypothesis import strategies as st

from tucuxi_scrapy.lexicon.wordnet import load_lexicon
from tucuxi_scrapy.lexicon.words import Phrases


@pytest.mark.parametrize(
    ("form", "word"),
    [("Mice", "mouse"), ("galaxies", "galaxy"), ("Sea-Eagles", "sea eagle"), ("lunar", "moon")],
)
def test_a_form_leads_to_its_word(form, word):
    vocabulary = load_lexicon().vocabulary
    assert vocabulary.words[vocabulary.word(form)] == word


@pytest.mark.parametrize("form", ["in", "was", "who", "a", "12"])
def test_function_words_and_numbers_are_no_nouns(form):
    assert load_lexicon().vocabulary.word(form) is None


words = st.sampled_from("abc")


@given(st.sets(st.lists(words, min_size=1, max_size=3).map(" ".join)), st.lists(words, max_size=12))
def test_phrases_agree_with_trying_every_span(keys, text):
    numbers = {key: number for number, key in enumerate(sorted(keys))}
    spans = ((i, j, " ".join(text[i:j])) for i in range(len(text)) for j in range(i + 1, len(text) + 1))
    every = [(i, j, numbers[key]) for i, j, key in spans if key in numbers]
    longest = []
    for match in sorted(every, key=lambda match: (match[0], -match[1])):
        if not longest or match[0] >= longest[-1][1]:
            longest.append(match)
    assert list(Phrases(numbers).find(text, nested=True)) == every
    assert list(Phrases(numbers).find(text)) == longest


@given(
    st.sets(st.lists(st.sampled_from("abc"), min_size=1, max_size=4).map(" ".join)),
    st.lists(st.sampled_from("abcd")),
)
def test_both_ways_to_find_phrases_agree(phrases, keys):
    table = Phrases({phrase: number for number, phrase in enumerate(sorted(phrases))})
    assert list(map(tuple, table.find_as_array(keys).tolist())) == table.find(keys)
