"""Learns where a value ends, and what leads from one value of a field to the next."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any

from tucuxi_scrapy.wrappers.elements import ancestors, content_end, content_of, has_blocks
from tucuxi_scrapy.wrappers.landmarks import Tokens
from tucuxi_scrapy.wrappers.page import INLINE, TAG, PageMarkup, Span
from tucuxi_scrapy.wrappers.patterns import NUMERIC_DIGIT_SHARE, digit_share
from tucuxi_scrapy.wrappers.tokens import PAST, TOKEN, bare, generalised, shape

Run = tuple[PageMarkup, tuple[Span, ...]]  # values that follow each other, in the direction of reading

_EMPHASIS = {"b", "strong", "i", "em", "mark", "sub", "sup", "wbr"}
_IN_PARAGRAPHS = {*INLINE.split(), "br", "img", "p", "ul", "ol", "li"}
_MAX_VALUE_WORDS = 20  # for a rule that ends a value by counting its words
_END_TOKENS = 4  # tokens after a value that are examined
_FORWARD_WINDOW = 1000  # characters in which those tokens are sought
_BACKWARD_WINDOW = 200
# What may separate two values of one field.
_MAX_GAP_CHARACTERS = 1000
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
    page, first = places[0]
    options = list(
        _attribute_endings(page, first) if page.is_in_tag(first) else _text_endings(places, backward)
    )
    seen = {gap(page, *pair, backward) for page, spans in runs for pair in pairwise(spans)}
    gaps = {tokens for tokens in seen if tokens}
    usual = {tokens[:: -1 if backward else 1] for tokens in _USUAL_GAPS}
    # A gap that also follows the last value would lead on to something that is no value.
    ends = [tuple(_tokens_after(page, spans[-1], backward)) for page, spans in runs]
    usual = {tokens for tokens in usual if all(end[: len(tokens)] != tokens for end in ends)}
    for between in [gaps | usual, gaps, set()] if many else [set()]:
        for option in options:
            yield {**option, "between": tuple(sorted(between, key=lambda tokens: (-len(tokens), tokens)))}


def gap(page: PageMarkup, one: Span, other: Span, backward: bool) -> Tokens | None:
    """The tokens between two values, or None if they are too far apart to be consecutive."""
    start, end = (other.end, one.start) if backward else (one.end, other.start)
    if not 0 < end - start < _MAX_GAP_CHARACTERS:
        return None
    if is_address := page.is_in_tag(one):
        start, end = page.markup.find(">", start) + 1, page.markup.find(">", end) + 1
    tokens = tuple(map(bare, TOKEN.findall(page.markup, start, end)))
    tags = tuple(token for token in tokens if token[0] == "<")
    if len(tags) > _MAX_GAP_TAGS:
        return None
    if is_address:
        return None if backward else tuple(token for tag in tags for token in (PAST, tag))
    return tokens[:: -1 if backward else 1] if len(tokens) - len(tags) <= _MAX_GAP_WORDS else None


def _attribute_endings(page: PageMarkup, span: Span) -> Iterator[dict[str, Any]]:
    if page.is_whole_attribute(span):
        yield {}
        return
    segments, (start, end) = page.segments(span), page.attribute_at(span).span(2)
    if span in segments:
        yield {"segment": segments.index(span) - len(segments)}
        yield {"segment": segments.index(span)}
    before, after = page.markup[start : span.start], page.markup[span.end : end]
    for affixes in ((before.rpartition(" ")[2], after.partition(" ")[0]), (before, after)):
        if any(affixes):
            yield {"affixes": affixes}


def _text_endings(places: list[tuple[PageMarkup, Span]], backward: bool) -> Iterator[dict[str, Any]]:
    inner = {name for page, span in places for _, name in TAG.findall(page.markup, *span)}
    if any(has_blocks(page, span) for page, span in places):
        if not backward and all(content_end(page, span.start) <= span.end + 1 for page, span in places):
            yield {"to_closer": True}
        if "p" in inner:
            yield {"through": tuple(sorted(inner | _IN_PARAGRAPHS))}
    following = [_tokens_after(page, span, backward) for page, span in places]
    closing_tags = {tokens[0].strip("</>") for tokens in following if tokens}
    through = tuple(sorted(inner | (_EMPHASIS - closing_tags)))
    if all(_is_prose_element(page, span) for page, span in places):
        yield {"through": through, "runs_on": True}
    yield {"through": through}
    # A tag that cannot stand within the value ends it anyway.
    following = [
        tokens for tokens in following if tokens and (tokens[0][0] != "<" or tokens[0].strip("</>") in inner)
    ]
    for max_choices in (1, len(following)):
        for length in (1, 2, 3):
            for form in (generalised, bare, shape):
                until = {tuple(map(form, tokens[:length])) for tokens in following}
                if 0 < len(until) <= max_choices:
                    yield {"through": through, "until": tuple(sorted(until))}
        if max_choices == 1:
            yield {"words": min(len(places[0][0].text(places[0][1]).split()), _MAX_VALUE_WORDS)}


def _is_prose_element(page: PageMarkup, span: Span) -> bool:
    """Whether the span is all of an element, and more words than digits."""
    opener = next(ancestors(page, span.start), None)
    is_whole = opener is not None and page.text(content_of(page, opener)) == page.text(span)
    return is_whole and digit_share(page.text(span)) < NUMERIC_DIGIT_SHARE


def _tokens_after(page: PageMarkup, span: Span, backward: bool) -> list[str]:
    """The first tokens past the span, in the direction of reading."""
    markup = page.markup
    if backward:
        start = max(markup.rfind("<", 0, max(span.start - _BACKWARD_WINDOW, 0)), 0)
        return [bare(token) for token in TOKEN.findall(markup, start, span.start)[::-1][:_END_TOKENS]]
    return [
        bare(token) for token in TOKEN.findall(markup, span.end, span.end + _FORWARD_WINDOW)[:_END_TOKENS]
    ]
