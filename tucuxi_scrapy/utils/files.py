"""Reads the files that users type."""

import logging
from math import inf
from pathlib import Path

from tucuxi_scrapy.errors import InputError

MAX_FILE_BYTES = 512 * 2**20
ENCODINGS = ["utf_32", "utf_16", "utf_8", "cp1252"]  # the first two only with a byte-order mark

logging.getLogger("charset_normalizer").setLevel(logging.INFO)  # it logs a debug line for every file


def read_bytes(path: Path) -> bytes:
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise InputError(f"{path} is larger than {MAX_FILE_BYTES >> 20} MB; split it.")
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"Cannot read {path} ({error.strerror}); check the path.") from None


def read_text(path: Path) -> str:
    """The text of a file as editors and spreadsheets save it."""
    from charset_normalizer import from_bytes

    # The order of ENCODINGS decides, as the library's own ranking takes a short UTF-8 text for Windows-1252.
    matches = from_bytes(read_bytes(path), cp_isolation=ENCODINGS, threshold=inf, preemptive_behaviour=False)
    texts = (str(match) for name in ENCODINGS for match in matches if name in match.could_be_from_charset)
    text = next(texts, None)
    if text is None or text.count("\0") > len(text) // 10:
        raise InputError(f"{path} is not a text file; save it as UTF-8 text.")
    return text
