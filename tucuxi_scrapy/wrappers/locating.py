"""Finds where a marked value stands on its page."""

import re
import unicodedata
from bisect import bisect_right
from difflib import get_close_matches
from functools import lru_cache
from html import escape
from itertools import accumulate
from urllib.parse import unquote

from tucuxi_scrapy.wrappers.examples import PlacedText
from tucuxi_scrapy.wrappers.page import ADDRESS, ATTRIBUTE, PIECE, TAG, PageMarkup, Span

_MAX_COMPARED_TEXTS = 500  # when the nearest text is sought, as difflib is slow
_MAX_COMPARED_LENGTH = 200
_CHARACTER = re.compile(r"&\w+;|\S")
_PLAIN_QUOTES = str.maketrans("\u2018\u2019\u201c\u201d\u2013\u2014", "''\"\"--", "\xad\u200b")


def locate(page: PageMarkup, value: str) -> list[Span]:
    """Every occurrence of a value, as text, an address or part of one.

    White space is ignored. Letter case is ignored only if there is no exact match.
    """
    if not value.strip():
        return []
    texts = _text_index(page, False).find(value)
    if any(is_whole(page, span) for span in texts):
        return texts
    wanted = unquote(page.absolute(value))
    addresses = [span for address, span in page.addresses if unquote(address) == wanted]
    if addresses and (not texts or re.search(r"[/.?]", value)):
        return addresses
    containing = (span for _, span in page.addresses if value in page.markup[span.start : span.end])
    segments = [part for span in containing for part in page.segments(span) if page.text(part) == value]
    return (texts or _text_index(page, True).find(value)) + segments


def locate_in_attributes(page: PageMarkup, value: str) -> list[Span]:
    """As all or part of an attribute that is no address: a title, a date, or the "4" of a class "stars-4"."""
    wanted = re.escape(escape(" ".join(value.split()), quote=False).replace('"', "&quot;"))
    spans = (Span(*match.span()) for match in re.finditer(rf"(?<![^\W_]){wanted}(?![^\W_])", page.markup))
    return [span for span in spans if page.is_in_tag(span) and _is_in_attribute(page, span)]


def occurrences(page: PageMarkup, value: str) -> list[Span]:
    """The places that a mark's `occurrence` counts."""
    return sorted(locate(page, value)) or locate_in_attributes(page, value)


def places_meant(page: PageMarkup, mark: str) -> list[Span]:
    spans = occurrences(page, mark)
    return spans[mark.occurrence - 1 : mark.occurrence] if isinstance(mark, PlacedText) else spans


def loosely(text: str) -> str:
    """Without what a mark may spell otherwise than its page: spaces, letter case and the kind of quotes."""
    return "".join(map(_folded, text))


def _is_in_attribute(page: PageMarkup, span: Span) -> bool:
    tag = page.markup.rfind("<", 0, span.start), page.markup.find(">", span.end)
    return any(
        attribute.start(2) <= span.start and span.end <= attribute.end(2) and not ADDRESS.match(attribute[0])
        for attribute in ATTRIBUTE.finditer(page.markup, *tag)
    )


def is_whole(page: PageMarkup, span: Span) -> bool:
    """Whether the span has its element's text, or its attribute, to itself."""
    before, after = page.markup[max(span.start - 2, 0) : span.start], page.markup[span.end : span.end + 2]
    return page.is_whole_attribute(span) or (before.rstrip().endswith(">") and after.lstrip().startswith("<"))


def nearest_text(page: PageMarkup, value: str) -> str | None:
    """The text on the page that is most like the value, for an error message."""
    size = len(value.split())
    texts = {address for address, _ in page.addresses} if "/" in value else set()
    for node in page.nodes:
        words = node.text.split()
        texts.update(" ".join(words[start : start + size]) for start in range(max(len(words) - size, 0) + 1))
    shared = set(value.lower())
    likely = sorted(texts, key=lambda text: (len(shared ^ set(text.lower())), text))[:_MAX_COMPARED_TEXTS]
    choices = [text[:_MAX_COMPARED_LENGTH] for text in likely]
    return next(iter(get_close_matches(value[:_MAX_COMPARED_LENGTH], choices, n=1, cutoff=0)), None)


@lru_cache(maxsize=4096)
def _folded(character: str) -> str:
    return "".join(unicodedata.normalize("NFKD", character).translate(_PLAIN_QUOTES).lower().split())


class _TextIndex:
    """A page's text without tags or white space, with a map back to positions in the markup."""

    def __init__(self, page: PageMarkup, loose: bool) -> None:
        self.markup, self.loose = page.markup, loose
        self.pieces = [piece for piece in PIECE.finditer(page.markup) if piece[0][0] != "<"]
        texts = [self._without_spaces(piece[0]) for piece in self.pieces]
        self.starts = [0, *accumulate(map(len, texts))]
        self.text = "".join(texts)
        self._characters: dict[int, list[int]] = {}  # for a piece, where each of its characters begins

    def find(self, value: str) -> list[Span]:
        wanted = self._without_spaces(escape(value, quote=False))
        spans = []
        at = self.text.find(wanted) if wanted else -1
        while at >= 0:
            start, end = self._character(at).start, self._character(at + len(wanted) - 1).end
            if not (self._splits_word(start) or self._splits_word(end)):
                spans.append(self._balanced(start, end))
            at = self.text.find(wanted, at + 1)
        return spans

    def _without_spaces(self, text: str) -> str:
        return loosely(text) if self.loose else "".join(text.split())

    def _character(self, offset: int) -> Span:
        index = bisect_right(self.starts, offset) - 1
        if index not in self._characters:
            found = _CHARACTER.finditer(self.markup, *self.pieces[index].span())
            self._characters[index] = [each.start() for each in found for _ in self._without_spaces(each[0])]
        starts = self._characters[index]
        start = starts[min(offset - self.starts[index], len(starts) - 1)]
        return Span(*next(_CHARACTER.finditer(self.markup, start)).span())

    def _splits_word(self, position: int) -> bool:
        pair = self.markup[position - 1 : position + 1]
        return pair.isdigit() or (pair.isalpha() and pair.lower() != pair.upper() and pair.isascii())

    def _balanced(self, start: int, end: int) -> Span:
        """Widens a span that holds one tag of a pair to hold both, as in `<b>Ann</b> Lee`."""
        unclosed: list[str] = []
        for closing, name in TAG.findall(self.markup, start, end):
            if not closing:
                unclosed.append(name)
            elif name in unclosed:
                unclosed.remove(name)
            elif (tag := TAG.match(self.markup, self.markup.rfind("<", 0, start))) and (
                tag.groups() == ("", name) and not self.markup[tag.end() : start].strip()
            ):
                start = tag.start()
        for name in reversed(unclosed):
            if closer := re.compile(f" ?</{re.escape(name)}>").match(self.markup, end):
                end = closer.end()
        return Span(start, end)


_text_index = lru_cache(maxsize=4)(_TextIndex)
