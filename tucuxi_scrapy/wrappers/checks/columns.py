"""Checks a value against its column: the known values, and those of the page's other records."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from tucuxi_scrapy.wrappers.elements import element_paths, path_of
from tucuxi_scrapy.wrappers.examples import texts_of
from tucuxi_scrapy.wrappers.page import PIECE, PageMarkup, Span
from tucuxi_scrapy.wrappers.patterns import Patterns
from tucuxi_scrapy.wrappers.rules import VoteResult
from tucuxi_scrapy.wrappers.verification import AGREED, GOOD_FIT, FieldProfile, quoted

_COMPARED_ROWS = 12  # whose neighbouring texts are learned
_NEIGHBOUR_FIT = 0.8  # to the patterns of those texts
_FIT_MARGIN = 0.25  # by which a value must fit another field better than its own
_MIN_CONSTANT_ROWS = 4
_MAX_DISTANCE = 1500  # characters from a value to its neighbour


def column_doubts(profile: FieldProfile, column: Sequence[VoteResult], page: PageMarkup) -> dict[int, str]:
    """Why some of a list's values of one field cannot be trusted, by the number of the record."""
    cells = {
        number: (result.value, result.spans[0])
        for number, result in enumerate(column)
        if isinstance(result.value, str) and result.spans and not page.is_in_tag(result.spans[0])
    }
    if _has_turned_constant(profile, list(cells.values()), page):
        return {
            n: f"{quoted(text)} is in every record, unlike the known values" for n, (text, _) in cells.items()
        }
    odd = {
        number
        for number, (text, _) in cells.items()
        if profile.patterns.fit(text) < GOOD_FIT and text not in profile.values
    }
    usual = [span for number, (_, span) in cells.items() if number not in odd][:_COMPARED_ROWS]
    doubts = _misplaced(profile, column, page)
    for neighbour in (_text_after, _text_before) if odd and usual else ():
        beside = Patterns.learn([neighbour(page, span) for span in usual])
        for number in odd:
            text, span = cells[number]
            # An unusual value of the field still has that neighbour beside it.
            if beside.fit(text) >= _NEIGHBOUR_FIT and beside.fit(neighbour(page, span)) < GOOD_FIT:
                doubts[number] = f"{quoted(text)} is like what stands beside the field in other records"
    return doubts


def other_column(
    name: str, row: Mapping[str, VoteResult], profiles: Mapping[str, FieldProfile], page: PageMarkup
) -> str | None:
    """The field that a value belongs to, if it has that one's shape and place and not its own shape."""
    text, spans = row[name].value, row[name].spans
    if not (isinstance(text, str) and spans):
        return None
    if (own_fit := profiles[name].patterns.fit(text)) >= _NEIGHBOUR_FIT:
        return None
    for other, profile in profiles.items():
        if other == name or (fit := profile.patterns.fit(text)) < max(_NEIGHBOUR_FIT, own_fit + _FIT_MARGIN):
            continue
        lacks_own = all(
            each == text or profile.patterns.fit(each) < fit - _FIT_MARGIN
            for each in texts_of(row[other].value)
        )
        if (
            lacks_own
            and profile.is_in_place(page, spans[0])
            and set(profile.values).isdisjoint(profiles[name].values)
        ):
            return other
    return None


def _misplaced(profile: FieldProfile, column: Sequence[VoteResult], page: PageMarkup) -> dict[int, str]:
    """Values that only some rules read, from a kind of element that elsewhere holds something else."""
    doubts = {}
    read: Counter[str] | None = None
    for number, (value, spans, agreement, *_) in enumerate(column):
        if (
            isinstance(value, str)
            and spans
            and agreement < AGREED
            and not profile.is_near_place(page, spans[0])
        ):
            read = read or Counter(path_of(page, each.spans[0]) for each in column if each.spans)
            path = path_of(page, spans[0])
            if element_paths(page)[path] - read[path] >= max(len(column) / 2, 2 * read[path]):
                doubts[number] = f"{quoted(value)} stands where the page has other things"
    return doubts


def _has_turned_constant(profile: FieldProfile, cells: list[tuple[str, Span]], page: PageMarkup) -> bool:
    """One author may have written a whole page's books, so the value must also be new and in a new place."""
    if len(cells) < _MIN_CONSTANT_ROWS or len(profile.values) < _MIN_CONSTANT_ROWS:
        return False
    text, span = cells[0]
    is_constant = all(other == text for other, _ in cells) and len({place for _, place in cells}) == len(
        cells
    )
    return is_constant and text not in profile.values and not profile.is_in_place(page, span)


def _text_after(page: PageMarkup, span: Span) -> str:
    pieces = PIECE.finditer(page.markup, span.end, span.end + _MAX_DISTANCE)
    return _first_words(page.text(Span(*piece.span())) for piece in pieces if piece[0][0] != "<")


def _text_before(page: PageMarkup, span: Span) -> str:
    return _first_words(page.texts_before(span.start, _MAX_DISTANCE))


def _first_words(texts: Iterator[str]) -> str:
    return next((text for text in texts if any(map(str.isalnum, text))), "")
