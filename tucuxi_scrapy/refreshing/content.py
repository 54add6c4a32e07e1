"""A page's content, without what differs from one fetch to the next."""

import re
from collections.abc import Iterator
from hashlib import blake2b

from tucuxi_scrapy.texts.selection import content_of
from tucuxi_scrapy.texts.tree import Element, visible_tree
from tucuxi_scrapy.web.content import Content
from tucuxi_scrapy.web.html import RENDERED, HtmlPage
from tucuxi_scrapy.web.validators import Validators

_PASSING = re.compile(
    r"(?:\d{4}-\d\d-\d\d[T ])?\b\d\d?:\d\d:\d\d(?:[.,]\d+)?"  # a clock; opening hours have no seconds
    r"|\b\d+ (?:second|sec|minute|min|hour|day|week|month|year)s? ago\b"
    r"|\b1\d{9}(?:\d{3}|\.\d+)\b"  # seconds since 1970
    r"|\b(?:request|ray|session|trace|token)[ -]?(?:id)?:? [\w-]*\d[\w-]{7,}"
    r"|\b(?:generated|rendered|served|loaded|created) in [\d.,]+",
    re.IGNORECASE,
)


def content_lines(page: HtmlPage) -> list[str]:
    """Its title and its paragraphs, less menus, advertisements and the like."""
    return [page.title, *_lines(content_of(visible_tree(page.tree), [], page.title))]


def content_digest(page: HtmlPage) -> str:
    return digest_of(
        "\n".join(_PASSING.sub("", line) for line in content_lines(page)).encode(errors="replace")
    )


def digest_of(data: bytes) -> str:
    return blake2b(data, digest_size=12).hexdigest()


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
