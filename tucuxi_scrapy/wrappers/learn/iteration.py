"""Learns a field with many values as the entries of its lists, and the value's place within an entry."""

from collections.abc import Iterator
from itertools import chain, islice, product
from typing import NamedTuple

from tucuxi_scrapy.wrappers.elements import ancestors, children, content_of, name_of, outside_tag
from tucuxi_scrapy.wrappers.entry_paths import EachEntry, EntryPath
from tucuxi_scrapy.wrappers.labels import is_label, label_before
from tucuxi_scrapy.wrappers.landmarks import Extent, Landmarks
from tucuxi_scrapy.wrappers.learn.ensembles import Coverage, MarkedPlaces, Places, learn_field
from tucuxi_scrapy.wrappers.locating import is_whole, locate
from tucuxi_scrapy.wrappers.page import TAG, PageMarkup, Span
from tucuxi_scrapy.wrappers.voting import Ensemble

_MAX_SEEDS = 24  # places of one mark from which paths are proposed
_MAX_DEPTH = 8  # elements between a value and its list
_MAX_PATH = 16
_MAX_ENTRIES = 12  # from which the rules within an entry are learned
_WEIGHTS = 5.5, 5  # of the whole path and of its end: the first wins where both read


class MarkedEntries(NamedTuple):
    """Lists in which every entry has a marked value."""

    paths: list[EntryPath]  # the whole path, then its shortest end that fits
    unlabelled: list[EntryPath]  # the same without their label, if the marks leave open whether it matters
    entries: list[MarkedPlaces]
    coverage: Coverage

    @property
    def has_other_text(self) -> bool:
        """Whether an entry says more than its value, as an amount does beside an ingredient."""
        return any(
            sum(map(str.isalnum, page.text(Span(start, end)))) > sum(map(str.isalnum, value))
            for (page, start, end), places in self.entries
            for value, spans in places.items()
            if not page.is_in_tag(spans[0])
        )


def marked_entries(marks: list[MarkedPlaces]) -> list[MarkedEntries]:
    """The kinds of list that hold all the marked values between them, or none."""
    everywhere = [_with_repeats(mark) for mark in marks]
    proposed = dict.fromkeys(chain.from_iterable(map(_proposals, marks)))
    options = [found for each in proposed if (found := _generalised(*each, marks, everywhere))]
    uncovered = {(number, value) for number, mark in enumerate(marks) for value in mark.places}
    chosen = []
    while uncovered:
        best = max(options, key=lambda option: len(option.coverage & uncovered), default=None)
        if not best or not best.coverage & uncovered:
            return []
        chosen.append(best)
        uncovered -= best.coverage
    return chosen


def iterating_rules(name: str, found: MarkedEntries) -> Ensemble:
    """Empty unless the same rules read the value of every entry."""
    sample = found.entries[:: len(found.entries) // _MAX_ENTRIES + 1]
    while len(sample) <= 2 * _MAX_ENTRIES:
        ensembles = learn_field(name, sample, many=False, heading=False)
        if len(ensembles) != 1:
            break
        rules = tuple(rule for rule in ensembles[0] if isinstance(rule, Landmarks))
        iterating = [
            EachEntry(view="entries", at=at, rules=rules, weight=weight)
            for at, weight in zip(found.paths, _WEIGHTS, strict=False)
        ]
        misread = (
            entry
            for entry in found.entries
            if list(map(entry.extent.page.value, iterating[0].value_in(entry.extent))) != list(entry.places)
        )
        if not (entry := next(misread, None)):
            return [*iterating]
        sample.append(entry)
    return []


def _with_repeats(mark: MarkedPlaces) -> Places:
    """A value that is marked once may stand in two lists."""
    return {value: [*spans, *locate(mark.extent.page, value)] for value, spans in mark.places.items()}


def _proposals(mark: MarkedPlaces) -> Iterator[tuple[EntryPath, bool]]:
    """Round each place, the nearest element with values in like children; and if its label has a colon."""
    page = mark.extent.page
    places = [(span, value) for value, spans in mark.places.items() for span in spans]
    for span, value in sorted(places, key=lambda place: not is_whole(page, place[0]))[:_MAX_SEEDS]:
        openers = list(islice(ancestors(page, outside_tag(page, span)), _MAX_DEPTH + _MAX_PATH))
        for depth, opener in enumerate(openers[:_MAX_DEPTH]):
            content = content_of(page, opener)
            others = [other for other, text in places if text != value and content.holds(other)]
            siblings = list(children(page, content)) if others else []
            own = next((child for child in siblings if child.tag and child.span.holds(span)), None)
            alike = [child.span for child in siblings if own and child.tag == own.tag]
            filled = [one for one in alike if any(map(one.holds, [span, *others]))]
            if own and len(filled) > 1:
                above = [tag for tag in openers[depth + 1 :][:_MAX_PATH] if tag[2] not in ("html", "body")]
                path = tuple(name_of(tag[0]) for tag in reversed([opener, *above]))
                yield from _variants(page, EntryPath(path=path, tag=own.tag), filled[0])
                break


def _variants(page: PageMarkup, at: EntryPath, first: Span) -> Iterator[tuple[EntryPath, bool]]:
    label, opener = label_before(page, first), TAG.match(page.markup, first.start)
    has_colon = next(page.texts_before(first.start), "").endswith(":")
    labels = [label, ""] if is_label(label) else [""]
    for name, text in product(["", name_of(opener[0]) if opener else ""], labels):
        yield at.model_copy(update={"name": name, "label": text}), has_colon


def _generalised(
    at: EntryPath, has_colon: bool, marks: list[MarkedPlaces], everywhere: list[Places]
) -> MarkedEntries | None:
    """With the shortest end of the path that fits and has a class, as a bare tag says too little."""

    def fitting(label: str) -> Iterator[tuple[EntryPath, list[MarkedPlaces], Coverage]]:
        ends = (at.path[start:] for start in reversed(range(len(at.path))))
        for path in (path for path in ends if "." in "".join(path) or path == at.path):
            shorter = EntryPath(path=path, tag=at.tag, name=at.name, label=label)
            if found := _entries(shorter, marks, everywhere):
                yield shorter, *found

    if not (whole := _entries(at, marks, everywhere)):
        return None
    short, entries, coverage = next(fitting(at.label))
    paths = list(dict.fromkeys([at, short])) if whole[1] == coverage else [short]
    unlabelled = [each for each, *_ in islice(fitting(""), 1)] if at.label and not has_colon else []
    if unlabelled and len({number for number, _ in coverage}) < 2:
        return None  # one mark does not show that the text before its list is a label
    # The next list with the same class may be more of the field; one with none is something else.
    return MarkedEntries(paths, unlabelled if "." in at.path[-1] else [], entries, coverage)


def _entries(
    at: EntryPath, marks: list[MarkedPlaces], everywhere: list[Places]
) -> tuple[list[MarkedPlaces], Coverage] | None:
    """Each entry with its value, and the marked places among them. None if an entry has no marked value."""
    entries, coverage = [], set()
    for number, ((extent, places), repeats) in enumerate(zip(marks, everywhere, strict=True)):
        page = extent.page
        for entry in at.entries(extent):
            inside = [
                (value, span) for value, spans in repeats.items() for span in spans if entry.holds(span)
            ]
            if inside:
                value, _ = max(inside, key=lambda place: (is_whole(page, place[1]), len(place[0])))
                marked = [span for span in places[value] if entry.holds(span)]
                spans = marked or [span for text, span in inside if text == value]
                entries.append(MarkedPlaces(Extent(page, *entry), {value: spans}))
                coverage |= {(number, value)} if marked else set()
            elif any(map(str.isalnum, page.text(entry))):
                return None
    return (entries, frozenset(coverage)) if coverage else None
