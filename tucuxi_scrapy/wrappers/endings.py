"""Learns where a value ends, and what leads from one value of a field to the next."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any

from tucuxi_scrapy.wrappers.landmarks import Tokens
from tucuxi_scrapy.wrappers.page import TAG, PageMarkup, Span
from tucuxi_scrapy.wrappers.tokens import PAST, TOKEN, bare, shape, wording

Run = tuple[PageMarkup, tuple[Span, ...]]  # values that follow each other, in the direction of reading

_EMPHASIS = {"b", "strong", "i", "em", "mark", "sub", "sup", "wbr"}
_MAX_GAP_TAGS = 8
_MAX_GAP_WORDS = 2
_USUAL_GAPS = [
    ("</li>", "<li>"),
    ("</a>", "</li>", "<li>", "<a>"),
    *(("</a>", *words.split(), "<a>") for words in ("", ",", ";", "/", "|", "&amp;", "and", ", and")),
]


def endings(runs: list[Run], backward: bool, many: bool) -> Iterator[dict[str, Any]]:
    """Settings of a rule that might read these values, the most general first."""
    places = [(page, span) for page, spans in runs for span in spans]
    cuts = list(
        _address_cuts(*places[0]) if places[0][0].is_address(places[0][1]) else _cuts(places, backward)
    )
    seen = {gap(page, *pair, backward) for page, spans in runs for pair in pairwise(spans)}
    gaps = {tokens for tokens in seen if tokens}
    usual = {tokens[:: -1 if backward else 1] for tokens in _USUAL_GAPS}
    # Where one follows the last value, it leads to something else.
    ends = [tuple(_beyond(page, spans[-1], backward)) for page, spans in runs]
    usual = {tokens for tokens in usual if all(end[: len(tokens)] != tokens for end in ends)}
    for between in [gaps | usual, gaps, set()] if many else [set()]:
        for cut in cuts:
            yield {**cut, "between": tuple(sorted(between, key=lambda tokens: (-len(tokens), tokens)))}


def gap(page: PageMarkup, one: Span, other: Span, backward: bool) -> Tokens | None:
    """What separates two values, if it is little enough for them to be of one run."""
    start, end = (other.end, one.start) if backward else (one.end, other.start)
    if not 0 < end - start < 1000:
        return None
    if is_address := page.is_address(one):
        start, end = page.markup.find(">", start) + 1, page.markup.find(">", end) + 1
    tokens = tuple(map(bare, TOKEN.findall(page.markup, start, end)))
    tags = tuple(token for token in tokens if token[0] == "<")
    if len(tags) > _MAX_GAP_TAGS:
        return None
    if is_address:
        return None if backward else tuple(token for tag in tags for token in (PAST, tag))
    return tokens[:: -1 if backward else 1] if len(tokens) - len(tags) <= _MAX_GAP_WORDS else None


def _address_cuts(page: PageMarkup, span: Span) -> Iterator[dict[str, Any]]:
    segments = page.segments(span)
    if page.is_whole_address(span) or span not in segments:
        yield {}
    else:
        yield {"segment": segments.index(span) - len(segments)}
        yield {"segment": segments.index(span)}


def _cuts(places: list[tuple[PageMarkup, Span]], backward: bool) -> Iterator[dict[str, Any]]:
    inner = {name for page, span in places for _, name in TAG.findall(page.markup, *span)}
    beyond = [_beyond(page, span, backward) for page, span in places]
    closers = {tokens[0].strip("</>") for tokens in beyond if tokens}
    through = tuple(sorted(inner | (_EMPHASIS - closers)))
    yield {"through": through}
    # A tag that cannot stand within the value ends it anyway.
    beyond = [
        tokens for tokens in beyond if tokens and (tokens[0][0] != "<" or tokens[0].strip("</>") in inner)
    ]
    for most in (1, len(beyond)):
        for length in (1, 2, 3):
            for spell in (wording, bare, shape):
                until = {tuple(map(spell, tokens[:length])) for tokens in beyond}
                if 0 < len(until) <= most:
                    yield {"through": through, "until": tuple(sorted(until))}
        if most == 1:
            yield {"words": min(len(places[0][0].text(places[0][1]).split()), 20)}


def _beyond(page: PageMarkup, span: Span, backward: bool) -> list[str]:
    markup = page.markup
    if backward:
        start = max(markup.rfind("<", 0, max(span.start - 200, 0)), 0)
        return [bare(token) for token in TOKEN.findall(markup, start, span.start)[:-5:-1]]
    return [bare(token) for token in TOKEN.findall(markup, span.end, span.end + 1000)[:4]]
