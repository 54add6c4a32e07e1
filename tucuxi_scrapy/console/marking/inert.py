"""A crawled page, written anew so that it can run nothing, fetch nothing and lead nowhere.

Only known tags are written, and none of the page's attributes. What is shown is what a wrapper sees.
"""

import re
from collections.abc import Iterable
from html import escape, unescape
from itertools import groupby

from tucuxi_scrapy.wrappers.locating import places_meant
from tucuxi_scrapy.wrappers.page import ATTRIBUTE, INLINE, PIECE, TAG, PageMarkup
from tucuxi_scrapy.wrappers.views import placeholders

POLICY = (
    "default-src 'none'; style-src 'self'; form-action 'none'; base-uri 'none'; frame-ancestors 'self'; "
    "sandbox allow-same-origin"
)
_KEPT = re.compile(
    "h[1-6]|p|pre|blockquote|br|hr|[uod]l|li|d[td]|table|caption|thead|tbody|tfoot|t[rhd]|del|ins|"
    + INLINE.replace(" ", "|").replace("mark|", "")
)
_BLOCKS = re.compile("div|title|main|nav|header|footer|section|article|aside|address|figure|figcaption|form")
_ALT = re.compile(r' alt="([^"]+)"')


def inert(page: PageMarkup, values: Iterable[str]) -> str:
    """The page's body, with each place of the values highlighted."""
    is_marked = bytearray(len(page.markup))
    for start, end in (span for value in values for span in places_meant(page, value)):
        is_marked[start:end] = b"\1" * (end - start)
    loaded = {page.markup.rfind("<", 0, span.start): address for span, address in placeholders(page.markup)}
    parts, position = [], 0
    for piece in PIECE.finditer(page.markup):
        parts.append(" " * (piece.start() > position))
        position = piece.start()
        if tag := TAG.match(page.markup, *piece.span()):
            parts.append(_tag(page, tag, any(is_marked[position : piece.end()]), loaded.get(position)))
            position = piece.end()
            continue
        for marked, run in groupby(is_marked[position : piece.end()]):
            start, position = position, position + len(list(run))
            text = escape(unescape(page.markup[start:position]))
            parts.append(f"<mark>{text}</mark>" if marked else text)
    return "<!doctype html><link rel=stylesheet href=static/inert.css><body>" + "".join(parts)


def _address(page: PageMarkup, name: str, tag: str, loaded: str | None) -> str:
    address = loaded or dict(ATTRIBUTE.findall(tag)).get({"a": "href", "img": "src"}.get(name))
    return page.absolute(unescape(address)) if address else ""


def _tag(page: PageMarkup, tag: re.Match[str], is_marked: bool, loaded: str | None) -> str:
    closing, name = tag.groups()
    address = _address(page, name, tag[0], loaded)
    notes = " class=marked" if is_marked and address else ""
    notes += "" if closing else f' data-at="{tag.start()}"'
    notes += f' data-address="{escape(address)}"' if address else ""
    if name == "img":
        alt = _ALT.search(tag[0])
        return f'<span data-image="{escape(unescape(alt[1])) if alt else "Image"}"{notes}></span>'
    if _KEPT.fullmatch(name):
        return f"<{closing}{name}{notes}>"
    return f"<{closing}div{notes}>" if _BLOCKS.fullmatch(name) else " "
