"""Learns one field: ensembles of diverse rules, each for a layout that those before it do not cover."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from math import log1p
from typing import Any, NamedTuple

from tucuxi_scrapy.wrappers.landmarks import Extent, Landmarks, RuleMatch
from tucuxi_scrapy.wrappers.learn.endings import Run, endings, gap
from tucuxi_scrapy.wrappers.learn.proposals import Proposal, propose
from tucuxi_scrapy.wrappers.learn.rule_weights import Features, weight_of
from tucuxi_scrapy.wrappers.linked_data import LinkedData, is_embedded, properties
from tucuxi_scrapy.wrappers.locating import is_whole
from tucuxi_scrapy.wrappers.page import Span
from tucuxi_scrapy.wrappers.tokens import SKIP, TEXT
from tucuxi_scrapy.wrappers.voting import Ensemble

Rule = Landmarks | LinkedData
Places = dict[str, list[Span]]  # each value of a field, and where it may stand
Coverage = frozenset[tuple[int, str]]  # the values that a rule gets right, each with the number of its mark

_MAX_ENSEMBLES = 8
_MAX_VALUES = 4  # values of one mark from which rules are proposed
_MAX_PLACES = 8  # occurrences of each of those values
_FORWARD_RULES = 7
_BACKWARD_RULES = 3
_RULES_PER_ANCHOR = 2
_MANY_VALUES_FACTOR = 3  # so many times more rules are tried for a field with many values
_LEADING_TAGS = re.compile(r"(?: ?<(?:a|b|i|em|strong|mark)(?: [^<>]*)?>)* ?")
_TRAILING_TAGS = re.compile(r"(?: ?>(?:a|b|i|me|gnorts|kram)/<)* ?")


class MarkedPlaces(NamedTuple):
    extent: Extent
    places: Places  # empty where the field has no value


def learn_field(name: str, marks: list[MarkedPlaces], *, many: bool, heading: bool) -> list[Ensemble]:
    learner = FieldLearner(name, marks, many, heading)
    uncovered = {(number, value) for number, mark in enumerate(marks) for value in mark.places}
    ensembles: list[Ensemble] = []
    for _ in range(_MAX_ENSEMBLES):
        if not uncovered:
            break
        seeds = sorted({number for number, _ in uncovered})
        groups = learner.rules_by_coverage({seeds[0], seeds[len(seeds) // 2], seeds[-1]}, uncovered)
        chosen = {
            coverage: _diverse_rules(rules) for coverage, rules in groups.items() if coverage & uncovered
        }
        if not chosen:
            uncovered -= {item for item in uncovered if item[0] == seeds[0]}
            continue
        best = max(
            chosen,
            key=lambda coverage: (len(coverage & uncovered), sum(rule.weight for rule in chosen[coverage])),
        )
        ensembles.append(chosen[best])
        uncovered -= best
    return ensembles


def _diverse_rules(rules: list[Rule]) -> Ensemble:
    """The rules of highest weight, with a limit for each anchor and each direction."""
    chosen: Ensemble = []
    counts: Counter[object] = Counter()
    for rule in sorted(rules, key=lambda rule: -rule.weight):
        anchor = (rule.backward, rule.anchor) if isinstance(rule, Landmarks) else rule.path
        if counts[anchor] < _RULES_PER_ANCHOR and counts[rule.backward] < _max_rules(rule):
            counts.update([anchor, rule.backward])
            chosen.append(rule)
    return chosen


class FieldLearner:
    def __init__(self, name: str, marks: list[MarkedPlaces], many: bool, heading: bool) -> None:
        self.name_words = re.findall(r"[^\W\d_]{3,}", name.lower())
        self.marks, self.many, self.heading = marks, many, heading
        self.varies = len({tuple(mark.places) for mark in marks if mark.places}) > 1
        self.edges = [{backward: _by_edge(mark, backward) for backward in (False, True)} for mark in marks]
        self.tried: dict[object, tuple[Rule, Coverage] | None] = {}
        self.endings: dict[object, list[dict[str, Any]]] = {}

    def rules_by_coverage(
        self, seeds: set[int], uncovered: set[tuple[int, str]]
    ) -> dict[Coverage, list[Rule]]:
        """The rules that are never wrong, by the values that they get right."""
        proposals: list[Proposal] = []
        for number in sorted(seeds):
            extent, places = self.marks[number]
            proposals += self.proposals(extent, [places[one] for one in places if (number, one) in uncovered])
            if extent == Extent.whole(extent.page):
                for path, values in properties(extent.page).items():
                    # Embedded JSON is large, and so may hold any one value by chance.
                    is_chance = is_embedded(path) and places.get(values[0]) and not self.varies
                    if values[0] in places and not is_chance:
                        linked = LinkedData(view="json-ld", path=path)
                        self.tried[path] = (
                            (linked, coverage) if (coverage := self._coverage(linked)) else None
                        )
        self._evaluate(proposals, {number for number, _ in uncovered})
        groups = defaultdict(list)
        for rule, coverage in filter(None, self.tried.values()):
            groups[coverage].append(rule)
        return groups

    def _evaluate(self, proposals: list[Proposal], numbers: set[int]) -> None:
        """Tests the proposals, highest weight first, until enough of them work on all the numbered marks."""
        accepted: Counter[object] = Counter()
        weighted = ((weight_of(features), rule) for rule, features in proposals)
        for weight, rule in sorted(weighted, key=lambda pair: -pair[0]):
            anchor = (rule.backward, rule.anchor)
            key = (*anchor, rule.steps, rule.attribute)
            enough = _max_rules(rule) * (_MANY_VALUES_FACTOR if self.many else 1)
            if (
                key in self.tried
                or accepted[anchor] >= _RULES_PER_ANCHOR
                or accepted[rule.backward] >= enough
            ):
                continue
            result = self.tried[key] = self.with_ending(rule.model_copy(update={"weight": weight}))
            if result and numbers <= {number for number, _ in result[1]}:
                accepted.update([anchor, rule.backward])

    def proposals(self, extent: Extent, options: list[list[Span]]) -> Iterator[Proposal]:
        """`options` has the occurrences of each value."""
        if self.heading:
            for spans in filter(None, options):
                yield from self._heading_proposals(extent, spans[-1])
        else:
            sample = options if len(options) <= _MAX_VALUES else [*options[: _MAX_VALUES - 1], options[-1]]
            for spans in sample:
                yield from self._value_proposals(extent, spans)

    def _heading_proposals(self, extent: Extent, span: Span) -> Iterator[Proposal]:
        for rule, features in propose(extent, span, False):
            if TEXT not in rule.steps and SKIP not in rule.steps:
                of_heading: Features = {
                    "steps_to_heading": len(rule.steps),
                    "heading_by_text": rule.view == "label" and not rule.anchor.endswith(":"),
                    "anchor_names_field": self._names_field(rule),
                }
                yield Proposal(rule.model_copy(update={"latest": True}), features | of_heading)

    def _value_proposals(self, extent: Extent, spans: list[Span]) -> Iterator[Proposal]:
        wholes = {span for span in spans if is_whole(extent.page, span)}
        for rank, span in enumerate(sorted(spans, key=lambda span: span not in wholes)[:_MAX_PLACES]):
            of_place = {
                "part_of_text": bool(wholes) and span not in wholes,
                "log_earlier_places": log1p(rank),
            }
            for rule, of_rule in (*propose(extent, span, False), *propose(extent, span, True)):
                features = of_rule | of_place | {"anchor_names_field": self._names_field(rule)}
                yield Proposal(rule, features)
                if self.many and rule.anchor.endswith(":"):  # "Authors:" may be "Author:" on another page
                    yield Proposal(rule.model_copy(update={"anchor": rule.anchor.rstrip("s: ")}), features)

    def _names_field(self, rule: Landmarks) -> bool:
        return any(word in rule.anchor.lower() for word in self.name_words)

    def with_ending(self, rule: Landmarks) -> tuple[Rule, Coverage] | None:
        """The rule with an ending that makes it right wherever it lands, if there is one."""
        runs: list[Run] = []
        for (extent, places), edges in zip(self.marks, self.edges, strict=True):
            position = rule.land(extent)
            if position is None or not places:
                continue
            span = edges[rule.backward].get(_edge(extent, position, rule.backward, bool(rule.attribute)))
            if not span:
                return None
            runs.append(
                (
                    extent.page,
                    _consecutive_values(extent, places, span, rule.backward) if self.many else (span,),
                )
            )
        if not runs:
            return None
        key = (rule.backward, *runs)
        options = self.endings.get(key) or endings(runs, rule.backward, self.many)
        for ending in options:
            complete = Landmarks(**rule.model_dump() | ending)
            if coverage := self._coverage(complete):
                self.endings[key] = [ending]
                return complete, coverage
        return None

    def _coverage(self, rule: Rule) -> Coverage | None:
        """The marked values that the rule reads, or None if it reads a wrong one."""
        coverage = set()
        for number, (extent, places) in enumerate(self.marks):
            values = (rule.read(extent) or RuleMatch(())).values
            if not places.keys() >= set(values):
                return None
            coverage |= {(number, value) for value in values}
        return frozenset(coverage)


def _max_rules(rule: Rule) -> int:
    return _BACKWARD_RULES if rule.backward else _FORWARD_RULES


def _by_edge(mark: MarkedPlaces, backward: bool) -> dict[tuple[int, bool], Span]:
    """A mark's places, keyed by the position at which a rule must land to read them."""
    page = mark.extent.page
    edges = {}
    for span in (span for spans in mark.places.values() for span in spans):
        start, end = span
        if is_address := page.is_in_tag(span):
            end, start = page.markup.rfind("<", 0, start), page.markup.find(">", end) + 1
        position = len(page.markup) - end if backward else start
        edges[_edge(mark.extent, position, backward, is_address)] = span
    return edges


def _edge(extent: Extent, position: int, backward: bool, is_address: bool) -> tuple[int, bool]:
    """A landing position, moved past any emphasis tags so that both sides of them compare equal."""
    tags, text = (_TRAILING_TAGS, extent.page.mirrored) if backward else (_LEADING_TAGS, extent.page.markup)
    match = tags.match(text, position)
    return match.end() if match and not is_address else position, is_address


def _consecutive_values(extent: Extent, places: Places, first: Span, backward: bool) -> tuple[Span, ...]:
    """A value and those that follow it closely."""
    run = [first]
    seen = {extent.page.value(first)}  # the same value again is more likely another field's
    for span, value in sorted(((span, one) for one in places for span in places[one]), reverse=backward):
        if value not in seen and gap(extent.page, run[-1], span, backward):
            run.append(span)
            seen.add(value)
    return tuple(run)
