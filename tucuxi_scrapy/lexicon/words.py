"""Splits text into words, and finds known words and phrases among them."""

import re
import unicodedata
from collections.abc import Iterator, Mapping

_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"  # Thai, kana and Han: a character is a token
_STOPS = ".,;:!?()"  # tokens too, so that no phrase runs across them
_TOKEN = re.compile(rf"[^\W_{_UNSPACED}]+(?:\+\+|#(?!\w))?|[,;:!?(){_UNSPACED}]|\.(?!\w)")
_PLURAL_ENDINGS = {  # the first that fits applies
    "it": {"ca": "che", "ga": "ghe", "co": "chi ci", "go": "ghi gi", "io": "i", "o": "i", "a": "e", "e": "i"},
    "es": {"z": "ces", "ón": "ones", "án": "anes", "ín": "ines", "a": "as", "e": "es", "o": "os", "": "es"},
}


def tokenize(text: str) -> list[str]:
    return _TOKEN.findall(unicodedata.normalize("NFKC", text))


def lower(tokens: list[str]) -> list[str]:
    return [token.lower() for token in tokens]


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
        self._beginnings: set[str] = set()
        for key in numbers:
            while (key := key.rpartition(" ")[0]) and key not in self._beginnings:
                self._beginnings.add(key)

    def find(self, keys: list[str], *, nested: bool = False) -> Iterator[tuple[int, int, int]]:
        """The start, end and number of each longest match, or with `nested` of every match."""
        numbers, beginnings, size = self.numbers, self._beginnings, len(keys)
        free = 0
        for start, phrase in enumerate(keys):
            if start < free:
                continue
            end, longest = start + 1, None
            while True:
                if phrase in numbers:
                    longest = start, end, numbers[phrase]
                    if nested:
                        yield longest
                if end == size or phrase not in beginnings:
                    break
                phrase = f"{phrase} {keys[end]}"
                end += 1
            if longest and not nested:
                free = longest[1]
                yield longest
