"""The HTTP response in a WARC record."""

import re
from typing import NamedTuple

from tucuxi_scrapy.crawling.archive.reading import ForeignRecord
from tucuxi_scrapy.web.http.framing import is_chunked, status_line
from tucuxi_scrapy.web.http.media import has_media_name, is_media
from tucuxi_scrapy.web.http.mime import HTML_TYPES, declared_type

NOT_MODIFIED = 304

_status = re.compile(rb"HTTP/\d\.\d (\d{3})").match
_blank_line = re.compile(rb"\r?\n\r?\n")
_folds = re.compile(rb"\r?\n[ \t]+")
_chunk_size = re.compile(rb"(?:\r?\n)?([0-9a-fA-F]{1,16})[ \t]*(?:;[^\n]*)?\r?\n").match
_has_code_name = re.compile(r"[^?]*\.(?:css|m?js)(?:\?|\Z)", re.IGNORECASE).match


class ArchivedResponse(NamedTuple):
    status: int
    headers: dict[bytes, list[bytes]]  # by their names in lower case
    body: bytes

    @property
    def content_types(self) -> list[bytes]:
        return self.headers.get(b"content-type", [])

    def with_payload_of(self, original: "ArchivedResponse") -> "ArchivedResponse":
        """For a revisit. The original alone knows how its body is encoded."""
        if self.status == NOT_MODIFIED:
            return original
        headers = {name: values for name, values in self.headers.items() if name != b"content-encoding"}
        kept = (b"content-type", b"content-encoding")
        encoding = {name: original.headers[name] for name in kept if name in original.headers}
        return ArchivedResponse(self.status, encoding | headers, original.body)


def response_in(record: ForeignRecord) -> ArchivedResponse | None:
    """None if it holds none. A revisit without headers says no more than a 304 does."""
    kind, rest = record.fields.get("warc-type"), record.block
    if kind == "resource":
        return ArchivedResponse(
            200, {b"content-type": [record.fields.get("content-type", "").encode()]}, rest
        )
    if kind == "revisit" and not rest.strip():
        return ArchivedResponse(NOT_MODIFIED, {}, b"")
    status, lines = 0, list[bytes]()
    while status < 200:  # past interim responses
        head, rest, *_ = [*_blank_line.split(rest, 1), b""]
        first, *lines = _folds.sub(b" ", head).splitlines() or [b""]
        if not (found := _status(status_line(first))):
            return None
        status = int(found[1])
    headers: dict[bytes, list[bytes]] = {}
    for name, colon, value in (line.partition(b":") for line in lines):
        if colon:
            headers.setdefault(name.strip().lower(), []).append(value.strip())
    in_chunks = is_chunked(headers.pop(b"transfer-encoding", []))
    return ArchivedResponse(status, headers, _without_chunks(rest) if in_chunks else rest)


def may_be_page(url: str, response: ArchivedResponse) -> bool:
    """False for robots.txt and for what pages embed, and for their redirects and errors."""
    if url.split("/", 3)[3] == "robots.txt":
        return False
    kind = declared_type(*response.content_types).essence or ""
    if response.status < 300 and kind in HTML_TYPES:
        return True
    if response.status < 300 and (is_code(kind) or is_media(kind, url)):
        return False
    return not (has_media_name(url) or _has_code_name(url))


def is_code(media_type: str) -> bool:
    return media_type == "text/css" or media_type.endswith(("javascript", "ecmascript", "/wasm"))


def _without_chunks(body: bytes) -> bytes:
    """Some archives keep the header, but have taken the chunks apart already."""
    chunks, position = [], 0
    while (found := _chunk_size(body, position)) and (size := int(found[1], 16)):
        position = min(found.end() + size, len(body))
        chunks.append(body[found.end() : position])
    return b"".join(chunks) if chunks or found else body
