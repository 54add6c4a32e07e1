"""Numbers the senses of a word, so that people can name one."""

import re

import numpy as np

from tucuxi_scrapy.errors import InputError
from tucuxi_scrapy.lexicon.model import Lexicon
from tucuxi_scrapy.lexicon.wordnet import load_lexicon
from tucuxi_scrapy.thesaurus.entries import NUMBERED, Entry, tidy
from tucuxi_scrapy.thesaurus.languages import lexicon_of

NEW = "new"
_OFFSET = re.compile(r"n?(\d{8})(?:-n)?")


def senses_of(term: str, lexicon: Lexicon | None, *, as_name: bool = False) -> dict[int, float]:
    """The term's synsets and their priors, commonest first, as WordNet numbers them.

    `as_name` keeps those in which it is written with a capital.
    """
    if lexicon is None or (word := lexicon.vocabulary.word(term)) is None:
        return {}
    vocabulary = lexicon.vocabulary
    senses = np.arange(*vocabulary.first_sense[word : word + 2])
    if as_name:
        senses = senses[vocabulary.sense_is_name[senses]]
    pairs = zip(
        vocabulary.sense_synset[senses].tolist(), vocabulary.sense_prior[senses].tolist(), strict=True
    )
    return dict(sorted(pairs, key=lambda pair: -pair[1]))


def numbered_senses(term: str, lexicon: Lexicon | None) -> list[int]:
    """As `senses_of`, but "glasses" has its own senses before those that it borrows from "glass"."""
    senses = senses_of(term, lexicon)
    singulars = (term[:-1], term[:-2], term[:-3] + "y") if term.endswith("s") and len(senses) > 1 else ()
    for borrowed in (senses_of(singular, lexicon) for singular in singulars if len(singular) > 2):
        if 2 * len(borrowed.keys() & senses.keys()) >= len(borrowed) > 0:
            return sorted(senses, key=borrowed.__contains__)
    return list(senses)


def is_exact(pin: str) -> bool:
    """Whether the pin names its sense outright, not by a hint such as "bird"."""
    return pin == NEW or _is_number(pin) or bool(_OFFSET.fullmatch(pin) or NUMBERED.fullmatch(pin))


def pinned_synset(entry: Entry) -> int | None:
    """The synset that an exact pin names. None is a concept that extends WordNet."""
    pin = entry.pin
    if offset := _OFFSET.fullmatch(pin):
        synset = synset_at(int(offset[1]))
        if load_lexicon().synsets.offsets[synset : synset + 1].tolist() != [int(offset[1])]:
            raise InputError(f"WordNet 3.0 has no noun {pin}; pin {entry.term!r} to another sense")
        return synset
    term, number = named.groups() if (named := NUMBERED.fullmatch(pin)) else (entry.term, pin)
    if number in (NEW, "0"):
        return None
    senses = numbered_senses(term, lexicon_of(None if named else entry.language))
    if int(number) > len(senses):
        raise InputError(
            f"{term!r} has no sense {number}, as WordNet gives it {len(senses)}; "
            "remove the number, and `tucuxi thesaurus` will list them"
        )
    return senses[int(number) - 1]


def pin_for(term: str, synset: int | None) -> str:
    """The shortest exact pin that ties the term to the synset, with no wordnet but the English one."""
    if synset is None:
        return NEW
    lexicon = load_lexicon()
    name = tidy(lexicon.synsets.names[synset])
    for word, prefix in ((term, ""), (name, f"{name}#")):
        if synset in (senses := numbered_senses(word, lexicon)):
            return f"{prefix}{senses.index(synset) + 1}"
    return f"{lexicon.synsets.offsets[synset]:08}-n"


def with_pin(term: str, pin: str) -> str:
    return f"{term}#{pin}" if _is_number(pin) else f"{term} ({pin})"


def synset_at(offset: int) -> int:
    offsets = load_lexicon().synsets.offsets
    return int(offsets.searchsorted(np.array(offset, offsets.dtype)))


def _is_number(pin: str) -> bool:
    return pin.isdecimal() and len(pin) < 3
