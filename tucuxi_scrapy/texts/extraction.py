"""Finds the main text of a page, on trafilatura."""

import logging
import warnings
from collections.abc import Iterator
from typing import Any

from tucuxi_scrapy.texts.completion import completed, is_prose
from tucuxi_scrapy.texts.model import Kind, Paragraph
from tucuxi_scrapy.web.html import build_tree, parse_html

_KINDS: dict[str, Kind] = {"p": "text", "head": "heading", "item": "item", "row": "row", "quote": "quote"}
_CONTAINERS = frozenset({"body", "div", "list", "table"})


def main_text(url: str, html: str) -> list[Paragraph]:
    with warnings.catch_warnings(action="ignore"):  # about its downloader, which is not used
        from trafilatura import bare_extraction

    logging.getLogger("trafilatura").setLevel(logging.CRITICAL)  # it warns of every page with no text
    # HTML may leave this tag out, but trafilatura then takes it for something else.
    whole = html if "<body" in html.lower() else build_tree(html).html or ""
    document: Any = bare_extraction(whole, url=url, include_comments=False, include_links=True)
    found = list(_paragraphs(document.body)) if document else []
    if is_prose(found):
        return found
    page = parse_html(url, html)
    link_texts = {anchor.text for anchor in page.anchors().values()}
    blocks = page.blocks()[bool(page.title) :]
    return completed(
        found, [Paragraph.of(block)._replace(linked=float(block.text in link_texts)) for block in blocks]
    )


def _paragraphs(element: Any, outer: Kind = "text") -> Iterator[Paragraph]:
    """Walks trafilatura's tree, in which text may stand beside blocks as well as in them."""
    kind = _KINDS.get(element.tag, outer)
    kind = outer if kind == "text" else kind
    level = _heading_level(element) if kind == "heading" else 0
    pieces, linked = [element.text or ""], 0

    def flush() -> Iterator[Paragraph]:
        lines = (" ".join(line.split()) for line in "".join(pieces).split("\0"))
        if text := "\n".join(filter(None, lines)).strip("| "):
            yield Paragraph(text, kind, level, round(min(linked / len(text), 1), 2))
        pieces.clear()

    for child in element:
        inner = "".join(child.itertext())
        if child.tag == "code" and ("\n" in inner.strip() or element.tag == "body"):
            yield from flush()
            yield from [Paragraph(inner.strip("\n"), "code")] if inner.strip() else []
        elif child.tag == "cell":
            pieces.append(" ".join(part.text for part in _paragraphs(child)) + " | ")
            linked += _linked_characters(child)
        elif child.tag in _KINDS or child.tag in _CONTAINERS:
            yield from flush()
            linked = 0
            yield from _paragraphs(child, kind)
        else:
            pieces.append("\0" if child.tag == "lb" else inner)
            linked += _linked_characters(child)
        pieces.append(child.tail or "")
    yield from flush()


def _heading_level(element: Any) -> int:
    tag = element.get("rend", "")
    return int(tag[1]) if tag[1:].isdigit() else 0


def _linked_characters(element: Any) -> int:
    return sum(len("".join(link.itertext())) for link in element.iter("ref"))
