"""Restores what an extractor made for articles leaves out of listings, reference pages and shops."""

import re
from collections import defaultdict

from tucuxi_scrapy.texts.model import Paragraph

PROSE_PARAGRAPH = 150  # characters
MIN_COVERAGE = 0.3  # of the visible text; an extract below it is discarded
_RUN = 3  # words
_words = re.compile(r"\w+").findall


def is_prose(paragraphs: list[Paragraph]) -> bool:
    prose = [part for part in paragraphs if part.kind == "text" and len(part.text) > PROSE_PARAGRAPH]
    return 2 * _size(prose) > _size(paragraphs)


def completed(found: list[Paragraph], visible: list[Paragraph]) -> list[Paragraph]:
    """`found`, with the visible paragraphs that stand between its parts put back in their places."""
    if _size(found) < MIN_COVERAGE * _size(visible):
        return visible
    places = _places_of_runs(found)
    gaps: dict[int, list[Paragraph]] = defaultdict(list)
    last, missing = None, list[Paragraph]()
    for part in visible:
        own = _words(part.text)
        runs = [tuple(own[start : start + _RUN]) for start in range(max(len(own) - _RUN + 1, 1))]
        known = [places[run] for run in runs if run in places]
        if 2 * len(known) < len(runs):
            missing += [part] if own else []
        elif len(own) >= 2 * _RUN:  # long enough to be sure of its place
            if last is not None:
                gaps[last] += missing
            last, missing = known[-1], []
    return [part for number, kept in enumerate(found) for part in (kept, *gaps[number])]


def _places_of_runs(paragraphs: list[Paragraph]) -> dict[tuple[str, ...], int]:
    """Each run of up to _RUN words, with the number of the paragraph in which it begins."""
    words = [(word, number) for number, part in enumerate(paragraphs) for word in _words(part.text)]
    return {
        tuple(word for word, _ in words[start : start + length]): words[start][1]
        for length in range(1, _RUN + 1)
        for start in range(len(words))
    }


def _size(paragraphs: list[Paragraph]) -> int:
    return sum(len(part.text) for part in paragraphs)
