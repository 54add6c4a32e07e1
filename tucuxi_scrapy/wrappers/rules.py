"""A wrapper's rules, and extraction: from page to list, from list to records, from record to fields."""

import re
from functools import cached_property
from itertools import pairwise

from pydantic import BaseModel, ConfigDict, Field

from tucuxi_scrapy.wrappers.landmarks import Extent, Tokens
from tucuxi_scrapy.wrappers.page import PageMarkup
from tucuxi_scrapy.wrappers.tokens import pattern, token_pattern
from tucuxi_scrapy.wrappers.voting import FieldRules, VoteResult

__all__ = ["ExtractionRules", "FieldRules", "ListRule", "VoteResult"]

Records = list[tuple[Extent, dict[str, VoteResult]]]

_MIN_RECORD_AGREEMENT = 0.45  # a segment of a list is no record if its fields' mean agreement is lower


class ListRule(BaseModel):
    """How a page is cut into records."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    openers: tuple[Tokens, ...] = Field(min_length=1)  # each of these begins a record
    after: tuple[str, ...] = ()  # the list begins at the first of these that the page has
    before: tuple[str, ...] = ()  # and ends likewise

    def cut(self, page: PageMarkup) -> list[Extent]:
        markup = page.markup
        start = next((at for text in self.after if (at := markup.find(text)) >= 0), 0)
        starts = [match.start() for match in self._opener.finditer(markup, start)]
        return [Extent(page, *pair) for pair in pairwise([*starts, len(markup)])]

    def end(self, first: Extent) -> int:
        """Where the list ends, given its first record."""
        markup = first.page.markup
        return next((at for text in self.before if (at := markup.find(text, first.start)) >= 0), len(markup))

    @cached_property
    def _opener(self) -> re.Pattern[str]:
        options = (
            f"{token_pattern(one[0], False)}(?={pattern(one[1:], False)})" for one in self.openers if one
        )
        return re.compile("|".join(options) or "(?!)")


class ExtractionRules(BaseModel):
    model_config = ConfigDict(extra="forbid")

    listing: ListRule | None = None
    fields: dict[str, FieldRules]
    former: "ExtractionRules | None" = None  # for the pages on which a repaired list keeps its old design

    @property
    def is_list(self) -> bool:
        return self.listing is not None

    def extract(self, page: PageMarkup) -> list[dict[str, VoteResult]]:
        """A page that is no list always gives one record, even if nothing was found."""
        return [record for _, record in self.records(page)]

    def records(self, page: PageMarkup) -> Records:
        if not self.listing:
            extent = Extent.whole(page)
            return [(extent, {name: field.read(extent) for name, field in self.fields.items()})]
        records = self._list_records(self.listing, page)
        return max(records, self.former.records(page), key=_agreement) if self.former else records

    def with_field(self, name: str, other: "ExtractionRules", *, beside: bool = False) -> "ExtractionRules":
        """A copy with a field's rules taken from `other`. With `beside`, the old ones stay as a fallback."""
        field = other.fields[name]
        if beside:
            old = self.fields[name]
            lists = list(dict.fromkeys(field.lists + old.lists))
            field = field.model_copy(update={"ensembles": field.ensembles + old.ensembles, "lists": lists})
        return ExtractionRules(listing=self.listing, fields=self.fields | {name: field})

    def _list_records(self, listing: ListRule, page: PageMarkup) -> Records:
        records: Records = []
        end = len(page.markup)
        for extent in listing.cut(page):
            if extent.start >= end:
                break
            if record := self._record(extent):
                if not records:
                    end = listing.end(extent)
                records.append((extent, record))
        return records

    def _record(self, extent: Extent) -> dict[str, VoteResult] | None:
        own = {name: field.read(extent) for name, field in self.fields.items() if not field.heading}
        spans = [span for result in own.values() for span in result.spans]
        required = [result for name, result in own.items() if not self.fields[name].optional]
        if not spans or sum(result.agreement for result in required) < _MIN_RECORD_AGREEMENT * len(required):
            return None
        above = Extent(extent.page, 0, max(spans).start)
        return {name: own[name] if name in own else field.read(above) for name, field in self.fields.items()}


def _agreement(records: Records) -> float:
    return sum(result.agreement for _, record in records for result in record.values() if result.value)
