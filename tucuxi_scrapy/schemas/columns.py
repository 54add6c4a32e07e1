"""Pairs the columns of a global class's members, and finds one that identifies its rows."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable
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
    for local in mappings:
        _add_member(groups, Attribute.all_of(local))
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
        if any(_is_own_identifier(*pair) or _repeats(*pair) for pair in columns.items()):
            continue
        # Sites declare no keys, and call things by their names.
        if any(_is_unique(local, c) or (local.is_site and name == "name") for local, c in columns.items()):
            return name
    return None


def own_identifiers(mappings: Mappings) -> list[str]:
    """The columns that several members fill with identifiers of their own."""
    found = (name for local, m in mappings.items() for name in m if _is_own_identifier(local, m[name]))
    return [name for name, count in Counter(found).items() if count > 1]


def _add_member(groups: list[Group], attributes: list[Attribute]) -> None:
    """Pairs by the surest evidence first. Only equal names pair identifiers, or text with numbers."""
    free, left = dict(enumerate(groups)), dict(enumerate(attributes))

    def pair(*comparisons: tuple[Keys, Keys], is_sure: bool = False) -> None:
        found = {match for keys in comparisons for match in _matches(free, left, *keys)}
        found = {(g, a) for g, a in found if _can_join(free[g], left[a], has_equal_name=is_sure)}
        of_group, of_attribute = Counter(g for g, _ in found), Counter(a for _, a in found)
        for g, a in sorted(found):
            # `name` beside `first_name` and `last_name` is neither of them.
            if g in free and a in left and (is_sure or of_group[g] == of_attribute[a] == 1):
                free.pop(g).append(left.pop(a))

    pair((lambda a: [a.column.lower()],) * 2, is_sure=True)
    pair((lambda a: [a.spelling],) * 2, is_sure=True)
    pair((lambda a: [a.word_set],) * 2)
    pair((lambda a: [a.meaning],) * 2)
    pair((_commonest_sense, _senses), (_senses, _commonest_sense))
    for shorter in (_shorter_phrases, _head):
        pair((_whole_names, shorter), (shorter, _whole_names))
    groups += [[attribute] for attribute in left.values()]


def _matches(
    groups: dict[int, Group], attributes: dict[int, Attribute], group_keys: Keys, keys: Keys
) -> Iterable[tuple[int, int]]:
    """The numbers of each group and attribute that share a key."""
    index = defaultdict(set)
    for number, group in groups.items():
        for key in (key for member in group for key in group_keys(member)):
            index[key].add(number)
    return ((g, a) for a, attribute in attributes.items() for key in keys(attribute) for g in index[key])


def _senses(attribute: Attribute) -> Iterable[int]:
    return attribute.senses


def _commonest_sense(attribute: Attribute) -> Iterable[int]:
    return attribute.senses[:1]


def _whole_names(attribute: Attribute) -> Iterable[frozenset[str]]:
    return {attribute.word_set, frozenset(words_of(attribute.column))}


def _shorter_phrases(attribute: Attribute) -> Iterable[frozenset[str]]:
    """`contact_first_name` may be another's `first_name`."""
    words = attribute.word_set
    return [words - {word} for word in words] if len(words) > 2 else []


def _head(attribute: Attribute) -> Iterable[frozenset[str]]:
    """`home_phone` may be another's `phone`, but `phone_type` is not."""
    return [frozenset([head_of(attribute.words)])]


def _can_join(group: Group, attribute: Attribute, *, has_equal_name: bool) -> bool:
    joined = [*group, attribute]
    if len({bool(a.kind and a.kind.many) for a in joined}) > 1 or len(_fixed_types(joined)) > 1:
        return False  # the model would not load
    if has_equal_name:
        return True
    are_numeric = {a.kind.type in _NUMERIC for a in joined if a.kind}
    return len(are_numeric) < 2 and not any(_is_own_identifier(a.local, a.column) for a in joined)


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
