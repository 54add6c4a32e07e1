"""Cluster and Merge: from the log of queries, the few local sources that are most worth their room."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

OVERLAP = 0.6  # of their pages, from which two clusters merge
FADING = 0.98  # of a query's weight, with each later one
MOST_SOURCES = 12

PageKey = tuple[str, str]  # a table and a URL


class Demand(NamedTuple):
    """A class of data that a query asked for: some fields of some pages of one table."""

    source: str
    urls: frozenset[str]
    fields: frozenset[str]


@dataclass
class LocalSource:
    pages: dict[PageKey, frozenset[str]]  # with the fields that are kept of each
    queries: list[str] = field(default_factory=list)
    worth: float = 0.0  # the fetches that it would have saved, recent ones counting more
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

    def absorb(self, other: "LocalSource") -> None:
        for page, fields in other.pages.items():
            self.pages[page] = fields | self.pages.get(page, frozenset())
        self.queries += other.queries
        self.worth += other.worth


def choose(
    log: list[tuple[str, list[Demand]]], sizes: Mapping[PageKey, Mapping[str, int]], budget: int
) -> list[LocalSource]:
    """Best first, by fetches saved for each byte. `sizes` has each kept page's bytes by field."""

    def size_of(*parts: LocalSource) -> int:
        whole = LocalSource({})
        for part in parts:
            whole.absorb(part)
        kept = whole.pages.items()
        return sum(len(page[1]) + sum(sizes[page].get(name, 0) for name in fields) for page, fields in kept)

    clusters: list[LocalSource] = []
    for age, (sql, demands) in enumerate(reversed(log)):
        # What one query reads is asked for together, whichever tables it is in.
        asked = LocalSource({}, [sql])
        for source, urls, fields in demands:
            asked.absorb(LocalSource({(source, url): fields for url in urls if (source, url) in sizes}))
        asked.worth = FADING**age * len(asked.pages)
        if asked.pages:
            nearest = max(clusters, key=asked.overlap, default=None)
            if nearest and nearest.overlap(asked) >= OVERLAP and size_of(nearest, asked) <= budget:
                nearest.absorb(asked)
            else:
                clusters.append(asked)

    chosen: list[LocalSource] = []
    for cluster in sorted(clusters, key=lambda cluster: -cluster.worth / size_of(cluster)):
        if size_of(*chosen, cluster) > budget:
            continue
        if len(chosen) < MOST_SOURCES:
            chosen.append(cluster)
        else:
            max(chosen, key=cluster.overlap).absorb(cluster)
    for cluster in chosen:
        cluster.size = size_of(cluster)
    return chosen
