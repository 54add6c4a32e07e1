"""A page's tree as a row of blocks, each of which is kept or left out whole."""

import re
from collections import Counter
from dataclasses import dataclass
from itertools import groupby

from tucuxi_scrapy.texts.element import HEADINGS, Element

_RUN = 4  # words that must agree
_UNITS = frozenset({"ul", "ol", "dl", "table", "blockquote"})
_WHOLE = frozenset({"pre", "dt", "summary", *HEADINGS})

words_of = re.compile(r"\w+").findall


@dataclass(slots=True, eq=False)
class PageBlock:
    """A paragraph, a heading, a cell or the like."""

    path: tuple[Element, ...]  # from the body down to its own element
    text: str
    words: list[str]
    size: int  # in letters and digits
    linked: int  # of those

    @property
    def element(self) -> Element:
        return self.path[-1]

    @property
    def unit(self) -> Element | None:
        """The innermost list, table or quote that it is in."""
        return next((each for each in reversed(self.path) if each.tag in _UNITS), None)


def blocks_of(element: Element, above: tuple[Element, ...] = ()) -> list[PageBlock]:
    """Text that stood beside blocks is given an element of its own."""
    path = (*above, element)
    if element.tag in _WHOLE or not any(child.is_block for child in element.elements()):
        words = words_of(text := " ".join(element.text().split()))
        size = sum(map(len, words))
        return [PageBlock(path, text, words, size, size if any(map(_is_link, above)) else _linked(element))]
    children: list[Element | str] = []
    for is_block, group in groupby(element.children, lambda c: not isinstance(c, str) and c.is_block):
        run = list(group)
        if is_block:
            children += run
        elif any(not isinstance(part, str) or part.strip() for part in run):
            children.append(Element("text", run, is_block=True))
    element.children = children
    return [block for child in element.elements() for block in blocks_of(child, path)]


def common_box(one: PageBlock, other: PageBlock) -> Element:
    return [own for own, others in zip(one.path, other.path, strict=False) if own is others][-1]


def found_in(blocks: list[PageBlock], lines: list[str]) -> list[bool]:
    """For each block, whether it is part of a text that was taken from the page."""
    words = [word for block in blocks for word in block.words]
    whole_lines = {tuple(words_of(line)) for line in lines}
    known, is_known = set(_runs([word for line in lines for word in words_of(line)])), bytearray(len(words))
    for start, run in enumerate(_runs(words)):
        if run in known:
            is_known[start : start + _RUN] = b"\1" * _RUN
    unlinked = Counter(tuple(block.words) for block in blocks if 2 * block.linked <= block.size)
    found, start = [], 0
    for block in blocks:
        own, count = tuple(block.words), sum(is_known[start : start + len(block.words)])
        is_menu_entry = 2 * block.linked > block.size and own in unlinked  # which repeats a heading
        found.append(not is_menu_entry and (2 * count > len(own) or (len(own) > 1 and own in whole_lines)))
        start += len(own)
    return found


def _runs(words: list[str]) -> list[tuple[str, ...]]:
    return list(zip(*(words[start:] for start in range(_RUN)), strict=False))


def _is_link(element: Element) -> bool:
    return element.tag == "button" or (element.tag == "a" and "href" in element.attributes)


def _linked(element: Element) -> int:
    if _is_link(element):
        return sum(map(len, words_of(element.text())))
    return sum(map(_linked, element.elements()))
