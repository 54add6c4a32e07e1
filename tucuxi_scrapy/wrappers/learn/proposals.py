"""Proposes rules that lead to one marked place, each weighted by how likely it is to hold on other pages."""

import re
from collections.abc import Iterator
from functools import cache
from itertools import product
from typing import Literal, NamedTuple

from tucuxi_scrapy.wrappers.landmarks import Extent, Landmarks, Tokens
from tucuxi_scrapy.wrappers.page import PIECE, Span, naming_attributes
from tucuxi_scrapy.wrappers.tokens import (
    NUMBER,
    PAST,
    REST,
    SKIP,
    TAGS,
    TEXT,
    TOKEN,
    bare,
    generalised,
    named,
    shape,
)

View = Literal["label", "tree", "position"]

_MAX_DISTANCE = 6000  # characters in which anchors are sought
_MAX_PIECES = 60  # tags and texts in which anchors are sought
_MAX_ANCHORS = 6  # of each view
_MAX_LABEL_LENGTH = 60
_MAX_LABEL_WORDS = 6  # of a label within the value's own text
_MAX_ATTRIBUTES = 3  # anchors from one tag
_MAX_ANCESTORS = 8
_MAX_SKIPS = 3  # over tags of one name, outside a list
_MAX_FINAL_TAGS = 2  # tags that a rule names after its last skip
_MAX_PREFIX_TOKENS = 16  # tokens before a value in its own text that a rule may name one by one
_MAX_REPEATS = 6  # times that a rule may pass the same token there
_FIRST_OF_CLASSES = re.compile(r'class="[^" ]+ ')  # the others often tell a state, or the value
_NUMERAL = re.compile(r"(?<!<h)(?<!</h)\d")

# A rule's weight is the product of the factors for its view, its direction, its anchor and its steps.
_VIEW_WEIGHTS = {"label": 4, "tree": 2.5, "position": 1}
_BACKWARD = 0.5
# Anchors.
_RECORD_EDGE = 3
_TITLE_TAG = 2
_OTHER_TAG = 0.6
_ANCESTOR = 0.4
_LABEL_WITH_COLON = 1.5
_LABEL_LIKE_PROSE = 0.5
_LABEL_WITHOUT_LETTERS = 0.2
_WITH_NUMERAL = 0.4  # more likely this page's data than the site's template
_REPEATED = 0.6
_HALF_WEIGHT_DISTANCE = 20  # tags and texts between the anchor and the value
# Steps over tags and texts. Naming every tag has the factor 1.
_NAMING_TEXTS = 1.1
_COUNTING_TEXTS = 0.7
_COUNTING_TEXTS_IN_RECORD = 0.2  # a blank cell would shift the count into the next one
_SKIPPING_TO_NAMED_TAG = 0.9
_SKIPPING_TO_BARE_TAG = 0.7
_PER_FINAL_TAG = 0.9
# Steps within the value's own text. Naming every token has the factor 1.
_SKIPPING_WORDS = 0.8
_COUNTING_WORDS = 0.5


class _Anchor(NamedTuple):
    view: View
    text: str
    first_steps: Tokens  # that lead out of the tag which the anchor is in
    distance: int  # tags and texts between it and the value
    weight: float


def propose(extent: Extent, span: Span, backward: bool) -> Iterator[Landmarks]:
    """None names the attribute that holds the value, which is another on the next page."""
    own = extent.page.attribute_at(span)[0].strip() if extent.page.is_in_tag(span) else None
    rules = _rules_to(extent, span, backward)
    return (rule for rule in rules if not own or not any(own in part for part in (rule.anchor, *rule.steps)))


def _rules_to(extent: Extent, span: Span, backward: bool) -> Iterator[Landmarks]:
    pieces, prefix, attribute = _surroundings(extent, span, backward)
    markup = extent.page.markup
    in_record = extent.start > 0

    @cache
    def is_repeated(anchor: str) -> bool:
        return markup.find(anchor, extent.page.find(anchor, extent.start, extent.end) + 1, extent.end) >= 0

    def rule(view: View, anchor: str, steps: Tokens, weight: float) -> Landmarks:
        weight *= _VIEW_WEIGHTS[view] * (_BACKWARD if backward else 1)
        if _NUMERAL.search(anchor):
            weight *= _WITH_NUMERAL
        if anchor and is_repeated(anchor):
            weight *= _REPEATED
        return Landmarks(
            view=view, backward=backward, anchor=anchor, steps=steps, attribute=attribute, weight=weight
        )

    for label in _labels_within_text(prefix, backward):
        yield rule("label", label, (), 1 if any(map(str.isalpha, label)) else _LABEL_WITHOUT_LETTERS)

    anchors = list(_anchors(markup, pieces, backward))
    if in_record and len(pieces) < _MAX_PIECES:
        anchors.append(_Anchor("position", "", (), len(pieces), _RECORD_EDGE))
    text_steps = dict(_steps_within_text(prefix, backward)).items()
    for anchor in anchors:
        for (steps, weight), (last_steps, factor) in product(_paths(anchor, pieces, in_record), text_steps):
            yield rule(anchor.view, anchor.text, (*steps, *last_steps), weight * factor)

    if not backward and not in_record and not attribute:
        for (name, steps), (last_steps, factor) in product(_ancestor_paths(extent, span, pieces), text_steps):
            yield rule("tree", name, (*steps, *last_steps), _ANCESTOR * factor)


def _labels_within_text(prefix: str, backward: bool) -> Iterator[str]:
    """The word next to the value in its own text, the next two words, and all if they are few."""
    words = list(TOKEN.finditer(prefix))
    for count in {1, 2, len(words)} & set(range(1, min(len(words), _MAX_LABEL_WORDS) + 1)):
        yield (prefix[: words[count - 1].end()] if backward else prefix[words[-count].start() :]).strip()


def _paths(anchor: _Anchor, pieces: list[re.Match[str]], in_record: bool) -> Iterator[tuple[Tokens, float]]:
    """The steps that lead from the anchor to the value's text, each with a weight."""
    passed = [piece[0] for piece in reversed(pieces[: anchor.distance])]
    weight = anchor.weight
    if anchor.text:
        weight /= (1 + sum(piece[0] != "<" for piece in passed)) * (1 + len(passed) / _HALF_WEIGHT_DISTANCE)
    for route, factor in _routes(passed, in_record).items():
        yield (*anchor.first_steps, *route), weight * factor


def _surroundings(extent: Extent, span: Span, backward: bool) -> tuple[list[re.Match[str]], str, str | None]:
    """The tags and texts on one side, nearest first; the rest of the value's own text; its attribute."""
    markup = extent.page.markup
    attribute, prefix = None, ""
    if extent.page.is_in_tag(span):
        start, end = markup.rfind("<", 0, span.start), markup.find(">", span.end) + 1
        attribute = extent.page.attribute_at(span)[1]
        edge = start if backward else end
    elif backward:
        edge = min(markup.find("<", span.end), extent.end)
        prefix = markup[span.end : edge]
    else:
        edge = max(markup.rfind(">", 0, span.start) + 1, extent.start)
        prefix = markup[edge : span.start]
    if backward:
        end = min(markup.find(">", edge + _MAX_DISTANCE) + 1 or extent.end, extent.end)
        return list(PIECE.finditer(markup, edge, end))[:_MAX_PIECES], prefix, attribute
    start = max(markup.rfind("<", 0, max(edge - _MAX_DISTANCE, 0)), extent.start)
    return list(PIECE.finditer(markup, start, edge))[: -_MAX_PIECES - 1 : -1], prefix, attribute


def _anchors(markup: str, pieces: list[re.Match[str]], backward: bool) -> Iterator[_Anchor]:
    """The nearest labels, naming attributes and bare tags."""
    labels = names = 0
    for distance, match in enumerate(pieces):
        piece = match[0]
        if piece[0] != "<":
            if labels < _MAX_ANCHORS and len(piece) <= _MAX_LABEL_LENGTH:
                labels += 1
                # Including the bracket of the next tag keeps the anchor from matching in a longer text.
                if backward:
                    anchor = markup[match.start() : markup.find("<", match.end()) + 1]
                else:
                    anchor = markup[markup.rfind(">", 0, match.start()) : match.end()]
                yield _Anchor("label", anchor, (), distance, _label_weight(piece))
            continue
        if names < _MAX_ANCHORS and (found := naming_attributes(piece)[:_MAX_ATTRIBUTES]):
            names += 1
            yield from (_Anchor("tree", name, (REST,), distance, 1) for name in found)
        if not distance and not backward and (classes := _FIRST_OF_CLASSES.search(piece)):
            yield _Anchor("tree", classes[0], (REST,), distance, 1)
        if distance < _MAX_ANCHORS:
            weight = _TITLE_TAG if bare(piece) in ("<h1>", "<title>") else _OTHER_TAG
            if piece == bare(piece):
                yield _Anchor("position", piece, (), distance, weight)
            elif not backward:
                yield _Anchor("position", f"{bare(piece)[:-1]} ", (REST,), distance, weight)


def _label_weight(text: str) -> float:
    if not any(map(str.isalpha, text)):
        return _LABEL_WITHOUT_LETTERS
    if text.endswith(":"):
        return _LABEL_WITH_COLON
    return _LABEL_LIKE_PROSE if text.islower() or text.count(" ") > 2 else 1


def _routes(passed: list[str], in_record: bool) -> dict[Tokens, float]:
    """The sequences of steps that pass these tags and texts, each with its factor."""
    tags = [piece for piece in passed if piece[0] == "<"]
    if not tags:
        return {(): 1}
    routes: dict[Tokens, float] = {}
    texts = [piece for piece in passed if piece[0] != "<"]
    routes[(TAGS, TEXT) * len(texts) + (TAGS,)] = _COUNTING_TEXTS_IN_RECORD if in_record else _COUNTING_TEXTS
    if texts and sum(map(len, texts)) <= _MAX_LABEL_LENGTH:
        routes[(*(token for text in texts for token in (TAGS, *TOKEN.findall(text))), TAGS)] = _NAMING_TEXTS
    forms = [(bare, _SKIPPING_TO_BARE_TAG), (named, _SKIPPING_TO_NAMED_TAG)]
    for tail, (form, weight) in product(range(min(len(tags), _MAX_FINAL_TAGS + 1)), forms):
        *skipped, target = map(form, tags[: len(tags) - tail])
        skips = (SKIP, target) * (skipped.count(target) + 1)
        if skipped and (skipped.count(target) < _MAX_SKIPS or in_record):
            routes.setdefault((*skips, *map(bare, tags[len(tags) - tail :])), weight * _PER_FINAL_TAG**tail)
    routes[tuple(map(bare, tags))] = 1
    return routes


def _steps_within_text(prefix: str, backward: bool) -> Iterator[tuple[Tokens, float]]:
    """The sequences of steps that pass the text before the value, each with its factor."""
    tokens = TOKEN.findall(prefix)[:: -1 if backward else 1]
    masked = tuple(map(generalised, tokens))
    if len(tokens) <= _MAX_PREFIX_TOKENS:
        yield tuple(map(shape, tokens)), _COUNTING_WORDS
        yield masked, 1
    if tokens and (count := masked.count(masked[-1])) <= _MAX_REPEATS:
        yield (PAST, masked[-1]) * count, _SKIPPING_WORDS
    if len(tokens) > 1 and masked[-1] == NUMBER and (count := masked.count(masked[-2])) <= _MAX_REPEATS:
        yield (*(PAST, masked[-2]) * count, NUMBER), _SKIPPING_WORDS


def _ancestor_paths(extent: Extent, span: Span, pieces: list[re.Match[str]]) -> Iterator[tuple[str, Tokens]]:
    """Paths down the tree to the value, from each near ancestor that has a naming attribute."""
    path = next((node.path for node in extent.page.nodes if node.span.end > span.start), ())
    if pieces and path[-1:] == (pieces[0][0],):
        for depth in range(max(len(path) - _MAX_ANCESTORS, 0), len(path) - 1):
            steps = (REST, *(token for tag in path[depth + 1 :] for token in (SKIP, named(tag))))
            yield from ((name, steps) for name in naming_attributes(path[depth])[:1])
