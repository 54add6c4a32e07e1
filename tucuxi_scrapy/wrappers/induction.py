"""Learns rules from marked pages."""

from collections import defaultdict
from collections.abc import Collection
from itertools import chain
from typing import NamedTuple

from tucuxi_scrapy.errors import InputError
from tucuxi_scrapy.wrappers.ensembles import MarkedPlaces, Places, learn_field
from tucuxi_scrapy.wrappers.examples import Example, Value
from tucuxi_scrapy.wrappers.landmarks import Extent
from tucuxi_scrapy.wrappers.linked_data import properties
from tucuxi_scrapy.wrappers.lists import MarkedList, best_cutting, bounded, within
from tucuxi_scrapy.wrappers.locating import is_whole, locate, nearest_text
from tucuxi_scrapy.wrappers.page import PageMarkup, Span
from tucuxi_scrapy.wrappers.rules import ExtractionRules
from tucuxi_scrapy.wrappers.voting import FieldRules

_MAX_RECORDS = 12  # of a page's marked records, those that rules are learned from


class LocatedRecords(NamedTuple):
    """A page whose values are known by their places. No spans says that a record has no such value."""

    page: PageMarkup
    records: list[dict[str, list[Span]]]


def induce(examples: list[Example]) -> ExtractionRules:
    pages = []
    many = set()
    for example in examples:
        page = PageMarkup(example.url, example.html)
        records = [
            {name: _places(page, example, name, value) for name, value in record.items()}
            for record in example.records
        ]
        many |= {name for record in example.records for name in record if isinstance(record[name], list)}
        pages.append(MarkedList(page, records))
    return _induce(pages, many)


def induce_located(examples: list[LocatedRecords], many: Collection[str] = ()) -> ExtractionRules:
    """Like `induce`, but a value's other places on its page play no part."""
    pages = []
    for page, records in examples:
        places = [{name: _by_value(page, spans) for name, spans in record.items()} for record in records]
        pages.append(MarkedList(page, places))
    return _induce(pages, many)


def _places(page: PageMarkup, example: Example, name: str, value: Value) -> Places:
    places: Places = {}
    for text in filter(str.strip, value if isinstance(value, list) else [value or ""]):
        if spans := locate(page, text):
            # Spelled as on the page, where its places may differ in spacing: the mark's own spelling wins.
            spellings = _by_value(page, spans)
            spelling = text if text in spellings else next(iter(spellings))
            places[spelling] = spellings[spelling]
        elif any(text in values for values in properties(page).values()):
            places[text] = []
        else:
            nearest = nearest_text(page, text)
            hint = f'the nearest text is "{nearest}"' if nearest else "it has no text"
            raise InputError(
                f'{example.place or example.url}: the {name} "{text}" is not on its page ({hint}); '
                "copy the value as the page has it."
            )
    return places


def _by_value(page: PageMarkup, spans: list[Span]) -> Places:
    places: Places = {}
    for span in spans:
        places.setdefault(page.value(span), []).append(span)
    return places


def _induce(pages: list[MarkedList], many: Collection[str]) -> ExtractionRules:
    names = dict.fromkeys(name for _, records in pages for record in records for name in record)
    pages = [MarkedList(page, _sample(records)) for page, records in pages if records]
    if any(len(records) > 1 for _, records in pages):
        return _induce_list(pages, list(names), many)
    if not any(places for _, (record,) in pages for places in record.values()):
        raise InputError("No value is marked; give at least one record with a value.")
    fields = {}
    for name in names:
        marks = [
            MarkedPlaces(Extent.whole(page), record[name]) for page, (record,) in pages if name in record
        ]
        fields[name] = _field(name, marks, name in many, heading=False)
    return ExtractionRules(fields=fields)


def _sample(records: list[dict[str, Places]]) -> list[dict[str, Places]]:
    """The first two, the last, and a spread that has every pattern of blanks."""
    if len(records) <= _MAX_RECORDS:
        return records
    kinds = {tuple(map(bool, record.values())): number for number, record in enumerate(records)}
    spread = range(0, len(records), len(records) // _MAX_RECORDS + 1)
    return [records[number] for number in sorted({1, len(records) - 1, *spread, *kinds.values()})]


def _induce_list(pages: list[MarkedList], names: list[str], many: Collection[str]) -> ExtractionRules:
    pages = [
        MarkedList(page, kept) for page, records in pages if (kept := [r for r in records if any(r.values())])
    ]
    cutting = best_cutting(pages) if any(len(records) > 1 for _, records in pages) else None
    if not cutting or cutting.outside == set(names):
        raise InputError(
            "Nothing on the pages separates the marked records; "
            "mark the first two records of a list and the last, in the page's order."
        )
    marks: dict[str, list[MarkedPlaces]] = {name: [] for name in names}
    for (page, records), scopes in zip(pages, cutting.scopes, strict=True):
        for record, scope in zip(records, scopes, strict=True):
            inside = [within(places, scope) for places in record.values()]
            last = max(spans[0] for places in inside for spans in places.values() if spans)
            for name, places in record.items():
                reach = Extent(page, 0, last.start) if name in cutting.outside else scope
                marks[name].append(MarkedPlaces(reach, within(places, reach)))
    marks = _disentangled(marks)
    fields = {name: _field(name, marks[name], name in many, name in cutting.outside) for name in names}
    return ExtractionRules(
        listing=bounded(ExtractionRules(listing=cutting.listing, fields=fields), cutting), fields=fields
    )


def _disentangled(marks: dict[str, list[MarkedPlaces]]) -> dict[str, list[MarkedPlaces]]:
    """Leaves out places within another field's value, for fields that always have a place of their own."""
    taken: dict[Extent, list[Span]] = defaultdict(list)
    for scope, places in chain(*marks.values()):
        taken[scope] += (span for spans in places.values() for span in spans if is_whole(scope.page, span))

    def own(scope: Extent, spans: list[Span]) -> list[Span]:
        return [
            span
            for span in spans
            if not any(
                one != span and one.start <= span.start and span.end <= one.end for one in taken[scope]
            )
        ]

    def narrowed(field: list[MarkedPlaces]) -> list[MarkedPlaces]:
        kept = [
            MarkedPlaces(scope, {one: own(scope, places[one]) for one in places}) for scope, places in field
        ]
        return kept if all(all(mark.places.values()) for mark in kept) else field

    return {name: narrowed(field) for name, field in marks.items()}


def _field(name: str, marks: list[MarkedPlaces], many: bool, heading: bool) -> FieldRules:
    places = [(scope.page, span) for scope, places in marks for spans in places.values() for span in spans]
    field = FieldRules(
        many=many,
        address=any(page.is_whole_address(span) for page, span in places),
        optional=not all(mark.places for mark in marks),
        heading=heading,
        ensembles=learn_field(name, marks, many=many, heading=heading),
    )
    field.sureness = round(_sureness(field, marks), 2)
    return field


def _sureness(field: FieldRules, marks: list[MarkedPlaces]) -> float:
    """High when the marks are read back, each layout was seen often, and weighty rules vouch for it."""
    if not field.ensembles:
        return 0
    right = 0
    for scope, places in marks:
        value = field.read(scope).value or []
        right += set([value] if isinstance(value, str) else value) == places.keys()
    seen = sum(bool(mark.places) for mark in marks) / (1 if field.many else len(field.ensembles))
    weight = sum(rule.weight for rule in field.ensembles[0])
    return float(right / len(marks) * (1 - 0.4**seen) * weight / (weight + 0.5))
