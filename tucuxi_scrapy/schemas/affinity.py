"""How alike two local classes are, by their names and columns as in ARTEMIS, and by their foreign keys."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from functools import cache, lru_cache
from typing import NamedTuple

from scipy.sparse import csr_array

from tucuxi_scrapy.lexicon.wordnet import load_lexicon
from tucuxi_scrapy.schemas.columns import Attribute
from tucuxi_scrapy.schemas.local import LocalClass
from tucuxi_scrapy.schemas.names import (
    Words,
    head_of,
    is_general,
    meaningful,
    nouns_in,
    own_columns,
    words_of,
)
from tucuxi_scrapy.schemas.reading import Schema
from tucuxi_scrapy.thesaurus.senses.pins import senses_of

BT, RT = 0.8, 0.5  # the strengths of relations; that of SYN is 1
_GENERAL_WEIGHT = 0.5  # the weight of a column that tables of any kind have, such as `name`
_NAME_PARTS = {("first", "name"), ("last", "name")}
_LINK_WEIGHT = 0.65  # the share of what names and columns leave in doubt that foreign keys can settle
_ROUNDS = 3

Pair = tuple[LocalClass, LocalClass]
Links = dict[LocalClass, list[LocalClass]]


class Affinity(NamedTuple):
    name: float
    structure: float
    links: float = 0

    @property
    def overall(self) -> float:
        """Links can only add to it, as many sources declare none."""
        own = (self.name + self.structure) / 2
        return own + (1 - own) * _LINK_WEIGHT * self.links


def affinities_of(pairs: Iterable[Pair], schemas: list[Schema]) -> dict[Pair, Affinity]:
    """Those that are not zero. Each round passes them along the foreign keys, as in similarity flooding."""
    features = {local: ClassFeatures(local) for schema in schemas for local in schema.classes}
    found = {(a, b): affinity for a, b in pairs if any(affinity := features[a].affinity(features[b]))}
    directions = _linked_classes(schemas)
    for _ in range(_ROUNDS):
        overall = {pair: affinity.overall for pair, affinity in found.items()}
        found = {
            pair: a._replace(links=_link_affinity(pair, directions, overall)) for pair, a in found.items()
        }
    return found


def _linked_classes(schemas: list[Schema]) -> tuple[Links, Links]:
    """For each class, those that it refers to, and those that refer to it."""
    targets: Links = defaultdict(list)
    referrers: Links = defaultdict(list)
    for schema in schemas:
        by_name = {local.name.lower(): local for local in schema.classes}
        for local in schema.classes:
            for name in dict.fromkeys(name.lower() for _, name in local.references):
                if (target := by_name.get(name)) and target is not local:
                    targets[local].append(target)
                    referrers[target].append(local)
    return targets, referrers


def _link_affinity(pair: Pair, directions: tuple[Links, Links], overall: dict[Pair, float]) -> float:
    """How well the linked classes pair off, of the side that has fewer in each direction."""
    total = 0.0
    for linked in directions:
        rows = [[overall.get((a, b), 0.0) for b in linked[pair[1]]] for a in linked[pair[0]]]
        if rows and rows[0]:
            total += min(sum(map(max, rows)), sum(map(max, zip(*rows, strict=True)))) / min(
                len(rows), len(rows[0])
            )
    return total / len(directions)


class ClassFeatures:
    """What is compared of one class."""

    def __init__(self, local: LocalClass) -> None:
        words = meaningful(words_of(local.name)) or (local.name.lower(),)
        self.name_forms = {words, tuple(nouns_in(words)) or words}  # as words, and as compounds
        columns = set(own_columns(local))
        attributes = [attribute for attribute in Attribute.all_of(local) if attribute.column in columns]
        if {attribute.words for attribute in attributes} >= _NAME_PARTS:  # together they are one attribute
            attributes = [a for a in attributes if a.words not in _NAME_PARTS]
            attributes += Attribute.all_of(replace(local, columns=["name"]))
        self.weights = {a.meaning: _GENERAL_WEIGHT if is_general(a.words) else 1.0 for a in attributes}
        self.heads = {a.meaning: head_of(a.words) for a in attributes}

    def affinity(self, other: "ClassFeatures") -> Affinity:
        """Names that are only related count half if no column matches."""
        same = self.weights.keys() & other.weights.keys()
        shared = sum(min(self.weights[meaning], other.weights[meaning]) for meaning in same)
        heads = [{head for m, head in features.heads.items() if m not in same} for features in (self, other)]
        alike = shared + _GENERAL_WEIGHT * BT * len(heads[0] & heads[1])
        name = max(_name_affinity(ours, theirs) for ours in self.name_forms for theirs in other.name_forms)
        if not alike:
            return Affinity(name if name == 1 else name / 2, 0)
        structure = 2 * alike / (sum(self.weights.values()) + sum(other.weights.values()))
        # A column or two in common, such as `name`, prove little of tables that have no others.
        return Affinity(name, structure if name or shared > 1 else structure / 2)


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
