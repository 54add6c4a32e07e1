"""Learns one field: ensembles of diverse rules, each for a layout that those before it do not cover."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

from tucuxi_scrapy.wrappers.endings import Run, endings, gap
from tucuxi_scrapy.wrappers.landmarks import Extent, Landmarks, RuleMatch
from tucuxi_scrapy.wrappers.linked_data import LinkedData, properties
from tucuxi_scrapy.wrappers.locating import is_whole
from tucuxi_scrapy.wrappers.page import Span
from tucuxi_scrapy.wrappers.proposals import propose
from tucuxi_scrapy.wrappers.tokens import SKIP, TEXT
from tucuxi_scrapy.wrappers.voting import Ensemble, Rule

Places = dict[str, list[Span]]  # each value of a field, and where it may stand
Cover = frozenset[tuple[int, str]]  # values, each with the number of its mark

_MAX_ENSEMBLES = 8
_MAX_VALUES = 4  # of a mark, from which rules are proposed
_MAX_SEEDS = 8  # places of such a value
_FORWARD_RULES = 7
_BACKWARD_RULES = 3
_RULES_PER_ANCHOR = 2
_LEADING_TAGS = re.compile(r"(?: ?<(?:a|b|i|em|strong|mark)(?: [^<>]*)?>)* ?")
_TRAILING_TAGS = re.compile(r"(?: ?>(?:a|b|i|me|gnorts|kram)/<)* ?")


class MarkedPlaces(NamedTuple):
    scope: Extent
    places: Places  # empty where the field has no value


def learn_field(name: str, marks: list[MarkedPlaces], *, many: bool, heading: bool) -> list[Ensemble]:
    learner = _Learner(name, marks, many, heading)
    wanted = {(number, value) for number, mark in enumerate(marks) for value in mark.places}
    ensembles: list[Ensemble] = []
    for _ in range(_MAX_ENSEMBLES):
        if not wanted:
            break
        seeds = sorted({number for number, _ in wanted})
        groups = learner.rules_by_cover({seeds[0], seeds[len(seeds) // 2], seeds[-1]}, wanted)
        chosen = {cover: _diverse(rules) for cover, rules in groups.items() if cover & wanted}
        if not chosen:
            wanted -= {item for item in wanted if item[0] == seeds[0]}
            continue
        best = max(
            chosen, key=lambda cover: (len(cover & wanted), sum(rule.weight for rule in chosen[cover]))
        )
        ensembles.append(chosen[best])
        wanted -= best
    return ensembles


def _diverse(rules: list[Rule]) -> Ensemble:
    """The weightiest rules, with no anchor or direction taking every seat."""
    chosen: Ensemble = []
    seats: Counter[object] = Counter()
    for rule in sorted(rules, key=lambda rule: -rule.weight):
        anchor = (rule.backward, rule.anchor) if isinstance(rule, Landmarks) else rule.path
        if seats[anchor] < _RULES_PER_ANCHOR and seats[rule.backward] < _seats(rule):
            seats.update([anchor, rule.backward])
            chosen.append(rule)
    return chosen


class _Learner:
    def __init__(self, name: str, marks: list[MarkedPlaces], many: bool, heading: bool) -> None:
        self.name_words = re.findall(r"[^\W\d_]{3,}", name.lower())
        self.marks, self.many, self.heading = marks, many, heading
        self.edges = [{backward: _by_edge(mark, backward) for backward in (False, True)} for mark in marks]
        self.tried: dict[object, tuple[Rule, Cover] | None] = {}
        self.endings: dict[object, list[dict[str, Any]]] = {}

    def rules_by_cover(self, seeds: set[int], wanted: set[tuple[int, str]]) -> dict[Cover, list[Rule]]:
        """The rules that are never wrong, by the values that they get right."""
        proposals: list[Landmarks] = []
        for number in sorted(seeds):
            scope, places = self.marks[number]
            proposals += self._proposals(scope, [places[one] for one in places if (number, one) in wanted])
            if scope == Extent.whole(scope.page):
                for path, values in properties(scope.page).items():
                    if values[0] in places:
                        linked = LinkedData(view="json-ld", path=path)
                        self.tried[path] = (linked, cover) if (cover := self._cover(linked)) else None
        self._try(proposals, {number for number, _ in wanted})
        groups = defaultdict(list)
        for rule, cover in filter(None, self.tried.values()):
            groups[cover].append(rule)
        return groups

    def _try(self, proposals: list[Landmarks], numbers: set[int]) -> None:
        """Tries the weightiest first, until enough of them hold on all these marks."""
        general: Counter[object] = Counter()
        for rule in sorted(proposals, key=lambda rule: -rule.weight):
            anchor = (rule.backward, rule.anchor)
            key = (*anchor, rule.steps, rule.attribute)
            enough = _seats(rule) * (3 if self.many else 1)
            if key in self.tried or general[anchor] >= _RULES_PER_ANCHOR or general[rule.backward] >= enough:
                continue
            result = self.tried[key] = self._completed(rule)
            if result and numbers <= {number for number, _ in result[1]}:
                general.update([anchor, rule.backward])

    def _proposals(self, scope: Extent, options: list[list[Span]]) -> Iterator[Landmarks]:
        if self.heading:
            for rule in (rule for spans in options if spans for rule in propose(scope, spans[-1], False)):
                if TEXT not in rule.steps and SKIP not in rule.steps:
                    # Only what stands right at a heading comes again with the next.
                    share = 0.2 if rule.view == "label" and not rule.anchor.endswith(":") else 1
                    yield self._weighted(rule, share / 5 ** len(rule.steps), latest=True)
            return
        for spans in options if len(options) <= _MAX_VALUES else [*options[: _MAX_VALUES - 1], options[-1]]:
            wholes = {span for span in spans if is_whole(scope.page, span)}
            for rank, span in enumerate(sorted(spans, key=lambda span: span not in wholes)[:_MAX_SEEDS]):
                # A page says its own business first, and repeats it in asides.
                share = (0.3 if wholes and span not in wholes else 1) / (1 + rank / 3)
                for rule in (*propose(scope, span, False), *propose(scope, span, True)):
                    yield self._weighted(rule, share)
                    if self.many and rule.anchor.endswith(":"):  # the label may change with the number
                        yield self._weighted(rule, share, anchor=rule.anchor.rstrip("s: "))

    def _weighted(self, rule: Landmarks, share: float, **changes: object) -> Landmarks:
        """A rule weighs more if its anchor has a word of the field's name."""
        if any(word in rule.anchor.lower() for word in self.name_words):
            share *= 1.5
        return rule.model_copy(update={"weight": max(round(rule.weight * share, 2), 0.01), **changes})

    def _completed(self, rule: Landmarks) -> tuple[Rule, Cover] | None:
        """The rule with an ending that makes it right wherever it lands, if there is one."""
        runs: list[Run] = []
        for (scope, places), edges in zip(self.marks, self.edges, strict=True):
            position = rule.land(scope)
            if position is None or not places:
                continue
            span = edges[rule.backward].get(_edge(scope, position, rule.backward, bool(rule.attribute)))
            if not span:
                return None
            runs.append((scope.page, _run(scope, places, span, rule.backward) if self.many else (span,)))
        if not runs:
            return None
        key = (rule.backward, *runs)
        options = self.endings.get(key) or endings(runs, rule.backward, self.many)
        for ending in options:
            complete = Landmarks(**rule.model_dump() | ending)
            if cover := self._cover(complete):
                self.endings[key] = [ending]
                return complete, cover
        return None

    def _cover(self, rule: Rule) -> Cover | None:
        cover = set()
        for number, (scope, places) in enumerate(self.marks):
            values = (rule.read(scope) or RuleMatch(())).values
            if not places.keys() >= set(values):
                return None
            cover |= {(number, value) for value in values}
        return frozenset(cover)


def _seats(rule: Rule) -> int:
    return _BACKWARD_RULES if rule.backward else _FORWARD_RULES


def _by_edge(mark: MarkedPlaces, backward: bool) -> dict[tuple[int, bool], Span]:
    """A mark's places, by where a rule lands that leads to them."""
    page = mark.scope.page
    edges = {}
    for span in (span for spans in mark.places.values() for span in spans):
        start, end = span
        if is_address := page.is_address(span):
            end, start = page.markup.rfind("<", 0, start), page.markup.find(">", end) + 1
        position = len(page.markup) - end if backward else start
        edges[_edge(mark.scope, position, backward, is_address)] = span
    return edges


def _edge(scope: Extent, position: int, backward: bool, is_address: bool) -> tuple[int, bool]:
    """The same for a position before the tags that emphasise a value, and one after them."""
    tags, text = (_TRAILING_TAGS, scope.page.mirrored) if backward else (_LEADING_TAGS, scope.page.markup)
    match = tags.match(text, position)
    return match.end() if match and not is_address else position, is_address


def _run(scope: Extent, places: Places, first: Span, backward: bool) -> tuple[Span, ...]:
    """A value and those that follow it closely."""
    run = [first]
    seen = {scope.page.value(first)}  # the same value again is more likely another field's
    for span, value in sorted(((span, one) for one in places for span in places[one]), reverse=backward):
        if value not in seen and gap(scope.page, run[-1], span, backward):
            run.append(span)
            seen.add(value)
    return tuple(run)
