"""A list's rows in a new design: their columns, their ends, and a first row with markup of its own."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Collection, Iterator, Mapping
from itertools import chain, islice, pairwise

from tucuxi_scrapy.wrappers.elements import ancestors, whole_of
from tucuxi_scrapy.wrappers.page import PageMarkup, Span
from tucuxi_scrapy.wrappers.patterns import Patterns
from tucuxi_scrapy.wrappers.repair.cells import Cell, PageCells, outermost_gaps, roles_of
from tucuxi_scrapy.wrappers.repair.forms import common_form, form_of
from tucuxi_scrapy.wrappers.rules import FieldRules

Matches = dict[PageMarkup, list[Span]]  # of one field; no spans says that the page has none
Row = dict[str, list[Span]]

_MIN_ALIGNED = 0.7  # the share of a column's values that must each have a row to themselves
_MIN_FILLED = 0.8  # the share of the rows in which a column has a value, if the first row needs one too
_MIN_FIT = 0.6
_LIST_WRAPPERS = 2  # elements round the rows that a featured row may stand before


class Rows:
    """The rows of some pages, as the column that was found most surely shows them."""

    def __init__(self, column: Matches) -> None:
        self.column = {page: spans for page, spans in column.items() if len(spans) > 1}
        self._extents = {page: _common_element(page, spans) for page, spans in self.column.items()}

    def first_cells(self, parsed: PageCells) -> list[Cell]:
        """As many as a row has, wherever it begins."""
        spans = self.column.get(parsed.page, [])[:3]
        return [
            cell for cell in parsed.cells if spans and spans[0].start <= cell.span.start <= spans[-1].start
        ]

    def holds(self, other: Matches, is_many: bool) -> bool:
        """Whether the values are spread over the rows, unlike those of a menu or a cloud of tags."""
        aligned = total = 0
        for page, spans in self.column.items():
            start, end = self._extents[page]
            inside = [span for span in other.get(page, []) if start <= span.start < end]
            rows = len({bisect_right(spans, span) for span in inside})
            aligned += len(inside) if is_many and rows > 1 else rows
            total += len(other.get(page, []))
        return not self.column or (aligned > 0 and aligned >= _MIN_ALIGNED * total)


def _common_element(page: PageMarkup, spans: list[Span]) -> Span:
    wholes = (whole_of(page, opener) for opener in ancestors(page, _outside_tag(page, spans[0])))
    return next((whole for whole in wholes if whole.end >= spans[-1].end), Span(0, len(page.markup)))


def _outside_tag(page: PageMarkup, span: Span) -> int:
    return page.markup.find(">", span.end) + 1 if page.is_in_tag(span) else span.start


def cut_into_rows(page: PageMarkup, columns: Row, fields: Mapping[str, FieldRules]) -> list[Row]:
    """At the ends of the rows' elements, or else where the order of the fields starts again."""
    longest = max(map(len, columns.values()))
    over = {name for name in columns if fields[name].heading and len(columns[name]) < longest}
    own = {name: spans for name, spans in columns.items() if name not in over}
    cells = sorted((span, name) for name, spans in own.items() for span in spans)
    starts = _element_starts(page, own, fields) or _order_starts(cells, fields)
    rows: list[Row] = [{name: [] for name in columns} for _ in starts]
    for span, name in cells:
        row = rows[bisect_right(starts, span.start) - 1]
        row[name].append(span)
        row |= {name: [above for above in columns[name] if above < span][-1:] for name in over}
    return rows


def _element_starts(page: PageMarkup, columns: Row, fields: Mapping[str, FieldRules]) -> list[int]:
    single = [spans for name, spans in columns.items() if not fields[name].many]
    longest = max(single, key=len, default=[])
    gaps = [outermost_gaps(page, *pair) for pair in pairwise(longest)]
    starts, cells = [0, *(gap[-1] for gap in gaps)], sorted(span.start for span in chain(*columns.values()))
    is_clear = all(bisect_left(cells, gap[0]) == bisect_left(cells, gap[-1]) for gap in gaps)
    has_one_each = all(len({bisect_right(starts, s.start) for s in spans}) == len(spans) for spans in single)
    return starts if gaps and is_clear and has_one_each else []


def _order_starts(cells: list[tuple[Span, str]], fields: Mapping[str, FieldRules]) -> list[int]:
    order = list(dict.fromkeys(name for _, name in cells))
    return [span.start for span, _ in cells[:1]] + [
        span.start
        for (_, last), (span, name) in pairwise(cells)
        if order.index(name) < order.index(last) or (name == last and not fields[name].many)
    ]


def featured_row(parsed: PageCells, columns: Row, known: Mapping[str, Collection[str]]) -> Row:
    """The values that the columns lack, of a block before the rows with other markup but all their fields.

    Headings and introductions stand there too, so it must also have a number or a known value.
    """
    page, longest = parsed.page, max(columns.values(), key=len, default=[])
    filled = {name: spans for name, spans in columns.items() if len(spans) >= _MIN_FILLED * len(longest)}
    if len(filled) < 2 or len(shortest := min(filled.values(), key=len)) < 2:
        return {}
    for start, end in _blocks_before(page, *shortest[:2]):
        cells = [cell for cell in parsed.cells if start <= cell.span.start < end]
        row = {name: [s for s in spans if start <= s.start < end] for name, spans in filled.items()}
        lacking = [name for name in row if not row[name]]
        for name in lacking:
            free = [cell for cell in cells if [cell.span] not in row.values()]
            row[name] = _most_alike(parsed, free, filled[name])
        texts = [(name, page.value(span), page.is_in_tag(span)) for name in row for span in row[name]]
        if all(row.values()) and any(
            text in known[name] or (form_of(text) == "date" if is_in_tag else re.search(r"\d", text))
            for name, text, is_in_tag in texts
        ):
            return {name: row[name] for name in lacking}
    return {}


def _blocks_before(page: PageMarkup, first: Span, second: Span) -> Iterator[Span]:
    """The element before the first row, or before what holds the rows, if it opens in another way."""
    openers = list(ancestors(page, _outside_tag(page, first)))
    own = sum(whole_of(page, opener).end <= second.start for opener in openers)
    for opener in islice(openers, own - 1, own + _LIST_WRAPPERS) if own else ():
        closer = page.markup.rfind("<", 0, opener.start())
        if page.markup.startswith("</", closer):
            sibling = next(ancestors(page, closer), None)
            if sibling and sibling[0] != openers[own - 1][0]:
                yield whole_of(page, sibling)


def _most_alike(parsed: PageCells, cells: list[Cell], column: list[Span]) -> list[Span]:
    values = list(map(parsed.page.value, column))
    patterns, form = Patterns.learn(values), common_form(values)
    model = next(cell for cell in reversed(parsed.cells) if cell.span.start <= column[0].start)
    roles = roles_of(*model.tags[-3:], *model.classes)

    def fit(cell: Cell) -> float:
        text = parsed.page.value(cell.span)
        return (form_of(text) == form) * max(patterns.fit(text), _MIN_FIT) if form else patterns.fit(text)

    def likeness(cell: Cell) -> tuple[bool, float]:
        return bool(roles & roles_of(*cell.tags[-3:], *cell.classes)), fit(cell)

    alike = [
        cell for cell in cells if cell.attribute == model.attribute and likeness(cell) >= (False, _MIN_FIT)
    ]
    return [max(alike, key=likeness).span] if alike else []
