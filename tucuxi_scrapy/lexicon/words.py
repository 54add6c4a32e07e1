"""Splits text into words, and finds known words and phrases among them."""

import re
import unicodedata
from collections.abc import Mapping

_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"  # Thai, kana and Han: a character is a token
_STOPS = ".,;:!?()"  # tokens too, so that no phrase runs across them
_TOKEN = re.compile(rf"[^\W_{_UNSPACED}]+(?:\+\+|#(?!\w))?|[,;:!?(){_UNSPACED}]|\.(?!\w)")
_ASCII_TOKEN = re.compile(r"[a-zA-Z0-9]+(?:\+\+|#(?!\w))?|[,;:!?()]|\.(?!\w)")  # the same, but quicker
_PLURAL_ENDINGS = {  # the first that fits applies
    "it": {"ca": "che", "ga": "ghe", "co": "chi ci", "go": "ghi gi", "io": "i", "o": "i", "a": "e", "e": "i"},
    "es": {"z": "ces", "ón": "ones", "án": "anes", "ín": "ines", "a": "as", "e": "es", "o": "os", "": "es"},
}


def tokenize(text: str) -> list[str]:
    if text.isascii():
        return _ASCII_TOKEN.findall(text)
    return _TOKEN.findall(unicodedata.normalize("NFKC", text))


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
        number_of, next_words, keys = self.numbers.get, self._next_words.get, [*keys, ""]
        found, matched_until = [], 0
        # Nearly every word ends its phrase, so the first look-ups are left to `map`.
        for start, (number, following) in enumerate(
            zip(map(number_of, keys), map(next_words, keys), strict=True)
        ):
            if start < matched_until:
                continue
            end = start + 1
            if number is not None:
                found.append((start, end, number))
            phrase = keys[start]
            while following and keys[end] in following:
                phrase, end = f"{phrase} {keys[end]}", end + 1
                following = next_words(phrase)
                if (number := number_of(phrase)) is not None:
                    if not nested:
                        matched_until = end
                        if found and found[-1][0] == start:
                            found.pop()
                    found.append((start, end, number))
        return found
