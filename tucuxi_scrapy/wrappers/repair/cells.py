"""A page taken apart for repair: each text and attribute, with its place and the labels before it."""

import re
from collections import Counter, defaultdict
from collections.abc import Container, Iterable, Iterator, Sequence
from html import unescape
from itertools import pairwise
from typing import NamedTuple

from lxml.html.defs import empty_tags

from tucuxi_scrapy.wrappers.elements import is_void
from tucuxi_scrapy.wrappers.labels import CONTEXT_TEXTS, MAX_LABEL_LENGTH, column_header, label_key
from tucuxi_scrapy.wrappers.page import ATTRIBUTE, INLINE, PIECE, TAG, PageMarkup, Span
from tucuxi_scrapy.wrappers.repair.forms import keys_of

MAX_ANCESTORS = 12  # that identify a cell's position
_MIN_PAGES, _TEMPLATE_SHARE = 3, 0.9

_CLASS = re.compile(r' (?:class|itemprop|property|name)="([^" ]*)')
_ADDRESSES = ("href", "src", "data-src")
_VALUE_ATTRIBUTE = re.compile(r"href|src|alt|aria-label|content|datetime|title|value|data-.+")
_SEPARATOR = re.compile(r"(?:^| )[|\xb7\u2022](?: |$)")
_ROLES = {"heading": re.compile(r"\bh[1-6]\b|title|headline"), "time": re.compile(r"\btime\b|date")}
_CAPTION = rf"[^\W\d][^:]{{0,{MAX_LABEL_LENGTH}}}: +|[:|\u2013\u2014] +"
_INLINE = frozenset(INLINE.split())

TaggedText = tuple[str, str]  # a tag, and the text after it


class Cell(NamedTuple):
    span: Span
    tags: tuple[str, ...]  # outermost first; an attribute comes last, as "@href"
    classes: tuple[str, ...]
    places: tuple[int, ...]  # of each ancestor among its siblings, then of the cell
    context: tuple[str, ...]  # the label keys of the texts before it, nearest first

    @property
    def label(self) -> str:
        return self.context[0] if self.context else ""

    @property
    def attribute(self) -> str:
        return self.tags[-1][1:] if self.tags[-1].startswith("@") else ""

    @property
    def is_address(self) -> bool:
        return self.attribute in _ADDRESSES

    @property
    def block(self) -> str:
        return next((tag for tag in reversed(self.tags) if tag not in _INLINE), "")


def roles_of(*names: str) -> set[str]:
    """What the names of elements, classes or a field say of a text, in words that outlast a design."""
    text = "" if "head" in names else " ".join(names).casefold()
    return {role for role, pattern in _ROLES.items() if pattern.search(text)}


def template_texts(pages: Sequence[PageMarkup], values: Iterable[str]) -> set[TaggedText]:
    """The texts that nearly all the pages have after the same tag, other than these values."""
    counts = Counter(
        pair for page in pages for pair in set(pairwise(PIECE.findall(page.markup))) if pair[1][0] != "<"
    )
    known = {key for value in values for key in (label_key(value), *keys_of(value))}
    shared = (
        pair for pair, count in counts.items() if count >= max(_MIN_PAGES, _TEMPLATE_SHARE * len(pages))
    )
    return {pair for pair in shared if known.isdisjoint({label_key(unescape(pair[1])), *keys_of(pair[1])})}


def outermost_gaps(page: PageMarkup, one: Span, other: Span) -> list[int]:
    """The positions between two cells that lie in the fewest elements, as where one row ends."""
    start = page.markup.rfind("<", 0, one.start) if page.is_in_tag(one) else one.end
    depth, depths = 0, {one.end: 0}
    for tag in TAG.finditer(page.markup, start, other.start):
        depth += 0 if is_void(tag) else -1 if tag[1] else 1
        depths[tag.end()] = depth
    least = min(depths.values())
    return [position for position in depths if depths[position] == least]


class PageCells:
    """A page's cells. Each part of a text like "2 May | 5 min" is one too, as is what follows a label."""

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

    def _parts(self, text: Span) -> Iterator[tuple[int, Span, str]]:
        """Each with its number and its label."""
        markup, start = self.page.markup, text.start
        parts = _SEPARATOR.split(self.markup(text))
        for number, part in enumerate(filter(None, parts)):
            start = markup.find(part, start)
            end = start + len(part)
            if (caption := self._caption.match(part)) and caption.end() < len(part):
                yield number, Span(start + caption.end(), end), label_key(unescape(caption[0]))
            elif len(parts) > 1:
                yield number, Span(start, end), ""
            start = end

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
                for number, part, label in self._parts(Span(start, end)):
                    yield cell(part, (label, *before) if label else before, *["span"] * (number + 1))
                if text := label_key(unescape(piece[0][-2 * MAX_LABEL_LENGTH :])):
                    before = (text, *before[: CONTEXT_TEXTS - 1])
            elif not tag[1]:
                places[-1] += 1
                tags.append(tag[2])
                classes.append(re.sub(r"\d{3,}", "", "".join(_CLASS.findall(piece[0]))))
                places.append(0)
                for attribute in ATTRIBUTE.finditer(self.page.markup, start, end):
                    if attribute[2] and _VALUE_ATTRIBUTE.fullmatch(attribute[1]):
                        yield cell(Span(*attribute.span(2)), before, f"@{attribute[1]}")
            if tag and (tag[1] or tag[2] in empty_tags) and len(tags) > 1:
                del tags[-1], classes[-1], places[-1]
