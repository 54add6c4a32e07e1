"""Pairs the columns of a global class's members, and finds one that identifies its rows."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable
from itertools import chain
from typing import NamedTuple

from tucuxi_scrapy.lexicon.wordnet import load_lexicon
from tucuxi_scrapy.mediator.values import Column
from tucuxi_scrapy.schemas.local import LocalClass
from tucuxi_scrapy.schemas.names import Words, head_of, is_identifier, own_words, words_of
from tucuxi_scrapy.thesaurus.senses.pins import senses_of

Mappings = dict[LocalClass, dict[str, str]]  # for each member, the class's columns to its own

_NUMERIC = ("boolean", "integer", "number")  # each holds the values of those before it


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


class Attribute(NamedTuple):
    local: LocalClass
    column: str
    words: Words  # without those that only repeat the table's name
    senses: tuple[int, ...]  # the commonest first

    @classmethod
    def all_of(cls, local: LocalClass) -> list["Attribute"]:
        return [
            cls(local, column, words, tuple(senses_of(" ".join(words), load_lexicon())))
            for column, words in own_words(local).items()
        ]

    @property
    def spelling(self) -> str:
        return "".join(words_of(self.column)) or self.column

    @property
    def meaning(self) -> Hashable:
        """Equal for synonyms, and for `birth_date` and `date_of_birth`."""
        return self.senses[0] if self.senses else self.word_set

    @property
    def word_set(self) -> frozenset[str]:
        return frozenset(self.words) - {"of"}

    @property
    def kind(self) -> Column | None:
        return self.local.kinds.get(self.column)


Group = list[Attribute]  # what becomes one column of the class
Keys = Callable[[Attribute], Iterable[Hashable]]


def map_columns(members: Iterable[LocalClass]) -> tuple[Mappings, dict[str, Column]]:
    """The members' mappings, and the types of the class's columns."""
    mappings: Mappings = {local: {} for local in members}
    groups: list[Group] = []
    by_name = _with_equal_names(mappings)
    for local in mappings:
        _merge_by_meaning(groups, [group for group in by_name if group[0].local is local])
    names, kinds = UniqueNames(), {}
    for group in groups:
        first = min(group, key=lambda attribute: len(attribute.words))
        whole = "_".join(words_of(first.column)) or first.column
        own = whole if _is_own_identifier(first.local, first.column) else "_".join(first.words)
        name = names.take(own, whole, f"{first.local.source}_{own}")
        kinds[name] = _common_type(group)
        for attribute in group:
            mappings[attribute.local][name] = attribute.column
    return mappings, kinds


def key_of(mappings: Mappings, kinds: dict[str, Column]) -> str | None:
    """A text that identifies rows in some member. A number is a measure, or holds in one source alone."""
    for name, kind in kinds.items():
        columns = {local: mapping[name] for local, mapping in mappings.items() if name in mapping}
        if kind != Column("text") or len(columns) < len(mappings):
            continue
        if any(_repeats(*pair) for pair in columns.items()):
            continue
        # Sites declare no keys, and call things by their names.
        if any(_is_unique(local, c) or (local.is_site and name == "name") for local, c in columns.items()):
            return name
    return None


def _with_equal_names(members: Iterable[LocalClass]) -> list[Group]:
    groups: list[Group] = []
    spelled: dict[str, list[Group]] = defaultdict(list)
    for attribute in (attribute for local in members for attribute in Attribute.all_of(local)):
        fitting = [group for group in spelled[attribute.spelling] if _can_be_one([*group, attribute])]
        if fitting:  # there are several if a table has both `note` and `notes`
            min(fitting, key=lambda group: group[0].column.lower() != attribute.column.lower()).append(
                attribute
            )
        else:
            groups.append([attribute])
            spelled[attribute.spelling].append(groups[-1])
    return groups


def _merge_by_meaning(groups: list[Group], added: list[Group]) -> None:
    """Pairs the added groups with the earlier ones, by the surest evidence first."""
    free, left = dict(enumerate(groups)), dict(enumerate(added))
    evidence: list[tuple[Keys, Keys]] = [
        (lambda attribute: [attribute.word_set],) * 2,
        (lambda attribute: [attribute.meaning],) * 2,
        (lambda attribute: attribute.senses[:1], lambda attribute: attribute.senses),
        (_whole_names, _shorter_phrases),
        (_whole_names, _head),
    ]
    for one, other in evidence:
        found = _matches(free, one, left, other) | _matches(free, other, left, one)
        found = {(old, new) for old, new in found if _are_comparable(free[old] + left[new])}
        of_old, of_new = Counter(old for old, _ in found), Counter(new for _, new in found)
        for old, new in found:
            if of_old[old] == of_new[new] == 1:  # `name` beside `first_name` and `last_name` is neither
                free.pop(old).extend(left.pop(new))
    groups += left.values()


def _matches(
    old: dict[int, Group], old_keys: Keys, new: dict[int, Group], new_keys: Keys
) -> set[tuple[int, int]]:
    """The numbers of the groups that share a key."""
    index = defaultdict(set)
    for number, group in old.items():
        for key in chain.from_iterable(map(old_keys, group)):
            index[key].add(number)
    keys = (
        (number, key) for number, group in new.items() for key in chain.from_iterable(map(new_keys, group))
    )
    return {(earlier, number) for number, key in keys for earlier in index[key]}


def _whole_names(attribute: Attribute) -> Iterable[frozenset[str]]:
    return {attribute.word_set, frozenset(words_of(attribute.column))}


def _shorter_phrases(attribute: Attribute) -> Iterable[frozenset[str]]:
    """`contact_first_name` may be another's `first_name`."""
    words = attribute.word_set
    return [words - {word} for word in words] if len(words) > 2 else []


def _head(attribute: Attribute) -> Iterable[frozenset[str]]:
    """`home_phone` may be another's `phone`, but `phone_type` is not."""
    return [frozenset([head_of(attribute.words)])]


def _can_be_one(group: Group) -> bool:
    """Identifiers stay apart, or a join on them would pair the rows of different sources."""
    if any(_is_own_identifier(a.local, a.column) for a in group):
        return False
    are_lists = {bool(a.kind and a.kind.many) for a in group}
    return (
        len({a.local for a in group}) == len(group) and len(are_lists) == 1 and len(_fixed_types(group)) < 2
    )


def _are_comparable(group: Group) -> bool:
    """Only equal names pair text with numbers."""
    are_numeric = {a.kind.type in _NUMERIC for a in group if a.kind}
    return _can_be_one(group) and len(are_numeric) < 2


def _fixed_types(group: Group) -> set[Column]:
    return {a.kind for a in group if a.kind and a.local.has_fixed_types}


def _common_type(group: Group) -> Column:
    """The narrowest type that holds every member's values."""
    kinds = _fixed_types(group) or {a.kind for a in group if a.kind}
    types = {kind.type for kind in kinds}
    if types and types <= set(_NUMERIC):
        types = {max(types, key=_NUMERIC.index)}
    return Column(types.pop() if len(types) == 1 else "text", many=any(kind.many for kind in kinds))


def _is_own_identifier(local: LocalClass, column: str) -> bool:
    """Whether its values mean something in its own source alone."""
    is_number = local.kinds.get(column, Column()).type in _NUMERIC
    return (
        is_identifier(column)
        or column.lower() in local.links
        or (is_number and local.key == [column.lower()])
    )


def _is_unique(local: LocalClass, column: str) -> bool:
    return [column.lower()] in (local.key, *local.unique)


def _repeats(local: LocalClass, column: str) -> bool:
    """Whether it is only a part of a key, so that many rows may have one value."""
    return not _is_unique(local, column) and any(column.lower() in key for key in (local.key, *local.unique))
