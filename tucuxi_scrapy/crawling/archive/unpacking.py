"""The compression of archive files: gzip members, and Zstandard frames with their dictionary."""

import io
import struct
import sys
import zlib
from functools import lru_cache
from typing import Any, BinaryIO

from tucuxi_scrapy.web.http.framing import GZIP

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

ZSTD = b"\x28\xb5\x2f\xfd"
SKIPPABLE_FRAME = struct.Struct("<II")  # its magic number, of which the last four bits are free, and its size
DICTIONARY_MAGIC = 0x184D2A5D
MOST_DICTIONARY_BYTES = 2**25  # the IIPC's draft asks readers for 8 MB
READ_BYTES = 2**14
UNPACKING_ERRORS = (EOFError, zlib.error, zstd.ZstdError)

Dictionary = zstd.ZstdDict | None


class Member(io.RawIOBase):
    """Compressed data, which ends where its member or frame does. It leaves the file there."""

    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self.goes_on = False  # into the next frame, as a record may take several

    def readable(self) -> bool:
        return True


class _GzipMember(Member):
    def __init__(self, file: BinaryIO) -> None:
        super().__init__(file)
        self._unpacker = zlib.decompressobj(zlib.MAX_WBITS | 16)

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


class _ZstdFrames(Member):
    def __init__(self, file: BinaryIO, dictionary: Dictionary) -> None:
        super().__init__(file)
        self._dictionary, self._unpacker = dictionary, zstd.ZstdDecompressor(dictionary)

    def readinto(self, buffer: Any) -> int:
        plain = b""
        while not plain and (self.goes_on or not self._unpacker.eof):
            if self._unpacker.eof:
                self._unpacker = zstd.ZstdDecompressor(self._dictionary)
            packed = b""
            if self._unpacker.needs_input and not (packed := self._file.read(READ_BYTES)):
                raise EOFError
            plain = self._unpacker.decompress(packed, len(buffer))
            if self._unpacker.eof:
                self._file.seek(-len(self._unpacker.unused_data), io.SEEK_CUR)
                _skip_frames(self._file)
        buffer[: len(plain)] = plain
        return len(plain)


def member_at(file: BinaryIO, offset: int, dictionary: Dictionary) -> Member | None:
    """None if what stands there is not compressed."""
    file.seek(offset)
    _skip_frames(file)
    start = file.read(len(ZSTD))
    file.seek(-len(start), io.SEEK_CUR)
    if start == ZSTD:
        return _ZstdFrames(file, dictionary)
    return _GzipMember(file) if start.startswith(GZIP) else None


def dictionary_at(file: BinaryIO, start: int) -> Dictionary:
    """The one with which a `.warc.zst` may begin. If it is damaged, so are the records that need it."""
    file.seek(start)
    magic, size = _frame_header(file)
    return (
        _dictionary(file.read(size)) if magic == DICTIONARY_MAGIC and size <= MOST_DICTIONARY_BYTES else None
    )


@lru_cache(4)
def _dictionary(content: bytes) -> Dictionary:
    try:
        if content.startswith(ZSTD):
            content = zstd.ZstdDecompressor().decompress(content, MOST_DICTIONARY_BYTES)
        return zstd.ZstdDict(content, is_raw=True)  # which accepts a trained one too
    except (ValueError, zstd.ZstdError):
        return None


def _frame_header(file: BinaryIO) -> tuple[int, int]:
    return SKIPPABLE_FRAME.unpack(file.read(SKIPPABLE_FRAME.size).ljust(SKIPPABLE_FRAME.size, b"\0"))


def _skip_frames(file: BinaryIO) -> None:
    """Those that hold no data, but a dictionary or an index."""
    while True:
        offset = file.tell()
        magic, size = _frame_header(file)
        if magic >> 4 != DICTIONARY_MAGIC >> 4:
            file.seek(offset)
            return
        file.seek(size, io.SEEK_CUR)
