"""Turns text into the terms that are searched, by the rules of its language."""

import re
import unicodedata
from collections.abc import Collection, Sequence
from functools import cache, lru_cache

import regex
from Stemmer import Stemmer

from tucuxi_scrapy.embedding.tokens import TokenTable, Vectors, unit
from tucuxi_scrapy.lexicon.stop_words import stop_words

MAX_LETTERS = 60  # of a word whose spelling or meaning is compared

_QUERY_LANGUAGES = ("en", "es", "de", "fr", "it", "pt")  # besides those of the pages
_MIN_STOP_WORDS = 2  # to tell a query's language

_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}"  # a character is a word
_WORD = regex.compile(rf"[[\p{{L}}\p{{M}}\p{{N}}]--[{_UNSPACED}]]+(?:\+\+|#(?!\w))?|[{_UNSPACED}]", regex.V1)
_ASCII_WORD = re.compile(r"[a-z0-9]+(?:\+\+|#(?!\w))?")  # the same, but quicker
_ACCENT = re.compile("[\u0300-\u036f]")
# Letters of their own in these alphabets, and not accented ones.
_LETTERS = {"es": "ñ", "sv": "åäö", "fi": "åäö", "da": "å", "no": "å", "et": "äöõü", "ru": "й", "uk": "йї"}


def words_of(text: str) -> list[str]:
    if text.isascii():
        return _ASCII_WORD.findall(text.lower())
    return list(_WORD.findall(unicodedata.normalize("NFKC", text).replace("\xad", "").casefold()))


def word_vectors(table: TokenTable, words: Sequence[str]) -> Vectors:
    """Words have lost their case, and the model knows some only with a capital: "Fluss"."""
    return unit(table.term_vectors(words) + table.term_vectors([word.capitalize() for word in words]))


class Language:
    def __init__(self, code: str) -> None:
        self._letters = _LETTERS.get(code, "")
        try:
            self._stem = Stemmer(code, 0).stemWord
        except KeyError:
            self._stem = str
        self.plain = lru_cache(2**16)(self._plain)
        self.term = lru_cache(2**18)(self._term)
        self._stop_words = {self.plain(word.casefold()) for word in stop_words(code)}

    def terms(self, text: str) -> list[str]:
        return list(map(self.term, words_of(text)))

    def is_stop_word(self, word: str) -> bool:
        return self.plain(word) in self._stop_words

    def _plain(self, word: str) -> str:
        if word.isascii():
            return word
        letters = (
            c if c in self._letters else _ACCENT.sub("", unicodedata.normalize("NFD", c)) for c in word
        )
        return unicodedata.normalize("NFC", "".join(letters))

    def _term(self, word: str) -> str:
        """Accents go first, so that a word typed without them has the same stem."""
        return str(self._stem(self._plain(word)))


@cache
def language(code: str) -> Language:
    return Language(code)


def stop_words_of_query(words: Collection[str], codes: Sequence[str]) -> set[str]:
    """By the language that has most of them: "the" is rare in Italian pages, yet says nothing."""
    found = (set(filter(language(code).is_stop_word, words)) for code in (*codes, *_QUERY_LANGUAGES))
    most = max(found, key=len)
    return most if _MIN_STOP_WORDS <= len(most) < len(words) else set()
