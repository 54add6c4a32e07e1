"""Learns rules from marked pages."""

from collections import defaultdict
from collections.abc import Collection
from itertools import chain
from typing import NamedTuple

from tucuxi_scrapy.errors import InputError
from tucuxi_scrapy.wrappers.entries import ListElement
from tucuxi_scrapy.wrappers.examples import texts_of
from tucuxi_scrapy.wrappers.landmarks import Extent
from tucuxi_scrapy.wrappers.learn.ensembles import MarkedPlaces, Places, learn_field
from tucuxi_scrapy.wrappers.learn.iteration import iterating_rules, marked_entries
from tucuxi_scrapy.wrappers.learn.list_bounds import with_bounds
from tucuxi_scrapy.wrappers.learn.lists import (
    ListCandidate,
    MarkedList,
    list_candidates,
    row_candidate,
    within,
)
from tucuxi_scrapy.wrappers.learn.mark_places import by_value
from tucuxi_scrapy.wrappers.learn.rivals import readings_of
from tucuxi_scrapy.wrappers.locating import is_whole
from tucuxi_scrapy.wrappers.page import PageMarkup, Span
from tucuxi_scrapy.wrappers.rules import ExtractionRules
from tucuxi_scrapy.wrappers.voting import FieldRules

_MAX_RECORDS = 12  # of a page's marked records, those that rules are learned from
# `benchmarks/wrapper_sureness.py` compares the confidence that these give with the truth.
_DOUBT_OF_ONE_MARK = 0.1
_DOUBT_PER_MARK = 0.4  # each further mark in a layout multiplies the remaining doubt by this
_HALF_CONFIDENCE_WEIGHT = 0.5  # an ensemble of this total weight halves the confidence


class LocatedRecords(NamedTuple):
    """A page with the spans of its values. An empty list means that the record lacks the field."""

    page: PageMarkup
    records: list[dict[str, list[Span]]]


def induce_located(examples: list[LocatedRecords], many: Collection[str] = ()) -> ExtractionRules:
    """Only the given spans count, not other occurrences of the same values."""
    pages = []
    for page, records in examples:
        places = [{name: by_value(page, spans) for name, spans in record.items()} for record in records]
        pages.append(MarkedList(page, places))
    return induce(pages, many)


def induce(pages: list[MarkedList], many: Collection[str]) -> ExtractionRules:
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
        fields[name] = _learn_rules(name, marks, name in many, heading=False)
    return ExtractionRules(fields=fields)


def _sample(records: list[dict[str, Places]]) -> list[dict[str, Places]]:
    """The first two records, the last, some between, and one for each combination of blank fields."""
    if len(records) <= _MAX_RECORDS:
        return records
    blank_patterns = {tuple(map(bool, record.values())): number for number, record in enumerate(records)}
    spread = range(0, len(records), len(records) // _MAX_RECORDS + 1)
    return [records[number] for number in sorted({1, len(records) - 1, *spread, *blank_patterns.values()})]


def _induce_list(pages: list[MarkedList], names: list[str], many: Collection[str]) -> ExtractionRules:
    pages = [
        MarkedList(page, kept) for page, records in pages if (kept := [r for r in records if any(r.values())])
    ]
    candidates = list_candidates(pages) if any(len(records) > 1 for _, records in pages) else []
    if not candidates or candidates[0].outside == set(names):
        raise InputError(
            "Nothing on the pages separates the marked records; "
            "mark the first two records of a list and the last."
        )
    best = candidates[0]
    rows = row_candidate(candidates, set(names))
    rules = _unbounded_rules(rows, pages, names, many) if rows else None
    if rows and rules and _are_rows_meant(rules, rows, best, pages):
        best = rows
    else:
        rules = _unbounded_rules(best, pages, names, many)
    return ExtractionRules(listing=with_bounds(best.listing, rules, best.extents), fields=rules.fields)


def _are_rows_meant(
    rules: ExtractionRules, rows: ListCandidate, groups: ListCandidate, pages: list[MarkedList]
) -> bool:
    """Whether the marks are the first two and the last of the rows under headings, not each group's first."""
    has_several_fields = sum(not field.heading for field in rules.fields.values()) > 1
    is_shown = False
    for (page, records), marked, marked_groups in zip(pages, rows.extents, groups.extents, strict=True):
        read = {extent.start: record for extent, record in rules.records(page)}
        for extent, record in zip(marked, records, strict=True):
            found = read.get(extent.start)
            if not found or any(set(texts_of(found[name].value)) != record[name].keys() for name in record):
                return False
        if len(marked) < 3:
            continue
        if marked[-1].end in read:
            return False
        first, last = marked_groups[0].start, marked_groups[-1].start
        group_count = sum(first <= group.start <= last for group in groups.listing.cut(page))
        row_count = sum(marked[0].start <= start <= marked[-1].start for start in read)
        is_later_row = any(last <= start < marked[-1].start for start in read)
        # One field that recurs in a group may be no more than an old price beside the new.
        is_shown |= row_count > group_count and (is_later_row or has_several_fields)
    return is_shown


def _unbounded_rules(
    candidate: ListCandidate, pages: list[MarkedList], names: list[str], many: Collection[str]
) -> ExtractionRules:
    marks: dict[str, list[MarkedPlaces]] = {name: [] for name in names}
    for (page, records), extents in zip(pages, candidate.extents, strict=True):
        for record, extent in zip(records, extents, strict=True):
            inside = [within(places, extent) for places in record.values()]
            last = max(spans[0] for places in inside for spans in places.values() if spans)
            for name, places in record.items():
                searched = Extent(page, 0, last.start) if name in candidate.outside else extent
                marks[name].append(MarkedPlaces(searched, within(places, searched)))
    marks = _without_nested_places(marks)
    fields = {
        name: _learn_rules(name, marks[name], name in many, name in candidate.outside) for name in names
    }
    return ExtractionRules(listing=candidate.listing, fields=fields)


def _without_nested_places(marks: dict[str, list[MarkedPlaces]]) -> dict[str, list[MarkedPlaces]]:
    """Drops occurrences inside another field's value, unless that would leave a value with none."""
    taken: dict[Extent, list[Span]] = defaultdict(list)
    for extent, places in chain(*marks.values()):
        taken[extent] += (span for spans in places.values() for span in spans if is_whole(extent.page, span))

    def own(extent: Extent, spans: list[Span]) -> list[Span]:
        return [
            span
            for span in spans
            if not any(
                one != span and one.start <= span.start and span.end <= one.end for one in taken[extent]
            )
        ]

    def narrowed(field: list[MarkedPlaces]) -> list[MarkedPlaces]:
        kept = [
            MarkedPlaces(extent, {one: own(extent, places[one]) for one in places})
            for extent, places in field
        ]
        return kept if all(all(mark.places.values()) for mark in kept) else field

    return {name: narrowed(field) for name, field in marks.items()}


def _learn_rules(name: str, marks: list[MarkedPlaces], many: bool, heading: bool) -> FieldRules:
    places = [(extent.page, span) for extent, places in marks for spans in places.values() for span in spans]
    readings = [] if many or heading else readings_of(name, marks)
    learned = [learn_field(name, each, many=many, heading=heading) for each in readings]
    learned = [ensembles for ensembles in learned if len(ensembles) == 1]
    is_named = len(readings) == len(learned) == 1
    field = FieldRules(
        many=many,
        address=any(page.is_whole_address(span) for page, span in places),
        optional=not all(mark.places for mark in marks),
        heading=heading,
        ensembles=learned[0] if is_named else learn_field(name, marks, many=many, heading=heading),
        rivals=[ensemble for (ensemble,) in learned] if len(learned) > 1 else [],
    )
    if many and not heading:
        field = _as_list(name, field, marks)
    field.sureness = round(_confidence(field, marks), 2)
    return field


def _as_list(name: str, field: FieldRules, marks: list[MarkedPlaces]) -> FieldRules:
    """Iterates over the entries where landmarks only piece the marked values together."""
    found = marked_entries(marks)
    paths = [at for each in found for at in (each.paths[-1], *each.unlabelled)]
    # From one value to the next, landmarks must name every word between the two.
    if _pieces(field, marks) > 1 or _share_read(field, marks) < 1 or any(e.has_other_text for e in found):
        ensembles = [iterating_rules(name, each) for each in found]
        iterating = field.model_copy(update={"ensembles": ensembles})
        if found and all(ensembles) and _share_read(iterating, marks) == 1:
            return iterating.model_copy(update={"entries": paths, "as_one_list": True})
    element = ListElement.learn([(extent, sorted(field.read(extent).spans)) for extent, _ in marks])
    field.lists = [element] if element else []
    read = [(extent, field.read(extent).spans) for extent, _ in marks]
    entries = [at for at in paths if not any(at.unread(*each) for each in read)]
    return field.model_copy(update={"entries": entries, "as_one_list": True})


def _pieces(field: FieldRules, marks: list[MarkedPlaces]) -> int:
    """The most ensembles that one mark's values come from."""

    def needed(extent: Extent) -> int:
        readings = [set(texts_of(field.vote(ensemble, extent).value)) for ensemble in field.ensembles]
        return sum(not values <= set().union(*readings[:n]) for n, values in enumerate(readings))

    return max(1, *(needed(extent) for extent, _ in marks))


def _share_read(field: FieldRules, marks: list[MarkedPlaces]) -> float:
    return sum(set(texts_of(field.read(extent).value)) == places.keys() for extent, places in marks) / len(
        marks
    )


def _confidence(field: FieldRules, marks: list[MarkedPlaces]) -> float:
    """From 0 to 1: high if the rules reproduce the marks, weigh much, and each layout has many marks."""
    if not field.ensembles:
        return 0
    # Landmarks that each read a part of a list say little about a list of another length.
    is_pieced = field.many and not field.lists and not field.iterates
    seen = sum(bool(mark.places) for mark in marks) / (1 if field.many else len(field.ensembles))
    weight = sum(rule.weight for rule in field.ensembles[0])
    return float(
        _share_read(field, marks)
        / (_pieces(field, marks) if is_pieced else 1)
        * (1 - _DOUBT_OF_ONE_MARK * _DOUBT_PER_MARK ** (seen - 1))
        * weight
        / (weight + _HALF_CONFIDENCE_WEIGHT)
    )
