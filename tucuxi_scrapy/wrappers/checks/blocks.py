"""Checks a list's records against the page's tree, in which each has an element of its own: its block."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from tucuxi_scrapy.wrappers.elements import is_void, name_of
from tucuxi_scrapy.wrappers.page import ADDRESS, TAG, PageMarkup, Span
from tucuxi_scrapy.wrappers.verification import GOOD_FIT, FieldProfile, quoted

_USUAL = 0.75  # the share of a field's values that lie in their own blocks, if they all should

Places = dict[str, Span]  # where each of a record's values begins
_Route = tuple[str, ...]  # the names of the elements from a block down to a value


@dataclass(eq=False, slots=True)
class _Element:
    opener: str
    start: int
    end: int
    parent: "_Element | None" = None
    children: list["_Element"] = field(default_factory=list)

    def holds(self, span: Span) -> bool:
        return self.start <= span.start < self.end

    def down_to(self, span: Span) -> Iterator["_Element"]:
        element = self
        while (at := bisect_right(element.children, span.start, key=lambda child: child.start)) and (
            element.children[at - 1].holds(span)
        ):
            yield (element := element.children[at - 1])

    def route_to(self, span: Span) -> _Route:
        return tuple(name_of(element.opener) for element in self.down_to(span))

    def at(self, route: _Route) -> list["_Element"]:
        found = [self]
        for name in route:
            found = [child for each in found for child in each.children if name_of(child.opener) == name]
        return found


class UnreadBlock(NamedTuple):
    name: str  # with its class: "li.sponsored"
    before: int  # the number of the next record
    text: str


class Blocks:
    """A record's block is the largest element round its commonest field that holds no other record's."""

    def __init__(self, page: PageMarkup, records: Sequence[Places]) -> None:
        self._page, self._records = page, records
        self._blocks: dict[int, _Element] = {}
        for name, _ in Counter(name for record in records for name in record).most_common(1):
            lines = {
                n: [*self._root.down_to(places[name])] for n, places in enumerate(records) if name in places
            }
            held = Counter(element for line in lines.values() for element in line)
            for number, line in lines.items():
                own = [element for element in line if held[element] == 1]
                if len(lines) == 1:  # nothing but its own values shows how far it reaches
                    own = [each for each in own if all(map(each.holds, records[number].values()))][-1:]
                if own:
                    self._blocks[number] = own[0]

    @cached_property
    def _root(self) -> _Element:
        return _tree(self._page)

    def outside(self, name: str) -> set[int]:
        """The records whose value was read from beyond their block, where it does not belong."""
        spans = {n: self._records[n][name] for n in self._blocks if name in self._records[n]}
        beyond = {number for number, span in spans.items() if not self._blocks[number].holds(span)}
        if len(beyond) <= (1 - _USUAL) * len(spans):
            return beyond
        parents = {number: self._blocks[number].parent for number in beyond}
        past_list = {n for n, parent in parents.items() if parent and not parent.holds(spans[n])}
        # Records may be cut at the wrong place, so that each takes a value from the next.
        shifted = {number for number in beyond if self._is_shifted(number, spans[number])}
        return shifted | (past_list if past_list == {len(self._records) - 1} else set())

    def doubts(self, name: str, profile: FieldProfile) -> dict[int, str]:
        """Why some records' value of a field, or their lack of one, cannot be trusted."""
        overlooked = self._overlooked(name, profile).items()
        doubts = {n: f"not found, though {quoted(text)} stands in its place" for n, text in overlooked}
        for number in self.outside(name):
            if self._is_shifted(number, span := self._records[number][name]):
                doubts[number] = f"{quoted(self._page.value(span))} belongs to another record; mark this page"
        for number in range(len(self._records) - 1):
            if self._is_split(number, name):
                one, other = (
                    quoted(self._page.value(each[name])) for each in self._records[number : number + 2]
                )
                doubts |= dict.fromkeys((number, number + 1), f"could be {one} or {other}; mark this page")
        return doubts

    def _is_split(self, number: int, name: str) -> bool:
        """Whether a record is only a second value of the next one's field, such as another photo."""
        part, whole = self._records[number : number + 2]
        if set(part) != {name} or name not in whole or len(whole) < 3:
            return False
        round_whole = [
            each for each in self._root.down_to(whole[name]) if all(map(each.holds, whole.values()))
        ]
        others = (*self._records[max(number - 1, 0) : number], *self._records[number + 2 : number + 3])
        foreign = [span for places in others if len(places) > 1 for span in places.values()]
        return any(each.holds(part[name]) and not any(map(each.holds, foreign)) for each in round_whole[-1:])

    def _overlooked(self, name: str, profile: FieldProfile) -> dict[int, str]:
        """What stands in the field's own element, in the records that got no value from their block."""
        outside = self.outside(name)
        blank = [n for n in self._blocks if n in outside or name not in self._records[n]]
        route = self._routes.get(name) if blank else None
        # Unless its class or its being alone sets that element apart, it may hold another field.
        if not route or any(len(block.at(route)) > 1 for block in self._blocks.values()):
            return {}
        taken = {number: self._records[number].values() for number in blank}
        return {
            number: text
            for number in blank
            for element in self._blocks[number].at(route)
            if not any(map(element.holds, taken[number])) and (text := self._value_in(element, profile))
        }

    def unread(self, profiles: Mapping[str, FieldProfile]) -> list[UnreadBlock]:
        """The elements beside the blocks that gave no record, though they have most of its fields."""
        blocks = set(self._blocks.values())
        starts = [min(places.values()).start for places in self._records if places]
        read = sorted(span.start for places in self._records for span in places.values())
        others = [
            child
            for parent in dict.fromkeys(block.parent for block in self._blocks.values())
            for child in (parent.children if parent else ())
            if child not in blocks and bisect_right(read, child.start) == bisect_right(read, child.end - 1)
        ]
        return [
            UnreadBlock(name_of(each.opener), bisect_right(starts, each.start), self._text(each))
            for each in others
            if self._is_like_record(each, profiles)
        ]

    def _is_shifted(self, number: int, span: Span) -> bool:
        neighbours = filter(None, map(self._blocks.get, (number - 1, number + 1)))
        return any(each.holds(span) and self._blocks[number].at(each.route_to(span)) for each in neighbours)

    @cached_property
    def _routes(self) -> dict[str, _Route]:
        """The usual one of each field that has an element of its own in the blocks."""
        counts = Counter(
            (name, block.route_to(span))
            for number, block in self._blocks.items()
            for places in self._records[
                max(number - 1, 0) : number + 1
            ]  # the one before, if they are shifted
            for name, span in places.items()
            if block.holds(span)
        )
        return {name: route for (name, route), _ in reversed(counts.most_common()) if route}

    @cached_property
    def _names(self) -> set[str]:
        return {name_of(block.opener) for block in self._blocks.values()}

    def _is_like_record(self, element: _Element, profiles: Mapping[str, FieldProfile]) -> bool:
        found = (
            any(self._value_in(each, profiles[name]) for each in element.at(route))
            for name, route in self._routes.items()
        )
        if "." in (name := name_of(element.opener)) and name in self._names:
            return any(found)
        return sum(found) >= max(len(self._routes) / 2, min(len(profiles), 2))

    def _value_in(self, element: _Element, profile: FieldProfile) -> str | None:
        """Its address or its text, if that is like the known values."""
        links = (self._page.absolute(link[2]) for link in ADDRESS.finditer(element.opener))
        texts = (self._text(element), *links)
        return next((text for text in texts if profile.patterns.fit(text) >= GOOD_FIT), None)

    def _text(self, element: _Element) -> str:
        return self._page.text(Span(element.start, element.end))


def _tree(page: PageMarkup) -> _Element:
    root = current = _Element("", 0, len(page.markup))
    for tag in TAG.finditer(page.markup):
        if tag[1]:
            current.end, current = tag.end(), current.parent or root
        else:
            current.children.append(child := _Element(tag[0], *tag.span(), current))
            current = current if is_void(tag) else child
    return root
