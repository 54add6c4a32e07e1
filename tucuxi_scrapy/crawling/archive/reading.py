"""Reads the records of any WARC or ARC file, and goes on after damage. warcio's iterator would stop there."""

import io
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from enum import Enum, auto
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

from tucuxi_scrapy.crawling.archive.unpacking import (
    READ_BYTES,
    UNPACKING_ERRORS,
    ZSTD,
    Dictionary,
    member_at,
)
from tucuxi_scrapy.web.http.framing import GZIP
from tucuxi_scrapy.web.urls.normalising import normalise

WARC, ARC = b"WARC/", b"filedesc:"
START_BYTES = 2**16  # of a block, which hold its HTTP headers
INDEXED_BYTES = 2**21  # of a block in a job's own files, where a request's body is part of its key
LINE_BYTES = 2**14
MOST_HEADER_BYTES = 2**18  # of a record's own fields

# A URL, an address, a date, a media type, five more fields in version 2, and the length.
_ARC_LINE = rb"([a-z]{2,10}:[^\n]{1,8000}?) [\w.:-]{1,45} (\d{8,18}) ([^\s;]*)[^\n]{0,500} (\d{1,18})\r?\n"
_arc_line = re.compile(_ARC_LINE).fullmatch
_record_start = re.compile(
    rb"\x1f\x8b\x08|%b|WARC/[01]\.\d+\r?\n|(?<=\n)%b" % (re.escape(ZSTD), _ARC_LINE)
).search


class UnreadableRecordError(Exception):
    """There is no whole record at this place."""


class CutShortError(UnreadableRecordError):
    """The file ends within this compressed record."""


class PackedWholeError(UnreadableRecordError):
    """Several records were compressed as one, so none can be found by its offset."""


class Gap(Enum):
    """What a scan gives in place of a record."""

    DAMAGE = auto()  # a stretch without a whole record begins here
    PAUSE = auto()  # the record here is long, and is still being checked


class WarcRecord(NamedTuple):
    fields: dict[str, str]  # WARC's, by their names in lower case
    block: bytes  # or its start
    length: int  # of the whole block
    offset: int  # in the file
    end: int

    @property
    def ids(self) -> tuple[str | None, str | None]:
        """Its own, and that of the other record of its exchange."""
        return self.fields.get("warc-record-id"), self.fields.get("warc-concurrent-to")

    def url(self, name: str = "warc-target-uri") -> str | None:
        """None for `dns:`, `urn:` and the like. wget puts a URL in angle brackets."""
        return normalise(self.fields.get(name, "").removeprefix("<").removesuffix(">"))

    def date(self, name: str = "warc-date") -> str:
        """In UTC, to the microsecond. A year or a month stands for its first day."""
        text = self.fields.get(name, "").upper()
        if len(text) == len("YYYYMMDDhhmmss") and text.isdigit():  # as in ARC files and indexes
            text = f"{text[:8]}T{text[8:]}"
        try:
            date = datetime.fromisoformat(text + "0000-01-01"[len(text) :] if len(text) in (4, 7) else text)
            return date.replace(tzinfo=date.tzinfo or UTC).astimezone(UTC).isoformat(timespec="microseconds")
        except (ValueError, OverflowError):
            raise UnreadableRecordError from None


def read_record(
    file: io.BufferedReader, offset: int, most_bytes: int = START_BYTES, dictionary: Dictionary = None
) -> WarcRecord:
    """Checks all of the record, and keeps `most_bytes` of its block."""
    steps = _read_in_steps(file, offset, most_bytes, dictionary)
    while True:
        if record := next(steps):
            return record


def _read_in_steps(
    file: io.BufferedReader, offset: int, most_bytes: int, dictionary: Dictionary
) -> Iterator[WarcRecord | None]:
    """None for each pause, and at last the record. A few compressed bytes may stand for gigabytes."""
    with _as_unreadable():
        if member := member_at(file, offset, dictionary):
            member.goes_on = True
        stream = io.BufferedReader(member, READ_BYTES) if member else file
        first_line = stream.readline(LINE_BYTES)
        fields = _warc_fields(stream, first_line) if first_line.startswith(WARC) else _arc_fields(first_line)
        if not re.fullmatch(r"[0-9]{1,18}", fields.get("content-length", "")):
            raise UnreadableRecordError
        length = int(fields["content-length"])
        block = stream.read(min(length, most_bytes))
        left = length - len(block)
        while left and (skipped := stream.read(min(left, START_BYTES))):
            left -= len(skipped)
            yield None
        if member:
            member.goes_on = False
        # Writers differ on whether the length of an ARC file's own header counts its blank line.
        is_closed = _skip_blank_lines(stream) or first_line.startswith(ARC)
        following = stream.readline(LINE_BYTES) if member else stream.peek(1)[:1]
    if member and (following.startswith(WARC) or _arc_line(following)):
        raise PackedWholeError
    if left or (following and (member or not is_closed)):
        raise UnreadableRecordError
    yield WarcRecord(fields, block, length, offset, file.tell())


def read_records(path: Path, offset: int = 0) -> Iterator[WarcRecord]:
    """Those of a job's own file from `offset` on. A half-written last one is left out, but damage raises."""
    with path.open("rb") as file, suppress(CutShortError):
        while offset + len(GZIP) <= path.stat().st_size:
            yield (record := read_record(file, offset, INDEXED_BYTES))
            offset = record.end


def scan(
    file: io.BufferedReader, offset: int, end: int, dictionary: Dictionary = None
) -> Iterator[tuple[int, WarcRecord | Gap]]:
    """Each record with its offset. Nothing else may move the file meanwhile."""
    is_damaged = False
    while offset < end:
        try:
            steps = _read_in_steps(file, offset, START_BYTES, dictionary)
            while not (record := next(steps)):
                yield offset, Gap.PAUSE
        except UnreadableRecordError:
            if not is_damaged:
                yield offset, Gap.DAMAGE
            offset, is_damaged = _next_start(file, offset + 1, end), True
        else:
            yield offset, record
            offset, is_damaged = record.end, False


def _warc_fields(stream: "io.BufferedReader[Any]", first_line: bytes) -> dict[str, str]:
    from warcio.recordloader import ArcWarcRecordLoader

    header = io.BytesIO()  # as warcio would read it to any length
    while (line := stream.readline(MOST_HEADER_BYTES)).strip():
        header.write(line)
        if header.tell() >= MOST_HEADER_BYTES:
            raise UnreadableRecordError
    header.seek(0)
    record = ArcWarcRecordLoader().parse_record_stream(header, first_line, "warc", no_record_parse=True)
    return {name.lower(): value for name, value in record.rec_headers.headers}


def _arc_fields(line: bytes) -> dict[str, str]:
    """warcio knows only version 1, and takes almost any line for a record's."""
    if not (found := _arc_line(line)):
        raise UnreadableRecordError
    url, date, media_type, length = (part.decode(errors="replace") for part in found.groups())
    return {
        "warc-type": "warcinfo" if line.startswith(ARC) else "response",
        "warc-target-uri": url,
        "warc-date": f"{date[:8]}T{date[8:14]:0<6}Z",
        "content-type": media_type,
        "content-length": length,
    }


@contextmanager
def _as_unreadable() -> Iterator[None]:
    from warcio.exceptions import ArchiveLoadFailed

    try:
        yield
    except EOFError:
        raise CutShortError from None
    except (ArchiveLoadFailed, *UNPACKING_ERRORS):
        raise UnreadableRecordError from None


def _skip_blank_lines(stream: "io.BufferedReader[Any]") -> int:
    count = 0
    while count < LINE_BYTES and stream.peek(1)[:1] in (b"\r", b"\n"):
        count += len(stream.read(1))
    return count


def _next_start(file: BinaryIO, offset: int, end: int) -> int:
    overlap = LINE_BYTES  # for a start that lies across two reads
    while offset < end:
        file.seek(offset)
        if found := _record_start(file.read(START_BYTES + overlap)):
            return offset + found.start()
        offset += START_BYTES
    return end
