"""A page's text as a reader sees it: paragraphs, the places of links in them, and which are menus."""

import re
from collections.abc import Iterable, Mapping
from itertools import accumulate

from selectolax.lexbor import LexborHTMLParser, LexborNode

from tucuxi_scrapy.web.html.blocks import Block, Region
from tucuxi_scrapy.web.html.menus import Box, signs_of_menu

MAX_NODES = 500_000  # elements and runs of text; the rest of a page is not read
CONTEXT = 100  # characters on either side of a link
_LONGEST_LINK = 1000

UNREAD_TAGS = frozenset(
    "script style template svg iframe noembed canvas audio video select datalist textarea button "  # noqa: SIM905
    "title rt rp -comment".split()
)
_REGIONS = dict.fromkeys(("h1", "h2", "h3", "h4", "h5", "h6"), Region.TITLE) | dict.fromkeys(
    ("li", "dt", "dd"), Region.LIST
)
BLOCK_TAGS = frozenset(_REGIONS).union(
    "address article aside blockquote caption center details dialog div dl fieldset figcaption figure "  # noqa: SIM905
    "footer form header hr legend main menu nav noscript ol p pre section summary table td th tr ul".split()
)
_hides = re.compile(r"(?<![\w-])(?:display\s*:\s*none|visibility\s*:\s*hidden)", re.IGNORECASE).search

_Signs = tuple[bool, bool] | None
_Counts = tuple[int, int, int, int, int]  # paragraphs, links, and linked, prose and all characters so far


class Layout:
    def __init__(self, tree: LexborHTMLParser) -> None:
        self._pieces: list[str] = []  # all the text, in order
        self._length = 0
        self._linked = 0  # characters inside links, and outside them
        self._prose = 0
        self.paragraphs: list[Block] = []  # with those of menus
        self.spans: dict[int, range] = {}  # the paragraphs of each block element and link, by its node
        self._flushed = 0  # pieces that are in a paragraph already
        self._boxes: list[Box] = []
        self._links: dict[int, tuple[int, int, int, str]] = {}  # node: start, end, paragraph, images' text
        self._images: list[str] = []
        self._around_main = with_ancestors(tree.css("main, [role=main]"))
        self._around_heading = with_ancestors(tree.tags("h1"))
        if tree.body:
            self._read(tree.body)
        self._text = "".join(self._pieces)
        self._in_menu = self._within(self._boxes)

    def blocks(self) -> list[Block]:
        paragraphs = zip(self.paragraphs, self._in_menu, strict=False)
        return [block for block, in_menu in paragraphs if block.text and not in_menu]

    def in_navigation(self) -> list[bool]:
        """For each paragraph, whether it is in a menu that the markup calls one, unlike a mere list."""
        return self._within(box for box in self._boxes if box.declared or box.named)

    def link_text(self, link: LexborNode) -> str:
        start, end, _, _ = self._links[link.mem_id]
        return self._text[start : min(end, start + _LONGEST_LINK)].strip()

    def around(self, link: LexborNode) -> tuple[str, str, bool]:
        """A link's text, the text on either side of it, and whether it is in a menu or hidden."""
        if link.mem_id not in self._links:
            hidden = link.tag == "a"
            return (link.text() if hidden else ""), "", hidden
        start, end, paragraph, images = self._links[link.mem_id]
        before = self._text[max(start - CONTEXT, 0) : start]
        after = self._text[end : end + CONTEXT]
        if start > CONTEXT:  # drop the words that were cut
            before = before.split(" ", 1)[-1]
        if end + CONTEXT < len(self._text):
            after = after.rsplit(" ", 1)[0]
        context = " ".join(f"{before} {after}".split())
        return f"{self.link_text(link)} {images}", context, self._in_menu[paragraph]

    def _read(self, body: LexborNode) -> None:
        """Walks the tree without recursion, as pages may nest thousands deep."""
        region, in_link, in_article = Region.BODY, False, False
        stack: list[tuple[LexborNode, str, _Signs, _Counts, Region, bool, bool]] = []
        node = body.first_child
        for _ in range(MAX_NODES):
            while node is None and stack:
                node, tag, signs, start, region_outside, in_link, in_article = stack.pop()
                self._close(node, tag, signs, start, region)
                node, region = node.next, region_outside
            if node is None:
                break
            tag = node.tag or ""
            if tag == "-text":
                self._add_text(node.text_content or "", in_link)
            elif tag == "br":
                self._add_text(" ", in_link)
            elif tag not in UNREAD_TAGS and self._is_shown(node, attributes := node.attributes):
                if tag == "img" and in_link:
                    self._images += [text for name in ("alt", "title") if (text := attributes.get(name))]
                signs = None
                if tag in BLOCK_TAGS:
                    self._end_paragraph(region)
                    signs = signs_of_menu(tag, attributes, in_article)
                start = len(self.paragraphs), len(self._links), self._linked, self._prose, self._length
                stack.append((node, tag, signs, start, region, in_link, in_article))
                region = _REGIONS.get(tag, region)
                in_link = in_link or (tag == "a" and "href" in attributes)
                in_article = in_article or tag in ("article", "main", "section")
                node = node.first_child
                continue
            node = node.next
        self._end_paragraph(region)

    def _is_shown(self, node: LexborNode, attributes: dict[str, str | None]) -> bool:
        # Scripts reveal a wrapper of the main content.
        return (
            not is_hidden(attributes)
            or node.mem_id in self._around_main
            or (node.mem_id in self._around_heading and node.tag != "h1")
        )

    def _add_text(self, text: str, in_link: bool) -> None:
        if words := text.strip():
            if in_link:
                self._linked += len(words)
            else:
                self._prose += len(words)
            if "\n" in text:  # indentation must not use up a link's context
                text = " " * text[0].isspace() + " ".join(words.split()) + " " * text[-1].isspace()
        elif text and self._pieces and self._pieces[-1] != " ":
            text = " "
        else:
            return
        self._pieces.append(text)
        self._length += len(text)

    def _end_paragraph(self, region: Region) -> None:
        if self._flushed < len(self._pieces):
            text = " ".join("".join(self._pieces[self._flushed :]).split())
            self.paragraphs.append(Block(region, text))
            self._add_text(" ", False)
            self._flushed = len(self._pieces)

    def _close(self, node: LexborNode, tag: str, signs: _Signs, start: _Counts, region: Region) -> None:
        paragraph, links, linked, prose, offset = start
        if tag == "a":
            if linked == self._linked:  # an image still needs a paragraph to stand in
                self._pieces.append("")
            self._links[node.mem_id] = offset, self._length, paragraph, " ".join(dict.fromkeys(self._images))
            self._images.clear()
            self.spans[node.mem_id] = range(paragraph, max(len(self.paragraphs), paragraph + 1))
        elif tag in BLOCK_TAGS:
            self._end_paragraph(region)
            self.spans[node.mem_id] = range(paragraph, len(self.paragraphs))
            if signs and node.mem_id not in self._around_main:
                has_heading = node.mem_id in self._around_heading
                contents = len(self._links) - links, self._linked - linked, self._prose - prose
                self._boxes.append(Box(paragraph, len(self.paragraphs), tag, *signs, has_heading, *contents))

    def _within(self, boxes: Iterable[Box]) -> list[bool]:
        changes = [0] * (len(self.paragraphs) + 1)
        for box in boxes:
            if box.is_menu(self._prose):
                changes[box.start] += 1
                changes[box.stop] -= 1
        return [depth > 0 for depth in accumulate(changes)]


def is_hidden(attributes: Mapping[str, str | None]) -> bool:
    hidden = "hidden" in attributes or ("style" in attributes and _hides(attributes["style"] or ""))
    return bool(hidden) and not (attributes.get("id") or "").startswith("S:")  # what React streams


def with_ancestors(nodes: list[LexborNode]) -> set[int]:
    found: set[int] = set()
    node: LexborNode | None
    for node in nodes:
        while node is not None and node.mem_id not in found:
            found.add(node.mem_id)
            node = node.parent
    return found
