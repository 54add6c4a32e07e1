"""Takes the words of a language other than English back to their lemmas and stems."""

# ruff: noqa: RUF001

import re
import unicodedata
from collections.abc import Callable, Iterator, Mapping
from functools import cache

from tucuxi_scrapy.lexicon.stop_words import stop_words

_DICTIONARY_CODES = {"no": "nb", "bs": "hbs", "hr": "hbs", "sr": "hbs"}
_COMPOUNDING = {"da", "de", "et", "fi", "hu", "is", "lb", "nl", "nn", "no", "sv"}
_LINKS = ("", "s", "e", "n", "en", "es")  # between the parts of a compound
_MIN_PART = 3  # letters of each
_SURE_HEAD = 5  # letters; a shorter word ends many by chance, so what precedes it must be a lemma
_NO_HEADS = {"bar", "ende", "enden", "ion", "ionen", "los", "schaft"}  # nouns, but far oftener suffixes
_VOWEL = re.compile("[aeiouy]")

# Marks that writers may leave out: stress, the dot of a lowered "İ", Hebrew and Arabic vowels.
_OPTIONAL_MARKS = re.compile("[\u0300-\u036f\u0591-\u05c7\u0640\u064b-\u065f\u0670]")
_ACCENTS = re.compile("[\u0300-\u036f]")
_VARIANTS = str.maketrans(
    {"œ": "oe", "æ": "ae", "ё": "е", "ı": "i", "ş": "ș", "ţ": "ț", "أ": "ا", "إ": "ا", "آ": "ا"}
)

# Articles, prepositions and pronouns that are written as part of a noun. Dictionaries list only some forms.
_PREFIXES = {
    "ar": re.compile("[وف]?(?:[بك]?ال|لل|[بلك])?"),
    "he": re.compile("ו?(?:כ?ש)?(?:[בלכ]|מ?ה?)"),
}
_OPEN_SYLLABLE = "[{}]".format("".join(map(chr, range(ord("가"), ord("힣"), 28))))  # it ends in a vowel
_SUFFIXES = {
    "ar": re.compile("ه|ها|هم|هما|هن|نا|كم"),
    "ko": re.compile(
        f"들?(?:(?<={_OPEN_SYLLABLE})(?:[는가를와나랑다]|라고|라는|였다|예요)"
        f"|(?<!{_OPEN_SYLLABLE})(?:[은이을과]|이(?:[나랑다란며고]|라고|라는|었다|에요))"
        "|[의에도만]|에서|에게|한테|으?로[서써]?|까지|부터|처럼|보다|마다|입니다)?"
        "(?:(?<=[에서게테로써지터럼다와만과])[는은도만의])?"
    ),
}


def normalised(word: str) -> str:
    """One spelling for those that mean the same: "œuf" and "oeuf"."""
    return _OPTIONAL_MARKS.sub("", word).casefold().translate(_VARIANTS)


def without_accents(word: str) -> str:
    return unicodedata.normalize("NFC", _ACCENTS.sub("", unicodedata.normalize("NFD", word)))


class Morphology:
    """Takes words in lower case."""

    def __init__(self, language: str) -> None:
        self._language = language
        self._look_up = _dictionary(_DICTIONARY_CODES.get(language, language))
        self.stem = _stemmer(language)
        self.stop_words = stop_words(language)

    def lemma(self, word: str) -> str | None:
        """None if the dictionary lacks the word."""
        word = _OPTIONAL_MARKS.sub("", word)
        lemma = self._look_up(word.capitalize() if self._language == "de" else word)  # as a noun
        return lemma and lemma.lower()

    def detached(self, word: str) -> Iterator[str]:
        """What may be left of the word without its attached articles and particles."""
        prefix, suffix = _PREFIXES.get(self._language), _SUFFIXES.get(self._language)
        if not (prefix or suffix):
            return
        word = _OPTIONAL_MARKS.sub("", word)
        starts = [i for i in range(1, len(word) - 1) if prefix and prefix.fullmatch(word, 0, i)]
        ends = [i for i in range(len(word) - 1, 0, -1) if suffix and suffix.fullmatch(word, i)]
        # In a word that is a lemma itself, one letter is likelier to be its own: "כלב" is no "כ" and "לב".
        longest = len(word) - (2 if self.lemma(word) == word else 1)
        cores = (word[start:end] for start in (0, *starts) for end in (None, *ends))
        yield from (core for core in cores if 0 < len(core) <= longest)

    def splits(self, word: str) -> Iterator[tuple[str, str]]:
        """Each way to cut the word in two, if the language writes its compounds as one word."""
        if self._language in _COMPOUNDING:
            yield from ((word[:cut], word[cut:]) for cut in range(_MIN_PART, len(word) - _MIN_PART + 1))

    def is_compound(self, modifier: str, head: str) -> bool:
        """True of "rot" and "wein", but not of "sch" and "wein"."""
        if head in _NO_HEADS or modifier in self.stop_words or not _VOWEL.search(without_accents(modifier)):
            return False
        words = [word for word in {modifier.removesuffix(link) for link in _LINKS} if len(word) >= _MIN_PART]
        return bool(self.lemma(head)) and any(
            self.lemma(word) if len(head) >= _SURE_HEAD else self.lemma(word) == word for word in words
        )


@cache
def morphology_of(language: str) -> Morphology:
    return Morphology(language)


def dictionary_of(language: str) -> Mapping[str, str]:
    """Every known form with its lemma."""
    from simplemma.strategies import DefaultDictionaryFactory

    try:
        return DefaultDictionaryFactory().get_dictionary(_DICTIONARY_CODES.get(language, language))
    except ValueError:
        return {}


def _dictionary(code: str) -> Callable[[str], str | None]:
    from simplemma.strategies import DictionaryLookupStrategy, StreamDictionaryFactory

    # The default factory takes ten times the memory, and a shared one keeps only eight languages.
    factory = StreamDictionaryFactory()
    try:
        factory.get_dictionary(code)
    except ValueError:
        return lambda word: None
    dictionary = DictionaryLookupStrategy(factory)
    return lambda word: dictionary.get_lemma(word, code)


def _stemmer(language: str) -> Callable[[str], str]:
    from Stemmer import Stemmer

    try:
        stem: Callable[[str], str] = Stemmer(language, 0).stemWord
    except KeyError:
        return str
    return stem
