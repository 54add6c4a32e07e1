"""A page's content, without what differs from one fetch to the next."""

import re
from collections.abc import Iterator
from hashlib import blake2b
from itertools import groupby
from typing import NamedTuple

from tucuxi_scrapy.texts.code import code_block
from tucuxi_scrapy.texts.selection import content_of
from tucuxi_scrapy.texts.tree import Element, visible_tree
from tucuxi_scrapy.web.html.page import RENDERED, HtmlPage
from tucuxi_scrapy.web.http.content import Content
from tucuxi_scrapy.web.http.headers import Validators

VOLATILE_TEXT = re.compile(
    r"(?:\d{4}-\d\d-\d\d[T ])?\b\d\d?:\d\d:\d\d(?:[.,]\d+)?"  # a clock; opening hours have no seconds
    r"|\b\d+ (?:second|sec|minute|min|hour|day|week|month|year)s? ago\b"
    r"|\b1\d{9}(?:\d{3}|\.\d+)\b"  # seconds since 1970
    r"|\b(?:request|ray|session|trace|token)[ -]?(?:id)?:? [\w-]*\d[\w-]{7,}"
    r"|\b(?:generated|rendered|served|loaded|created) in [\d.,]+",
    re.IGNORECASE,
)


class ContentLine(NamedTuple):
    text: str
    is_code: bool = False


def content_lines(page: HtmlPage) -> list[ContentLine]:
    """Its title, paragraphs and lines of code, less menus, advertisements and the like."""
    return [ContentLine(page.title), *_lines_with_code(_content(page))]


def content_digest(page: HtmlPage) -> str:
    """Of its words, however its code is laid out."""
    lines = [page.title, *_lines(_content(page))]
    return digest_of("\n".join(VOLATILE_TEXT.sub("", line) for line in lines).encode(errors="replace"))


def digest_of(data: bytes) -> str:
    return blake2b(data, digest_size=12).hexdigest()


def _content(page: HtmlPage) -> Element:
    return content_of(visible_tree(page.tree), [], page.title)


def _lines_with_code(element: Element) -> Iterator[ContentLine]:
    if element.tag == "pre":
        for block in code_block(element, ""):
            lines = "".join(map(str, block.children)).split("\n")
            yield from (ContentLine(line.rstrip(), is_code=True) for line in lines if line.strip())
        return
    for has_code, children in groupby(element.children, _has_code):
        if has_code:
            for child in Element(element.tag, list(children)).elements():
                yield from _lines_with_code(child)
        else:
            yield from map(ContentLine, _lines(Element(element.tag, list(children))))


def _has_code(node: Element | str) -> bool:
    return not isinstance(node, str) and (node.tag == "pre" or any(map(_has_code, node.children)))


def _lines(element: Element) -> Iterator[str]:
    if element.tag != "tr" and all(
        not isinstance(child, str) and child.is_block for child in element.children
    ):
        for child in element.elements():
            yield from _lines(child)
    elif line := " ".join(element.text().split()):
        yield line


def validators_of(content: Content) -> Validators:
    """A rendered page has none, as its markup may stay the same while its data changes."""
    return (
        Validators() if RENDERED.encode() in content.body[:2000] else Validators.in_headers(content.headers)
    )
