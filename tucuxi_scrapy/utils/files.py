"""Reads the files that users type."""

import io
import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager
from math import inf
from pathlib import Path

from platformdirs import user_cache_path

from tucuxi_scrapy.errors import InputError

MAX_FILE_BYTES = 512 * 2**20
BLOCK_BYTES = 2**18
ENCODINGS = ["utf_32", "utf_16", "utf_8", "cp1252"]  # the first two only with a byte-order mark

logging.getLogger("charset_normalizer").setLevel(logging.INFO)  # it logs a debug line for every file


def read_bytes(path: Path) -> bytes:
    with _reading(path):
        return path.read_bytes()


def read_text(path: Path) -> str:
    """The text of a file as editors and spreadsheets save it."""
    return _decoded(read_bytes(path), path)[0]


def text_lines(path: Path) -> Iterator[str]:
    """As `read_text`, for a file that may be too long to hold. Its first block that is not ASCII decides."""
    with _reading(path), path.open("rb") as opened:
        file = opened if opened.seekable() else io.BytesIO(opened.read())  # such as a pipe
        blocks = iter(lambda: file.read(BLOCK_BYTES) + file.readline(BLOCK_BYTES), b"")
        sample = next((block for block in blocks if not block.isascii() or b"\0" in block), b"text")
        _, encoding = _decoded(sample + bytes(-len(sample) % 4), path)  # a wide line break may be cut
        file.seek(0)
        yield from io.TextIOWrapper(file, "utf-8-sig" if encoding == "utf_8" else encoding, "replace")


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise InputError(f"{path} is larger than {MAX_FILE_BYTES >> 20} MB; split it.")
        yield
    except OSError as error:
        raise InputError(f"Cannot read {path} ({error.strerror}); check the path.") from None


def _decoded(data: bytes, path: Path) -> tuple[str, str]:
    """The text and its encoding."""
    from charset_normalizer import from_bytes

    # A sample of one byte gives the library's ranking nothing to weigh, so that valid UTF-8 is always UTF-8.
    match = from_bytes(
        data, steps=1, chunk_size=1, threshold=inf, cp_isolation=ENCODINGS, preemptive_behaviour=False
    ).best()
    text = str(match)
    if match is None or text.rstrip("\0").count("\0") > len(text) // 10 or text.startswith("\0"):
        raise InputError(f"{path} is not a text file; save it as UTF-8 text.")
    return text, match.encoding


def data_folder() -> Path:
    """Where the wordnets and the embedding model are kept."""
    return Path(os.environ.get("TUCUXI_DATA") or user_cache_path("tucuxi")).expanduser().absolute()
