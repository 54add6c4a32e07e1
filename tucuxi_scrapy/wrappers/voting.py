"""One field's rules, and how they settle on a value."""

from collections import defaultdict
from itertools import chain
from typing import Annotated, NamedTuple

from pydantic import BaseModel, ConfigDict, Field

from tucuxi_scrapy.wrappers.examples import Value
from tucuxi_scrapy.wrappers.landmarks import Extent, Landmarks, RuleMatch
from tucuxi_scrapy.wrappers.linked_data import LinkedData
from tucuxi_scrapy.wrappers.page import Span

Rule = Landmarks | LinkedData
Ensemble = list[Annotated[Rule, Field(discriminator="view")]]

QUORUM = 0.2  # the share of an ensemble's weight without which a reading is only a rival
CLOSE = 2 / 3  # of the winner's weight: a rival with so much may as well be right


class VoteResult(NamedTuple):
    """A field on a page. With no value, agreement means a blank; none, that its place was not found."""

    value: Value = None
    spans: tuple[Span, ...] = ()  # none if only JSON-LD has the value
    agreement: float = 0.0  # the share of the rules' weight that reads this
    rivals: tuple[Value, ...] = ()  # what other rules read, the weightiest first
    is_close: bool = False  # whether the first of those nearly won


class FieldRules(BaseModel):
    model_config = ConfigDict(extra="forbid")

    many: bool = False
    address: bool = False
    optional: bool = False
    heading: bool = False  # stands over a run of records
    sureness: float = Field(default=0, ge=0, le=1)
    ensembles: list[Ensemble]  # one a layout: the first with a value counts, or all if the field has many

    def read(self, scope: Extent) -> VoteResult:
        readings = []
        for ensemble in self.ensembles:
            found = self.vote(ensemble, scope)
            if found.value and not self.many:
                return found
            readings.append(found)
        if not (filled := [found for found in readings if found.value]):
            return max(readings, key=lambda found: (found.agreement, len(found.rivals)), default=VoteResult())
        values = list(filled[0].value or ())
        for found in filled[1:]:
            values += [value for value in found.value or () if value not in values]
        spans = tuple(dict.fromkeys(span for found in filled for span in found.spans))
        return max(filled, key=lambda found: found.agreement)._replace(value=values, spans=spans)

    def vote(self, ensemble: Ensemble, scope: Extent) -> VoteResult:
        votes: dict[tuple[str, ...], float] = defaultdict(float)
        hits: dict[tuple[str, ...], RuleMatch] = {}
        for rule in ensemble:
            hit = rule.read(scope)
            if hit and (self.many or len(hit.values) < 2):
                # A badge after a value looks like a blank from behind.
                votes[hit.values] += rule.weight / (2 if rule.backward and not hit.values else 1)
                if hit.values not in hits or not hits[hit.values].spans:
                    hits[hit.values] = hit
        if not votes:
            return VoteResult()
        best, *others = sorted(votes, key=lambda values: -votes[values])
        agreement = min(votes[best] / sum(rule.weight for rule in ensemble), 1)
        if agreement < QUORUM or (others and votes[others[0]] == votes[best]):
            return VoteResult(rivals=tuple(self._value(values) for values in (best, *others) if values))
        rivals = [values for values in others if values]
        # A rule that misses a heading reads the one above, so rivals are usual there.
        is_close = bool(rivals) and not self.heading and votes[rivals[0]] >= CLOSE * votes[best]
        return VoteResult(
            self._value(best), hits[best].spans, agreement, tuple(map(self._value, rivals)), is_close
        )

    def places(self, scope: Extent) -> list[Span]:
        """Where the rules of the first layout read."""
        hits = (rule.read(scope) for rule in chain(*self.ensembles[:1]))
        return sorted({hit.spans[0] for hit in hits if hit and hit.spans})

    def _value(self, values: tuple[str, ...]) -> Value:
        return None if not values else list(values) if self.many else values[0]
