"""A page taken apart for repair: each text and address, with its place and the labels before it."""

import re
from collections import Counter, defaultdict
from collections.abc import Container, Iterable, Iterator, Sequence
from html import unescape
from itertools import pairwise
from typing import NamedTuple

from lxml.html.defs import empty_tags

from tucuxi_scrapy.wrappers.labels import CONTEXT_TEXTS, MAX_LABEL_LENGTH, column_header, label_key
from tucuxi_scrapy.wrappers.page import ADDRESS, INLINE, PIECE, TAG, PageMarkup, Span

MAX_ANCESTORS = 12  # that identify a cell's position
_MIN_PAGES, _TEMPLATE_SHARE = 3, 0.9

_CLASS = re.compile(r' (?:class|itemprop)="([^" ]*)')
_CAPTION = rf"[^\W\d][^:]{{0,{MAX_LABEL_LENGTH}}}: +|[:|\u2013\u2014] +"
_INLINE = frozenset(INLINE.split())

TaggedText = tuple[str, str]  # a tag, and the text after it


class Cell(NamedTuple):
    span: Span
    tags: tuple[str, ...]  # outermost first; an address ends in its attribute
    classes: tuple[str, ...]
    places: tuple[int, ...]  # of each ancestor among its siblings, then of the cell
    context: tuple[str, ...]  # the label keys of the texts before it, nearest first

    @property
    def label(self) -> str:
        return self.context[0] if self.context else ""

    @property
    def is_address(self) -> bool:
        return self.tags[-1].startswith("@")

    @property
    def block(self) -> str:
        return next((tag for tag in reversed(self.tags) if tag not in _INLINE), "")


def template_texts(pages: Sequence[PageMarkup], values: Iterable[str]) -> set[TaggedText]:
    """The texts that nearly all the pages have after the same tag, other than these values."""
    counts = Counter(
        pair for page in pages for pair in set(pairwise(PIECE.findall(page.markup))) if pair[1][0] != "<"
    )
    least, known = max(_MIN_PAGES, _TEMPLATE_SHARE * len(pages)), set(map(label_key, values))
    return {
        pair for pair, count in counts.items() if count >= least and label_key(unescape(pair[1])) not in known
    }


class PageCells:
    """A page's cells. A text that opens with a label gives a second one without it."""

    def __init__(self, page: PageMarkup, labels: Iterable[str], template: Container[TaggedText] = ()) -> None:
        """A text of the template, as in a menu, is no cell. A long one, such as a help text, is no label."""
        self.page, self._template = page, template
        known = (
            r"\W+".join(map(re.escape, label.split())) + r"\b[ :\u2013-]+" for label in sorted(labels)[::-1]
        )
        self._caption = re.compile("|".join([_CAPTION, *known]), re.IGNORECASE)
        self.cells = list(self._walk())
        self.by_tags: dict[tuple[str, ...], list[Cell]] = defaultdict(list)
        self.by_label: dict[str, list[Cell]] = defaultdict(list)
        for cell in self.cells:
            self.by_tags[cell.tags].append(cell)
            self.by_label[cell.label].append(cell)

    def markup(self, span: Span) -> str:
        return self.page.markup[span.start : span.end]

    def _walk(self) -> Iterator[Cell]:
        tags, classes, places = [""], [""], [0]
        before: tuple[str, ...] = ()

        def cell(span: Span, context: tuple[str, ...], *suffix: str) -> Cell:
            near = slice(-MAX_ANCESTORS, None)
            return Cell(span, (*tags[near], *suffix), tuple(classes[-2:]), tuple(places[near]), context)

        for previous, piece in pairwise(PIECE.finditer(self.page.markup)):
            start, end = piece.span()
            if not (tag := TAG.match(piece[0])):
                places[-1] += 1
                header = column_header(self.page, start) if "td" in tags[-3:] else ""
                if (previous[0], piece[0]) not in self._template:
                    yield cell(Span(start, end), (header, *before) if header else before)
                elif len(piece[0]) > MAX_LABEL_LENGTH:
                    continue
                if (caption := self._caption.match(piece[0])) and caption.end() < len(piece[0]):
                    label = label_key(unescape(caption[0]))
                    yield cell(
                        Span(start + caption.end(), end), (label, *before) if label else before, "span"
                    )
                if text := label_key(unescape(piece[0][-2 * MAX_LABEL_LENGTH :])):
                    before = (text, *before[: CONTEXT_TEXTS - 1])
            elif not tag[1]:
                places[-1] += 1
                tags.append(tag[2])
                classes.append(re.sub(r"\d{3,}", "", "".join(_CLASS.findall(piece[0]))))
                places.append(0)
                for address in ADDRESS.finditer(self.page.markup, start, end):
                    yield cell(Span(*address.span(2)), before, f"@{address[1]}")
            if tag and (tag[1] or tag[2] in empty_tags) and len(tags) > 1:
                del tags[-1], classes[-1], places[-1]
