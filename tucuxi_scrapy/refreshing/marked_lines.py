"""The paragraphs that went and came, with the words that differ picked out."""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher
from typing import NamedTuple

from tucuxi_scrapy.refreshing.content import ContentLine

MAX_COMPARED_WORDS = 400  # of a paragraph, as the time grows with their square
LEAST_LIKENESS = 0.5  # of two paragraphs, from which one counts as the other's rewording

_words = re.compile(r"\s+|\S+\s*").findall


class MarkedLine(NamedTuple):
    is_added: bool  # or else removed
    pieces: list[tuple[str, bool]]  # text, and whether it is among the words that differ
    is_code: bool


def marked_lines(old: list[ContentLine], new: list[ContentLine]) -> Iterator[MarkedLine]:
    for kind, start, end, new_start, new_end in SequenceMatcher(None, old, new).get_opcodes():
        if kind == "equal":
            continue
        removed, added = old[start:end], new[new_start:new_end]
        for before, after in zip(removed, added, strict=False):
            yield from _pair(before, after)
        yield from (_unmarked(False, line) for line in removed[len(added) :])
        yield from (_unmarked(True, line) for line in added[len(removed) :])


def _unmarked(is_added: bool, line: ContentLine) -> MarkedLine:
    return MarkedLine(is_added, [(line.text, False)], line.is_code)


def _pair(before: ContentLine, after: ContentLine) -> tuple[MarkedLine, MarkedLine]:
    old, new = _words(before.text), _words(after.text)
    matcher = SequenceMatcher(None, [word.strip() for word in old], [word.strip() for word in new])
    if max(len(old), len(new)) > MAX_COMPARED_WORDS or matcher.ratio() < LEAST_LIKENESS:
        return _unmarked(False, before), _unmarked(True, after)
    steps = matcher.get_opcodes()
    removed = [("".join(old[a:b]), kind != "equal") for kind, a, b, _, _ in steps if a < b]
    added = [("".join(new[a:b]), kind != "equal") for kind, _, _, a, b in steps if a < b]
    return MarkedLine(False, removed, before.is_code), MarkedLine(True, added, after.is_code)
