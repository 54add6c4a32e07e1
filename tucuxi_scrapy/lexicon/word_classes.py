"""Compiles what WordNet knows of English verbs, adjectives and adverbs, by which a sentence is read."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import numpy as np

from tucuxi_scrapy.lexicon.model import WordClasses
from tucuxi_scrapy.lexicon.source import Reader
from tucuxi_scrapy.lexicon.words import plural_of

_PARTS = {"1": "n", "2": "v", "3": "a", "4": "r", "5": "a"}  # by their number in a sense key
_UNSEEN_USES = 0.5  # for each sense, as most have no count
_COMPARABLE = 10  # uses; so common an adjective has forms such as "larger"
_BEINGS = {"file5", "file18"}  # WordNet's files of animals and people: a migrant is no act of migrating
_ABSTRACT = re.compile(r".+(ion|ment|age|[ae]nc[ey]|ity|ature|sis|th)")


def compile_word_classes(reader: Reader) -> WordClasses:
    uses = _uses(reader)
    bases = {"v": dict(_verb_forms(reader)), "a": dict(_adjective_forms(reader, uses))}
    bases["r"] = {adverb: adverb for adverb in _words(reader, "r")}
    forms = sorted({form for of_part in bases.values() for form in of_part})
    counts = [
        [uses[reader.morphy(form, "n"), "n"], *(uses[bases[part].get(form), part] for part in "var")]
        for form in forms
    ]
    of_verbs, of_adjectives = _nouns(reader, "v", uses), _nouns(reader, "a", uses)
    verbs = [bases["v"].get(form, "") for form in forms]
    nouns = [of_verbs.get(verb, "") for verb in verbs], [of_adjectives.get(form, "") for form in forms]
    return WordClasses(forms, np.array(counts, np.float32).reshape(-1, 4), verbs, *nouns)


def _words(reader: Reader, part: str) -> list[str]:
    return sorted(filter(str.isalpha, reader.all_lemma_names(part)))


def _uses(reader: Reader) -> defaultdict[tuple[str | None, str], float]:
    """By lemma and part of speech."""
    uses = defaultdict[tuple[str | None, str], float](float)
    for part in "nvar":
        for word in reader.all_lemma_names(part):
            uses[word, part] = _UNSEEN_USES * len(reader._lemma_pos_offset_map[word][part])
    with reader.open("cntlist.rev") as lines:
        for key, _, count in map(str.split, lines):
            lemma, _, rest = key.partition("%")
            uses[lemma, _PARTS[rest[0]]] += int(count)
    return uses


def _irregular(reader: Reader, file: str) -> list[tuple[str, str]]:
    with reader.open(file) as lines:
        return [(form, base) for form, base, *_ in map(str.split, lines) if form.isalpha()]


def _verb_forms(reader: Reader) -> Iterator[tuple[str, str]]:
    """Each with its verb. Of two that are spelt alike, the later is the likelier."""
    verbs = _words(reader, "v")
    for verb in verbs:
        stem = verb.removesuffix("e")
        yield from ((form, verb) for form in (plural_of(verb), f"{stem}ed", f"{verb}ing"))
    yield from ((f"{verb[:-1]}ing", verb) for verb in verbs if verb.endswith("e"))  # "hoping", not of "hop"
    yield from _irregular(reader, "verb.exc")
    yield from ((verb, verb) for verb in verbs)


def _adjective_forms(reader: Reader, uses: dict[tuple[str | None, str], float]) -> Iterator[tuple[str, str]]:
    adjectives = _words(reader, "a")
    for adjective in adjectives:
        if uses[adjective, "a"] >= _COMPARABLE:
            forms = (adjective.removesuffix("e") + ending for ending in ("er", "est"))
            yield from ((form, adjective) for form in forms if not reader.morphy(form, "n"))
    yield from _irregular(reader, "adj.exc")
    yield from ((adjective, adjective) for adjective in adjectives)


def _nouns(reader: Reader, part: str, uses: dict[tuple[str | None, str], float]) -> dict[str, str]:
    """The noun that names what each word says: "migration" for "migrate", "moon" for "lunar"."""
    found = defaultdict[str, dict[str, float]](dict)
    for synset in reader.all_synsets(part):
        for lemma in synset.lemmas():
            word = lemma.name().lower()
            for noun in _related_nouns(lemma):
                found[word][noun] = (1 + uses[noun, "n"]) * _aptness(noun, word)
    return {
        word: max(sorted(nouns), key=nouns.__getitem__).replace("_", " ") for word, nouns in found.items()
    }


def _aptness(noun: str, word: str) -> float:
    """So that "pollination" beats the commoner "pollen", and "indexation" does not beat "index"."""
    return 2.5 if _ABSTRACT.fullmatch(noun) else 1 if noun == word or noun.endswith("ing") else 0.1


def _related_nouns(lemma: Any) -> Iterator[str]:
    pertainyms = lemma.pertainyms()
    for other in pertainyms or lemma.derivationally_related_forms():
        name, synset = other.name().lower(), other.synset()
        is_doer = synset.lexname() in _BEINGS or (name != lemma.name() and name.endswith(("er", "or")))
        if synset.pos() == "n" and not name.endswith("ness") and (pertainyms or not is_doer):
            yield name
