"""What a thesaurus was taken to mean and what may be wrong with it, as plain data."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from scipy.sparse.csgraph import connected_components

from tucuxi_scrapy.lexicon.wordnet import how_to_get, load_lexicon, load_word_classes
from tucuxi_scrapy.thesaurus.entries import Entry, nearest
from tucuxi_scrapy.thesaurus.languages import lexicon_of
from tucuxi_scrapy.thesaurus.model import Concept
from tucuxi_scrapy.thesaurus.senses.disambiguation import ground_topic
from tucuxi_scrapy.thesaurus.senses.pins import is_exact, numbered_senses, pin_for, synset_at, with_pin
from tucuxi_scrapy.thesaurus.senses.scores import link_matrix
from tucuxi_scrapy.thesaurus.statements import StatedTopic

if TYPE_CHECKING:
    from tucuxi_scrapy.embedding.model import EmbeddingModel

_MAX_LISTED_TERMS = 5


@dataclass(frozen=True)
class Sense:
    pinned: str  # what to write in place of the term to choose it
    kind: str  # what it is a kind of
    gloss: str


@dataclass(frozen=True)
class TermCheck:
    concept: Concept
    sense: Sense | None  # None if it matches only as written
    alternatives: list[Sense]
    spellings: list[str]  # near ones, if WordNet lacks it


class ThesaurusCheck:
    """A thesaurus and its problems. Each term is described on request, as few are shown at a time."""

    def __init__(self, topic: StatedTopic, model: "EmbeddingModel | None" = None) -> None:
        self.thesaurus, self._merged, _ = ground_topic(topic, model)
        self.problems = [
            *self._unmatched_hints(),
            *self._duplicate_senses(),
            *self._cycles(),
            *self._missing_wordnets(),
        ]

    def find(self, text: str) -> list[int]:
        """The numbers of the concepts that have the text in their term or a label."""
        text = text.lower()
        return [
            number
            for number, concept in enumerate(self.thesaurus.concepts)
            if text in concept.term.lower() or any(text in label.text for label in concept.labels)
        ]

    def term(self, number: int) -> TermCheck:
        concept, entry = self.thesaurus.concepts[number], self._merged.entries[number]
        lexicon = lexicon_of(entry.language)
        chosen = None if concept.offset is None else synset_at(concept.offset)
        senses = numbered_senses(entry.term, lexicon)
        lacking = not senses and chosen is None and not is_exact(entry.pin)
        is_english_word = entry.language in (None, "en") and entry.term in load_word_classes().numbers
        return TermCheck(
            concept,
            None if chosen is None else _sense(entry, chosen),
            [_sense(entry, synset) for synset in senses if synset != chosen],
            nearest(entry.term, lexicon.vocabulary.words)
            if lexicon and lacking and not is_english_word
            else [],
        )

    def _unmatched_hints(self) -> Iterator[str]:
        for concept, entry in zip(self.thesaurus.concepts, self._merged.entries, strict=True):
            if not entry.pin or is_exact(entry.pin):
                continue
            lexicon = lexicon_of(entry.language)
            senses = numbered_senses(entry.term, lexicon)
            if senses and concept.offset is None:
                yield f"No sense of {entry.term!r} fits {entry.pin!r}, so it matches only as written."
            elif len(senses) > 1 and not any(numbered_senses(w, lexicon) for w in entry.pin.split()):
                yield f"The hint {entry.pin!r} for {entry.term!r} has no noun that WordNet knows."

    def _duplicate_senses(self) -> Iterator[str]:
        by_sense = defaultdict(list)
        for concept in self.thesaurus.concepts:
            if concept.offset is not None:
                by_sense[concept.offset].append("-" * concept.excluded + concept.term)
        for terms in by_sense.values():
            if len(terms) > 1:
                yield f"{_listed(terms)} have the same sense; keep one, or pin another sense."

    def _cycles(self) -> Iterator[str]:
        _, groups = connected_components(link_matrix(self._merged.broader), connection="strong")
        cycles = defaultdict(list)
        for number in np.flatnonzero(np.bincount(groups)[groups] > 1).tolist():
            cycles[groups[number]].append(self._merged.names[number])
        for terms in cycles.values():
            yield f"{_listed(terms)} are broader than one another; remove one of the relations."

    def _missing_wordnets(self) -> Iterator[str]:
        for language in sorted({entry.language or "en" for entry in self._merged.entries}):
            if lexicon_of(language) is None:
                yield how_to_get(language) or f"There is no wordnet for {language!r}; add English labels."


def _sense(entry: Entry, synset: int) -> Sense:
    synsets = load_lexicon().synsets
    kind = next((synsets.names[above] for above in synsets.broader[[synset]].indices), "")
    # A bare number would count the senses of the entry's own language.
    pin = pin_for(entry.term if entry.language in (None, "en") else "", synset)
    return Sense(with_pin(entry.term, pin), kind, synsets.glosses[synset])


def _listed(terms: list[str]) -> str:
    more = f" and {len(terms) - _MAX_LISTED_TERMS:,} more" if len(terms) > _MAX_LISTED_TERMS else ""
    return ", ".join(map(repr, terms[:_MAX_LISTED_TERMS])) + more
