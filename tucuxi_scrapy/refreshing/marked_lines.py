"""The paragraphs that went and came, with the words that differ picked out."""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher
from typing import NamedTuple

MAX_COMPARED_WORDS = 400  # of a paragraph, as the time grows with their square
LEAST_LIKENESS = 0.5  # of two paragraphs, from which one counts as the other's rewording

_words = re.compile(r"\S+\s*").findall


class MarkedLine(NamedTuple):
    is_added: bool  # or else removed
    pieces: list[tuple[str, bool]]  # text, and whether it is among the words that differ


def marked_lines(old: list[str], new: list[str]) -> Iterator[MarkedLine]:
    for kind, start, end, new_start, new_end in SequenceMatcher(None, old, new).get_opcodes():
        if kind == "equal":
            continue
        removed, added = old[start:end], new[new_start:new_end]
        for before, after in zip(removed, added, strict=False):
            yield from _pair(before, after)
        yield from (MarkedLine(False, [(line, False)]) for line in removed[len(added) :])
        yield from (MarkedLine(True, [(line, False)]) for line in added[len(removed) :])


def _pair(before: str, after: str) -> tuple[MarkedLine, MarkedLine]:
    old, new = _words(before), _words(after)
    matcher = SequenceMatcher(None, [word.strip() for word in old], [word.strip() for word in new])
    if max(len(old), len(new)) > MAX_COMPARED_WORDS or matcher.ratio() < LEAST_LIKENESS:
        return MarkedLine(False, [(before, False)]), MarkedLine(True, [(after, False)])
    steps = matcher.get_opcodes()
    return (
        MarkedLine(False, [("".join(old[a:b]), kind != "equal") for kind, a, b, _, _ in steps if a < b]),
        MarkedLine(True, [("".join(new[a:b]), kind != "equal") for kind, _, _, a, b in steps if a < b]),
    )
