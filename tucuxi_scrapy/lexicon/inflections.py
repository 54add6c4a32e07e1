"""Recognises given words in whatever form a text has them."""

from collections.abc import Container, Iterable, Iterator, Mapping
from functools import lru_cache
from itertools import chain

from tucuxi_scrapy.lexicon.morphology import morphology_of, normalised, without_accents
from tucuxi_scrapy.lexicon.words import Phrases

_MAX_WORD_LENGTH = 48
_MIN_STEM = 3  # letters; shorter stems are shared by unrelated words
_SURE_STEM = 5  # letters; so long a stem counts even where the dictionary gives another lemma
_HEAD_START = 2  # letters that a head must share with a given word, to be worth looking up
# Elsewhere an ending often spells a form of another word, and the dictionary gives only that one.
_FEW_ENDINGS = {"ca", "de", "es", "fr", "it", "pt"}


class Inflections:
    """The dictionary decides, as stems confuse short words: "mer" and "mère". Stems fill its gaps."""

    def __init__(self, words: Iterable[str], language: str) -> None:
        self._morphology = morphology_of(language)
        self._has_many_endings = language not in _FEW_ENDINGS
        # Each leads to the one given word that stands for all those with its lemma.
        self._by_lemma: dict[str, str] = {}
        self._by_lemma_and_stem: dict[tuple[str, str], str] = {}
        self._by_stem: dict[str, str] = {}
        self._unlisted: dict[str, str] = {}  # not in the dictionary, perhaps for lack of accents
        given = set(words)
        for word in sorted(given, key=lambda word: (len(word), word)):
            self._add(word, given)
        self._starts = {_plain(key[:_HEAD_START]) for key in self._by_lemma}
        self.base = lru_cache(2**15)(self._base)

    def _add(self, word: str, given: Container[str]) -> None:
        morphology = self._morphology
        lemma, stem, keys = morphology.lemma(word), morphology.stem(word), [normalised(word)]
        # The dictionary has one lemma a form, and may take a noun for a verb: "vino" for "venir".
        if lemma and (len(lemma) <= len(word) or lemma in given) and word not in morphology.stop_words:
            keys.append(normalised(lemma))
        base = _first(self._by_lemma, keys) or word
        for key in keys:
            self._by_lemma.setdefault(key, base)
        for key in (word, stem):  # a stemmer may cut from a lemma what it leaves in the other forms
            self._by_stem.setdefault(_plain(key), base)
        if lemma:
            self._by_lemma_and_stem.setdefault((lemma, stem), base)
        else:
            self._unlisted[_plain(word)] = base

    def _base(self, word: str) -> str:
        """The given word of which this is a form, or else the word itself."""
        morphology = self._morphology
        if len(word) > _MAX_WORD_LENGTH:
            return word
        if word in morphology.stop_words:  # French "leur" has the lemma "son", which also means a sound
            base = self._inflected(word)
            return base if base and base[:2] == word[:2] else word
        cores = chain([word], morphology.detached(word), self._heads(word))
        return next(filter(None, map(self._inflected, cores)), word)

    def _heads(self, word: str) -> Iterator[str]:
        """The last parts of a compound: a "vogelnest" is a "nest"."""
        lemma = self._morphology.lemma(word)
        for modifier, head in self._morphology.splits(lemma or word):
            likely = (
                normalised(head) in self._by_lemma if lemma else _plain(head[:_HEAD_START]) in self._starts
            )
            if likely and self._morphology.is_compound(modifier, head):
                yield head

    def _inflected(self, word: str) -> str | None:
        lemma, stem = self._morphology.lemma(word), self._morphology.stem(word)
        keys = [normalised(word), normalised(lemma or word)]
        return (
            _first(self._by_lemma, keys)
            or _first(self._unlisted, map(without_accents, keys))
            or self._by_lemma_and_stem.get((lemma or word, stem))
            or self._stemmed(word, stem, lemma)
        )

    def _stemmed(self, word: str, stem: str, lemma: str | None) -> str | None:
        if len(stem) < _MIN_STEM or not (base := _first(self._by_stem, map(_plain, (stem, word)))):
            return None
        if lemma is None or len(stem) >= _SURE_STEM:
            return base
        # Norwegian "egget" is listed under the verb "egge", but is "the egg" too.
        is_near = lemma != word and word.startswith(base) and len(lemma) <= len(base) + 1
        return base if is_near and self._has_many_endings else None


class InflectedPhrases(Phrases):
    """Finds phrases whatever form their words have. Its keys are made of `Inflections.base` words."""

    def __init__(
        self,
        numbers: Mapping[str, int],
        inflections: Inflections,
        nouns: Container[int],
        forms: Container[str],
    ) -> None:
        """Phrases among `nouns` are passed over in the `forms` that a wordnet lists, as it finds those."""
        super().__init__(numbers)
        self._base, self._nouns, self._forms = inflections.base, nouns, forms

    def find(self, keys: list[str], *, nested: bool = False) -> list[tuple[int, int, int]]:
        return [
            (start, end, number)
            for start, end, number in super().find(list(map(self._base, keys)), nested=nested)
            if number not in self._nouns or " ".join(keys[start:end]) not in self._forms
        ]


def _plain(word: str) -> str:
    return without_accents(normalised(word))


def _first(table: dict[str, str], keys: Iterable[str]) -> str | None:
    return next((table[key] for key in keys if key in table), None)
