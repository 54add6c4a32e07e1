"""Finds a lost field again: the slot whose values agree best, across pages, with all that is known of it."""

from collections.abc import Iterator
from functools import cache
from heapq import nlargest
from html import escape
from statistics import fmean
from typing import NamedTuple

from tucuxi_scrapy.wrappers.cells import Cell, PageCells
from tucuxi_scrapy.wrappers.labels import is_label, resembles, wording
from tucuxi_scrapy.wrappers.page import PageMarkup, Span
from tucuxi_scrapy.wrappers.slots import STOPS, Cut, Slot, labelled_slots, placed_slots, run_from
from tucuxi_scrapy.wrappers.verification import FieldProfile
from tucuxi_scrapy.wrappers.wrapper import KNOWN_ROWS

TRIED = 16  # pages on which the slots compete
SEEDED = 4  # pages from which they are guessed
CLOSE = 0.88  # of the best score: a rival
CUT_COST, RARE_CUT_COST = 0.05, 0.3  # or cutting unusual values down to usual ones would pay

Values = list[tuple[Cell, Span]]


class LostField(NamedTuple):
    name: str
    profile: FieldProfile
    is_many: bool
    is_address: bool
    is_list: bool
    known: dict[PageCells, list[str]]  # what it was on the pages that are recognised


class SlotCandidate(NamedTuple):
    score: float
    slot: Slot
    cut: Cut
    known: float
    label: float
    fit: float
    seen: float


class FieldSearch:
    """The search for one field."""

    def __init__(self, wanted: LostField, sheets: list[PageCells]) -> None:
        self.wanted, self.profile = wanted, wanted.profile
        recognised = [sheet for sheet in sheets if sheet in wanted.known][: TRIED // 2]
        self.sheets = list(dict.fromkeys([*recognised, *sheets]))[:TRIED]
        self.pool = {value.casefold() for value in self.profile.values}
        self.labels = [label for label in self.profile.labels if label]
        self.fit = cache(self.profile.patterns.fit)
        self.label_weight = cache(self._label_weight)

    def best(self, by_patterns_alone: bool) -> SlotCandidate | None:
        """The best guess, if there is evidence for it and no rival that reads otherwise."""
        guesses = filter(None, (self._judge(slot, cut) for slot, cut in dict.fromkeys(self._guesses())))
        ranked = sorted(guesses, key=lambda guess: -guess.score)
        if not ranked or not self._is_founded(best := ranked[0], by_patterns_alone):
            return None
        rivals = (
            guess for guess in ranked[1:] if guess.score > CLOSE * best.score and guess.known >= best.known
        )
        return None if any(self._differ(best, rival) for rival in rivals) else best

    def values(self, slot: Slot, cut: Cut, sheet: PageCells) -> Values:
        cells = [cell for cell in slot.cells(sheet) if not self.profile.is_elsewhere(cell.context[1:])]
        if cells and not self.wanted.is_list:
            cells = run_from(sheet, cells[0]) if self.wanted.is_many else cells[:1]
        values = ((cell, span) for cell in cells for span in cut.spans(sheet, cell, self.wanted.is_many))
        return [(cell, span) for cell, span in values if wording(sheet.markup(span)) not in self.labels]

    def finds(self, guess: SlotCandidate, sheets: list[PageCells]) -> dict[PageMarkup, list[Span]]:
        """The guess's values on each page. Only a missing label shows that a page has none."""
        finds = {}
        for sheet in sheets:
            spans = [span for _, span in self.values(guess.slot, guess.cut, sheet)]
            sound = [span for span in spans if not self.profile.patterns.mismatch(sheet.page.value(span))]
            if sound or (guess.slot.label and not spans):
                finds[sheet.page] = sound
        return finds

    def _guesses(self) -> Iterator[tuple[Slot, Cut]]:
        for sheet in dict.fromkeys(
            [*self.sheets[: SEEDED // 2], *self.sheets[:: -(len(self.sheets) // SEEDED or 1)]]
        ):
            for cell, cut in self._seeds(sheet):
                slots: list[Slot] = []
                if is_label(cell.label) and not self.wanted.is_list:
                    slots += labelled_slots(cell, [*self.profile.headings, *self.labels])
                if not slots or cell.label not in self.labels:
                    slots += placed_slots(sheet, cell, self.wanted.is_list)
                yield from ((slot, cut) for slot in slots)

    def _seeds(self, sheet: PageCells) -> Iterator[tuple[Cell, Cut]]:
        """Cells that hold a known value, follow a known label, or look right."""
        cells = [cell for cell in sheet.cells if cell.is_address == self.wanted.is_address]
        texts = {cell: sheet.page.value(cell.span) for cell in cells}
        for value in self.wanted.known.get(sheet, [])[:3]:
            yield from self._holding(sheet, cells, value)
        labelled = nlargest(8, (cell for cell in cells if self._clue(cell)), key=self._clue)
        alike = nlargest(
            6, cells, key=lambda cell: self.fit(texts[cell][:300]) + (texts[cell].casefold() in self.pool)
        )
        units = {value.split()[-1] for value in self.profile.values if value.strip()}
        sizes = {len(value.split()) for value in self.profile.values}
        for cell in [*labelled, *alike]:
            yield cell, Cut()
            text = "" if cell.is_address else sheet.markup(cell.span)
            for stop in STOPS:
                if stop in text and (stop != "," or ", " in text):
                    yield cell, Cut(stop=stop.replace(",", ", "))
                if text.count(stop) > 1 and stop == " (":
                    yield cell, Cut(stop=stop, stops_last=True)
            if len(units) == 1 and self.profile.patterns.digits[0] and len(self.profile.values) > 2:
                yield cell, Cut(through=min(units))
            elif len(sizes) == 1 and self.profile.patterns.digits[0] and len(text.split()) > min(sizes):
                yield cell, Cut(words=min(sizes))

    def _holding(self, sheet: PageCells, cells: list[Cell], value: str) -> Iterator[tuple[Cell, Cut]]:
        wanted = escape(value, quote=False).lower()
        holders = []
        for cell in cells:
            text = sheet.markup(cell.span)
            if cell.is_address:
                holders += [(0, cell, Cut())] * (sheet.page.value(cell.span) == value)
            elif (start := text.lower().find(wanted)) >= 0:
                holders.append((len(text), cell, Cut.round(text, start, start + len(wanted))))
            elif len(text) > 3 and wanted.startswith(text.lower()):
                holders.append((len(wanted) + 1, cell, Cut(to_closer=True)))
        return ((cell, cut) for _, cell, cut in sorted(holders)[:8])

    def _label_weight(self, text: str) -> float:
        if text in self.labels:
            return 1
        name = wording(self.wanted.name.replace("_", " "))
        is_akin = text and (text == name or any(resembles(text, label) for label in self.labels))
        return 0.6 if is_akin else 0.4 * (text in self.profile.other_labels)

    def _clue(self, cell: Cell) -> float:
        """How much a cell's surroundings speak for the field."""
        farther = cell.context[1:]
        weight = self.label_weight(cell.label)
        if farther and farther[0] in self.labels:  # the label may have become a heading
            weight = max(weight, 0.45)
        if self.profile.is_subject and "h1" in cell.tags:
            weight = max(weight, 1.4)
        if any(self.wanted.name.casefold() in name.casefold() for name in cell.classes[-1:]):
            weight = max(weight, 0.5)
        if self.profile.is_elsewhere(farther):
            return weight / 3
        return weight + 0.35 * bool(weight and any(heading in farther for heading in self.profile.headings))

    def _judge(self, slot: Slot, cut: Cut) -> SlotCandidate | None:
        labels, fits, matches = [], [], []
        readings: list[str] = []
        shortened = 0
        for sheet in self.sheets:
            values = self.values(slot, cut, sheet)
            texts = [sheet.page.value(span) for _, span in values]
            if known := {value.casefold() for value in self.wanted.known.get(sheet, [])}:
                now = {text.casefold() for text in texts[:KNOWN_ROWS]}
                matches.append(len(known & now) / len(known | now))
            if values:
                sample = slice(None, None, len(values) // 8 + 1)
                labels.append(fmean(self._clue(cell) for cell, _ in values[sample]))
                fits.append(fmean(self.fit(text[:300]) for text in texts[sample]))
                readings += texts
                shortened += sum(cell.span != span for cell, span in values)
        distinct = {text.casefold() for text in readings}
        is_template = (
            len(distinct) == 1
            and len(readings) > 2
            and len(self.pool) > 1
            and not (slot.label in self.labels and distinct <= self.pool)
        )
        if not readings or is_template:
            return None
        known_share, label, fit = fmean(matches or [0]), fmean(labels), fmean(fits)
        seen = len(distinct & self.pool) / len(distinct)
        variety = min(1, 2 * len(distinct) / min(len(readings), len(self.pool) or 1))
        evidence = 1.5 * label + fit * variety + 0.4 * seen + 0.05 * bool(slot.label)
        if slot.heading in self.profile.headings:
            evidence *= 1.1
        if cut != Cut():
            is_rare = 2 * shortened < len(readings) and not self.wanted.is_many
            evidence -= 0 if cut.through else RARE_CUT_COST if is_rare else CUT_COST
        if self.wanted.is_list:
            evidence *= 1 - 0.7 * len(fits) / len(readings)  # a column is long
        score = 2 * known_share + evidence * len(fits) / len(self.sheets)
        return SlotCandidate(score, slot, cut, known_share, label, fit, seen)

    def _is_founded(self, guess: SlotCandidate, by_patterns_alone: bool) -> bool:
        if guess.known >= 0.5 or (guess.label >= 0.45 and guess.label + guess.fit >= 1.2):
            return True
        if (guess.label >= 0.8 and guess.fit >= 0.2) or (guess.known >= 0.25 and guess.fit >= 0.8):
            return True
        is_telling = self.profile.patterns.digits[0] > 0 or self.wanted.is_address or guess.seen >= 0.5
        has_proof = len(self.sheets) > 2 or self.wanted.is_list
        is_relabelled = bool(self.labels) and not guess.label and not self.wanted.is_list
        return by_patterns_alone and is_telling and has_proof and guess.fit >= 0.8 and not is_relabelled

    def _differ(self, one: SlotCandidate, other: SlotCandidate) -> bool:
        """Whether two guesses often take other texts from other cells."""
        verdicts = []
        for sheet in self.sheets:
            pair = [self.values(guess.slot, guess.cut, sheet) for guess in (one, other)]
            if all(pair):
                cells = [{cell.span.end for cell, _ in values} for values in pair]
                first, second = (sheet.page.value(values[0][1]).casefold() for values in pair)
                verdicts.append(cells[0].isdisjoint(cells[1]) and first not in second and second not in first)
        return sum(verdicts) > len(verdicts) / 3
