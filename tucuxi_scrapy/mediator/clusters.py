"""Cluster and Merge: from the log of queries, the few local sources that are most worth caching."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

MIN_OVERLAP = 0.6  # two clusters merge if they have this share of their pages in common
DECAY = 0.98  # each later query multiplies a query's weight by this
MAX_SOURCES = 12

PageKey = tuple[str, str]  # a table and a URL
Sizes = Mapping[PageKey, Mapping[str, int]]  # the bytes of each cached page, by field


class Demand(NamedTuple):
    """A class of data that a query asked for: some fields of some pages of one table."""

    source: str
    urls: frozenset[str]
    fields: frozenset[str]


@dataclass
class LocalSource:
    pages: dict[PageKey, frozenset[str]]  # with the fields that are kept of each
    queries: list[str] = field(default_factory=list)
    saved_fetches: float = 0.0  # over the logged queries, recent ones counting more
    size: int = 0

    def overlap(self, other: "LocalSource") -> float:
        return len(self.pages.keys() & other.pages.keys()) / len(self.pages.keys() | other.pages.keys())

    def by_table(self) -> dict[str, tuple[list[str], frozenset[str]]]:
        """Each table's URLs, and the fields that are kept of them all."""
        urls = {
            name: [url for table, url in self.pages if table == name]
            for name in sorted({n for n, _ in self.pages})
        }
        return {
            name: (own, frozenset.intersection(*(self.pages[name, url] for url in own)))
            for name, own in urls.items()
        }

    def merge(self, other: "LocalSource") -> None:
        for page, fields in other.pages.items():
            self.pages[page] = fields | self.pages.get(page, frozenset())
        self.queries += other.queries
        self.saved_fetches += other.saved_fetches


def choose(log: list[tuple[str, list[Demand]]], sizes: Sizes, budget: int) -> list[LocalSource]:
    """The local sources that fit in the budget, ordered by fetches saved for each byte."""
    clusters = _cluster(log, sizes, budget)
    chosen: list[LocalSource] = []
    for cluster in sorted(clusters, key=lambda cluster: -cluster.saved_fetches / _size([cluster], sizes)):
        if _size([*chosen, cluster], sizes) > budget:
            continue
        if len(chosen) < MAX_SOURCES:
            chosen.append(cluster)
        else:
            max(chosen, key=cluster.overlap).merge(cluster)
    for cluster in chosen:
        cluster.size = _size([cluster], sizes)
    return chosen


def _cluster(log: list[tuple[str, list[Demand]]], sizes: Sizes, budget: int) -> list[LocalSource]:
    """Groups the queries by the pages that they read. One query's pages stay together, across tables."""
    clusters: list[LocalSource] = []
    for age, (sql, demands) in enumerate(reversed(log)):
        asked = LocalSource({}, [sql])
        for source, urls, fields in demands:
            asked.merge(LocalSource({(source, url): fields for url in urls if (source, url) in sizes}))
        if not asked.pages:
            continue
        asked.saved_fetches = DECAY**age * len(asked.pages)
        nearest = max(clusters, key=asked.overlap, default=None)
        if nearest and nearest.overlap(asked) >= MIN_OVERLAP and _size([nearest, asked], sizes) <= budget:
            nearest.merge(asked)
        else:
            clusters.append(asked)
    return clusters


def _size(parts: list[LocalSource], sizes: Sizes) -> int:
    """The bytes that the parts take together, their URLs included."""
    whole = LocalSource({})
    for part in parts:
        whole.merge(part)
    return sum(
        len(url) + sum(sizes[table, url].get(name, 0) for name in fields)
        for (table, url), fields in whole.pages.items()
    )
