"""Splits text into words, and finds known words and phrases among them."""

import re
import unicodedata
from collections.abc import Iterable, Mapping
from functools import cached_property
from itertools import compress, count, repeat
from operator import contains

import numpy as np
import regex
from numpy.typing import NDArray

# Thai, Lao, Burmese, Khmer, kana and Han: a character is a token.
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff"
_LETTER = rf"[^\W_{_UNSPACED}]"
# Vowel signs and accents, which `\w` leaves out. The `regex` package knows them, but is slower.
_MARKS = "".join(c for c in map(chr, range(0x300, 0xE00)) if unicodedata.category(c).startswith("M"))
_STOPS = ".,;:!?()"  # tokens too, so that no phrase runs across them
_TOKEN = re.compile(
    rf"{_LETTER}+(?:[{_MARKS}]+(?:{_LETTER}|[{_MARKS}])*|\+\+|#(?!\w))?|[,;:!?(){_UNSPACED}]|\.(?!\w)"
)
_ASCII_TOKEN = re.compile(r"[a-zA-Z0-9]+(?:\+\+|#(?!\w))?|[,;:!?()]|\.(?!\w)")  # the same, but quicker
_LETTERS_WITH_MARKS = regex.compile(r"(?s).[\p{M}\u1160-\u11ff\uff9e\uff9f]*")  # or with Hangul jamo
_PAIR_SLOTS = 2**22
_PLURAL_ENDINGS = {  # the first that fits applies
    "it": {"ca": "che", "ga": "ghe", "co": "chi ci", "go": "ghi gi", "io": "i", "o": "i", "a": "e", "e": "i"},
    "es": {"z": "ces", "ón": "ones", "án": "anes", "ín": "ines", "a": "as", "e": "es", "o": "os", "": "es"},
}


def tokenize(text: str) -> list[str]:
    if text.isascii():
        return _ASCII_TOKEN.findall(text)
    return _TOKEN.findall(unicodedata.normalize("NFKC", text))


def located_tokens(text: str) -> tuple[list[str], list[range]]:
    """The tokens, and where each is in the text as it was written, in which "ﬁ" is one character."""
    normal, origins = "", list[range]()
    for letter in _LETTERS_WITH_MARKS.finditer(text):
        normal += (part := unicodedata.normalize("NFKC", letter[0]))
        origins += [range(*letter.span())] * len(part)
    found = list(_TOKEN.finditer(normal))
    places = [range(origins[token.start()].start, origins[token.end() - 1].stop) for token in found]
    return [token[0] for token in found], places


def lower(tokens: list[str]) -> list[str]:
    return list(map(str.lower, tokens))


def key_of(phrase: str) -> str:
    """The spelling under which a word or phrase is looked up: "Sea-Eagle" is "sea eagle"."""
    return " ".join(tokenize(phrase)).lower().strip(_STOPS + " ")


def plural_of(key: str) -> str:
    if key.endswith(("s", "x", "z", "ch", "sh")):
        return key + "es"
    if key.endswith("y") and key[-2:-1] not in "aeiou":
        return key[:-1] + "ies"
    return key + "s"


def plurals_of(key: str, language: str) -> list[str]:
    """Regular plurals. Italian and Spanish inflect a compound's first word, and an adjective after it."""
    if language not in _PLURAL_ENDINGS:
        return [plural_of(key)] if language == "en" else []
    plurals = [_inflected(word, _PLURAL_ENDINGS[language]) for word in key.split(" ")[:2]]
    head, *rest = key.split(" ")
    tails = [rest, *([plural, *rest[1:]] for plural in plurals[-1])] if rest else [[]]
    return [" ".join([first, *tail]) for first in plurals[0] for tail in tails] if len(head) > 2 else []


def _inflected(word: str, endings: dict[str, str]) -> list[str]:
    ending = next((ending for ending in endings if word.endswith(ending)), None)
    return [] if ending is None else [word.removesuffix(ending) + new for new in endings[ending].split()]


class Phrases:
    """A table from keys of one or more words to numbers."""

    def __init__(self, numbers: Mapping[str, int]) -> None:
        self.numbers = numbers
        self._next_words: dict[str, set[str]] = {}
        for key in numbers:
            while " " in key:
                key, _, word = key.rpartition(" ")
                self._next_words.setdefault(key, set()).add(word)

    def find(self, keys: list[str], *, nested: bool = False) -> list[tuple[int, int, int]]:
        """The start, end and number of each longest match, or with `nested` of every match."""
        starts = compress(count(), map(contains, map(self._next_words.get, keys, repeat(())), keys[1:]))
        compounds = self._compounds(keys, starts, nested)
        numbers = list(map(self.numbers.get, keys))
        for start, end, _ in () if nested else compounds:
            numbers[start:end] = [None] * (end - start)
        words = [(start, start + 1, number) for start, number in enumerate(numbers) if number is not None]
        return sorted(words + compounds) if compounds else words

    def find_as_array(self, keys: list[str]) -> NDArray[np.int32]:
        """The rows of `find`, and quicker for a long text."""
        numbers = np.fromiter(map(self.numbers.get, keys, repeat(-1)), np.int32, len(keys))
        ends = np.arange(1, len(keys) + 1, dtype=np.int32)
        likely_starts = np.flatnonzero(self._first_pairs[_pair_slots(keys)]).tolist()
        for start, end, number in self._compounds(keys, likely_starts, nested=False):
            numbers[start:end] = -1
            numbers[start], ends[start] = number, end
        starts = np.flatnonzero(numbers >= 0).astype(np.int32)
        return np.column_stack([starts, ends[starts], numbers[starts]])

    @cached_property
    def _first_pairs(self) -> NDArray[np.bool_]:
        """Marks the hashes of the two words with which compounds begin. A false hit costs only a look-up."""
        words = [word for key in self.numbers if " " in key for word in key.split(" ")[:2]]
        marks = np.zeros(_PAIR_SLOTS, bool)
        marks[_pair_slots(words)[::2]] = True
        return marks

    def _compounds(self, keys: list[str], starts: Iterable[int], nested: bool) -> list[tuple[int, int, int]]:
        found, matched_until = list[tuple[int, int, int]](), 0
        for start in starts:
            if start < matched_until:
                continue
            phrase, end, matches = keys[start], start + 1, []
            while end < len(keys) and keys[end] in self._next_words.get(phrase, ()):
                phrase, end = f"{phrase} {keys[end]}", end + 1
                if (number := self.numbers.get(phrase)) is not None:
                    matches.append((start, end, number))
            found += matches if nested else matches[-1:]
            if matches and not nested:
                matched_until = matches[-1][1]
        return found


def _pair_slots(words: list[str]) -> NDArray[np.int64]:
    """A slot for each word with the next."""
    hashes = np.fromiter(map(hash, words), np.int64, len(words))
    return (hashes[:-1] ^ (hashes[1:] >> 32)) % _PAIR_SLOTS
