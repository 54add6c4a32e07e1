"""Reads the files that users type."""

from pathlib import Path

from charset_normalizer import from_bytes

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
    text = from_bytes(read_bytes(path), cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1).best()
    if text is None:
        raise InputError(f"{path} is not a text file; save it as UTF-8 text.")
    return str(text)
