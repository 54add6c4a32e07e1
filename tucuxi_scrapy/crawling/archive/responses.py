"""The HTTP response in a WARC record."""

import re
from typing import NamedTuple

from tucuxi_scrapy.crawling.archive.reading import WarcRecord
from tucuxi_scrapy.web.http.framing import is_chunked, status_line
from tucuxi_scrapy.web.http.media import has_media_name, is_media
from tucuxi_scrapy.web.http.mime import HTML_TYPES, declared_type

NOT_MODIFIED = 304

_status = re.compile(rb"HTTP/\d\.\d (\d{3})").match
_blank_line = re.compile(rb"\r?\n\r?\n")
_folds = re.compile(rb"\r?\n[ \t]+")
_chunk_size = re.compile(rb"(?:\A|\r?\n)([0-9a-fA-F]{1,16})[ \t]*(?:;[^\n]*)?\r?\n").match
_is_cut_chunk_size = re.compile(rb"\r?\n?[0-9a-fA-F]{0,16}\r?").fullmatch
_are_trailers = re.compile(rb"(?:[\w-]+:[^\n]*\n?)*+\s*").fullmatch
_has_code_name = re.compile(r"[^?]*\.(?:css|m?js)(?:\.map)?(?:\?|\Z)", re.IGNORECASE).match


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


def response_in(record: WarcRecord) -> ArchivedResponse | None:
    """None if it holds none. A revisit without headers has its original's, as a 304 has."""
    kind, rest = record.fields.get("warc-type"), record.block
    media_type = record.fields.get("content-type", "")
    # An ARC file may hold a body alone, as HTTP/0.9 sent it.
    is_bare = kind == "response" and media_type in HTML_TYPES and not _status(status_line(rest[:100]))
    if kind == "resource" or is_bare:
        return ArchivedResponse(200, {b"content-type": [media_type.encode()]}, rest)
    if kind == "revisit" and not rest.strip():
        return ArchivedResponse(NOT_MODIFIED, {}, b"")
    status = 0
    while status < 200:  # past interim responses
        first, headers, rest = split_message(rest)
        if not (found := _status(status_line(first))):
            return None
        status = int(found[1])
    if is_chunked(headers.pop(b"transfer-encoding", [])):
        rest = _without_chunks(rest, is_cut="warc-truncated" in record.fields)
    return ArchivedResponse(status, headers, rest)


def split_message(block: bytes) -> tuple[bytes, dict[bytes, list[bytes]], bytes]:
    """An HTTP message's first line, its headers by their names in lower case, and the rest."""
    head, rest, *_ = [*_blank_line.split(block, 1), b""]
    first, *lines = _folds.sub(b" ", head).splitlines() or [b""]
    headers: dict[bytes, list[bytes]] = {}
    for name, colon, value in (line.partition(b":") for line in lines):
        if colon:
            headers.setdefault(name.strip().lower(), []).append(value.strip())
    return first, headers, rest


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


def is_data(response: ArchivedResponse) -> bool:
    return (declared_type(*response.content_types).essence or "").endswith("json")


def _without_chunks(body: bytes, is_cut: bool) -> bytes:
    """Some archives keep the header, but have taken the chunks apart already.

    Such a body may begin like a chunk, so it is left as it is unless it is in chunks to its end.
    """
    chunks, position = list[bytes](), 0
    while found := _chunk_size(body, position):
        if not (size := int(found[1], 16)):
            return b"".join(chunks) if _are_trailers(body, found.end()) else body
        position = found.end() + size
        chunks.append(body[found.end() : position])
        # The last chunk is missing. The framing is believed if the record says so, or a size was right.
        is_proven = found[0].endswith(b"\r\n") and (len(chunks) > 1 or position <= len(body))
        if (is_cut or is_proven) and _is_cut_chunk_size(body, min(position, len(body))):
            return b"".join(chunks)
    return body
