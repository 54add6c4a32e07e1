"""Proposes rules that lead to one marked place, each with the features that its weight comes from."""

import re
from collections.abc import Iterator
from functools import cache
from itertools import product
from math import log1p
from typing import Literal, NamedTuple

from tucuxi_scrapy.wrappers.landmarks import Extent, Landmarks, Tokens
from tucuxi_scrapy.wrappers.learn.rule_weights import Features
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


class Proposal(NamedTuple):
    rule: Landmarks  # with no ending or weight yet
    features: Features


class _Anchor(NamedTuple):
    view: View
    text: str
    first_steps: Tokens  # that lead out of the tag which the anchor is in
    distance: int  # tags and texts between it and the value
    features: Features


def propose(extent: Extent, span: Span, backward: bool) -> Iterator[Proposal]:
    """None names the attribute that holds the value, which is another on the next page."""
    own = extent.page.attribute_at(span)[0].strip() if extent.page.is_in_tag(span) else None
    for rule, features in _rules_to(extent, span, backward):
        if not own or not any(own in part for part in (rule.anchor, *rule.steps)):
            yield Proposal(rule, features)


def _rules_to(extent: Extent, span: Span, backward: bool) -> Iterator[Proposal]:
    pieces, prefix, attribute = _surroundings(extent, span, backward)
    markup = extent.page.markup
    in_record = extent.start > 0

    @cache
    def is_repeated(anchor: str) -> bool:
        return markup.find(anchor, extent.page.find(anchor, extent.start, extent.end) + 1, extent.end) >= 0

    def proposal(view: View, anchor: str, steps: Tokens, features: Features) -> Proposal:
        rule = Landmarks(view=view, backward=backward, anchor=anchor, steps=steps, attribute=attribute)
        of_anchor = {
            "label": view == "label",
            "tree": view == "tree",
            "backward": backward,
            "anchor_with_numeral": bool(_NUMERAL.search(anchor)),
            "anchor_repeated": bool(anchor) and is_repeated(anchor),
        }
        return Proposal(rule, features | of_anchor)

    for label in _labels_within_text(prefix, backward):
        yield proposal("label", label, (), _label_features(label) | {"label_in_own_text": 1})

    anchors = list(_anchors(markup, pieces, backward))
    if in_record and len(pieces) < _MAX_PIECES:
        anchors.append(_Anchor("position", "", (), len(pieces), {"record_edge": 1}))
    text_steps = dict(_steps_within_text(prefix, backward)).items()
    for anchor in anchors:
        for (steps, of_path), (last_steps, of_text) in product(_paths(anchor, pieces, in_record), text_steps):
            yield proposal(anchor.view, anchor.text, (*steps, *last_steps), of_path | of_text)

    if not backward and not in_record and not attribute:
        for (name, steps), (last_steps, of_text) in product(
            _ancestor_paths(extent, span, pieces), text_steps
        ):
            yield proposal("tree", name, (*steps, *last_steps), of_text | {"ancestor": 1})


def _labels_within_text(prefix: str, backward: bool) -> Iterator[str]:
    """The word next to the value in its own text, the next two words, and all if they are few."""
    words = list(TOKEN.finditer(prefix))
    for count in {1, 2, len(words)} & set(range(1, min(len(words), _MAX_LABEL_WORDS) + 1)):
        yield (prefix[: words[count - 1].end()] if backward else prefix[words[-count].start() :]).strip()


def _paths(
    anchor: _Anchor, pieces: list[re.Match[str]], in_record: bool
) -> Iterator[tuple[Tokens, Features]]:
    """The steps that lead from the anchor to the value's text."""
    passed = [piece[0] for piece in reversed(pieces[: anchor.distance])]
    texts = sum(piece[0] != "<" for piece in passed)
    distance = {"log_texts_passed": log1p(texts), "log_tags_passed": log1p(len(passed) - texts)}
    for route, features in _routes(passed, in_record).items():
        yield (*anchor.first_steps, *route), anchor.features | distance | features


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
                yield _Anchor("label", anchor, (), distance, _label_features(piece))
            continue
        if names < _MAX_ANCHORS and (found := naming_attributes(piece)[:_MAX_ATTRIBUTES]):
            names += 1
            yield from (_Anchor("tree", name, (REST,), distance, {}) for name in found)
        if not distance and not backward and (classes := _FIRST_OF_CLASSES.search(piece)):
            yield _Anchor("tree", classes[0], (REST,), distance, {"first_of_classes": 1})
        if distance < _MAX_ANCHORS:
            features: Features = {"title_tag": bare(piece) in ("<h1>", "<title>")}
            if piece == bare(piece):
                yield _Anchor("position", piece, (), distance, features)
            elif not backward:
                yield _Anchor("position", f"{bare(piece)[:-1]} ", (REST,), distance, features)


def _label_features(text: str) -> Features:
    if not any(map(str.isalpha, text)):
        return {"label_without_letters": 1}
    if text.endswith(":"):
        return {"label_with_colon": 1}
    return {"label_like_prose": text.islower() or text.count(" ") > 2}


def _routes(passed: list[str], in_record: bool) -> dict[Tokens, Features]:
    """The sequences of steps that pass these tags and texts."""
    tags = [piece for piece in passed if piece[0] == "<"]
    if not tags:
        return {(): {}}
    routes: dict[Tokens, Features] = {}
    texts = [piece for piece in passed if piece[0] != "<"]
    routes[(TAGS, TEXT) * len(texts) + (TAGS,)] = {"counts_texts": 1, "counts_texts_in_record": in_record}
    if texts and sum(map(len, texts)) <= _MAX_LABEL_LENGTH:
        words = (token for text in texts for token in (TAGS, *TOKEN.findall(text)))
        routes[(*words, TAGS)] = {"names_texts": 1}
    for tail, form in product(range(min(len(tags), _MAX_FINAL_TAGS + 1)), (bare, named)):
        *skipped, target = map(form, tags[: len(tags) - tail])
        repeats = skipped.count(target)
        if skipped and (repeats < _MAX_SKIPS or in_record):
            steps = (*(SKIP, target) * (repeats + 1), *map(bare, tags[len(tags) - tail :]))
            kind = "skips_to_bare_tag" if target == bare(target) else "skips_to_named_tag"
            routes.setdefault(steps, {kind: 1, "log_repeated_skips": log1p(repeats), "tags_after_skip": tail})
    routes[tuple(map(bare, tags))] = {}
    return routes


def _steps_within_text(prefix: str, backward: bool) -> Iterator[tuple[Tokens, Features]]:
    """The sequences of steps that pass the text before the value."""
    tokens = TOKEN.findall(prefix)[:: -1 if backward else 1]
    masked = tuple(map(generalised, tokens))
    if len(tokens) <= _MAX_PREFIX_TOKENS:
        yield tuple(map(shape, tokens)), {"log_words_counted": log1p(len(tokens))}
        yield masked, {"log_words_named": log1p(len(tokens))}
    if tokens and (count := masked.count(masked[-1])) <= _MAX_REPEATS:
        yield (PAST, masked[-1]) * count, {"skips_words": 1}
    if len(tokens) > 1 and masked[-1] == NUMBER and (count := masked.count(masked[-2])) <= _MAX_REPEATS:
        yield (*(PAST, masked[-2]) * count, NUMBER), {"skips_words": 1}


def _ancestor_paths(extent: Extent, span: Span, pieces: list[re.Match[str]]) -> Iterator[tuple[str, Tokens]]:
    """Paths down the tree to the value, from each near ancestor that has a naming attribute."""
    path = next((node.path for node in extent.page.nodes if node.span.end > span.start), ())
    if pieces and path[-1:] == (pieces[0][0],):
        for depth in range(max(len(path) - _MAX_ANCESTORS, 0), len(path) - 1):
            steps = (REST, *(token for tag in path[depth + 1 :] for token in (SKIP, named(tag))))
            yield from ((name, steps) for name in naming_attributes(path[depth])[:1])
