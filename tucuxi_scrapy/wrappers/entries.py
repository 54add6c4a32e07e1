"""Reads a field's many values as the entries of the element that lists them, whatever markup each has."""

import re
from collections.abc import Iterator, Sequence
from html import unescape
from itertools import islice
from typing import NamedTuple, Self

from pydantic import BaseModel, ConfigDict

from tucuxi_scrapy.wrappers.elements import Child, ancestors, children, content_of, name_of, outside_tag
from tucuxi_scrapy.wrappers.labels import label_before
from tucuxi_scrapy.wrappers.landmarks import Extent
from tucuxi_scrapy.wrappers.page import ADDRESS, INLINE, PIECE, TAG, PageMarkup, Span

_MAX_DEPTH = 5  # elements between a value and its list
_IN_LINE = frozenset({"", "br", "img", "svg", *INLINE.split()})
_SEPARATORS = (",", ";")
_LISTED_TEXT = re.compile(r"[,;] ?(?:and\b|or\b)? ?+([^,;]*\w[^,;]*)")


class Entries(NamedTuple):
    spans: list[Span]
    unread: str | None = None  # a plain text among them, which may be an entry or a remark


class ListElement(BaseModel):
    """The element whose children are a field's values."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    name: str  # with its class: "ul.tags"
    entry: str  # the usual tag of its entries
    label: str = ""  # that stands before it in every mark
    address: bool = False

    @classmethod
    def learn(cls, marks: Sequence[tuple[Extent, Sequence[Span]]]) -> Self | None:
        """From where each mark's values stand. None unless they are all the entries of one element."""
        (page, *_), spans = max(marks, key=lambda mark: len(mark[1]))
        if len(spans) < 2:
            return None
        openers = islice(ancestors(page, outside_tag(page, spans[0])), _MAX_DEPTH)
        opener = next((one for one in openers if content_of(page, one).end >= spans[-1].end), None)
        listed = children(page, content_of(page, opener)) if opener else ()
        entry = next((child.tag for child in listed if child.span.holds(spans[0])), "")
        if not opener or not entry:
            return None
        labels = {label_before(extent.page, own[0]) for extent, own in marks if own}
        label = labels.pop() if len(labels) == 1 else ""
        element = cls(name=name_of(opener[0]), entry=entry, label=label, address=page.is_in_tag(spans[0]))
        return element if all(element._gives(*mark) for mark in marks) else None

    def read(self, extent: Extent, found: Sequence[Span]) -> Entries:
        """The values that the rules `found` and those beside them, or else the list after the label."""
        page = extent.page
        if found:
            openers = islice(ancestors(page, outside_tag(page, found[0])), _MAX_DEPTH)
            opener = next((one for one in openers if name_of(one[0]) == self.name), None)
            runs = self._runs(extent, opener) if opener else ()
            run = next((run for run in runs if any(child.span.holds(found[0]) for child in run)), [])
            return self._entries(page, run, found)
        for opener in self._openers(extent) if self.label else ():
            for run in self._runs(extent, opener):
                if label_before(page, run[0].span) == self.label:
                    return self._entries(page, run, found)
        return Entries([])

    def _gives(self, extent: Extent, marked: Sequence[Span]) -> bool:
        spans, unread = self.read(extent, marked[:1])
        return not unread and set(map(extent.page.value, spans)) == set(map(extent.page.value, marked))

    def _openers(self, extent: Extent) -> Iterator[re.Match[str]]:
        tags = TAG.finditer(extent.page.markup, extent.start, extent.end)
        name = self.name.partition(".")[0]
        return (tag for tag in tags if tag[2] == name and not tag[1] and name_of(tag[0]) == self.name)

    def _runs(self, extent: Extent, opener: re.Match[str]) -> Iterator[list[Child]]:
        """Its children from each first entry on. A label, or a block of another kind, ends a run."""
        page, run = extent.page, list[Child]()
        content = content_of(page, opener)
        for child in children(page, Span(max(content.start, extent.start), min(content.end, extent.end))):
            if page.text(child.span).endswith(":") or not (child.tag == self.entry or child.tag in _IN_LINE):
                yield from filter(None, [run])
                run = []
            elif run or child.tag == self.entry:
                run.append(child)
        yield from filter(None, [run])

    def _entries(self, page: PageMarkup, run: list[Child], found: Sequence[Span]) -> Entries:
        spans, unread, before = list(found), None, ""
        for tag, span in run:
            text = page.text(span)
            is_new = not any(one.start < span.end and span.start < one.end for one in found)
            if is_new and not tag and not self.address and (listed := _LISTED_TEXT.search(text)):
                unread = unread or listed[1].strip()
            elif is_new and tag and (tag == self.entry or before.endswith(_SEPARATORS)):
                spans += self._value_in(page, span)
            before = text
        return Entries(sorted(spans), unread)

    def _value_in(self, page: PageMarkup, entry: Span) -> list[Span]:
        if self.address:
            return [Span(*link.span(2)) for link in islice(ADDRESS.finditer(page.markup, *entry), 1)]
        texts = [piece for piece in PIECE.finditer(page.markup, *entry) if piece[0][0] != "<"]
        has_words = any(character.isalnum() for text in texts for character in unescape(text[0]))
        return [Span(texts[0].start(), texts[-1].end())] if has_words else []
