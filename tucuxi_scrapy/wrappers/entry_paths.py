"""STALKER's iteration: finds each entry of a field's lists by its path, and reads one value in it."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import islice
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

from tucuxi_scrapy.wrappers.elements import ancestors, children, content_of, name_of
from tucuxi_scrapy.wrappers.labels import label_before, resembles
from tucuxi_scrapy.wrappers.landmarks import Extent, Landmarks, RuleMatch, Weight
from tucuxi_scrapy.wrappers.page import TAG, PageMarkup, Span


class EntryPath(BaseModel):
    """Where the entries stand. A page may have several lists at one path."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    path: tuple[str, ...] = Field(min_length=1)  # the elements down to the list: ("div.post", "ul.tags")
    tag: str  # of the entries
    name: str = ""  # their tag and class, if other children have that tag too
    label: str = ""  # that they follow

    def entries(self, extent: Extent) -> list[Span]:
        """In page order."""
        page = extent.page
        found = list[Span]()
        for opener in self._opener.finditer(page.markup, extent.start, extent.end):
            round_it = list(islice(ancestors(page, opener.end()), len(self.path)))
            if tuple(name_of(tag[0]) for tag in reversed(round_it)) == self.path:
                start, end = content_of(page, round_it[0])
                found += self._entries_in(page, Span(start, min(end, extent.end)))
        return sorted(found)

    def unread(self, extent: Extent, read: Sequence[Span]) -> str | None:
        """The text of an entry in which nothing was read, if something was in another."""
        entries = self.entries(extent)
        left = [entry for entry in entries if not any(entry.holds(span) for span in read)]
        texts = map(extent.page.text, left if len(left) < len(entries) else ())
        return next(filter(_has_words, texts), None)

    @cached_property
    def _opener(self) -> re.Pattern[str]:
        return re.compile(f"<{re.escape(self.path[-1].partition('.')[0])}[ >]")

    def _entries_in(self, page: PageMarkup, content: Span) -> Iterator[Span]:
        """A label's entries end at the next child that is like the label."""
        is_inside, previous, label_tag = not self.label, None, None
        for tag, span in children(page, content):
            if tag == self.tag and self._is_entry(page, span):
                if not is_inside and resembles(label_before(page, span), self.label):
                    is_inside, label_tag = True, previous
                if is_inside:
                    yield span
            elif self.label and _has_words(text := page.text(span)):
                is_inside &= not (text.endswith(":") or (bool(tag) and tag == label_tag))
                previous = tag

    def _is_entry(self, page: PageMarkup, child: Span) -> bool:
        opener = TAG.match(page.markup, child.start)
        is_header = self.tag == "tr" and page.markup.find("<td", *child) < 0
        return opener is not None and not is_header and self.name in ("", name_of(opener[0]))


class EachEntry(BaseModel):
    """A rule that reads all the values of a field with many."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    view: Literal["entries"]
    at: EntryPath
    rules: tuple[Landmarks, ...]  # that vote on the value in each entry
    weight: Weight = 1

    @property
    def backward(self) -> bool:
        return False

    def read(self, extent: Extent) -> RuleMatch | None:
        page = extent.page
        spans = tuple(
            span for entry in self.at.entries(extent) for span in self.value_in(Extent(page, *entry))
        )
        return RuleMatch(tuple(map(page.value, spans)), spans) if spans else None

    def value_in(self, entry: Extent) -> list[Span]:
        """The place that has a majority, if any has."""
        votes: dict[Span, float] = defaultdict(float)
        for rule in self.rules:
            if (match := rule.read(entry)) and match.spans:
                votes[match.spans[0]] += rule.weight
        total = sum(rule.weight for rule in self.rules)
        return [span for span, weight in votes.items() if 2 * weight > total]


def _has_words(text: str) -> bool:
    return any(map(str.isalnum, text))
