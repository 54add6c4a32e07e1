"""Finds the unmarked entries of a list of which the first two values and the last are marked."""

from collections.abc import Iterator
from itertools import islice, pairwise
from typing import NamedTuple

from tucuxi_scrapy.wrappers.elements import ancestors, children, content_of, name_of, outside_tag, path_of
from tucuxi_scrapy.wrappers.examples import Example, PlacedText, texts_of
from tucuxi_scrapy.wrappers.locating import occurrences, places_meant
from tucuxi_scrapy.wrappers.page import TAG, PageMarkup, Span

_MIN_MARKED = 3
_MAX_TRIED = 20  # occurrences of the rarest value


class ListGap(NamedTuple):
    record: int
    field: str
    unmarked: list[str]
    values: list[str] | None  # marked and unmarked; None if a value is only part of its element's text


def gaps_in(example: Example, page: PageMarkup) -> Iterator[ListGap]:
    for number, record in enumerate(example.records):
        for name, value in record.items():
            if len(texts := texts_of(value)) < _MIN_MARKED:
                continue
            for spans in _placings(page, texts, is_alone=len(example.records) == 1):
                places = _listed(page, spans)
                if unmarked := [page.value(one) for one in places if not any(map(one.holds, spans))]:
                    is_whole = {*map(page.value, spans)} <= {*map(page.value, places)}
                    yield ListGap(number, name, unmarked, _as_marks(page, places) if is_whole else None)
                if places:
                    break


def with_gaps_filled(example: Example, gaps: list[ListGap]) -> Example:
    records = [dict(record) for record in example.records]
    for gap in gaps:
        records[gap.record][gap.field] = gap.values or records[gap.record][gap.field]
    return example._replace(records=records)


def _placings(page: PageMarkup, texts: list[str], is_alone: bool) -> Iterator[list[Span]]:
    """Places of all the values that have one path. Among several records, those nearest each other."""
    places = [places_meant(page, text) for text in texts]
    anchors = min(places, key=len)[:_MAX_TRIED]
    placings = []
    for anchor in anchors:
        path = path_of(page, anchor)
        alike = [[span for span in spans if path_of(page, span) == path] for spans in places]
        if all(alike):
            nearest = [min(spans, key=lambda span: abs(span.start - anchor.start)) for spans in alike]
            # The last value may also stand earlier in the list.
            placings.append(sorted([*nearest[:-1], alike[-1][-1]] if is_alone else nearest))
    yield from sorted(placings, key=lambda spans: spans[-1].end - spans[0].start)


def _listed(page: PageMarkup, marked: list[Span]) -> list[Span]:
    """The places like the marked ones from the first to the last, if these begin and end a list."""
    first, second, last = marked[0], marked[1], marked[-1]
    if next(page.texts_before(second.start), "").endswith(":"):
        return []  # each entry has a label of its own, so the others are other fields
    round_it = [content_of(page, tag) for tag in ancestors(page, outside_tag(page, first))]
    depth = sum(not content.holds(second) for content in round_it)  # of a value within the list
    if depth == len(round_it):
        return []
    lists = [content_of(page, tag) for tag in islice(ancestors(page, outside_tag(page, last)), depth + 1)]
    start, end = round_it[depth].start, lists[-1].end
    if page.is_in_tag(first):
        spans = [span for _, span in page.addresses if start <= span.start < end]
    else:
        tags = (tag for tag in TAG.finditer(page.markup, start, end) if not tag[1])
        spans = sorted({content_of(page, tag) for tag in tags if content_of(page, tag).end <= end})
    path, route = path_of(page, first), _route(page, first, depth)
    like = [
        s for s in spans if path_of(page, s) == path and page.value(s) and _route(page, s, depth) == route
    ]
    if len(like) < len(marked) or not all(any(one.holds(span) for one in like) for span in marked):
        return []
    return like if like[0].holds(first) and like[1].holds(second) and like[-1].holds(last) else []


def _route(page: PageMarkup, span: Span, depth: int) -> list[int | str]:
    """Which of its like siblings each element is, from the value up to its entry, as a row's second cell."""
    position = outside_tag(page, span)
    own = TAG.match(page.markup, position) if page.is_in_tag(span) else None
    route: list[int | str] = [name_of(own[0]) if own else ""]
    openers = list(islice(ancestors(page, position), depth))
    for inner, outer in pairwise(openers):
        earlier = children(page, Span(outer.end(), inner.start()))
        route.append(sum(child.tag == inner[2] for child in earlier))
    return route


def _as_marks(page: PageMarkup, places: list[Span]) -> list[str]:
    def mark(place: Span) -> str:
        text = page.value(place)
        numbers = (n for n, span in enumerate(occurrences(page, text), 1) if place.holds(span))
        return PlacedText.at(text, number) if (number := next(numbers, 0)) else text

    return list(map(mark, places))
