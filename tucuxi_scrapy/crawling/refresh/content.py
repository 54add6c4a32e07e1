"""A page's content, without what differs from one fetch to the next."""

import json
import re
from collections.abc import Iterator
from hashlib import blake2b
from itertools import groupby, pairwise
from typing import NamedTuple

from tucuxi_scrapy.crawling.refresh.pieces import Kind, Piece, content_pieces
from tucuxi_scrapy.crawling.refresh.volatile import SHORT_LINE, stable_text
from tucuxi_scrapy.web.html.page import RENDERED, HtmlPage
from tucuxi_scrapy.web.html.wall_signs import WallSigns
from tucuxi_scrapy.web.http.content import Content
from tucuxi_scrapy.web.http.headers import Validators

_is_sentence = re.compile(r"[.!?。]$").search
_numbers = re.compile(r"\d+").findall


class ContentLine(NamedTuple):
    text: str
    stable_text: str
    details: tuple[str, ...] = ()  # links' targets, images and forms' values
    is_code: bool = False

    @property
    def compared(self) -> tuple[str, ...]:
        return self.stable_text, *self.details


def content_lines(page: HtmlPage) -> list[ContentLine]:
    """Its title, paragraphs, rows and lines of code, less menus, advertisements, clocks and the like."""
    lines, pieces = [], content_pieces(page)
    ends = [place for place, piece in enumerate(pieces) if piece.kind is Kind.END_OF_MAIN]
    end_of_main = ends[-1] if ends else len(pieces)
    for stretch, follows_main in ((pieces[:end_of_main], False), (pieces[end_of_main:], True)):
        for is_break, run in groupby(stretch, lambda piece: piece.kind is Kind.BREAK):
            lines += [] if is_break else list(_lines_of(list(run), follows_main))
    return [ContentLine(page.title, page.title), *(line for line in lines if any(line.compared))]


def content_digest(page: HtmlPage) -> str:
    """It differs between two pages exactly if their `content_lines` have a difference to show."""
    return digest_of(json.dumps([line.compared for line in content_lines(page)]).encode())


def digest_of(data: bytes) -> str:
    return blake2b(data, digest_size=12).hexdigest()


def _lines_of(pieces: list[Piece], follows_main: bool) -> Iterator[ContentLine]:
    details = tuple(piece.text for piece in pieces if piece.kind is Kind.DETAIL)
    if code := "".join(piece.text for piece in pieces if piece.kind is Kind.CODE):
        for line in map(str.rstrip, code.replace("\xa0", " ").split("\n")):
            yield ContentLine(line, line, is_code=True)
        yield ContentLine("", "", details)
        return
    text = stable = _joined(pieces)
    if len(text) <= SHORT_LINE and not _is_sentence(text):
        # The words of a <time> with at most one number may be an age, in any language.
        ages = {
            place: after.text
            for place, (piece, after) in enumerate(pairwise(pieces))
            if after.kind is Kind.TIME and len(_numbers(piece.text)) <= 1
        }
        if ages and stable_text(text, follows_main=follows_main):
            stable = _joined([piece for place, piece in enumerate(pieces) if place not in ages])
            details += tuple(f"[{moment}]" for moment in ages.values())
    if not (stable := stable_text(stable, follows_main=follows_main)) and text:
        details = tuple(each for each in details if "/commit" not in each)  # that of the last edit
    yield ContentLine(text, stable, details)


def _joined(pieces: list[Piece]) -> str:
    words = "".join([piece.text for piece in pieces if piece.kind is Kind.TEXT]).split()
    return " ".join(words[1:] if words[:1] == ["|"] else words)  # a row's first cell


def validators_of(content: Content, signs: WallSigns | None) -> Validators:
    """A rendered page has none, as its markup may stay the same while its data changes.

    A mere message may be a wall, whose date would keep the real page away for good.
    """
    if RENDERED.encode() in content.body[:2000]:
        return Validators()
    validators = Validators.in_headers(content.headers)
    return validators._replace(last_modified=None) if signs and signs.is_thin else validators
