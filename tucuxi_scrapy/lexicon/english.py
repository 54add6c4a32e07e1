"""Compiles the English vocabulary: WordNet's nouns, their other forms and how common each sense is."""

from collections import Counter, defaultdict
from typing import Any, NamedTuple

import numpy as np

from tucuxi_scrapy.lexicon.model import Vocabulary
from tucuxi_scrapy.lexicon.source import Reader
from tucuxi_scrapy.lexicon.words import key_of, plural_of

# WordNet lists no function words, so it takes "in" for an inch and "who" for an organisation.
_FUNCTION_WORDS = """
    am an are as at be being can de do does doing done don re ve ll has have having he hers his how is it
    its may me might more much must no nobody none nothing now one ones or out over so somebody someone
    there then thou till two three four five six seven eight nine ten us was well while who why will yes in
"""
_ADJECTIVE_SHARE = 0.8  # how much an adjective such as "lunar" counts for its noun
_UNSEEN_USES = 0.5  # added to the count of each verb, adjective and adverb, as many have none
_OTHER_PARTS = {"2": "v", "3": "a", "4": "r", "5": "a"}  # by their number in a sense key


class _Sense(NamedTuple):
    synset: int
    frequency: float
    is_name: bool


def compile_vocabulary(reader: Reader, synsets: list[Any]) -> Vocabulary:
    with reader.open("cntlist.rev") as lines:
        counts = {key: int(count) for key, _, count in map(str.split, lines)}
    senses = _senses(reader, synsets, counts)
    bases = _add_plurals(reader, senses)
    adjectives = _adjectives(reader, senses)
    bases = adjectives | bases
    words = sorted(senses)
    numbers = {word: number for number, word in enumerate(words)}
    function_words = set(_FUNCTION_WORDS.split())
    forms = [
        form
        for form in sorted(senses.keys() | bases.keys())
        if len(form) > 1 and form not in function_words and not form.replace(" ", "").isdigit()
    ]
    totals = {word: sum(sense.frequency for sense in senses[word]) for word in words}
    form_words = [form if form in senses else bases[form] for form in forms]
    as_noun = np.array([totals[word] for word in form_words], np.float32)
    shares = as_noun / (as_noun + np.array(_other_uses(reader, forms, counts), np.float32))
    shares[[form in adjectives for form in forms]] = _ADJECTIVE_SHARE
    return Vocabulary(
        words=words,
        first_sense=np.cumsum([0, *(len(senses[word]) for word in words)], dtype=np.int32),
        sense_synset=np.array([sense.synset for word in words for sense in senses[word]], np.int32),
        sense_prior=np.array(
            [s.frequency / totals[word] for word in words for s in senses[word]], np.float32
        ),
        sense_is_name=np.array([sense.is_name for word in words for sense in senses[word]]),
        forms=forms,
        form_word=np.array([numbers[word] for word in form_words], np.int32),
        form_noun_share=shares,
    )


def _senses(reader: Reader, synsets: list[Any], counts: dict[str, int]) -> dict[str, list[_Sense]]:
    """Each word's senses. Where WordNet has no counts, the order of the senses ranks them."""
    found: dict[str, dict[int, _Sense]] = defaultdict(dict)
    for number, synset in enumerate(synsets):
        for lemma in synset.lemmas():
            name = lemma.name()
            rank = reader._lemma_pos_offset_map[name.lower()]["n"].index(synset.offset()) + 1
            sense = _Sense(number, counts.get(lemma.key(), 0) + 1 / rank, not name.islower())
            senses = found[key_of(name)]
            if other := senses.get(number):  # "Moon" and "moon"
                sense = _Sense(number, max(sense.frequency, other.frequency), sense.is_name and other.is_name)
            senses[number] = sense
    return {word: list(senses.values()) for word, senses in found.items()}


def _add_plurals(reader: Reader, senses: dict[str, list[_Sense]]) -> dict[str, str]:
    """Maps plurals to words. One that is a word itself, as "arms" is, gains its singular's senses."""
    bases = {plural_of(word): word for word in senses if len(word) > 2}
    bases |= {word[:-3] + "men": word for word in senses if word.endswith("man")}
    with reader.open("noun.exc") as lines:
        pairs = [(key_of(plural), key_of(base)) for plural, base, *_ in map(str.split, lines)]
    bases |= {plural: base for plural, base in pairs if base in senses}
    for plural in sorted(bases.keys() & senses.keys()):
        own = {sense.synset for sense in senses[plural]}
        senses[plural] += [s for s in senses[bases[plural]] if s.synset not in own and not s.is_name]
    return bases


def _adjectives(reader: Reader, senses: dict[str, list[_Sense]]) -> dict[str, str]:
    """Maps adjectives to the nouns that they stand for: "lunar" to "moon"."""
    pairs = {
        (key_of(lemma.name()), key_of(noun.name()))
        for synset in reader.all_synsets("a")
        for lemma in synset.lemmas()
        for noun in lemma.pertainyms()
        if noun.synset().pos() == "n"
    }
    by_frequency = sorted(pairs, key=lambda pair: (sum(s.frequency for s in senses[pair[1]]), pair))
    return {adjective: noun for adjective, noun in by_frequency if adjective not in senses}


def _other_uses(reader: Reader, forms: list[str], counts: dict[str, int]) -> list[float]:
    """How often each form is a verb, adjective or adverb."""
    uses: Counter[tuple[str, str]] = Counter()
    for key, count in counts.items():
        lemma, _, rest = key.partition("%")
        if part := _OTHER_PARTS.get(rest[0]):
            uses[lemma, part] += count

    def count_of(form: str) -> float:
        lemmas = ((reader.morphy(form, part), part) for part in "var")
        return sum(uses[lemma, part] + _UNSEEN_USES for lemma, part in lemmas if lemma)

    return [0 if " " in form else count_of(form) for form in forms]
