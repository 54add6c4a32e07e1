"""A reply as it is kept."""

import re
from typing import NamedTuple

from w3lib.encoding import to_unicode

from tucuxi_scrapy.web.mime import HTML, XHTML_TYPES, declared_type, media_type
from tucuxi_scrapy.web.xhtml import as_html

_content_types = re.compile(rb"^Content-Type: ([^\r\n]*)", re.MULTILINE).findall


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
