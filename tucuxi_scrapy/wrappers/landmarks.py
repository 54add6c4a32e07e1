"""STALKER's rules: find an anchor, step over landmarks to the value, and read it up to its end."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from functools import cached_property, lru_cache
from itertools import islice
from typing import Annotated, Literal, NamedTuple

from pydantic import BaseModel, ConfigDict, Field

from tucuxi_scrapy.wrappers.elements import content_end, sentence_round
from tucuxi_scrapy.wrappers.formats import SinceFormat2
from tucuxi_scrapy.wrappers.page import ATTRIBUTE, PageMarkup, Span
from tucuxi_scrapy.wrappers.tokens import any_tag, pattern, token_pattern

MAX_TRIES = 60  # places of an anchor from which the steps are tried
MAX_STEPS = 200

Tokens = Annotated[tuple[str, ...], Field(max_length=MAX_STEPS)]
Weight = Annotated[float, Field(gt=0, le=1000)]


class Extent(NamedTuple):
    """What a rule reads: a page, or one record of it."""

    page: PageMarkup
    start: int
    end: int

    @classmethod
    def whole(cls, page: PageMarkup) -> "Extent":
        return cls(page, 0, len(page.markup))


class RuleMatch(NamedTuple):
    """What a rule read. It has no values if the rule found its place and the place is blank."""

    values: tuple[str, ...]
    spans: tuple[Span, ...] = ()


class Landmarks(BaseModel):
    """One extraction rule. A backward rule lists its tokens from right to left."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    view: Literal["label", "tree", "position"]
    backward: bool = False
    anchor: str = ""  # empty for the edge of the page or record
    latest: bool = False  # take the anchor's last place, not its first: for headings
    steps: Tokens = ()
    attribute: str | None = None  # the value is this attribute of the last tag passed
    segment: int | None = None  # or this part of it, counted from the end if negative
    affixes: SinceFormat2[tuple[str, str] | None] = None  # or what stands between these in it
    to_closer: SinceFormat2[bool] = False  # the value is all the rest of its element
    runs_on: SinceFormat2[bool] = False  # through the links and code in its sentence
    through: Tokens = ()  # elements that may stand within the value; any other tag ends it
    until: tuple[Tokens, ...] = ()  # what else ends it
    words: int | None = Field(default=None, ge=1, le=MAX_STEPS)  # or how many words it has
    between: tuple[Tokens, ...] = ()  # what leads on to a further value
    weight: Weight = 1

    def land(self, extent: Extent) -> int | None:
        """Where the steps lead, counted in the direction of reading."""
        if self.latest:
            landings = _all_landings(self, extent.page)
            index = bisect_left(landings, extent.end)
            return landings[index - 1] if index else None
        return next(self.landings(extent, MAX_TRIES), None)

    def landings(self, extent: Extent, tries: int | None) -> Iterator[int]:
        text, start, end = self._oriented(extent)
        for position in islice(self._anchors(extent.page, start, end), tries):
            if match := self._steps.match(text, position, end):
                yield match.end()

    def read(self, extent: Extent) -> RuleMatch | None:
        position = self.land(extent)
        if position is None:
            return None
        page = extent.page
        text, _, end = self._oriented(Extent.whole(page) if self.latest else extent)
        if self.to_closer:
            rest = Span(position + text.startswith(" ", position), content_end(page, position))
            return RuleMatch((whole,), (rest,)) if (whole := page.value(rest)) else RuleMatch(())
        found = []
        while match := self._value.match(text, position, end):
            if (span := self._span(page, *match.span(1))) and (value := page.value(span)):
                found.append((value, span))
            gap = self._between.match(text, match.end(), end) if self.between else None
            if not gap or gap.end() == position:
                break
            position = gap.end()
        if self.backward:
            found.reverse()
        return RuleMatch(*zip(*found, strict=True)) if found else RuleMatch(())

    def _oriented(self, extent: Extent) -> tuple[str, int, int]:
        page, start, end = extent
        if self.backward:
            return page.mirrored, len(page.markup) - end, len(page.markup) - start
        return page.markup, start, end

    def _anchors(self, page: PageMarkup, start: int, end: int) -> Iterator[int]:
        if not self.anchor:
            yield start
            return
        anchor = self.anchor[::-1] if self.backward else self.anchor
        while (found := page.find(anchor, start, end, self.backward)) >= 0:
            start = found + len(anchor)
            yield start

    def _span(self, page: PageMarkup, start: int, end: int) -> Span | None:
        markup = page.markup
        if self.backward:
            start, end = len(markup) - end, len(markup) - start
        if not self.attribute:
            return sentence_round(page, Span(start, end)) if self.runs_on else Span(start, end)
        tag = start if self.backward else markup.rfind("<", 0, start)
        attributes = ATTRIBUTE.finditer(markup, tag, markup.find(">", tag))
        span = next((Span(*match.span(2)) for match in attributes if match[1] == self.attribute), None)
        if span and self.affixes:
            before, after = map(re.escape, self.affixes)
            inner = re.compile(f'(?<![^ "]){before}(.+?){after}(?![^ ])').search(markup, *span)
            return Span(*inner.span(1)) if inner else None
        if not span or self.segment is None:
            return span
        return next(iter(page.segments(span)[self.segment :]), None)

    @cached_property
    def _steps(self) -> re.Pattern[str]:
        return re.compile(pattern(self.steps, self.backward))

    @cached_property
    def _between(self) -> re.Pattern[str]:
        return re.compile(self._choice(self.between))

    @cached_property
    def _value(self) -> re.Pattern[str]:
        if self.attribute:
            return re.compile("()")
        inner = any_tag(self.through, self.backward)
        if self.words:
            body = f"(?:[^<> ]++(?: [^<> ]++){{0,{self.words - 1}}})?"
        elif self.until:
            body = f"(?:(?!{self._choice(self.until)})(?:[^<>]|{inner}))*+"
        else:
            body = f"(?:[^<>]++|{inner})*+"
        # A value may be a link on one page and plain text on another.
        link = token_pattern("</a>" if self.backward else "<a>", self.backward)
        return re.compile(f" ?+({body})" if "a" in self.through else f" ?+(?:{link} ?)?+({body})")

    def _choice(self, options: tuple[Tokens, ...]) -> str:
        return "|".join(pattern(tokens, self.backward, adjacent=True) for tokens in options)


@lru_cache(maxsize=32)
def _all_landings(rule: Landmarks, page: PageMarkup) -> list[int]:
    return sorted(rule.landings(Extent.whole(page), None))
