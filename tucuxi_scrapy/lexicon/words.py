"""Splits text into words, and finds known words and phrases among them."""

import re
import unicodedata
from collections.abc import Iterator, Mapping

_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"  # Thai, kana and Han: a character is a token
_STOPS = ".,;:!?()"  # tokens too, so that no phrase runs across them
_TOKEN = re.compile(rf"[^\W_{_UNSPACED}]+(?:\+\+|#(?!\w))?|[,;:!?(){_UNSPACED}]|\.(?!\w)")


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
