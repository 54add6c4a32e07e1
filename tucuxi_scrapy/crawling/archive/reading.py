"""Reads the records of any WARC file, and goes on after damage. warcio's iterator would stop there."""

import io
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, BinaryIO, NamedTuple

from tucuxi_scrapy.web.http.framing import GZIP

WARC = b"WARC/"
READ_BYTES = 2**14
START_BYTES = 2**16  # of a block, which hold its HTTP headers

_record_start = re.compile(rb"\x1f\x8b\x08|WARC/[01]\.\d+\r?\n").search


class UnreadableRecordError(Exception):
    """There is no whole record at this place."""


class GzippedWholeError(UnreadableRecordError):
    """Several records were compressed as one, so none can be found by its offset."""


class ForeignRecord(NamedTuple):
    fields: dict[str, str]  # by their names in lower case
    block: bytes  # or its start
    length: int  # of the whole block
    end: int  # in the file


class _GzipMember(io.RawIOBase):
    """It leaves the file at its own end."""

    def __init__(self, file: BinaryIO) -> None:
        self._file, self._unpacker = file, zlib.decompressobj(zlib.MAX_WBITS | 16)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        unpacker, plain = self._unpacker, b""
        while not plain and not unpacker.eof:
            packed = unpacker.unconsumed_tail or self._file.read(READ_BYTES)
            plain = unpacker.decompress(packed, len(buffer))
            if unpacker.eof:
                self._file.seek(-len(unpacker.unused_data), io.SEEK_CUR)
            elif not (packed or plain):
                raise EOFError
        buffer[: len(plain)] = plain
        return len(plain)


def read_record(file: io.BufferedReader, offset: int, most_bytes: int = START_BYTES) -> ForeignRecord:
    """Checks all of the record, and keeps `most_bytes` of its block."""
    from warcio.recordloader import ArcWarcRecordLoader

    file.seek(offset)
    is_packed = file.read(len(GZIP)) == GZIP
    file.seek(offset)
    stream = io.BufferedReader(_GzipMember(file), READ_BYTES) if is_packed else file
    with _as_unreadable():
        if not (first_line := stream.readline(20)).startswith(WARC):
            raise UnreadableRecordError
        record = ArcWarcRecordLoader().parse_record_stream(stream, first_line, "warc", no_record_parse=True)
        if record.length is None:
            raise UnreadableRecordError
        block = record.raw_stream.read(most_bytes)
        left = record.length - len(block)
        while left and (skipped := record.raw_stream.read(START_BYTES)):
            left -= len(skipped)
        blank_lines = _skip_blank_lines(stream)
        following = stream.read(len(WARC)) if is_packed else stream.peek(1)[:1]
    if is_packed and following == WARC:
        raise GzippedWholeError
    if left or (following and (is_packed or not blank_lines)):
        raise UnreadableRecordError
    fields = {name.lower(): value for name, value in record.rec_headers.headers}
    return ForeignRecord(fields, block, record.length, file.tell())


def scan(file: io.BufferedReader, offset: int, end: int) -> Iterator[tuple[int, ForeignRecord | None]]:
    """Each record with its offset, and None for each stretch that is damaged."""
    is_damaged = False
    while offset < end:
        try:
            record = read_record(file, offset)
        except UnreadableRecordError:
            if not is_damaged:
                yield offset, None
            offset, is_damaged = _next_start(file, offset + 1, end), True
        else:
            yield offset, record
            offset, is_damaged = record.end, False


@contextmanager
def _as_unreadable() -> Iterator[None]:
    from warcio.exceptions import ArchiveLoadFailed

    try:
        yield
    except (ArchiveLoadFailed, EOFError, zlib.error):
        raise UnreadableRecordError from None


def _skip_blank_lines(stream: "io.BufferedReader[Any]") -> int:
    count = 0
    while stream.peek(1)[:1] in (b"\r", b"\n"):
        count += len(stream.read(1))
    return count


def _next_start(file: BinaryIO, offset: int, end: int) -> int:
    overlap = 16  # for a start that lies across two reads
    while offset < end:
        file.seek(offset)
        if found := _record_start(file.read(START_BYTES + overlap)):
            return offset + found.start()
        offset += START_BYTES
    return end
