"""Pins a term to another sense, in the text that its author typed."""

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

from tucuxi_scrapy.errors import InputError
from tucuxi_scrapy.lexicon.wordnet import load_lexicon
from tucuxi_scrapy.thesaurus.entries import parse_name
from tucuxi_scrapy.thesaurus.formats.writing import format_thesaurus
from tucuxi_scrapy.thesaurus.model import Thesaurus
from tucuxi_scrapy.thesaurus.reading import parse_thesaurus
from tucuxi_scrapy.thesaurus.senses.pins import pinned_synset, synset_at

_COMMENT = re.compile(r"((?:^|\s)#(?!\d).*)")
_CELL_START = r"""((?:^|[,;|\t]|\b(?:BT|NT|RT|USE)\b)[\s"':!*•-]*)"""
_PIN = r"(?: ?\([^()]*\)| ?#\d+)?"
_CELL_END = r"""(?=\s*(?:$|["',;|\t^=*:]))"""


def choose_sense(
    text: str, term: str, pinned: str, parse: Callable[[str], Thesaurus] = parse_thesaurus
) -> tuple[str, bool]:
    """The text with `term` in the sense of `pinned`, such as "crane#5", and whether it kept its layout."""
    thesaurus = parse(text)
    concepts = list(thesaurus.concepts)
    number = next((n for n, concept in enumerate(concepts) if concept.term == term), None)
    name = parse_name(pinned)
    if number is None or (synset := pinned_synset(name)) is None:
        raise InputError(f"The text no longer has {term!r}; check it, and choose again.")
    synsets, before = load_lexicon().synsets, concepts[number].offset
    concepts[number] = replace(concepts[number], offset=int(synsets.offsets[synset]))
    gloss = "" if before is None else synsets.glosses[synset_at(before)]
    edited = _edited(text, name.term, pinned.removeprefix(name.term), gloss)
    with suppress(InputError):
        reread = parse(edited)
        found = reread.concepts
        # Terms with no pin may follow this one into other senses, but nothing else may change.
        is_same = [replace(c, offset=None) for c in found] == [replace(c, offset=None) for c in concepts]
        if is_same and reread.description == thesaurus.description and found[number] == concepts[number]:
            return edited, True
    comments = [line for line in text.split("\n") if line.lstrip().startswith("#")]
    return "\n".join([*comments, format_thesaurus(replace(thesaurus, concepts=tuple(concepts)))]), False


def _edited(text: str, term: str, pin: str, old_gloss: str) -> str:
    mention = re.compile(rf"{_CELL_START}({re.escape(term)}(?:@[\w-]+)?){_PIN}{_CELL_END}", re.IGNORECASE)
    lines = text.split("\n")
    for number, line in enumerate(lines):
        terms, *rest = _COMMENT.split(line, maxsplit=1)
        terms, count = mention.subn(lambda found: found[1] + found[2] + pin, terms)
        if count:
            comment = "".join(rest)
            words = comment.strip(" #…")
            # `tucuxi thesaurus -o` writes the gloss there, and it would now be wrong.
            is_gloss = words == old_gloss or (comment.endswith("…") and old_gloss.startswith(words))
            lines[number] = terms.rstrip() if is_gloss else terms + comment
    return "\n".join(lines)
