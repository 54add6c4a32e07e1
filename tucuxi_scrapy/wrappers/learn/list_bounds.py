"""Learns the landmarks at which a list begins and ends."""

from itertools import pairwise
from typing import NamedTuple

from tucuxi_scrapy.wrappers.elements import ancestors, content_end
from tucuxi_scrapy.wrappers.landmarks import Extent
from tucuxi_scrapy.wrappers.page import PIECE, TAG, PageMarkup, naming_attributes
from tucuxi_scrapy.wrappers.rules import ExtractionRules, ListRule
from tucuxi_scrapy.wrappers.tokens import bare

_MAX_LANDMARKS = 3
_MAX_PIECES = 200  # tags and texts beside the list that are tried as landmarks


class _Window(NamedTuple):
    """A search for a landmark that starts at `origin` must first find it from `start` up to `end`."""

    page: PageMarkup
    origin: int
    start: int
    end: int
    is_needed: bool  # without a landmark, the rules would find false records on this side


def with_bounds(listing: ListRule, rules: ExtractionRules, marked: list[list[Extent]]) -> ListRule:
    """The list rule, with landmarks that exclude look-alikes before and after each page's marked records."""
    heads, tails = [], []
    for extents in marked:
        page, first, last = extents[0].page, extents[0].start, extents[-1].start
        starts = [extent.start for extent, _ in rules.records(page)]
        if len(extents) > 1 and any(first < start < extents[1].start for start in starts):
            first, last = _whole_list(page, starts, first, last)  # the marked rows are any rows
        early = [start for start in starts if start < first]
        late = [start for start in starts if start > last]
        heads.append(_Window(page, 0, early[-1] + 1 if early else 0, first + 1, bool(early)))
        tails.append(_Window(page, first, last + 1, late[0] if late else len(page.markup), bool(late)))
    after, before = _landmarks(heads, precede_list=True), _landmarks(tails, precede_list=False)
    return ListRule(openers=listing.openers, after=after, before=before)


def _whole_list(page: PageMarkup, starts: list[int], first: int, last: int) -> tuple[int, int]:
    """The first and the last record in the elements that hold the marked ones."""
    opening = next((opener.start() for opener in ancestors(page, first)), 0)
    closing = content_end(page, last)
    inside = [start for start in starts if opening < start < closing]
    return min([first, *inside]), max([last, *inside])


def _landmarks(windows: list[_Window], precede_list: bool) -> tuple[str, ...]:
    """Landmarks that fall in the window of every page."""
    needed = next((window for window in windows if window.is_needed), None)
    if not needed:
        return ()
    fitting = (
        text
        for text in dict.fromkeys(_candidates(needed, precede_list, has_several_pages=len(windows) > 1))
        if all(start <= page.markup.find(text, origin) < end for page, origin, start, end, _ in windows)
    )
    return tuple(fitting)[:_MAX_LANDMARKS]


def _candidates(window: _Window, precede_list: bool, has_several_pages: bool) -> list[str]:
    """Bare tags, named tags, texts and then pairs of tags; within each group, nearest to the list first."""
    markup = window.page.markup
    pieces = PIECE.findall(markup, markup.find("<", window.start), markup.find(">", window.end - 1) + 1)
    pieces = pieces[:-_MAX_PIECES:-1] if precede_list else pieces[:_MAX_PIECES]
    tags = [piece for piece in pieces if piece[0] == "<"]
    candidates = [text for tag in tags for text in (tag, bare(tag)[:-1] + " ") if text == bare(text)]
    if has_several_pages:
        candidates += filter(naming_attributes, tags)
    # With one page only, a text after the last record's start may be that record's own data.
    if has_several_pages or precede_list:
        candidates += [piece for piece in pieces if piece[0] != "<"]
    pairs = (pair for pair in pairwise(pieces) if all(map(TAG.fullmatch, pair)) and pair[0][1] == "/")
    return [*candidates, *map("".join, pairs)]
