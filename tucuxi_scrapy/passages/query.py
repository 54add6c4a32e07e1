"""Queries: a question, a topic or a thesaurus, and the sources that are known already."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from tucuxi_scrapy.errors import InputError
from tucuxi_scrapy.passages.terms import words_of
from tucuxi_scrapy.thesaurus.model import Thesaurus
from tucuxi_scrapy.utils.files import read_text

DESCRIPTION_WEIGHT = 0.5
SOURCE_WEIGHT = 0.3


class Query(NamedTuple):
    text: str
    words: Mapping[str, float]  # a word below 0 counts against a passage


class KnownSource(NamedTuple):
    text: str
    language: str | None
    anchors: Mapping[str, str]  # the text of its link to each URL


def question(text: str) -> Query:
    return Query(text, dict.fromkeys(words_of(text), 1.0))


def topic(title: str, description: str) -> Query:
    words = dict.fromkeys(words_of(description), DESCRIPTION_WEIGHT)
    return Query(f"{title}\n{description}", {**words, **question(title).words})


def concepts(thesaurus: Thesaurus) -> Query:
    """A label's words share its concept's weight. A word that is both wanted and excluded is wanted."""
    wanted: dict[str, float] = {}
    excluded: dict[str, float] = {}
    labels = list(filter(None, [thesaurus.description]))
    for concept in thesaurus.concepts:
        weights = excluded if concept.excluded else wanted
        for label in (concept.term, *(label.text for label in concept.labels)):
            labels.append(label)
            words = words_of(label)
            for word in words:
                weights[word] = max(weights.get(word, 0), concept.weight / len(words))
    said = dict.fromkeys(words_of(thesaurus.description), DESCRIPTION_WEIGHT)
    return Query("\n".join(labels), said | {word: -weight for word, weight in excluded.items()} | wanted)


def read_queries(path: Path) -> Sequence[str]:
    """One a line. Empty lines and repeats are left out."""
    lines = dict.fromkeys(line.strip() for line in re.split(r"[\r\n]", read_text(path)))
    if queries := list(filter(None, lines)):
        return queries
    raise InputError(f"{path} has no queries; write one on each line.")
