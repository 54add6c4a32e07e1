"""Counts, for each element, how much of its text an extractor of articles took."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import groupby

from tucuxi_scrapy.texts.tree import HEADINGS, Element

_RUN = 4  # words that must agree
_WHOLE = frozenset({"pre", "dt", "summary", *HEADINGS})
_words = re.compile(r"\w+").findall


@dataclass(slots=True)
class Tally:
    """In letters and digits."""

    size: int = 0
    linked: int = 0
    voted: int = 0
    is_leaf: bool = False  # a paragraph, a heading or the like, which is kept or left out whole

    @property
    def prose(self) -> int:
        return self.size - self.linked

    def count(self, parts: Iterable["Tally"]) -> None:
        self.size = self.linked = self.voted = 0
        for part in parts:
            self.size += part.size
            self.linked += part.linked
            self.voted += part.voted


def tally(body: Element, extract: list[str]) -> dict[Element, Tally]:
    """Has every block outside a leaf. Text that stood beside blocks is first given a block of its own."""
    tallies: dict[Element, Tally] = {}
    leaves = [(leaf, _words(leaf.text())) for leaf in _leaves(body)]
    words = [word for _, own in leaves for word in own]
    paragraphs = {tuple(_words(text)) for text in extract}
    taken = _runs([word for text in extract for word in _words(text)])
    known, is_voted = set(taken), bytearray(len(words))
    for start, run in enumerate(_runs(words)):
        if run in known:
            is_voted[start : start + _RUN] = b"\1" * _RUN
    start = 0
    for leaf, own in leaves:
        size, votes = sum(map(len, own)), sum(is_voted[start : start + len(own)])
        is_taken = 2 * votes > len(own) or (len(own) > 1 and tuple(own) in paragraphs)
        tallies[leaf] = Tally(size, _linked(leaf), size * is_taken, True)
        start += len(own)
    _add_up(body, tallies)
    return tallies


def _runs(words: list[str]) -> list[tuple[str, ...]]:
    return list(zip(*(words[start:] for start in range(_RUN)), strict=False))


def _leaves(element: Element) -> list[Element]:
    if element.tag in _WHOLE or not any(child.is_block for child in element.elements()):
        return [element]
    children: list[Element | str] = []
    for is_block, group in groupby(element.children, lambda c: not isinstance(c, str) and c.is_block):
        run = list(group)
        if is_block:
            children += run
        elif any(not isinstance(part, str) or part.strip() for part in run):
            children.append(Element("text", run, is_block=True))
    element.children = children
    return [leaf for child in element.elements() for leaf in _leaves(child)]


def _linked(element: Element) -> int:
    if element.tag == "button" or (element.tag == "a" and "href" in element.attributes):
        return sum(map(len, _words(element.text())))
    return sum(map(_linked, element.elements()))


def _add_up(element: Element, tallies: dict[Element, Tally]) -> Tally:
    if element not in tallies:
        tallies[element] = Tally()
        tallies[element].count(_add_up(child, tallies) for child in element.elements())
    return tallies[element]
