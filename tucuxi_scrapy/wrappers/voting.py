"""One field's rules, and how they vote on its value."""

from collections import defaultdict
from itertools import chain
from typing import Annotated, NamedTuple

from pydantic import BaseModel, ConfigDict, Field

from tucuxi_scrapy.wrappers.entries import ListElement
from tucuxi_scrapy.wrappers.examples import Value
from tucuxi_scrapy.wrappers.formats import SinceFormat2
from tucuxi_scrapy.wrappers.landmarks import Extent, Landmarks, RuleMatch
from tucuxi_scrapy.wrappers.linked_data import LinkedData
from tucuxi_scrapy.wrappers.page import Span

Rule = Landmarks | LinkedData
Ensemble = list[Annotated[Rule, Field(discriminator="view")]]

MIN_AGREEMENT = 0.2  # the share of an ensemble's weight that a value needs to win
CLOSE_VOTE = 2 / 3  # an alternative with this share of the winner's weight may as well be right
_SURE_RIVAL = 0.5  # the agreement of a rival's own rules
_LABELLED_LIST = 0.5  # stands for the agreement on a list that only its element and its label show
BACKWARD_BLANK_FACTOR = 0.5  # to a backward rule, an icon after a value looks like a blank


class VoteResult(NamedTuple):
    """One field in one record. No value means a blank if `agreement` is above 0, and otherwise not found."""

    value: Value = None
    spans: tuple[Span, ...] = ()  # none if only JSON-LD has the value
    agreement: float = 0.0  # the share of the rules' weight that reads this
    alternatives: tuple[Value, ...] = ()  # what other rules read, highest weight first
    is_close: bool = False  # whether the first of those nearly won
    rival: Value = None  # what stands at another place that the marks fit, if it differs
    unread: str | None = None  # a text in a list of values that may be one more of them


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

    def read(self, extent: Extent) -> VoteResult:
        result = self._with_all_entries(self._read_layouts(extent), extent)
        for rival in self.rivals if result.value else ():
            other = self.vote(rival, extent)
            if other.value and other.value != result.value and other.agreement > _SURE_RIVAL:
                return result._replace(rival=other.value)
        return result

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
