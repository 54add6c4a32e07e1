"""Proposes rules that lead to one marked place, each weighted by how likely it is to hold on other pages."""

import re
from collections.abc import Iterator
from functools import cache
from itertools import product
from typing import Literal

from tucuxi_scrapy.wrappers.landmarks import Extent, Landmarks, Tokens
from tucuxi_scrapy.wrappers.page import ADDRESS, PIECE, Span, names_of
from tucuxi_scrapy.wrappers.tokens import (
    NUMBER,
    PAST,
    REST,
    SKIP,
    TAGS,
    TEXT,
    TOKEN,
    bare,
    named,
    shape,
    wording,
)

View = Literal["label", "tree", "position"]

_REACH = 6000  # characters in which anchors are sought
_MAX_PIECES = 60
_MAX_ANCHORS = 6  # of each view
_MAX_LABEL = 60
_NUMERAL = re.compile(r"(?<!<h)(?<!</h)\d")
_VIEW_WEIGHTS = {"label": 4, "tree": 2.5, "position": 1}


def propose(scope: Extent, span: Span, backward: bool) -> Iterator[Landmarks]:
    pieces, lead, attribute = _surroundings(scope, span, backward)
    markup = scope.page.markup
    in_record = scope.start > 0

    @cache
    def is_repeated(anchor: str) -> bool:
        return markup.find(anchor, scope.page.find(anchor, scope.start, scope.end) + 1, scope.end) >= 0

    def rule(view: View, anchor: str, steps: Tokens, weight: float) -> Landmarks:
        weight *= _VIEW_WEIGHTS[view] * (0.5 if backward else 1)
        if _NUMERAL.search(anchor):  # more likely this page's data than the site's wording
            weight *= 0.4
        if anchor and is_repeated(anchor):
            weight *= 0.6
        return Landmarks(
            view=view, backward=backward, anchor=anchor, steps=steps, attribute=attribute, weight=weight
        )

    leads = dict(_ways_within_text(lead, backward))
    words = list(TOKEN.finditer(lead))
    for count in {1, 2, len(words)} & set(range(1, min(len(words), 6) + 1)):
        anchor = lead[: words[count - 1].end()] if backward else lead[words[-count].start() :]
        yield rule("label", anchor.strip(), (), 1 if any(map(str.isalpha, anchor)) else 0.2)

    anchors = list(_anchors(markup, pieces, backward))
    if in_record and len(pieces) < _MAX_PIECES:
        anchors.append(("position", "", (), len(pieces), 3))
    for view, anchor, opening, distance, weight in anchors:
        passed = [piece[0] for piece in reversed(pieces[:distance])]
        if anchor:
            weight /= (1 + sum(piece[0] != "<" for piece in passed)) * (1 + len(passed) / 20)
        routes = _routes(passed, in_record).items()
        for (route, fitness), (ending, surety) in product(routes, leads.items()):
            yield rule(view, anchor, (*opening, *route, *ending), weight * fitness * surety)
    if not backward and not in_record and not attribute:
        for (anchor, steps), (ending, surety) in product(_ancestry(scope, span, pieces), leads.items()):
            yield rule("tree", anchor, (*steps, *ending), 0.4 * surety)


def _surroundings(scope: Extent, span: Span, backward: bool) -> tuple[list[re.Match[str]], str, str | None]:
    """The tags and texts on one side, nearest first; the rest of the value's own text; its attribute."""
    markup = scope.page.markup
    attribute, lead = None, ""
    if scope.page.is_address(span):
        start, end = markup.rfind("<", 0, span.start), markup.find(">", span.end) + 1
        attribute = next(
            match[1] for match in ADDRESS.finditer(markup, start, end) if match.end() > span.start
        )
        edge = start if backward else end
    elif backward:
        edge = min(markup.find("<", span.end), scope.end)
        lead = markup[span.end : edge]
    else:
        edge = max(markup.rfind(">", 0, span.start) + 1, scope.start)
        lead = markup[edge : span.start]
    if backward:
        end = min(markup.find(">", edge + _REACH) + 1 or scope.end, scope.end)
        return list(PIECE.finditer(markup, edge, end))[:_MAX_PIECES], lead, attribute
    start = max(markup.rfind("<", 0, max(edge - _REACH, 0)), scope.start)
    return list(PIECE.finditer(markup, start, edge))[: -_MAX_PIECES - 1 : -1], lead, attribute


def _anchors(
    markup: str, pieces: list[re.Match[str]], backward: bool
) -> Iterator[tuple[View, str, Tokens, int, float]]:
    """Each with the step that leaves it, the number of pieces between it and the value, and a weight."""
    labels = names = 0
    for distance, match in enumerate(pieces):
        piece = match[0]
        if piece[0] != "<":
            if labels < _MAX_ANCHORS and len(piece) <= _MAX_LABEL:
                labels += 1
                # With the edge of the tag beyond it, it cannot be part of a longer text.
                if backward:
                    anchor = markup[match.start() : markup.find("<", match.end()) + 1]
                else:
                    anchor = markup[markup.rfind(">", 0, match.start()) : match.end()]
                weight = 1.5 if piece.endswith(":") else 0.5 if piece.islower() or piece.count(" ") > 2 else 1
                yield "label", anchor, (), distance, weight if any(map(str.isalpha, piece)) else 0.2
            continue
        if names < _MAX_ANCHORS and (found := names_of(piece)[:3]):
            names += 1
            yield from (("tree", name, (REST,), distance, 1) for name in found)
        if distance < _MAX_ANCHORS:
            weight = 2 if bare(piece) in ("<h1>", "<title>") else 0.6
            if piece == bare(piece):
                yield "position", piece, (), distance, weight
            elif not backward:
                yield "position", f"{bare(piece)[:-1]} ", (REST,), distance, weight


def _routes(passed: list[str], in_record: bool) -> dict[Tokens, float]:
    """Ways over the pieces between an anchor and the value, from strict to loose."""
    tags = [piece for piece in passed if piece[0] == "<"]
    if not tags:
        return {(): 1}
    routes: dict[Tokens, float] = {}
    texts = [piece for piece in passed if piece[0] != "<"]
    # Counting texts would slip into the next cell where one is blank.
    routes[(TAGS, TEXT) * len(texts) + (TAGS,)] = 0.2 if in_record else 0.7
    if texts and sum(map(len, texts)) <= _MAX_LABEL:
        routes[(*(token for text in texts for token in (TAGS, *TOKEN.findall(text))), TAGS)] = 1.1
    for tail, (spell, weight) in product(range(min(len(tags), 3)), [(bare, 0.7), (named, 0.9)]):
        *leapt, goal = map(spell, tags[: len(tags) - tail])
        leaps = (SKIP, goal) * (leapt.count(goal) + 1)
        if leapt and (len(leaps) <= 6 or in_record):
            routes.setdefault((*leaps, *map(bare, tags[len(tags) - tail :])), weight * 0.9**tail)
    routes[tuple(map(bare, tags))] = 1
    return routes


def _ways_within_text(lead: str, backward: bool) -> Iterator[tuple[Tokens, float]]:
    tokens = TOKEN.findall(lead)[:: -1 if backward else 1]
    spelt = tuple(map(wording, tokens))
    if len(tokens) <= 16:
        yield tuple(map(shape, tokens)), 0.5
        yield spelt, 1
    if tokens and (count := spelt.count(spelt[-1])) <= 6:
        yield (PAST, spelt[-1]) * count, 0.8
    if len(tokens) > 1 and spelt[-1] == NUMBER and (count := spelt.count(spelt[-2])) <= 6:
        yield (*(PAST, spelt[-2]) * count, NUMBER), 0.8


def _ancestry(scope: Extent, span: Span, pieces: list[re.Match[str]]) -> Iterator[tuple[str, Tokens]]:
    """Paths down the tree, from each of the nearest elements that has a name."""
    path = next((node.path for node in scope.page.nodes if node.span.end > span.start), ())
    if pieces and path[-1:] == (pieces[0][0],):
        for depth in range(max(len(path) - 8, 0), len(path) - 1):
            steps = (REST, *(token for tag in path[depth + 1 :] for token in (SKIP, named(tag))))
            yield from ((name, steps) for name in names_of(path[depth])[:1])
