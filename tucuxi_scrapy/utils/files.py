"""Reads the files that users type."""

from pathlib import Path

from tucuxi_scrapy.errors import InputError

MAX_FILE_BYTES = 512 * 2**20


def read_bytes(path: Path) -> bytes:
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise InputError(f"{path} is larger than {MAX_FILE_BYTES >> 20} MB; split it.")
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"Cannot read {path} ({error.strerror}); check the path.") from None


def read_text(path: Path) -> str:
    """The text of a file as editors and spreadsheets save it."""
    from bs4 import UnicodeDammit

    text = UnicodeDammit(read_bytes(path), user_encodings=["utf-8", "windows-1252"]).unicode_markup
    if text is None or text.count("\0") > len(text) // 10:
        raise InputError(f"{path} is not a text file; save it as UTF-8 text.")
    return text
