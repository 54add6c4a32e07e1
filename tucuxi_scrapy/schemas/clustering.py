"""Clusters local classes into global ones, and maps their columns."""

from itertools import combinations, product
from statistics import fmean
from typing import NamedTuple

from tucuxi_scrapy.mediator.values import Column
from tucuxi_scrapy.schemas.affinity import Affinity, Attribute, ClassFeatures
from tucuxi_scrapy.schemas.local import LocalClass
from tucuxi_scrapy.schemas.names import is_plumbing, words_of
from tucuxi_scrapy.schemas.reading import Schema

THRESHOLD = 0.4
Pair = tuple[LocalClass, LocalClass]


class GlobalClass(NamedTuple):
    name: str
    mappings: dict[LocalClass, dict[str, str]]  # for each member, the class's columns to its own
    kinds: dict[str, Column]
    affinities: dict[Pair, Affinity]


class Names:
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
    # Whoever designed a database meant its tables to differ.
    designs = {c: c if c.is_site else n for n, s in enumerate(schemas) for c in s.classes if not c.is_global}
    profiles = {local: ClassFeatures(local) for local in designs}

    def affinity(pair: Pair) -> Affinity:
        return profiles[pair[0]].affinity(profiles[pair[1]])

    pairs = (pair for pair in combinations(designs, 2) if designs[pair[0]] != designs[pair[1]])
    close = {pair: overall for pair in pairs if (overall := affinity(pair).overall) >= THRESHOLD}
    clusters: dict[LocalClass, tuple[LocalClass, ...]] = {local: (local,) for local in designs}
    for first, second in sorted(close, key=close.__getitem__, reverse=True):
        ours, theirs = clusters[first], clusters[second]
        are_apart = {designs[local] for local in ours}.isdisjoint(designs[local] for local in theirs)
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
    """Columns of one meaning and of types that agree are fused. Identifiers hold only in their source."""
    names = Names()
    fused: dict[object, list[str]] = {}
    kinds: dict[str, Column] = {}
    mappings: dict[LocalClass, dict[str, str]] = {local: {} for local in members}
    for local, mapping in mappings.items():
        for column in local.columns:
            attribute, kind = Attribute.of(local, column), local.kinds.get(column)
            spelling = "_".join(words_of(column) if is_plumbing(column) else attribute.words) or column
            known = [] if is_plumbing(column) else fused.setdefault(attribute.meaning, [])
            fitting = (n for n in known if n not in mapping and _agree(kind, kinds.get(n)))
            if (name := next(fitting, None)) is None:
                known.append(name := names.take(spelling, f"{local.source}_{spelling}"))
            mapping[name] = column
            if kind:
                kinds[name] = kind
    return mappings, kinds


def _agree(first: Column | None, second: Column | None) -> bool:
    return first == second if first and second else not any(kind.many for kind in (first, second) if kind)
