"""Writes a thesaurus in Tucuxi's own format, with every sense pinned."""

import textwrap
from collections.abc import Iterator

from tucuxi_scrapy.lexicon.wordnet import load_lexicon
from tucuxi_scrapy.thesaurus.entries import parse_name
from tucuxi_scrapy.thesaurus.lists import FORMAT_VERSION
from tucuxi_scrapy.thesaurus.model import Concept, Thesaurus
from tucuxi_scrapy.thesaurus.pins import pin_for, synset_at, with_pin

_GLOSS_WIDTH = 80


def format_thesaurus(thesaurus: Thesaurus) -> str:
    """Text that `parse_thesaurus` reads back as the same thesaurus."""
    lines = [line for concept in thesaurus.concepts for line in _lines(concept, thesaurus)]
    return "\n".join([f"thesaurus-format: {FORMAT_VERSION}", "", *lines, ""])


def _lines(concept: Concept, thesaurus: Thesaurus) -> Iterator[str]:
    synset = None if concept.offset is None else synset_at(concept.offset)
    name = parse_name(concept.term)
    pin = pin_for(name.term, synset)
    head = "-" * concept.excluded + (concept.term if name.qualifier else with_pin(concept.term, pin))
    if synset is not None:
        gloss = textwrap.shorten(load_lexicon().synsets.glosses[synset], _GLOSS_WIDTH, placeholder="…")
        head = f"{head:<26}  # {gloss}"
    yield head
    if name.qualifier:
        yield f"    SENSE {pin}"
    if concept.weight != 1:
        yield f"    WEIGHT {concept.weight!r}".removesuffix(".0")
    for text, language in concept.labels:
        yield f"    SYN {text}@{language}" if language else f"    SYN {text}"
    for tag, others in (("BT", concept.broader), ("RT", concept.related)):
        for other in others:
            yield f"    {tag} {thesaurus.concepts[other].term}"
