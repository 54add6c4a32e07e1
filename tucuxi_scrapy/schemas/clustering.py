"""Clusters local classes into global ones."""

from itertools import combinations, product
from statistics import fmean
from typing import NamedTuple

from tucuxi_scrapy.mediator.values import Column
from tucuxi_scrapy.schemas.affinity import Affinity, Pair, affinities_of
from tucuxi_scrapy.schemas.columns import Mappings, key_of, map_columns
from tucuxi_scrapy.schemas.local import LocalClass
from tucuxi_scrapy.schemas.names import words_of
from tucuxi_scrapy.schemas.reading import Schema

THRESHOLD = 0.4
_UNRELATED = Affinity(0, 0)


class GlobalClass(NamedTuple):
    name: str
    mappings: Mappings
    kinds: dict[str, Column]
    key: str | None
    affinities: dict[Pair, Affinity]


def global_classes(schemas: list[Schema]) -> list[GlobalClass]:
    """Joins the closest pairs first, while the mean affinity between their clusters is high enough."""
    # Two tables of one database are meant to differ, so classes of one origin are never joined.
    origins = {c: c if c.is_site else n for n, s in enumerate(schemas) for c in s.classes if not c.is_global}
    pairs = (pair for pair in combinations(origins, 2) if origins[pair[0]] != origins[pair[1]])
    affinities = affinities_of(pairs, schemas)

    def affinity(pair: Pair) -> Affinity:
        return affinities.get(pair) or affinities.get((pair[1], pair[0]), _UNRELATED)

    close = {pair: found.overall for pair, found in affinities.items() if found.overall >= THRESHOLD}
    clusters: dict[LocalClass, tuple[LocalClass, ...]] = {local: (local,) for local in origins}
    for first, second in sorted(close, key=close.__getitem__, reverse=True):
        ours, theirs = clusters[first], clusters[second]
        are_apart = {origins[local] for local in ours}.isdisjoint(origins[local] for local in theirs)
        if are_apart and fmean(affinity(pair).overall for pair in product(ours, theirs)) >= THRESHOLD:
            clusters |= dict.fromkeys(ours + theirs, ours + theirs)
    return [
        _global_class(members, {pair: affinity(pair) for pair in combinations(members, 2)})
        for members in dict.fromkeys(clusters.values())
        if len(members) > 1
    ]


def _global_class(members: tuple[LocalClass, ...], affinities: dict[Pair, Affinity]) -> GlobalClass:
    shortest = min((words_of(local.name) for local in members), key=len)
    mappings, kinds = map_columns(members)
    return GlobalClass("_".join(shortest) or "class", mappings, kinds, key_of(mappings, kinds), affinities)
