"""Finds a lost field again: the slot whose values agree best, across pages, with all that is known of it."""

from collections.abc import Iterator, Sequence
from enum import IntEnum
from functools import cache
from heapq import nlargest
from html import escape
from itertools import islice, product, starmap
from statistics import fmean
from typing import NamedTuple

from tucuxi_scrapy.wrappers.labels import is_label, label_key, resembles
from tucuxi_scrapy.wrappers.page import Span
from tucuxi_scrapy.wrappers.repair.cells import Cell, PageCells, roles_of
from tucuxi_scrapy.wrappers.repair.forms import DATE, common_form, form_of, keys_of, overlap
from tucuxi_scrapy.wrappers.repair.rows import Matches, Rows
from tucuxi_scrapy.wrappers.repair.slots import (
    STOPS,
    Cut,
    Slot,
    consecutive_cells,
    labelled_slots,
    placed_slots,
)
from tucuxi_scrapy.wrappers.verification import GOOD_FIT, POOR_FIT, FieldProfile, overlaps
from tucuxi_scrapy.wrappers.wrapper import KNOWN_ROWS

COMPARED_PAGES = 16  # pages on which the slots are compared
COMPARED_CANDIDATES = 40
SOURCE_PAGES = 4  # pages from which candidate slots are taken
CLOSE_SCORE = 0.88  # a candidate with this share of the best score makes the choice uncertain
# Without a penalty, a cut could win by trimming unusual values until they look usual.
CUT_COST, RARE_CUT_COST = 0.05, 0.3
MIN_RECALLED = 3
FORM_FIT = 0.85  # of a value that is written in another way, such as a date
UNKNOWN_LABEL = 0.8  # a factor in lists, where it may be a common value of the field before
OTHER_ATTRIBUTE = 0.75  # a factor, for a value that has moved into, out of or between attributes

Values = list[tuple[Cell, Span]]


class SlotEvidence(IntEnum):
    NONE = 0
    PATTERNS = 1  # its values look right, and look like little else
    HINTED = 2  # its class or its label resembles the field's
    NAMED = 3  # it holds the known values, or has the field's label


class LostField(NamedTuple):
    name: str
    profile: FieldProfile
    is_many: bool
    is_address: bool
    attribute: str  # that held it; empty for a text
    is_list: bool
    known: dict[PageCells, list[str]]  # what it was on the pages that are recognised
    intact: dict[PageCells, list[str]]  # what it is on pages that still read well


class SlotCandidate(NamedTuple):
    score: float
    slot: Slot
    cut: Cut
    known: float
    label: float
    fit: float
    seen: float
    recalled: int  # known values that it has on any page, in whatever spelling
    neighbours: float  # values like it that stand in the same way on a page, itself among them


def _is_one_of_several(candidate: SlotCandidate) -> bool:
    """As an entry of an index or a side box is, unless a label or a known value singles it out."""
    return candidate.known < 0.5 and candidate.neighbours >= (3 if candidate.label >= 0.9 else 2)


def _is_within(span: Span, others: list[Span]) -> bool:
    return any(other.start <= span.start and span.end <= other.end for other in others)


class FieldSearch:
    """The search for one field."""

    def __init__(self, field: LostField, pages: list[PageCells]) -> None:
        self.field, self.profile = field, field.profile
        recognised = [parsed for parsed in pages if parsed in field.known][: COMPARED_PAGES // 2]
        self.pages = list(dict.fromkeys([*recognised, *pages]))[:COMPARED_PAGES]
        self.known_values = {value.casefold() for value in self.profile.values}
        self.labels = [label for label in self.profile.labels if label]
        self.form = common_form(self.profile.values)
        self.roles = roles_of(field.name, *self.profile.paths) - ({"time"} if self.form != "date" else set())
        self.fit = cache(self._fit)
        self.evaluate = cache(self._evaluate)
        self.promising = cache(lambda parsed: list(self._promising_cells(parsed, parsed.cells)))
        self.label_weight = cache(self._label_weight)

    def best(
        self, least: SlotEvidence, taken: Sequence[Matches] = (), rows: Rows | None = None
    ) -> SlotCandidate | None:
        """The best candidate, if it has enough evidence and no close one gives other values."""
        candidates = filter(None, starmap(self.evaluate, dict.fromkeys(self._candidates(rows))))
        ranked = sorted(candidates, key=lambda candidate: -candidate.score)
        ranked = [
            candidate
            for candidate in ranked[: None if rows else COMPARED_CANDIDATES]
            if not (_is_one_of_several(candidate) or self._is_another_field(candidate))
            and self._goes_with(candidate, taken, rows)
        ]
        if not ranked or self._evidence(best := ranked[0]) < least:
            return None
        close = (
            candidate
            for candidate in ranked[1:]
            if candidate.score > CLOSE_SCORE * best.score and candidate.known >= best.known
        )
        return None if any(self._differ(best, other) for other in close) else best

    def values(self, slot: Slot, cut: Cut, parsed: PageCells) -> Values:
        cells = [cell for cell in slot.cells(parsed) if not self.profile.is_elsewhere(cell.context[1:])]
        if cells and not self.field.is_list:
            cells = consecutive_cells(parsed, cells[0]) if self.field.is_many else cells[:1]
        values = ((cell, span) for cell in cells for span in cut.spans(parsed, cell, self.field.is_many))
        return [(cell, span) for cell, span in values if label_key(parsed.markup(span)) not in self.labels]

    def matches(self, candidate: SlotCandidate, pages: list[PageCells]) -> Matches:
        """The candidate's values on each page. Only a missing label shows that a page has none."""
        matches = {}
        for parsed in pages:
            spans = [span for _, span in self.values(candidate.slot, candidate.cut, parsed)]
            valid = [span for span in spans if not self.profile.patterns.mismatch(parsed.page.value(span))]
            if candidate.fit >= GOOD_FIT and candidate.label < 0.9:
                valid = [span for span in valid if self.fit(parsed.page.value(span)[:300]) >= POOR_FIT]
            if valid or (candidate.slot.label and not spans):
                matches[parsed.page] = valid
        return matches

    def _goes_with(self, candidate: SlotCandidate, taken: Sequence[Matches], rows: Rows | None) -> bool:
        """Whether it stands in the rows, and not in another field's place unless known values say so."""
        if not taken:
            return True
        found = {
            parsed.page: [span for _, span in self.values(candidate.slot, candidate.cut, parsed)]
            for parsed in self.pages
        }
        firsts = {page: spans[0] for page, spans in found.items() if spans}
        is_taken = any(
            2 * sum(_is_within(span, other.get(page, [])) for page, span in firsts.items()) > len(firsts)
            for other in taken
        )
        return (candidate.known >= 0.5 or not is_taken) and (
            not rows or rows.holds(found, self.field.is_many)
        )

    def _fit(self, text: str) -> float:
        fit, form = self.profile.patterns.fit(text), form_of(text)
        if self.form and form and form != self.form:
            return fit / 2
        return max(fit, FORM_FIT) if form == self.form and form not in ("", "link") else fit

    def _candidates(self, rows: Rows | None) -> Iterator[tuple[Slot, Cut]]:
        spread = [*self.pages[: SOURCE_PAGES // 2], *self.pages[:: -(len(self.pages) // SOURCE_PAGES or 1)]]
        # Often only some of the records have an image.
        for parsed in self.pages if self.form == "image" else dict.fromkeys(spread):
            in_rows = self._promising_cells(parsed, rows.first_cells(parsed)) if rows else ()
            for cell, cut in [*self.promising(parsed), *in_rows]:
                slots: list[Slot] = []
                if is_label(cell.label) and not self.field.is_list:
                    slots += labelled_slots(cell, [*self.profile.headings, *self.labels])
                if not slots or cell.label not in self.labels:
                    slots += placed_slots(parsed, cell, self.field.is_list)
                yield from ((slot, cut) for slot in slots)

    def _promising_cells(self, parsed: PageCells, cells: list[Cell]) -> Iterator[tuple[Cell, Cut]]:
        """Cells that hold a known value, follow a known label, or look right."""
        cells = [cell for cell in cells if cell.is_address == self.field.is_address]
        texts = {cell: parsed.page.value(cell.span) for cell in cells}
        for value in self.field.known.get(parsed, [])[:3]:
            yield from self._cells_containing(parsed, cells, value)
        cells = [cell for cell in cells if self._may_hold(cell, texts[cell])]
        if self.form == "date":
            dated = (c for c in cells if form_of(texts[c]) != "date" and DATE.search(texts[c][:100]))
            yield from ((cell, Cut(is_date=True)) for cell in islice(dated, 4))
        labelled = nlargest(8, (cell for cell in cells if self._context_score(cell)), key=self._context_score)
        alike = nlargest(
            6,
            cells,
            key=lambda cell: self.fit(texts[cell][:300]) + (texts[cell].casefold() in self.known_values),
        )
        units = {value.split()[-1] for value in self.profile.values if value.strip()}
        sizes = {len(value.split()) for value in self.profile.values}
        for cell in [*labelled, *alike]:
            yield cell, Cut()
            text = "" if cell.attribute else parsed.markup(cell.span)
            for stop in STOPS:
                if stop in text and (stop != "," or ", " in text):
                    yield cell, Cut(stop=stop.replace(",", ", "))
                if text.count(stop) > 1 and stop == " (":
                    yield cell, Cut(stop=stop, stops_last=True)
            if len(units) == 1 and self.profile.patterns.digits[0] and len(self.profile.values) > 2:
                yield cell, Cut(through=min(units))
            elif len(sizes) == 1 and self.profile.patterns.digits[0] and len(text.split()) > min(sizes):
                yield cell, Cut(words=min(sizes))

    def _may_hold(self, cell: Cell, text: str) -> bool:
        """Pages have many attributes, so a field moves into one only with its values or its form."""
        is_recognised = text.casefold() in self.known_values or (self.form and form_of(text) == self.form)
        return cell.is_address or cell.attribute in ("", self.field.attribute) or bool(is_recognised)

    def _cells_containing(
        self, parsed: PageCells, cells: list[Cell], value: str
    ) -> Iterator[tuple[Cell, Cut]]:
        wanted = escape(value, quote=False).lower()
        containing = []
        for cell in cells:
            text = parsed.markup(cell.span)
            if cell.is_address:
                containing += [(0, cell, Cut())] * bool(
                    keys_of(parsed.page.value(cell.span)) & keys_of(value)
                )
            elif (start := text.lower().find(wanted)) >= 0:
                containing.append((len(text), cell, Cut.round(text, start, start + len(wanted))))
            elif len(text) > 3 and wanted.startswith(text.lower()):
                containing += [(len(wanted) + 1, cell, Cut(to_closer=True))] * (not cell.attribute)
            elif self.form and keys_of(text) & keys_of(value):
                containing.append((len(text), cell, Cut()))
        return ((cell, cut) for _, cell, cut in sorted(containing)[:8])

    def _label_weight(self, text: str) -> float:
        if text in self.labels:
            return 1
        name = label_key(self.field.name.replace("_", " "))
        is_similar = text and (text == name or any(resembles(text, label) for label in self.labels))
        return 0.6 if is_similar else 0.4 * (text in self.profile.other_labels)

    def _context_score(self, cell: Cell) -> float:
        """How much a cell's surroundings speak for the field."""
        farther = cell.context[1:]
        weight = self.label_weight(cell.label)
        if farther and farther[0] in self.labels:  # the label may have become a heading
            weight = max(weight, 0.45)
        if self.profile.is_subject and "h1" in cell.tags and not self.field.is_list:
            weight = max(weight, 1.4)
        # Only in a row is a heading as rare as a time.
        roles = self.roles if self.field.is_list else self.roles - {"heading"}
        if roles and roles & roles_of(*cell.tags[-3:]):
            weight = max(weight, 0.5)
        if not cell.is_address and any(
            self.field.name.casefold() in name.casefold() for name in cell.classes[-1:]
        ):
            weight = max(weight, 0.5)
        if self.profile.is_elsewhere(farther):
            return weight / 3
        return weight + 0.35 * bool(weight and any(heading in farther for heading in self.profile.headings))

    def _evaluate(self, slot: Slot, cut: Cut) -> SlotCandidate | None:
        labels, fits, matches = [], [], []
        extracted: list[str] = []
        columns, attribute = set(), ""
        shortened, neighbours = 0, []
        for parsed in self.pages:
            values = self.values(slot, cut, parsed)
            texts = [parsed.page.value(span) for _, span in values]
            if known := set(self.field.known.get(parsed, [])):
                matches.append(self._share_known(known, set(texts[:KNOWN_ROWS])))
            if values:
                sample = slice(None, None, len(values) // 8 + 1)
                labelled = values[sample] if self.field.is_list else values[:1]
                labels.append(fmean(self._context_score(cell) for cell, _ in labelled))
                fits.append(fmean(self.fit(text[:300]) for text in texts[sample]))
                extracted += texts
                columns.add(tuple(texts))
                attribute = values[0][0].attribute
                neighbours.append(self._count_alike(parsed, values[0][0]))
                shortened += sum(cell.span != span for cell, span in values)
        distinct = {text.casefold() for text in extracted}
        is_template = (
            (len(distinct) == 1 or (len(columns) == 1 and len(fits) > 2))
            and len(extracted) > 2
            and len(self.known_values) > 1
            and not (slot.label in self.labels and distinct <= self.known_values)
            and not (self.form.startswith("number") and overlap(self.known_values, distinct))
        )
        if not extracted or is_template:
            return None
        known_share, label, fit = fmean(matches or [0]), fmean(labels), fmean(fits)
        seen = len(distinct & self.known_values) / len(distinct)
        keys = {key for text in extracted for key in keys_of(text)}
        recalled = sum(not keys.isdisjoint(keys_of(value)) for value in self.profile.values)
        variety = min(1, 2 * len(distinct) / min(len(extracted), len(self.known_values) or 1))
        evidence = 1.5 * label + fit * variety + 0.4 * seen + 0.05 * bool(slot.label)
        if slot.heading in self.profile.headings:
            evidence *= 1.1
        if cut != Cut():
            is_rare = 2 * shortened < len(extracted) and not self.field.is_many
            evidence -= 0 if cut.through else RARE_CUT_COST if is_rare else CUT_COST
        if self.field.is_list:
            evidence *= 1 - 0.7 * len(fits) / len(extracted)  # a column is long
        score = 2 * known_share + evidence * len(fits) / len(self.pages)
        if self.field.is_list and slot.label and not self.label_weight(slot.label):
            score *= UNKNOWN_LABEL
        if attribute != self.field.attribute:
            score *= OTHER_ATTRIBUTE
        return SlotCandidate(score, slot, cut, known_share, label, fit, seen, recalled, fmean(neighbours))

    def _share_known(self, known: set[str], found: set[str]) -> float:
        old, new = ({text.casefold() for text in texts} for texts in (known, found))
        same = len(old & new) / len(old | new)
        return max(same, FORM_FIT * overlap(known, found)) if self.form else same

    def _count_alike(self, parsed: PageCells, cell: Cell) -> int:
        if self.field.is_list or self.field.is_many:
            return 1
        same = (each for each in parsed.by_tags[cell.tags] if each.classes == cell.classes)
        alike = (each for each in same if each.label == cell.label or not self.label_weight(cell.label))
        return sum(self.fit(parsed.page.value(each.span)[:300]) >= GOOD_FIT for each in islice(alike, 20))

    def _is_another_field(self, candidate: SlotCandidate) -> bool:
        """Whether it also stands on the pages that read well, and holds something else there."""
        verdicts = []
        for parsed, right in self.field.intact.items():
            if values := self.values(candidate.slot, candidate.cut, parsed)[:KNOWN_ROWS]:
                texts = (parsed.page.value(span) for _, span in values)
                verdicts.append(not any(starmap(overlaps, product(texts, right))))
        return 2 * sum(verdicts) > len(verdicts)

    def _evidence(self, candidate: SlotCandidate) -> SlotEvidence:
        known, label, fit = candidate.known, candidate.label, candidate.fit
        if known >= 0.5 or (known >= 0.25 and fit >= 0.8):
            return SlotEvidence.NAMED
        if label >= 0.9 and (fit >= 0.2 or self.profile.is_subject):
            return SlotEvidence.NAMED
        if (label >= 0.45 and label + fit >= 1.2) or (label >= 0.8 and fit >= 0.2):
            return SlotEvidence.HINTED
        if self.field.is_list and candidate.recalled >= MIN_RECALLED:  # rows move from page to page
            return SlotEvidence.PATTERNS
        is_distinctive = self.profile.patterns.digits[0] > 0 or self.field.is_address or candidate.seen >= 0.5
        has_enough_samples = len(self.pages) > 2 or self.field.is_list
        has_form = self.form not in ("", "link", "date")  # a page may have many links and dates
        is_relabelled = bool(self.labels) and not (label or self.field.is_list or has_form)
        fits = is_distinctive and has_enough_samples and fit >= 0.8 and not is_relabelled
        return SlotEvidence.PATTERNS if fits else SlotEvidence.NONE

    def _differ(self, one: SlotCandidate, other: SlotCandidate) -> bool:
        """Whether two candidates often take other texts from other cells."""
        verdicts = []
        for parsed in self.pages:
            pair = [self.values(candidate.slot, candidate.cut, parsed) for candidate in (one, other)]
            if all(pair):
                cells = [{cell.span.end for cell, _ in values} for values in pair]
                first, second = (parsed.page.value(values[0][1]).casefold() for values in pair)
                is_same = first in second or second in first or keys_of(first) & keys_of(second)
                verdicts.append(cells[0].isdisjoint(cells[1]) and not is_same)
        return sum(verdicts) > len(verdicts) / 3
