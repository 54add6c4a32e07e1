"""Clusters local classes into global ones, and maps their columns."""

from itertools import combinations, product
from statistics import fmean
from typing import NamedTuple

from tucuxi_scrapy.mediator.values import Column
from tucuxi_scrapy.schemas.affinity import Affinity, Attribute, ClassFeatures
from tucuxi_scrapy.schemas.local import LocalClass
from tucuxi_scrapy.schemas.names import is_technical, words_of
from tucuxi_scrapy.schemas.reading import Schema

THRESHOLD = 0.4
Pair = tuple[LocalClass, LocalClass]


class GlobalClass(NamedTuple):
    name: str
    mappings: dict[LocalClass, dict[str, str]]  # for each member, the class's columns to its own
    kinds: dict[str, Column]
    affinities: dict[Pair, Affinity]


class UniqueNames:
    """Hands out each name once, whatever its letter case."""

    def __init__(self) -> None:
        self._taken: set[str] = set()

    def take(self, *choices: str) -> str:
        name = next((choice for choice in choices if choice.lower() not in self._taken), choices[-1])
        stem, number = name, 1
        while name.lower() in self._taken:
            number += 1
            name = f"{stem}_{number}"
        self._taken.add(name.lower())
        return name


def global_classes(schemas: list[Schema]) -> list[GlobalClass]:
    """Joins the closest pairs first, while the mean affinity between their clusters is high enough."""
    # Two tables of one database are meant to differ, so classes of one origin are never joined.
    origins = {c: c if c.is_site else n for n, s in enumerate(schemas) for c in s.classes if not c.is_global}
    features = {local: ClassFeatures(local) for local in origins}

    def affinity(pair: Pair) -> Affinity:
        return features[pair[0]].affinity(features[pair[1]])

    pairs = (pair for pair in combinations(origins, 2) if origins[pair[0]] != origins[pair[1]])
    close = {pair: overall for pair in pairs if (overall := affinity(pair).overall) >= THRESHOLD}
    clusters: dict[LocalClass, tuple[LocalClass, ...]] = {local: (local,) for local in origins}
    for first, second in sorted(close, key=close.__getitem__, reverse=True):
        ours, theirs = clusters[first], clusters[second]
        are_apart = {origins[local] for local in ours}.isdisjoint(origins[local] for local in theirs)
        if are_apart and fmean(affinity(pair).overall for pair in product(ours, theirs)) >= THRESHOLD:
            clusters |= dict.fromkeys(ours + theirs, ours + theirs)
    return [
        GlobalClass(_name(members), *_mappings(members), {p: affinity(p) for p in combinations(members, 2)})
        for members in dict.fromkeys(clusters.values())
        if len(members) > 1
    ]


def _name(members: tuple[LocalClass, ...]) -> str:
    shortest = min((words_of(local.name) for local in members), key=len)
    return "_".join(shortest) or "class"


def _mappings(members: tuple[LocalClass, ...]) -> tuple[dict[LocalClass, dict[str, str]], dict[str, Column]]:
    """Merges columns of the same meaning and type. Identifiers stay apart, as each source has its own."""
    names = UniqueNames()
    merged: dict[object, list[str]] = {}
    kinds: dict[str, Column] = {}
    mappings: dict[LocalClass, dict[str, str]] = {local: {} for local in members}
    for local, mapping in mappings.items():
        for column in local.columns:
            attribute, kind = Attribute.of(local, column), local.kinds.get(column)
            spelling = "_".join(words_of(column) if is_technical(column) else attribute.words) or column
            known = [] if is_technical(column) else merged.setdefault(attribute.meaning, [])
            fitting = (n for n in known if n not in mapping and _types_agree(kind, kinds.get(n)))
            if (name := next(fitting, None)) is None:
                known.append(name := names.take(spelling, f"{local.source}_{spelling}"))
            mapping[name] = column
            if kind:
                kinds[name] = kind
    return mappings, kinds


def _types_agree(first: Column | None, second: Column | None) -> bool:
    return first == second if first and second else not any(kind.many for kind in (first, second) if kind)
