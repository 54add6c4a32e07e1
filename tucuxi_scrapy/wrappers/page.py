"""A page as wrappers see it: one line of well-formed markup, to be searched for landmarks."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cached_property
from html import unescape
from typing import NamedTuple
from urllib.parse import urljoin

from tucuxi_scrapy.web.html.declared import data_scripts
from tucuxi_scrapy.web.html.page import build_tree
from tucuxi_scrapy.web.urls.normalising import with_encoded_query
from tucuxi_scrapy.wrappers.images import image_spans

ADDRESS = re.compile(r' (href|src|data-src)="([^"]*)"')
ATTRIBUTE = re.compile(r' ([^ ="<>]+)="([^"]*)"')
_WORD = re.compile(r'[^ "]+')  # of any other attribute
_SEGMENT = re.compile(r'[^/?&=.#;"]+')  # of an address
TAG = re.compile(r"<(/?)([^ >]*)[^<>]*>")
PIECE = re.compile(r"<[^<>]*>|[^<> ](?:[^<>]*[^<> ])?")  # a tag, or the text between two
INLINE = "a abbr b bdi big cite code em font i mark nobr q s small span strong sub sup time tt u wbr"

VOID = re.compile(r"area|base|basefont|br|col|embed|frame|hr|img|input|link|meta|param|source|track|wbr")
_INLINE_TAG = re.compile(rf"</?(?:{INLINE.replace(' ', '|')})(?: [^<>]*)?>")
_COMMENT = re.compile(r"<!--.*?-->", re.DOTALL)
_NAMING = re.compile(r' (?:id|class|itemprop|property|name|data-[\w-]+)="[^"]{1,80}"')
_INVISIBLE_TAGS = ["script", "style", "iframe", "noembed", "noframes"]
_MAX_PATH_DEPTH = 64


class Span(NamedTuple):
    """A range of `PageMarkup.markup`."""

    start: int
    end: int

    def holds(self, other: "Span") -> bool:
        """Whether the other begins in it."""
        return self.start <= other.start < self.end


class Edit(NamedTuple):
    span: Span
    markup: str  # that takes its place


class TextNode(NamedTuple):
    text: str
    span: Span
    path: tuple[str, ...]  # the opening tags round it, outermost first


class PageMarkup:
    """A page that passed the size and nesting checks when it was fetched.

    All but `markup` and `scripts` is computed on first use.
    """

    def __init__(self, url: str, html: str, encoding: str | None = None) -> None:
        tree = build_tree(html)
        self.url, self._encoding = url, encoding
        self._found: dict[tuple[str, int, bool], int] = {}
        self.views: dict[object, PageMarkup] = {}
        self._edits: list[list[Edit]] = []  # in the rounds in which they were made
        self.scripts = data_scripts(tree)
        base = tree.head.css_first("base[href]") if tree.head else None
        self._base = _joined(url, base.attrs.get("href") or "") if base else url
        tree.strip_tags(_INVISIBLE_TAGS)
        self.markup = " ".join(_COMMENT.sub("", tree.html or "").replace("&nbsp;", " ").split())

    def edited(self, edits: Iterable[Edit]) -> "PageMarkup":
        """A copy, if there are any edits. One that lies inside another is left out."""
        parts, position, made = list[str](), 0, []
        for edit in sorted(edits, key=lambda edit: edit.span.start):
            if edit.span.start >= position:
                parts += self.markup[position : edit.span.start], edit.markup
                position = edit.span.end
                made.append(edit)
        if not made:
            return self
        page = PageMarkup(self.url, "", self._encoding)
        page.scripts, page._base, page._edits = self.scripts, self._base, [*self._edits, made]
        page.markup = "".join(parts) + self.markup[position:]
        return page

    def moved(self, span: Span) -> Span:
        """Where a span of the page that this is an edited copy of now stands."""
        for edits in self._edits:
            earlier = (edit for edit in edits if edit.span.end <= span.start)
            shift = sum(len(markup) - (end - start) for (start, end), markup in earlier)
            span = Span(span.start + shift, span.end + shift)
        return span

    def find(self, text: str, start: int, end: int, mirrored: bool = False) -> int:
        """Like `str.find`. Searches from the start of the page are cached, as many rules share an anchor."""
        markup = self.mirrored if mirrored else self.markup
        if start:
            return markup.find(text, start, end)
        if (key := (text, end, mirrored)) not in self._found:
            self._found[key] = markup.find(text, 0, end)
        return self._found[key]

    @cached_property
    def mirrored(self) -> str:
        """The markup reversed, which backward rules search."""
        return self.markup[::-1]

    @cached_property
    def nodes(self) -> list[TextNode]:
        """Every text with its place in the tree. Slow: for learning, not for each page crawled."""
        nodes = []
        path: tuple[str, ...] = ()
        for piece in PIECE.finditer(self.markup):
            if not (tag := TAG.match(piece[0])):
                nodes.append(TextNode(unescape(piece[0]), Span(*piece.span()), path))
            elif tag[1]:
                path = path[:-1]
            elif not VOID.fullmatch(tag[2]) and not tag[2].startswith("!"):
                path = (*path[1 - _MAX_PATH_DEPTH :], tag[0])
        return nodes

    @cached_property
    def addresses(self) -> list[tuple[str, Span]]:
        """The absolute address of every link and image."""
        spans = (span for attribute in ATTRIBUTE.finditer(self.markup) for span in _addresses_in(attribute))
        return [(self.value(span), span) for span in spans if self.is_in_tag(span)]

    def is_in_tag(self, span: Span) -> bool:
        return self.markup.rfind("<", 0, span.start) > self.markup.rfind(">", 0, span.start)

    def attribute_at(self, span: Span) -> re.Match[str]:
        """The name and the value of the attribute that the span is in."""
        attributes = ATTRIBUTE.finditer(self.markup, self.markup.rfind("<", 0, span.start))
        return next(attribute for attribute in attributes if attribute.end() > span.start)

    def is_whole_attribute(self, span: Span) -> bool:
        is_quoted = self.markup.endswith('="', 0, span.start) and self.markup.startswith('"', span.end)
        return is_quoted and self.is_in_tag(span)

    def is_whole_address(self, span: Span) -> bool:
        return self.is_in_tag(span) and span in _addresses_in(self.attribute_at(span))

    def segments(self, span: Span) -> list[Span]:
        """The parts of the attribute that the span is in, such as a product's number in an address."""
        attribute = self.attribute_at(span)
        part = _SEGMENT if ADDRESS.match(attribute[0]) else _WORD
        return [Span(*match.span()) for match in part.finditer(self.markup, *attribute.span(2))]

    def absolute(self, address: str) -> str:
        return _joined(self._base, with_encoded_query(address, self._encoding))

    def text(self, span: Span) -> str:
        """The span as a reader sees it."""
        text = self.markup[span.start : span.end]
        if "<" in text:
            text = " ".join(TAG.sub(" ", _INLINE_TAG.sub("", text)).split())
        return unescape(text).strip()

    def value(self, span: Span) -> str:
        """The span's text, made absolute if it is a whole address."""
        text = self.text(span)
        return self.absolute(text) if text and self.is_whole_address(span) else text

    def texts_before(self, position: int, max_distance: int = 1500) -> Iterator[str]:
        """The texts before a position, nearest first: a value's label is among the first."""
        if self.is_in_tag(Span(position, position)):
            position = self.markup.rfind("<", 0, position)
        start = self.markup.rfind("<", 0, max(position - max_distance, 1))
        pieces = PIECE.findall(self.markup, max(start, 0), position)
        return (unescape(piece) for piece in reversed(pieces) if piece[0] != "<")


def naming_attributes(tag: str) -> list[str]:
    """The attributes that say what an element is for, as they are written."""
    return [name.strip() for name in _NAMING.findall(tag)]


def _addresses_in(attribute: re.Match[str]) -> list[Span]:
    if ADDRESS.match(attribute[0]):
        return [Span(*attribute.span(2))]
    offset = attribute.start(2)
    return [Span(offset + start, offset + end) for start, end in image_spans(*attribute.groups())]


def _joined(base: str, address: str) -> str:
    with suppress(ValueError):
        return urljoin(base, address.strip())
    return address
