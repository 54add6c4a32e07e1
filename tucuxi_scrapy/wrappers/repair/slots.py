"""Candidate locations of a field, in a form that can be looked up on every page."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from tucuxi_scrapy.wrappers.page import PIECE, Span
from tucuxi_scrapy.wrappers.repair.cells import Cell, PageCells, outermost_gaps
from tucuxi_scrapy.wrappers.repair.forms import DATE

STOPS = (" (", " [", ";", ",", " |", " - ", " \u2013 ", " \u2014 ", " \xb7 ", " / ")  # before a note

_BOUNDARY = re.compile(r"&\w+;|\w+|\S")


class Cut(NamedTuple):
    """Which part of a cell is the value."""

    lead: str = ""  # the value follows this token…
    leads: int = 0  # …after this many occurrences of it
    stop: str = ""
    stops_last: bool = False  # at the last stop, not the first
    words: int = 0
    through: str = ""  # the unit with which all known values end
    to_closer: bool = False  # on through the markup within its element
    is_date: bool = False  # the first date in it

    @classmethod
    def round(cls, text: str, start: int, end: int) -> "Cut":
        before, after = _BOUNDARY.findall(text, 0, start), _BOUNDARY.search(text, end)
        lead = before[-1] if before else ""
        stop = text[end : after.end()] if after else ""
        if lead.isdigit():  # a number is another value, and no landmark
            lead = " "
        leads = text.count(lead, 0, start) if lead else 0
        if stop.strip().isdigit():
            return cls(lead, leads, words=len(text[start:end].split()))
        return cls(lead, leads, stop, bool(stop) and stop in text[start:end])

    def spans(self, parsed: PageCells, cell: Cell, splits: bool) -> list[Span]:
        """With `splits`, the stop separates several values."""
        start, end = cell.span
        markup = parsed.page.markup
        if self.is_date:
            return [Span(*date.span())] if (date := DATE.search(markup, start, end)) else []
        if self.to_closer:
            end = max(end, markup.find(f"</{cell.tags[-1]}>", end))
        for _ in range(self.leads):
            if (start := markup.find(self.lead, start, end)) < 0:
                return []
            start += len(self.lead)
        text = markup[start:end]
        if self.words:
            parts = [" ".join(text.split()[: self.words])]
        elif self.through:
            parts = ["".join(text.partition(self.through)[:2])]
        elif not self.stop:
            parts = [text]
        else:
            parts = text.rsplit(self.stop, 1) if self.stops_last else text.split(self.stop)
        spans = []
        for part in filter(None, map(str.strip, parts if splits else parts[:1])):
            start = markup.find(part, start)
            spans.append(Span(start, start := start + len(part)))
        return spans


class Slot(NamedTuple):
    """After a label and under a heading, or else at a place in the tree."""

    label: str = ""
    heading: str = ""
    block: str = ""
    attribute: str = ""
    tags: tuple[str, ...] = ()
    classes: tuple[str, ...] = ()
    places: tuple[int, ...] = ()
    skipped: int = 0

    def cells(self, parsed: PageCells) -> list[Cell]:
        if self.tags:
            return [
                cell
                for cell in parsed.by_tags.get(self.tags, [])
                if self.classes in ((), cell.classes)
                and cell.places[len(cell.places) - len(self.places) :] == self.places
                and self.label in ("", cell.label)
            ][self.skipped :]
        return [
            cell
            for cell in parsed.by_label.get(self.label, [])
            if (cell.block, cell.attribute) == (self.block, self.attribute)
            and (not self.heading or self.heading in cell.context[1:])
            and any(map(str.isalnum, text := parsed.markup(cell.span)))
            and not text.endswith(":")
        ]


def labelled_slots(cell: Cell, headings: list[str]) -> Iterator[Slot]:
    known = [heading for heading in cell.context[1:] if heading in headings]
    for heading in known[:1] or ["", *cell.context[1:2]]:
        yield Slot(cell.label, heading, cell.block, cell.attribute)
    if not known:
        yield Slot(cell.label, tags=cell.tags)


def placed_slots(parsed: PageCells, cell: Cell, is_list: bool) -> Iterator[Slot]:
    for classes in (cell.classes, ()):
        for depth in range(min(5 if is_list else 3, len(cell.places))):
            slot = Slot(tags=cell.tags, classes=classes, places=cell.places[len(cell.places) - depth :])
            if is_list:
                yield slot
                if depth == 1 and _is_label_in_row(parsed, cell, slot.cells(parsed)):
                    yield slot._replace(label=cell.label)
            elif (skipped := slot.cells(parsed).index(cell)) < 10:
                yield slot._replace(skipped=skipped)


def _is_label_in_row(parsed: PageCells, cell: Cell, column: list[Cell]) -> bool:
    """The text that ends each row, such as "Read more", stands before every row but the first."""
    if not (number := column.index(cell)) or "td" in cell.tags[-3:]:
        return True
    previous, markup = column[number - 1].span, parsed.page.markup
    pieces = PIECE.finditer(markup, markup.find("<", previous.end), markup.rfind(">", 0, cell.span.start) + 1)
    texts = [piece.start() for piece in pieces if piece[0][0] != "<" and any(map(str.isalnum, piece[0]))]
    has_caption = markup[cell.span.start - 2 : cell.span.start] == ": "
    return has_caption or not texts or texts[-1] >= outermost_gaps(parsed.page, previous, cell.span)[0]


def consecutive_cells(parsed: PageCells, first: Cell) -> list[Cell]:
    """The cell and the similar ones right after it: the values of a field that has many."""
    run = [first]
    for cell in parsed.cells[parsed.cells.index(first) + 1 :]:
        text = parsed.markup(cell.span)
        if cell.attribute != first.attribute or not any(map(str.isalnum, text)) or text in ("and", "&amp;"):
            continue
        is_near = sum(a != b for a, b in zip(cell.places[:-3], first.places[:-3], strict=False)) == 0
        if (cell.tags, cell.classes) != (first.tags, first.classes) or ":" in text[-1:] or not is_near:
            break
        run.append(cell)
    return run
