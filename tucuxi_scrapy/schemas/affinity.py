"""How alike two local classes are, by their names and by their columns, as in ARTEMIS."""

from functools import cache, lru_cache
from typing import NamedTuple

from scipy.sparse import csr_array

from tucuxi_scrapy.lexicon.wordnet import load_lexicon
from tucuxi_scrapy.schemas.local import LocalClass
from tucuxi_scrapy.schemas.names import (
    Words,
    is_general,
    meaningful,
    nouns_in,
    own_columns,
    topical,
    words_of,
)
from tucuxi_scrapy.thesaurus.senses.pins import senses_of

BT, RT = 0.8, 0.5  # the strengths of relations; that of SYN is 1
_GENERAL_WEIGHT = 0.5  # the weight of a column that tables of any kind have, such as `name`
_NAME_PARTS = {("first", "name"), ("last", "name")}


class Affinity(NamedTuple):
    name: float
    structure: float

    @property
    def overall(self) -> float:
        return (self.name + self.structure) / 2


class Attribute(NamedTuple):
    words: Words
    meaning: int | Words  # a synset, or else the words: equal for synonymous columns

    @classmethod
    def of(cls, local: LocalClass, column: str) -> "Attribute":
        """In `course`, both `course_name` and `course` are `name`; `faculty_name` is `faculty`."""
        own, words = words_of(local.name), words_of(column)
        if len(words) > 1 and words[-1] == "name" and topical(words) == words[:-1]:
            words = words[:-1]
        prefix = next((p for p in (own, own[-1:]) if p and words[: len(p)] == p), ())
        words = (words[len(prefix) :] or ("name",)) if words else (column,)
        return cls(words, next(iter(senses_of(" ".join(words), load_lexicon())), words))


class ClassFeatures:
    """What is compared of one class."""

    def __init__(self, local: LocalClass) -> None:
        words = meaningful(words_of(local.name)) or (local.name.lower(),)
        self.name_forms = {words, tuple(nouns_in(words)) or words}  # as words, and as compounds
        columns = own_columns(local)
        if set(map(words_of, columns)) >= _NAME_PARTS:  # together they are one attribute
            columns = ["name", *(column for column in columns if words_of(column) not in _NAME_PARTS)]
        attributes = [Attribute.of(local, column) for column in columns]
        self.weights = {a.meaning: _GENERAL_WEIGHT if is_general(a.words) else 1.0 for a in attributes}
        self.heads = {a.meaning: a.words[-1] for a in attributes}

    def affinity(self, other: "ClassFeatures") -> Affinity:
        """Zero if no column matches, or if the names are unrelated and the shared columns weigh little."""
        same = self.weights.keys() & other.weights.keys()
        shared = sum(min(self.weights[meaning], other.weights[meaning]) for meaning in same)
        heads = [{head for m, head in features.heads.items() if m not in same} for features in (self, other)]
        alike = shared + _GENERAL_WEIGHT * BT * len(heads[0] & heads[1])
        if not alike:
            return Affinity(0, 0)
        name = max(_name_affinity(ours, theirs) for ours in self.name_forms for theirs in other.name_forms)
        if not name and shared <= 1:
            return Affinity(0, 0)
        return Affinity(name, 2 * alike / (sum(self.weights.values()) + sum(other.weights.values())))


def neighbours(relation: csr_array, synset: int) -> list[int]:
    found: list[int] = relation.indices[relation.indptr[synset] : relation.indptr[synset + 1]].tolist()
    return found


def _name_affinity(first: Words, second: Words) -> float:
    """A phrase is narrower than its head, and related to its other nouns."""
    if first == second:
        return 1.0
    heads = _noun_affinity(first[-1], second[-1]) * (BT if len(first + second) > 2 else 1)
    return max(heads, RT * max(_noun_affinity(one, other) for one in first for other in second))


@lru_cache(100_000)
def _noun_affinity(first: str, second: str) -> float:
    """The strongest relation between any of their senses: a name is too short to rule one out."""
    if first == second:
        return 1.0
    pairs = (
        (_related_synsets(first), _related_synsets(second)),
        (_related_synsets(second), _related_synsets(first)),
    )
    return max((near.get(s, 0.0) for near, far in pairs for s in far if far[s] == 1), default=0.0)


@cache
def _related_synsets(noun: str) -> dict[int, float]:
    """Its senses, and the synsets that they lead to, with the product of the strengths on the way."""
    lexicon = load_lexicon()
    synsets, senses = lexicon.synsets, list(senses_of(noun, lexicon))
    parents = [parent for sense in senses for parent in neighbours(synsets.broader, sense)]
    steps = (
        (RT, synsets.mentions, senses),
        (BT * BT, synsets.broader, parents),
        (BT, synsets.wholes, senses),
        (BT, synsets.broader, senses),
    )
    related = {
        s: strength for strength, relation, starts in steps for n in starts for s in neighbours(relation, n)
    }
    return related | dict.fromkeys(senses, 1.0)
