"""Writes a thesaurus in Tucuxi's own format, with every sense pinned."""

import textwrap
from collections.abc import Iterator

from tucuxi_scrapy.lexicon.wordnet import load_lexicon
from tucuxi_scrapy.lexicon.words import key_of
from tucuxi_scrapy.thesaurus.entries import parse_name
from tucuxi_scrapy.thesaurus.formats.lists import FORMAT_VERSION
from tucuxi_scrapy.thesaurus.model import Concept, Thesaurus
from tucuxi_scrapy.thesaurus.senses.pins import pin_for, synset_at, with_pin

_GLOSS_WIDTH = 80


def format_thesaurus(thesaurus: Thesaurus) -> str:
    """Text that `parse_thesaurus` reads back as the same thesaurus."""
    names = [parse_name(concept.term) for concept in thesaurus.concepts]
    homonyms = {key_of(name.term) for name in names if name.qualifier}
    lines: list[str] = []
    for concept, name in zip(thesaurus.concepts, names, strict=True):
        lines += _lines(thesaurus, concept, name.term, is_homonym=key_of(name.term) in homonyms)
    statements = list(_statements(thesaurus))
    version = FORMAT_VERSION if statements else 1
    return "\n".join([f"thesaurus-format: {version}", "", *statements, *lines, ""])


def _statements(thesaurus: Thesaurus) -> Iterator[str]:
    """An example keeps its text, so that the file means the same when the page has changed."""
    if thesaurus.description:
        yield from (f"description: {thesaurus.description}", "")
    for source, text, is_wanted in thesaurus.examples:
        yield f"{'like' if is_wanted else 'unlike'}: {source}"
        yield from (f"    TEXT {line}" for line in text.splitlines())
        yield ""


def _lines(thesaurus: Thesaurus, concept: Concept, term: str, *, is_homonym: bool) -> Iterator[str]:
    """A homonym has its pin on a line of its own, as one beside the term would change its name."""
    synset = None if concept.offset is None else synset_at(concept.offset)
    pin = pin_for(term, synset)
    head = "-" * concept.excluded + (concept.term if is_homonym else with_pin(concept.term, pin))
    if synset is not None:
        gloss = textwrap.shorten(load_lexicon().synsets.glosses[synset], _GLOSS_WIDTH, placeholder="…")
        head = f"{head:<26}  # {gloss}"
    yield head
    if is_homonym:
        yield f"    SENSE {pin}"
    if concept.weight != 1:
        yield f"    WEIGHT {concept.weight!r}".removesuffix(".0")
    for text, language in concept.labels:
        yield f"    SYN {text}@{language}" if language else f"    SYN {text}"
    for tag, others in (("BT", concept.broader), ("RT", concept.related)):
        for other in others:
            yield f"    {tag} {thesaurus.concepts[other].term}"
