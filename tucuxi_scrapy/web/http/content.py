"""A response as it is kept, and its text as a browser would parse it."""

import re
from html import escape
from typing import NamedTuple

from w3lib.encoding import to_unicode

from tucuxi_scrapy.web.http.mime import HTML, XHTML_TYPES, declared_type, media_type

_VOID = "area|base|basefont|br|col|embed|frame|hr|img|input|link|meta|param|source|track|wbr"
_differences = re.compile(
    rf"""<!--.*?(?:-->|\Z)
      | <(?P<raw>script|style)\b[^<>]*+(?<!/)>.*?(?:</(?P=raw)|\Z)
      | <!\[CDATA\[(?P<text>.*?)(?:\]\]>|\Z)
      | <(?!(?:{_VOID})[\s/])(?P<empty>[\w:-]++)(?:[^<>"']++|"[^<"]*+"|'[^<']*+')*+(?<=/)>""",
    re.DOTALL | re.VERBOSE | re.IGNORECASE,
).sub

_content_types = re.compile(rb"^Content-Type: ([^\r\n]*)", re.MULTILINE).findall


def as_html(xhtml: str) -> str:
    """In HTML, `<script/>` would swallow the rest of the page. Markup that is not well formed passes."""
    return _differences(_respelt, xhtml)


def _respelt(found: re.Match[str]) -> str:
    if name := found["empty"]:
        return f"{found[0][:-2]}></{name}>"
    return found[0] if found["text"] is None else escape(found["text"], quote=False)


class Content(NamedTuple):
    headers: bytes
    encoding: str | None  # None for what is not text
    body: bytes
    is_html: bool

    @property
    def media_type(self) -> str:
        kind = media_type(declared_type(*_content_types(self.headers)).essence, self.body)
        return HTML if self.is_html and kind not in XHTML_TYPES else kind

    @property
    def text(self) -> str:
        """That of an XHTML page is respelt as HTML."""
        text = to_unicode(self.body, self.encoding).removeprefix("\ufeff") if self.encoding else ""
        return as_html(text) if self.is_html and self.media_type in XHTML_TYPES else text
