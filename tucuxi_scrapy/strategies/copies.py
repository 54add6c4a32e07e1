"""Learns which URLs of a site give copies of other pages, as old versions and printable pages do.

*Twins* are URLs that differ in one part. A *rule* says that twins which differ in a certain way are copies
(after Bar-Yossef, Keidar and Schonfeld, "Do not crawl in the DUST", 2007). All versions under one folder
share a rule, which their names may suggest. Each pair of fetched twins confirms or refutes theirs.

All state is in the frontier's notes. Nothing here depends on a strategy.
"""

import json
import math
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from enum import IntEnum
from hashlib import blake2b
from typing import NamedTuple

from tucuxi_scrapy.frontier.base import Frontier, Link
from tucuxi_scrapy.web.html.fingerprints import resemblance
from tucuxi_scrapy.web.urls.normalising import origin_of
from tucuxi_scrapy.web.urls.variants import (
    Variant,
    is_named_current,
    is_release,
    is_version,
    recency,
    variants_of,
    version_folders,
)

ALIKE, UNLIKE = 0.5, 0.2  # shares of sentences. One between them, as of a revised page, tells nothing.
FOR_COPY, FOR_OTHER_PAGE = 1, -2  # what a pair of twins adds to the support of its rule
FOR_NAME = 2  # what names like "1.3" add, and what a "latest" beside them adds
ENOUGH_SUPPORT = 3
RETEST_PAGES = 50  # a rule needs one more copy each time that the crawl doubles from here
MOST_TWINS = 4  # of a page, that are remembered
MOST_REMEMBERED = 32  # of a site's seeds, and of its places with versions
MOST_VERSIONS = 4  # of a place
STEP = 1e9  # of priority, for each degree of redundancy; more than site mode adds


class Redundancy(IntEnum):
    NONE = 0
    OLD_VERSION = 1  # which may have a page that the current one lacks
    COPY = 2


def lowered(link: Link, redundancy: Redundancy) -> float | None:
    """The priority of a leased link that is to wait behind all others. None if its turn has come."""
    steps = redundancy - max(round(-link.priority / STEP), 0)
    return link.priority - steps * STEP if steps > 0 else None


class _Fetched(NamedTuple):
    """A page, as it is noted under its URL without one part."""

    place: str
    name: str
    sketch: str


@dataclass
class _Site:
    seeds: list[str] = field(default_factory=list)
    has_copies: bool = False
    # By place:
    linked: dict[str, list[str]] = field(default_factory=dict)  # the best versions that pages link to
    fetched: dict[str, str] = field(default_factory=dict)  # the best that has given a page
    canonical: dict[str, str] = field(default_factory=dict)

    def is_seeded(self, place: str, name: str) -> bool:
        return bool(name) and any(seed.startswith(f"{place}{name}/") for seed in self.seeds)

    def preference(self, place: str, name: str) -> tuple[int, ...]:
        is_current = not name or is_named_current(name)
        return self.is_seeded(place, name), is_current, self.canonical.get(place) == name, *recency(name)

    def add_linked(self, place: str, name: str) -> None:
        if name not in (names := self.linked.setdefault(place, [])):
            names[:] = sorted([*names, name], key=lambda each: self.preference(place, each))[-MOST_VERSIONS:]
        if len(self.linked) > MOST_REMEMBERED:
            forgotten = next(
                (each for each in self.linked if each not in self.fetched), next(iter(self.linked))
            )
            for by_place in (self.linked, self.fetched, self.canonical):
                by_place.pop(forgotten, None)

    def add_fetched(self, place: str, name: str) -> None:
        self.add_linked(place, name)
        if place in self.linked and self.preference(place, name) >= self.preference(
            place, self.fetched.get(place, name)
        ):
            self.fetched[place] = name

    def is_superseded(self, place: str, name: str) -> bool:
        best = self.fetched.get(place, name)
        return _may_be_version(name) and self.preference(place, best) > self.preference(place, name)


class CopyDetector:
    def __init__(self, frontier: Frontier) -> None:
        self._frontier = frontier

    def lowered_priority(self, link: Link) -> float | None:
        return lowered(link, self.redundancy(link.url))

    def redundancy(self, url: str) -> Redundancy:
        site = self._site(url)
        if not (site.has_copies or site.linked):
            return Redundancy.NONE
        twins = defaultdict[Variant, list[str]](list)
        for variant in variants_of(url):
            twins[variant] = []
            if variant.without in site.fetched and is_version(name := variant.name.removesuffix("/")):
                twins[Variant(variant.without, name, variant.without)] = []  # a version's front page
        for place in site.linked:
            if url.startswith(place) and not is_version(url[len(place) :].partition("/")[0]):
                twins[Variant(place, "", url)] = []
        for variant, twin in self._fetched_twins(url):
            twins[variant].append(twin.name)
        if any(self._is_for_retest(site, variant, names) for variant, names in twins.items()):
            return Redundancy.NONE
        if any(self._has_better_twin(site, variant, names) for variant, names in twins.items()):
            return Redundancy.COPY
        is_old = any(self._is_old_version(site, *folder) for folder in version_folders([url]))
        return Redundancy.OLD_VERSION if is_old else Redundancy.NONE

    def learn(self, link: Link, sketch: str, canonical: str | None, links: Iterable[str]) -> dict[str, str]:
        """The notes to store with a fetched page."""
        url, site = link.url, self._site(link.url)
        before = json.dumps(vars(site))
        if link.depth == 0:
            site.seeds = [*site.seeds, url][:MOST_REMEMBERED]
        notes = self._compare(site, url, sketch) | self._remember(url, sketch) if sketch else {}
        self._note_versions(site, url, canonical, links)
        after = json.dumps(vars(site))
        return notes if after == before else notes | {_note_name("site", origin_of(url)): after}

    def _has_better_twin(self, site: _Site, variant: Variant, fetched: list[str]) -> bool:
        """One that a rule calls a copy, fetched or waiting. `fetched` has the names of its fetched twins."""
        place, name = variant.place, variant.name
        if site.is_seeded(place, name):
            return False
        own, is_old = site.preference(place, name), site.is_superseded(place, name)
        others = [other for other in fetched if is_old or site.preference(place, other) >= own]
        names = {"", *(site.linked.get(place, ()) if _may_be_version(name) else ())}
        if better := {variant.with_name(each): each for each in names if site.preference(place, each) > own}:
            others += [better[url] for url in self._frontier.evidence(better)]
        return any(self._support(site, variant, other) >= ENOUGH_SUPPORT for other in others)

    def _is_old_version(self, site: _Site, place: str, name: str) -> bool:
        """Without a twin, names are not enough: a journal has a "current" issue and a "v12" too."""
        variant = Variant(place, name, place)
        return (
            site.is_superseded(place, name)
            and not site.is_seeded(place, name)
            and self._shown_by_pages(variant, "") > 0
            and self._support(site, variant, "") >= ENOUGH_SUPPORT
        )

    def _is_for_retest(self, site: _Site, variant: Variant, fetched: list[str]) -> bool:
        """A rule that put all its links last could never be refuted."""
        if len(fetched) != 1:
            return False
        doublings = int(math.log2(1 + self._frontier.link_counts().fetched / RETEST_PAGES))
        return ENOUGH_SUPPORT <= self._support(site, variant, fetched[0]) < ENOUGH_SUPPORT + doublings

    def _support(self, site: _Site, variant: Variant, other: str) -> int:
        support = self._shown_by_pages(variant, other)
        if _are_versions(variant, other):
            names = [variant.name, other, *site.linked.get(variant.place, ())]
            support += FOR_NAME * (any(map(is_release, names)) + any(map(is_named_current, names)))
        return support

    def _shown_by_pages(self, variant: Variant, other: str) -> int:
        return int(self._frontier.note(_rule(variant, other)) or 0)

    def _compare(self, site: _Site, url: str, sketch: str) -> dict[str, str]:
        by_rule = defaultdict[str, list[tuple[Variant, _Fetched]]](list)
        for variant, twin in self._fetched_twins(url):
            by_rule[_rule(variant, twin.name)].append((variant, twin))
        notes = {}
        for rule, [(variant, twin), *more] in by_rule.items():
            share = resemblance(sketch, twin.sketch)
            if more or UNLIKE <= share < ALIKE:  # one page counts once, in however many versions
                continue
            step = FOR_COPY if share >= ALIKE else FOR_OTHER_PAGE
            notes[rule] = str(self._shown_by_pages(variant, twin.name) + step)
            site.has_copies |= share >= ALIKE
            if share >= ALIKE and _are_versions(variant, twin.name):
                site.add_fetched(variant.place, variant.name)
                site.add_fetched(variant.place, twin.name)
        return notes

    def _note_versions(self, site: _Site, url: str, canonical: str | None, links: Iterable[str]) -> None:
        """Bare numbers count only at a place that has other versions, or has given a copy."""
        own = f"{origin_of(url)}/"
        for place, name in sorted(version_folders(link for link in links if link.startswith(own))):
            if place in site.linked or not name.isdigit():
                site.add_linked(place, name)
        # A URL that ends with its version may be a note on that release, and no part of a manual.
        for place, name, _ in (each for each in variants_of(url) if each.is_folder and is_version(each.name)):
            if place in site.linked or not name.isdigit():
                site.add_fetched(place, name)
            if canonical and place in site.linked and canonical.startswith(place):
                named = canonical[len(place) :].partition("/")[0]
                if named != name and is_version(named):
                    site.canonical[place] = named

    def _fetched_twins(self, url: str) -> Iterator[tuple[Variant, _Fetched]]:
        """Each with the part of the URL in which it differs."""
        for variant in variants_of(url):
            for twin in self._noted_under(variant.without):
                if twin.name != variant.name and twin.place in ("", variant.place):
                    yield variant, twin
        for twin in self._noted_under(url):
            if twin.name:
                yield Variant(twin.place, "", url), twin

    def _remember(self, url: str, sketch: str) -> dict[str, str]:
        """Under its own URL, and under that without each folder, where its twins will look."""
        notes = {}
        for place, name, without in [Variant("", "", url), *(v for v in variants_of(url) if v.is_folder)]:
            page, earlier = _Fetched(place, name, sketch), self._noted_under(without)[: MOST_TWINS - 1]
            notes[_note_name("twins", without)] = json.dumps([*earlier, page] if name else [page, *earlier])
        return notes

    def _noted_under(self, url: str) -> list[_Fetched]:
        return [_Fetched(*each) for each in json.loads(self._frontier.note(_note_name("twins", url)) or "[]")]

    def _site(self, url: str) -> _Site:
        return _Site(**json.loads(self._frontier.note(_note_name("site", origin_of(url))) or "{}"))


def _may_be_version(name: str) -> bool:
    return not name or is_version(name)


def _are_versions(variant: Variant, other: str) -> bool:
    return variant.is_folder and _may_be_version(variant.name) and _may_be_version(other)


def _rule(variant: Variant, other: str) -> str:
    names = [] if _are_versions(variant, other) else sorted([variant.name, other])
    return _note_name("rule", " ".join([variant.place, *names]))


def _note_name(kind: str, text: str) -> str:
    return f"copies {kind} {blake2b(text.rstrip('/').encode(), digest_size=8).hexdigest()}"
