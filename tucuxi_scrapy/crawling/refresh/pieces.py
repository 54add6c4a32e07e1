"""Reads all that a page shows, links' targets and forms' values too, and leaves out its template."""

import re
from collections.abc import Iterator, Mapping
from enum import Enum, auto
from hashlib import blake2b
from itertools import accumulate
from operator import sub
from typing import NamedTuple

from selectolax.lexbor import LexborNode

from tucuxi_scrapy.crawling.refresh.boilerplate import Amounts, Mark, MarkedPart, boilerplate_among, mark_of
from tucuxi_scrapy.crawling.refresh.volatile import (
    SHORT_LINE,
    has_price,
    is_edit_link,
    is_reading,
    stable_address,
)
from tucuxi_scrapy.web.html.layout import BLOCK_TAGS
from tucuxi_scrapy.web.html.page import MAX_LINK_CHARACTERS, HtmlPage, refresh_target
from tucuxi_scrapy.web.urls.normalising import normalise


class Kind(Enum):
    TEXT = auto()
    CODE = auto()
    DETAIL = auto()  # an address or a value, which is not among the words
    TIME = auto()  # the moment that the text before it, such as "5 minutes ago", stands for
    BREAK = auto()
    END_OF_MAIN = auto()


class Piece(NamedTuple):
    kind: Kind
    text: str = ""


class _Place(NamedTuple):
    in_main: bool = False
    in_content: bool = False
    in_link: bool = False
    in_code: bool = False
    in_heading: bool = False


class _Open(NamedTuple):
    node: LexborNode
    mark: Mark | None
    start: int
    before: Amounts
    outside: _Place


_UNREAD = frozenset({"script", "style", "template", "title", "noembed", "noframes", "rp"})
_LINES = (BLOCK_TAGS - {"td", "th"}) | {"option", "textarea", "text"}
_SOURCES = {"object": "data", "area": "href"} | dict.fromkeys(
    ("img", "iframe", "frame", "embed", "video", "audio", "source"), "src"
)
_CONTENT = frozenset({"article", "section", "pre", "blockquote", "figure"})
_is_download = re.compile(
    r"\.(?:pdf|zip|t?gz|xz|bz2|7z|exe|msi|dmg|deb|rpm|iso|csv|xlsx?|docx?|epub)(?:$|\?)"
).search
_is_token = re.compile(r"[!-~]{30,}").fullmatch
_BREAK = Piece(Kind.BREAK)


def content_pieces(page: HtmlPage) -> list[Piece]:
    reader = _Reader(page)
    unwanted = list(boilerplate_among(reader.parts, reader.amounts()))
    kept = _outside(unwanted, len(reader.pieces))
    if not any(reader.pieces[place].text.strip() for place in kept - reader.in_heading):
        # The page is a list of links, and calls it navigation.
        rest = [part for part in unwanted if not (part.mark is Mark.NAVIGATION and part.in_content)]
        kept = _outside(rest, len(reader.pieces))
    return [reader.pieces[place] for place in sorted(kept | reader.in_heading)]


def _outside(parts: list[MarkedPart], length: int) -> set[int]:
    steps = [0] * (length + 1)
    for part in parts:
        steps[part.pieces.start] += 1
        steps[part.pieces.stop] -= 1
    return {place for place, depth in enumerate(accumulate(steps[:-1])) if not depth}


class _Reader:
    def __init__(self, page: HtmlPage) -> None:
        self.pieces: list[Piece] = []
        self.parts: list[MarkedPart] = []
        self.in_heading: set[int] = set()  # the pieces of an <h1>, which count wherever it stands
        self._page = page
        self._has_main = page.tree.css_first("main, [role=main]") is not None
        self._counts = dict.fromkeys(Amounts._fields, 0)
        self._place = _Place()
        self._room = MAX_LINK_CHARACTERS  # a long <base> is repeated in every address
        self._read(page.tree.root)

    def amounts(self) -> Amounts:
        return Amounts(*self._counts.values())

    def _read(self, node: LexborNode | None) -> None:
        """Without recursion, as pages may nest thousands deep."""
        stack: list[_Open] = []
        while node is not None or stack:
            if node is None:
                self._close(opened := stack.pop())
                node = opened.node.next
            elif node.is_text_node:
                self._add_text(node.text_content or "")
                node = node.next
            elif not node.is_element_node or (node.tag in _UNREAD and "math/" not in node.attrs.sget("type")):
                node = node.next
            else:
                stack.append(self._open(node))
                node = node.first_child

    def _add_text(self, text: str) -> None:
        if self._place.in_heading:
            self.in_heading.add(len(self.pieces))
        self.pieces.append(Piece(Kind.CODE if self._place.in_code else Kind.TEXT, text))
        if (text := text.strip()) and (self._place.in_link or not _is_token(text)):
            self._counts["linked" if self._place.in_link else "prose"] += len(text)
            self._counts["prices"] += bool(has_price(text))
            self._counts["readings"] += len(text) < SHORT_LINE and bool(is_reading(text))

    def _open(self, node: LexborNode) -> _Open:
        tag, attributes, outside = node.tag or "", node.attributes, self._place
        if tag in _LINES or tag == "br":
            self.pieces.append(_BREAK)
        elif tag in ("td", "th") and not outside.in_code:
            self.pieces.append(Piece(Kind.TEXT, " | "))
        is_main = tag == "main" or attributes.get("role") == "main"
        is_link = tag == "a" and "href" in attributes
        mark = None
        if tag not in ("html", "body") and (
            not outside.in_code or "lineno" in (attributes.get("class") or "")
        ):
            mark = mark_of(tag, attributes, is_outside_main=self._has_main and not outside.in_main)
        opened = _Open(node, mark, len(self.pieces), self.amounts(), outside)
        self._counts["mains"] += is_main
        self._counts["links"] += is_link
        self._counts["headings"] += tag == "h1"
        self._counts["labels"] += tag in ("th", "dt")
        if is_main or is_link or tag in _CONTENT or tag == "h1":
            self._place = _Place(
                outside.in_main or is_main,
                outside.in_content or is_main or tag in _CONTENT,
                outside.in_link or is_link,
                outside.in_code or tag == "pre",
                outside.in_heading or tag == "h1",
            )
        return opened

    def _close(self, opened: _Open) -> None:
        node, mark, start, before, outside = opened
        tag, attributes = node.tag or "", node.attributes
        if tag == "a" and (reference := (attributes.get("href") or "").strip()):
            mark = self._close_link(reference, start) or mark
        elif tag == "time" and (moment := attributes.get("datetime")):
            self._close_time(moment, start)
        elif attributes:
            self.pieces += [Piece(Kind.DETAIL, each) for each in self._details(tag, attributes) if each]
        if mark:
            holds = Amounts(*map(sub, self._counts.values(), before))
            style = f"{outside.in_content} {tag} {attributes.get('class') or attributes.get('id')}"
            self.parts.append(
                MarkedPart(mark, style, range(start, len(self.pieces)), holds, outside.in_content)
            )
        if tag in _LINES:
            self.pieces.append(_BREAK)
        if self._place.in_main and not outside.in_main:
            self.pieces += [_BREAK, Piece(Kind.END_OF_MAIN)]
        self._place = outside

    def _words_from(self, start: int) -> str:
        """Of a short element."""
        return "".join(piece.text for piece in self.pieces[start : start + 20] if piece.kind is Kind.TEXT)

    def _close_link(self, reference: str, start: int) -> Mark | None:
        text = self._words_from(start).strip()
        if reference.startswith(("#", "javascript:")) and not reference.startswith(("#/", "#!")):
            return Mark.STAMP if text in ("¶", "#", "\u200b") else None  # a permalink
        target = self._address(reference)
        self.pieces.append(Piece(Kind.DETAIL, f"<{target}>"))
        self._counts["downloads"] += bool(_is_download(target))
        return Mark.STAMP if is_edit_link(text, target, self._page.url) else None

    def _close_time(self, moment: str, start: int) -> None:
        if len(self.pieces) == start + 1 and self.pieces[start].kind is Kind.TEXT:
            self.pieces.append(Piece(Kind.TIME, moment))

    def _details(self, tag: str, attributes: Mapping[str, str | None]) -> Iterator[str]:
        get = attributes.get
        if tag in _SOURCES and get("width") not in ("0", "1"):  # unlike a tracking pixel
            # An image that is loaded late has a placeholder for its source.
            source = get("data-src") or get("data-lazy-src") or get(_SOURCES[tag]) or get("srcset") or ""
            yield f"[{alt}]" if (alt := " ".join((get("alt") or "").split())) else ""
            yield f"<{self._address(source.strip().partition(', ')[0])}>" if source else ""
        elif tag in ("input", "option", "progress", "meter") and (get("type") or "").lower() != "hidden":
            yield f"[{stable_address(value)}]" if (value := get("value")) else ""
            yield from (f"[{state}]" for state in ("checked", "selected", "disabled") if state in attributes)
        elif tag == "meta" and (get("http-equiv") or "").lower() == "refresh":
            yield f"<{self._address(target)}>" if (target := refresh_target(get("content") or "")) else ""

    def _address(self, reference: str) -> str:
        if reference.startswith(("data:", "blob:")):
            data = reference.encode(errors="replace") if reference[0] == "d" else b""
            return reference[:5] + blake2b(data, digest_size=6).hexdigest()
        self._room -= len(self._page.base)
        address, mark, fragment = reference.partition("#")
        resolved = normalise(address, self._page.base) if self._room > 0 else None
        return stable_address((resolved or address) + mark + fragment)
