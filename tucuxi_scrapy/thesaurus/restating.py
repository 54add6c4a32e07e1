"""Tells whether a topic is stated as it was for a job, whose thesaurus another release may have made.

A stored thesaurus does not say which parts are its author's. So all that the author states now must be in
it, and only what Tucuxi would choose may differ: the terms of a sentence, and the senses that have no pin.
"""

from collections.abc import Iterable
from dataclasses import replace

from tucuxi_scrapy.thesaurus.model import Concept, Thesaurus
from tucuxi_scrapy.thesaurus.senses.disambiguation import GroundedTopic
from tucuxi_scrapy.thesaurus.senses.fit import SenseOptions
from tucuxi_scrapy.thesaurus.senses.pins import synset_at
from tucuxi_scrapy.thesaurus.statements import StatedTopic

_STEM_LENGTH = 4


def restates(topic: StatedTopic, grounded: GroundedTopic, stored: Thesaurus) -> bool:
    now = grounded.thesaurus
    if (now.description, now.examples) != (stored.description, stored.examples):
        return False
    after, before = dict(enumerate(now.concepts)), list(stored.concepts)
    if not topic.has_terms:
        if not _came_from_text([concept for concept in before if not concept.excluded], now):
            return False
        after = {number: _unlinked(concept) for number, concept in after.items() if concept.excluded}
        before = [_unlinked(concept) for concept in before if concept.excluded]
    if list(map(_as_stated, after.values())) != list(map(_as_stated, before)):
        return False
    return all(
        not grounded.merged.entries[number].pin or _allows(grounded.options, number, old.offset)
        for (number, new), old in zip(after.items(), before, strict=True)
        if new.offset != old.offset
    )


def _allows(options: SenseOptions, number: int, offset: int | None) -> bool:
    """A hint may leave several senses to choose from."""
    return offset is not None and synset_at(offset) in options.senses[options.owners == number]


def _came_from_text(concepts: Iterable[Concept], now: Thesaurus) -> bool:
    """If not, the author listed them, and has deleted the list."""
    texts = [now.description, *(page.text for page in now.examples), *(c.term for c in now.concepts)]
    text = " ".join(texts).lower()
    found = [concept.term.lower().split()[0][:_STEM_LENGTH] in text for concept in concepts]
    return 2 * sum(found) >= len(found)


def _as_stated(concept: Concept) -> Concept:
    return replace(concept, term=concept.term.lower(), offset=None)


def _unlinked(concept: Concept) -> Concept:
    """Relations go by number, which the other terms change."""
    return replace(concept, broader=(), related=())
