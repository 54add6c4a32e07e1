"""One field's rules, and how they vote on its value."""

import re
from collections import defaultdict
from itertools import chain
from typing import Annotated, NamedTuple

from pydantic import BaseModel, ConfigDict, Field

from tucuxi_scrapy.wrappers.elements import content_of, link_after
from tucuxi_scrapy.wrappers.entries import ListElement
from tucuxi_scrapy.wrappers.entry_paths import EachEntry, EntryPath
from tucuxi_scrapy.wrappers.examples import Value, texts_of
from tucuxi_scrapy.wrappers.formats import SinceFormat2, SinceFormat3
from tucuxi_scrapy.wrappers.landmarks import Extent, Landmarks, RuleMatch
from tucuxi_scrapy.wrappers.linked_data import LinkedData
from tucuxi_scrapy.wrappers.page import Span

Rule = Landmarks | LinkedData | EachEntry
Ensemble = list[Annotated[Rule, Field(discriminator="view")]]

MIN_AGREEMENT = 0.2  # the share of an ensemble's weight that a value needs to win
CLOSE_VOTE = 2 / 3  # an alternative with this share of the winner's weight may as well be right
_SURE_RIVAL = 0.5  # the agreement of a rival's own rules
_LABELLED_LIST = 0.5  # stands for the agreement on a list that only its element and its label show
_ITEM = re.compile(r"<li(?: [^<>]*)?>")
BACKWARD_BLANK_FACTOR = 0.5  # to a backward rule, an icon after a value looks like a blank


class VoteResult(NamedTuple):
    """One field in one record. No value means a blank if `agreement` is above 0, and otherwise not found."""

    value: Value = None
    spans: tuple[Span, ...] = ()  # none if only JSON-LD has the value
    agreement: float = 0.0  # the share of the rules' weight that reads this
    alternatives: tuple[Value, ...] = ()  # what other rules read, highest weight first
    is_close: bool = False  # whether the first of those nearly won
    rival: Value = None  # what stands at another place that the marks fit, if it differs
    unread: str | None = None  # a text after the value that may be more of it


class FieldRules(BaseModel):
    model_config = ConfigDict(extra="forbid")

    many: bool = False
    address: bool = False
    optional: bool = False
    heading: bool = False  # stands over a run of records
    sureness: float = Field(default=0, ge=0, le=1)
    ensembles: list[Ensemble]  # one for each layout: the first with a value counts, or all if `many`
    rivals: SinceFormat2[list[Ensemble]] = []  # for each of several places that the marks fit
    lists: SinceFormat2[list[ListElement]] = []  # if `many`, the element that holds the values in each design
    entries: SinceFormat3[list[EntryPath]] = []  # if `many`, where each entry had a marked value
    as_one_list: SinceFormat3[bool] = False  # its values come in page order, and a close vote is doubted

    def read(self, extent: Extent) -> VoteResult:
        by_rules = self._read_layouts(extent)
        result = self._with_all_entries(by_rules, extent)
        if result.value and self.as_one_list:
            result = self._as_one_list(result, by_rules, extent)
        if result.spans and self._is_prose:
            result = result._replace(unread=link_after(extent.page, result.spans[0]))
        for rival in self.rivals if result.value else ():
            other = self.vote(rival, extent)
            if other.value and other.value != result.value and other.agreement > _SURE_RIVAL:
                return result._replace(rival=other.value)
        return result

    @property
    def iterates(self) -> bool:
        return any(isinstance(rule, EachEntry) for rule in chain(*self.ensembles))

    @property
    def _is_prose(self) -> bool:
        """Whether each marked value was all the text of its element."""
        rules = chain(*self.ensembles)
        return not self.many and any(isinstance(rule, Landmarks) and rule.runs_on for rule in rules)

    def _as_one_list(self, result: VoteResult, by_rules: VoteResult, extent: Extent) -> VoteResult:
        """In page order, and with a value that it lacks if another reading of the marks has one."""
        values, spans = texts_of(result.value), sorted(result.spans)
        if set(in_order := list(map(extent.page.value, spans))) == set(values) and len(self.ensembles) > 1:
            result = result._replace(value=list(dict.fromkeys(in_order)), spans=tuple(spans))
        close = texts_of(result.alternatives[0]) if result.is_close else []
        # Where only `lists` read an entry, all its text is one value, even if it has a list of its own.
        added = (span for span in spans if span not in by_rules.spans)
        nested = (item for span in added for item in _ITEM.finditer(extent.page.markup, *span))
        further = chain(
            [result.unread],
            (at.unread(extent, spans) for at in self.entries),
            (extent.page.text(content_of(extent.page, item)) for item in nested),
            (text for text in close if text not in values),
        )
        return result._replace(unread=next(filter(None, further), None))

    def _with_all_entries(self, result: VoteResult, extent: Extent) -> VoteResult:
        """Landmarks stop at an entry whose markup no mark had."""
        if result.value and not result.spans:
            return result
        for element in self.lists:
            spans, unread = element.read(extent, result.spans)
            if len(spans) > len(result.spans):
                values = list(dict.fromkeys(map(extent.page.value, spans)))
                agreement = result.agreement if result.value else _LABELLED_LIST
                return VoteResult(values, tuple(spans), agreement, unread=unread)
            if unread:
                return result._replace(unread=unread)
        return result

    def _read_layouts(self, extent: Extent) -> VoteResult:
        results = []
        for ensemble in self.ensembles:
            result = self.vote(ensemble, extent)
            if result.value and not self.many:
                return result
            results.append(result)
        if not (filled := [result for result in results if result.value]):
            return max(
                results, key=lambda result: (result.agreement, len(result.alternatives)), default=VoteResult()
            )
        values = list(filled[0].value or ())
        for result in filled[1:]:
            values += [value for value in result.value or () if value not in values]
        spans = tuple(dict.fromkeys(span for result in filled for span in result.spans))
        return max(filled, key=lambda result: result.agreement)._replace(value=values, spans=spans)

    def vote(self, ensemble: Ensemble, extent: Extent) -> VoteResult:
        votes: dict[tuple[str, ...], float] = defaultdict(float)
        matches: dict[tuple[str, ...], RuleMatch] = {}
        for rule in ensemble:
            match = rule.read(extent)
            if match and not self.address and isinstance(rule, Landmarks) and rule.attribute:
                # Older formats learned `srcset` as text, and their profiles expect it as it is written.
                match = match._replace(values=tuple(map(extent.page.text, match.spans)))
            if match and (self.many or len(match.values) < 2):
                votes[match.values] += rule.weight * (
                    BACKWARD_BLANK_FACTOR if rule.backward and not match.values else 1
                )
                if match.values not in matches or not matches[match.values].spans:
                    matches[match.values] = match
        if not votes:
            return VoteResult()
        best, *others = sorted(votes, key=lambda values: -votes[values])
        agreement = min(votes[best] / sum(rule.weight for rule in ensemble), 1)
        if agreement < MIN_AGREEMENT or (others and votes[others[0]] == votes[best]):
            return VoteResult(alternatives=tuple(self._value(values) for values in (best, *others) if values))
        alternatives = [values for values in others if values]
        # A rule that misses a heading reads the one above, so alternatives are usual there.
        is_close = (
            bool(alternatives) and not self.heading and votes[alternatives[0]] >= CLOSE_VOTE * votes[best]
        )
        return VoteResult(
            self._value(best), matches[best].spans, agreement, tuple(map(self._value, alternatives)), is_close
        )

    def places(self, extent: Extent) -> list[Span]:
        """Where the rules of the first layout read."""
        matches = (rule.read(extent) for rule in chain(*self.ensembles[:1]))
        return sorted({match.spans[0] for match in matches if match and match.spans})

    def _value(self, values: tuple[str, ...]) -> Value:
        return None if not values else list(values) if self.many else values[0]
