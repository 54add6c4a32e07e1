"""Writes WARC 1.1 records. warcio would respell the HTTP headers."""

import os
import re
import zlib
from base64 import b32encode
from collections.abc import Collection, Iterable, Iterator, Mapping
from datetime import UTC, datetime
from functools import partial
from hashlib import sha1
from itertools import chain
from typing import IO, Any, NamedTuple, Self
from uuid import uuid4

from isal import isal_zlib

from tucuxi_scrapy.version import __version__

Fields = dict[str, str]
Body = bytes | IO[bytes]
"""A file is read from its start, a block at a time."""

REQUEST, RESPONSE = "application/http;msgtype=request", "application/http;msgtype=response"
GZIP_BITS = 31
LEVEL = 1  # the crawl waits for the compression
BLOCK_BYTES = 2**20
SAMPLE_BYTES = 2**16
RECORD_END = b"\r\n\r\n"

_headers = re.compile(rb"^[ \t]*+([^:\n]*+):[^\n]*+\n(?:[ \t][^\n]*+\n)*+", re.MULTILINE)


class Description(NamedTuple):
    """Of the collection that an archive is."""

    title: str | None = None
    description: str | None = None
    operator: str | None = None

    @classmethod
    def of(cls, arguments: Mapping[str, Any]) -> Self:
        """As a crawl's arguments give it."""
        title, description, operator = (arguments.get(f"archive_{name}") for name in cls._fields)
        return cls(title, description, operator or arguments.get("contact"))

    def given(self) -> Fields:
        return {name: value for name, value in self._asdict().items() if value}


UNDESCRIBED = Description()


def size_of(body: Body) -> int:
    return len(body) if isinstance(body, bytes) else body.seek(0, os.SEEK_END)


def digest(*parts: Body) -> str:
    """SHA-1 in base 32, as the indexes of web archives have it."""
    hashed = sha1(usedforsecurity=False)
    for part in parts:
        for block in _blocks(part):
            hashed.update(block)
    return f"sha1:{b32encode(hashed.digest()).decode()}"


def new_fields(kind: str, date: datetime) -> Fields:
    return {
        "WARC-Type": kind,
        "WARC-Record-ID": f"<urn:uuid:{uuid4()}>",
        "WARC-Date": date.astimezone(UTC).isoformat().replace("+00:00", "Z"),
    }


def record(fields: Fields, *block: bytes, compressed: bool = True) -> bytes:
    whole = b"".join((_header(fields, *block), *block, RECORD_END))
    return isal_zlib.compress(whole, LEVEL, GZIP_BITS) if compressed else whole


def streamed_record(fields: Fields, head: bytes, body: IO[bytes]) -> Iterator[bytes]:
    """As `record`, in pieces."""
    packer = zlib.compressobj(LEVEL if _shrinks(body) else zlib.Z_NO_COMPRESSION, wbits=GZIP_BITS)
    yield packer.compress(_header(fields, head, body) + head)
    yield from map(packer.compress, chain(_blocks(body), [RECORD_END]))
    yield packer.flush()


def _header(fields: Fields, *block: Body) -> bytes:
    lines = "".join([f"{name}: {value}\r\n" for name, value in fields.items()])
    sums = f"WARC-Block-Digest: {digest(*block)}\r\nContent-Length: {sum(map(size_of, block))}\r\n"
    return f"WARC/1.1\r\n{lines}{sums}\r\n".encode()


def _blocks(body: Body) -> Iterable[bytes]:
    if isinstance(body, bytes):
        return (body,)
    body.seek(0)
    return iter(partial(body.read, BLOCK_BYTES), b"")


def _shrinks(body: IO[bytes]) -> bool:
    """Video does not, and trying would take ten times as long as copying it."""
    body.seek(size_of(body) // 2)
    sample = body.read(SAMPLE_BYTES)
    return len(zlib.compress(sample, LEVEL)) < 0.9 * len(sample)


def warcinfo(file_name: str, description: Description, *, compressed: bool = True) -> bytes:
    fields = new_fields("warcinfo", datetime.now(UTC))
    fields |= {"WARC-Filename": file_name, "Content-Type": "application/warc-fields"}
    about = {"software": f"Tucuxi {__version__}", "format": "WARC File Format 1.1"} | description.given()
    lines = "".join(f"{name}: {' '.join(value.split())}\r\n" for name, value in about.items())
    return record(fields, lines.encode(errors="replace"), compressed=compressed)


def header_names(head: bytes) -> set[bytes]:
    """In lower case."""
    return {name.strip().lower() for name in _headers.findall(head.partition(b"\n")[2])}


def without_headers(head: bytes, names: Collection[bytes]) -> bytes:
    """`names` are in lower case. Every other byte stays."""
    lowered = head.lower()
    if not any(name in lowered for name in names):
        return head
    first, end, rest = head.partition(b"\n")
    return first + end + _headers.sub(lambda line: b"" if line[1].strip().lower() in names else line[0], rest)
