"""Turns text into the terms that are searched, by the rules of its language."""

import re
import runpy
import unicodedata
from functools import cache, lru_cache
from importlib.util import find_spec
from pathlib import Path

import regex
from Stemmer import Stemmer

_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}"  # a character is a word
_WORD = regex.compile(rf"[[\p{{L}}\p{{M}}\p{{N}}]--[{_UNSPACED}]]+(?:\+\+|#(?!\w))?|[{_UNSPACED}]", regex.V1)
_ASCII_WORD = re.compile(r"[a-z0-9]+(?:\+\+|#(?!\w))?")  # the same, but quicker
_ACCENT = re.compile("[\u0300-\u036f]")
# Letters of their own in these alphabets, and not accented ones.
_LETTERS = {"es": "ñ", "sv": "åäö", "fi": "åäö", "da": "å", "no": "å", "et": "äöõü", "ru": "й", "uk": "йї"}
_SPACY_CODES = {"no": "nb"}


def words_of(text: str) -> list[str]:
    if text.isascii():
        return _ASCII_WORD.findall(text.lower())
    return list(_WORD.findall(unicodedata.normalize("NFKC", text).replace("\xad", "").casefold()))


class Language:
    def __init__(self, code: str) -> None:
        self._letters = _LETTERS.get(code, "")
        try:
            self._stem = Stemmer(code, 0).stemWord
        except KeyError:
            self._stem = str
        self.plain = lru_cache(2**16)(self._plain)
        self.term = lru_cache(2**18)(self._term)
        self._stop_words = {self.plain(word.casefold()) for word in _stop_words(code)}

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


def _stop_words(code: str) -> set[str]:
    """spaCy's list, read from its file: importing spaCy takes longer than a search."""
    spacy = find_spec("spacy")
    assert spacy
    assert spacy.origin
    path = Path(spacy.origin).parent / "lang" / _SPACY_CODES.get(code, code) / "stop_words.py"
    return set(runpy.run_path(str(path))["STOP_WORDS"]) if path.exists() else set()
