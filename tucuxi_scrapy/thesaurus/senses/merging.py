"""Joins the entries that name one concept, and resolves their relations."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cache

from tucuxi_scrapy.errors import InputError
from tucuxi_scrapy.lexicon.words import key_of, plural_of
from tucuxi_scrapy.thesaurus.entries import Entry, check_count, parse_name, tidy
from tucuxi_scrapy.thesaurus.model import Label

_Identity = tuple[str, str]  # a key and a qualifier
_Link = tuple[str, _Identity, _Identity]  # "BT", "NT" or "RT", from an entry to another


@dataclass(frozen=True)
class MergedEntries:
    """Distinct entries in the order of their names, and their relations by number."""

    entries: list[Entry]
    names: list[str]
    broader: list[set[int]]
    related: list[set[int]]


def merge(given: Iterable[Entry]) -> MergedEntries:
    index = _Index()
    declared = [(index.add(entry), entry) for entry in _qualified(given) if key_of(entry.term)]
    if not declared:
        raise InputError("there are no terms; give one a line, or several separated by commas")
    links = _resolve_links(declared, index)
    if all(entry.excluded for entry in index.entries.values()):
        raise InputError("every term is excluded; add one to look for, or put a space after each bullet")
    spellings = Counter(key for key, _ in index.entries)
    names = {i: entry.full_name if spellings[i[0]] > 1 else entry.term for i, entry in index.entries.items()}
    order = sorted(names, key=names.__getitem__)
    return MergedEntries(
        [index.entries[i] for i in order], [names[i] for i in order], *_relations(links, order)
    )


def _resolve_links(declared: list[tuple[_Identity, Entry]], index: "_Index") -> list[_Link]:
    """The entries' relations. A term that only a relation names is added to the index."""
    resolve = cache(_Resolver(index))
    return [
        (kind, own, other)
        for own, entry in declared
        for kind, names in (("BT", entry.broader), ("NT", entry.narrower), ("RT", entry.related))
        for name in names
        if (other := resolve(name, entry.language, entry.excluded and kind == "NT")) and other != own
    ]


def _relations(links: list[_Link], order: list[_Identity]) -> tuple[list[set[int]], list[set[int]]]:
    """For each entry, the numbers of its broader entries and those of its related ones."""
    numbers = {identity: number for number, identity in enumerate(order)}
    broader: list[set[int]] = [set() for _ in order]
    related: list[set[int]] = [set() for _ in order]
    for kind, own, other in links:
        first, second = numbers[own], numbers[other]
        if kind == "BT":
            broader[first].add(second)
        elif kind == "NT":
            broader[second].add(first)
        else:
            related[first].add(second)
            related[second].add(first)
    return broader, related


def _qualified(given: Iterable[Entry]) -> list[Entry]:
    """Tidy copies. Those that differ only by their senses take these as qualifiers."""
    entries = [replace(entry, term=tidy(entry.term)) for entry in given]
    pinned = [entry for entry in entries if entry.sense and not entry.qualifier]
    senses = Counter(key for key, _ in {(key_of(entry.term), entry.sense) for entry in pinned})
    for entry in pinned:
        if senses[key_of(entry.term)] > 1:
            entry.qualifier = entry.sense
    return entries


class _Index:
    def __init__(self) -> None:
        self.entries: dict[_Identity, Entry] = {}

    def add(self, given: Entry) -> _Identity:
        new = replace(given, labels=[])
        identity = key_of(new.term), new.qualifier
        entry = self.entries.setdefault(identity, new)
        check_count(len(self.entries))
        if entry.excluded != new.excluded:
            raise InputError(f"{new.term!r} is both wanted and excluded; remove one, or pin their senses")
        if entry.weight and new.weight and entry.weight != new.weight:
            raise InputError(f"{new.term!r} has the weights {entry.weight:g} and {new.weight:g}; keep one")
        entry.term, entry.sense = min(entry.term, new.term), max(entry.sense, new.sense)
        entry.weight = entry.weight or new.weight
        entry.language = min(filter(None, (entry.language, new.language)), default=None)
        entry.labels += [Label(text, x.language) for x in given.labels if key_of(text := tidy(x.text))]
        return identity


class _Resolver:
    """Finds the entry that a relation names: by its term, its plural or singular, or a synonym."""

    def __init__(self, index: _Index) -> None:
        self._index = index
        self._declared = set(index.entries)
        self._by_term: dict[str, set[_Identity]] = defaultdict(set)
        self._by_label: dict[str, set[_Identity]] = defaultdict(set)
        for identity in index.entries:
            self._by_term[identity[0]].add(identity)

    def __call__(self, name: str, language: str | None, excluded: bool) -> _Identity | None:
        entry = parse_name(name)
        if not (key := key_of(entry.term)):
            return None
        if (key, entry.qualifier) in self._declared:
            return key, entry.qualifier
        found = self._by_term.get(key) or self._by_term.get(plural_of(key)) or self._labelled(key)
        if len(found) > 1 and key in self._by_term and not entry.qualifier:
            names = " or ".join(sorted(self._index.entries[identity].full_name for identity in found))
            raise InputError(f"a relation names {entry.term!r}, which has several senses; write {names}")
        pins = {self._index.entries[identity].pin for identity in found}
        if len(found) == 1 and (not entry.qualifier or pins <= {"", entry.qualifier}):
            return min(found)
        known = self._index.entries.get((key, entry.qualifier))
        if known:  # wanted, unless only excluded terms lead to it
            known.excluded = excluded = known.excluded and excluded
        return self._index.add(replace(entry, language=entry.language or language, excluded=excluded))

    def _labelled(self, key: str) -> set[_Identity]:
        if not self._by_label:
            for identity in self._declared:
                labels = (key_of(label.text) for label in self._index.entries[identity].labels)
                for other in (plural_of(identity[0]), *labels):
                    self._by_label[other].add(identity)
        return self._by_label.get(key, set())
