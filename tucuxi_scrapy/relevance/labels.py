"""Sorts a thesaurus's labels by how they are recognised on pages of one language."""

from collections import defaultdict
from collections.abc import Container, Iterable, Iterator, Mapping
from functools import lru_cache

import numpy as np
from scipy.sparse import csr_array

from tucuxi_scrapy.lexicon.detection import primary_subtag
from tucuxi_scrapy.lexicon.inflections import InflectedPhrases, Inflections
from tucuxi_scrapy.lexicon.model import Lexicon
from tucuxi_scrapy.lexicon.words import Phrases, key_of, plurals_of
from tucuxi_scrapy.thesaurus.model import Concept, Thesaurus

_MIN_FOREIGN_LABEL_BYTES = 3  # anything shorter is a function word in some language

_Strengths = dict[str, dict[int, float]]  # by key, then by concept


class Labels:
    """A label that the lexicon knows in its concept's sense is found as a noun, and any other as written.

    Either way its strength is 1 if it is the concept's term, and else that of a synonym.
    """

    def __init__(self, thesaurus: Thesaurus, language: str, lexicon: Lexicon | None, synonym: float) -> None:
        self.is_inflected = language != "en"  # if so, a page need not have the very words of `phrases`
        as_nouns: dict[tuple[int, int], float] = {}
        as_written: _Strengths = defaultdict(dict)
        nouns: _Strengths = defaultdict(dict)
        known = _SenseIndex(lexicon)
        for number, concept in enumerate(thesaurus.concepts):
            for key, native, strength in _keys(concept, language, synonym):
                word, forms = known.word(key), (key, *plurals_of(key, language))
                if word is not None and known.has(word, concept.offset):
                    nouns[key][number] = strength
                    for form in forms:  # "wings" is a word of its own
                        if (other := known.word(form)) is not None:
                            as_nouns[other, number] = strength
                # A word of another language may be a false friend: "cane" is a dog only in Italian.
                elif native or (word is None and len(key.encode()) >= _MIN_FOREIGN_LABEL_BYTES):
                    for form in (key,) if self.is_inflected else forms:
                        as_written[form][number] = strength
        cells = np.array(list(as_nouns), np.int32).reshape(-1, 2).T
        shape = len(lexicon.vocabulary.words) if lexicon else 0, len(thesaurus.concepts)
        self.spellings = csr_array((np.array(list(as_nouns.values()), np.float32), tuple(cells)), shape=shape)
        self.phrases, self.concepts = (  # the concepts of each phrase, with their strengths
            _in_any_form(as_written, nouns, language, known.forms)
            if self.is_inflected
            else (Phrases(_numbered(as_written)), list(as_written.values()))
        )


@lru_cache(maxsize=32)
def labels_of(thesaurus: Thesaurus, language: str, lexicon: Lexicon | None, synonym: float) -> Labels:
    """Shared by a process's chainer and scorer. Hashing a large thesaurus is too slow to do for each page."""
    return Labels(thesaurus, language, lexicon, synonym)


def _in_any_form(
    as_written: _Strengths, nouns: _Strengths, language: str, forms: Container[str]
) -> tuple[Phrases, list[dict[int, float]]]:
    """The nouns are among the phrases too, for the forms that their wordnet lacks."""
    inflections = Inflections((word for key in (*as_written, *nouns) for word in key.split(" ")), language)

    def by_base(strengths: _Strengths) -> _Strengths:
        joined: _Strengths = defaultdict(dict)
        for key, concepts in strengths.items():
            shared = joined[" ".join(map(inflections.base, key.split(" ")))]
            shared |= {number: max(s, shared.get(number, 0)) for number, s in concepts.items()}
        return joined

    written = by_base(as_written)
    every = written | {key: concepts for key, concepts in by_base(nouns).items() if key not in written}
    noun_numbers = range(len(written), len(every))
    return InflectedPhrases(_numbered(every), inflections, noun_numbers, forms), list(every.values())


def _numbered(keys: Iterable[str]) -> dict[str, int]:
    return {key: number for number, key in enumerate(keys)}


def _keys(concept: Concept, language: str, synonym: float) -> Iterator[tuple[str, bool, float]]:
    """The labels that apply, the term last, and whether each is taken to be in the page's language."""
    term = key_of(concept.term)
    labels = [(key_of(text), primary_subtag(tag) or tag) for text, tag in concept.labels]
    translated = any(tag == language for _, tag in labels)
    term_tags = {tag for key, tag in labels if key == term and tag}
    for key, tag in labels:
        if key and key != term and (tag in (language, None) or (tag == "en" and not translated)):
            yield key, tag in (language, None), synonym
    if term:
        yield term, language in term_tags or not (term_tags or concept.offset), 1.0


class _SenseIndex:
    """Plain lists, which are quicker than arrays to ask one word at a time."""

    def __init__(self, lexicon: Lexicon | None) -> None:
        self.forms: Mapping[str, int] = {}
        if lexicon:
            vocabulary = lexicon.vocabulary
            self.forms, self._words = vocabulary.phrases.numbers, vocabulary.form_word.tolist()
            self._first = vocabulary.first_sense.tolist()
            self._offsets = lexicon.synsets.offsets[vocabulary.sense_synset].tolist()

    def word(self, key: str) -> int | None:
        return self._words[self.forms[key]] if key in self.forms else None

    def has(self, word: int, offset: int | None) -> bool:
        return offset in self._offsets[self._first[word] : self._first[word + 1]]
