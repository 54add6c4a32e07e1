"""Compiles another language's vocabulary: its wordnet's nouns, with their forms from a dictionary."""

from collections import Counter, defaultdict

import numpy as np

from tucuxi_scrapy.lexicon.model import Floats, Lexicon, Vocabulary
from tucuxi_scrapy.lexicon.morphology import dictionary_of
from tucuxi_scrapy.lexicon.omw import Lemma
from tucuxi_scrapy.lexicon.stop_words import stop_words
from tucuxi_scrapy.lexicon.words import key_of, plurals_of

_OTHER_USE_WEIGHT = 0.5  # of a sense as a verb, adjective or adverb, against 1 for a sense as a noun
_STOP_WORD_SHARE = 0.2  # spaCy's lists hold some nouns, such as "governo"
_SHORT_STOP_WORD = 3  # letters; these are no nouns
_TOO_MANY_FORMS = {"fi"}  # millions, which every crawl would hold in memory


def compile_vocabulary(language: str, lemmas: list[Lemma], english: Lexicon) -> Vocabulary:
    senses = _noun_senses(lemmas, english)
    other_uses = Counter(key_of(lemma.text) for lemma in set(lemmas) if not lemma.is_noun)
    common = stop_words(language)
    dictionary = {} if language in _TOO_MANY_FORMS else dictionary_of(language)
    entries = [
        (form.lower(), lemma.lower())
        for form, lemma in dictionary.items()
        if form.isalpha() and (lemma.lower() in senses or lemma.lower() in other_uses)
    ]
    any_lemma = dict(entries)
    bases = {plural: word for word in sorted(senses) for plural in plurals_of(word, language)}
    bases |= {form: lemma for form, lemma in entries if lemma in senses}
    bases |= {word: word for word in senses}

    def noun_share(form: str) -> float:
        as_noun = len(senses[bases[form]])
        as_other = max(other_uses[bases[form]], other_uses[any_lemma.get(form, form)])
        share = as_noun / (as_noun + _OTHER_USE_WEIGHT * as_other)
        return share * (_STOP_WORD_SHARE if form in common else 1)

    forms = sorted(
        form
        for form in bases
        if not (form in common and len(form) <= _SHORT_STOP_WORD)
        and len(form.encode()) > 2
        and not form.replace(" ", "").isdigit()
    )
    words = sorted(senses)
    word_numbers = {word: number for number, word in enumerate(words)}
    pairs = [pair for word in words for pair in sorted(senses[word].items())]
    sizes = np.array([len(senses[word]) for word in words], np.int32)
    synsets = np.array([synset for synset, _ in pairs], np.int32)
    owners = np.repeat(np.arange(len(words)), sizes)
    frequencies = _frequencies(english)[synsets]
    return Vocabulary(
        words=words,
        first_sense=np.cumsum([0, *sizes], dtype=np.int32),
        sense_synset=synsets,
        sense_prior=(frequencies / np.bincount(owners, frequencies)[owners]).astype(np.float32),
        sense_is_name=np.array([is_name for _, is_name in pairs], bool),
        forms=forms,
        form_word=np.array([word_numbers[bases[form]] for form in forms], np.int32),
        form_noun_share=np.array([noun_share(form) for form in forms], np.float32),
    )


def _noun_senses(lemmas: list[Lemma], english: Lexicon) -> dict[str, dict[int, bool]]:
    """Each noun's synsets, and for each whether the noun is a name in that sense."""
    numbers = {offset: number for number, offset in enumerate(english.synsets.offsets.tolist())}
    senses: dict[str, dict[int, bool]] = defaultdict(dict)
    for text, offset, is_noun in set(lemmas):
        if is_noun and offset in numbers and (key := key_of(text)):
            senses[key][numbers[offset]] = senses[key].get(numbers[offset], True) and text[0].isupper()
    return senses


def _frequencies(english: Lexicon) -> Floats:
    """OMW has no counts. A synset is common if English words mostly mean it, and glosses often name it."""
    vocabulary, synsets = english.vocabulary, english.synsets
    meant = np.bincount(vocabulary.sense_synset, vocabulary.sense_prior, len(synsets))
    return np.asarray(np.sqrt(meant) * (1 + synsets.mentions.sum(axis=0)) ** 0.5)
