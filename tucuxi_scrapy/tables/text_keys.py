"""The forms in which text is searched and sorted, whatever its accents, case or script."""

import re
import sqlite3
import unicodedata
from contextlib import suppress
from urllib.parse import unquote

MAX_SORTED = 200  # characters of a text

# Accents, Hebrew and Arabic vowel points, and invisible signs. In Indic scripts and kana, marks spell.
_OPTIONAL = re.compile(
    "[\u0300-\u036f\u0591-\u05bd\u05bf\u05c1\u05c2\u064b-\u065f\u0670\u0640\xad\u200b-\u200f]"
)
# Letters that Unicode does not take apart, and the apostrophe that keyboards lack.
_PLAIN = dict(zip("øłđðħ\u0131\u2019", "olddhi'", strict=True)) | {"æ": "ae", "œ": "oe", "þ": "th"}
_NOT_PLAIN = re.compile(f"[{''.join(_PLAIN)}]")  # several times quicker than `str.translate`
_PUNYCODE = re.compile(r"xn--([a-z0-9-]{1,59})")
_NUMBER = re.compile(r"(\d+(?:,\d{3}(?!\d))*)")
_OPENING_SIGNS = re.compile(r"\W*")
_OPEN_END = re.compile(r"[\d,]*\w?\W*$")  # what comes next may lengthen a number, or combine with a letter


def folded(text: str) -> str:
    """In lower case and without accents."""
    if text.isascii():
        return text.lower()
    bare = _OPTIONAL.sub("", unicodedata.normalize("NFKD", text).casefold())
    return _NOT_PLAIN.sub(lambda letter: _PLAIN[letter[0]], unicodedata.normalize("NFC", bare))


def searched_text(text: str) -> str:
    """Folded, both as it stands and with the escapes of its URLs decoded."""
    has_escapes = "%" in text or "xn--" in text
    return folded(f"{text} {_PUNYCODE.sub(_decoded_label, unquote(text))}" if has_escapes else text)


def collation_key(text: str | None) -> str | None:
    """Puts Éclair between Eagle and Egret, and section 2.9 before 2.10. Empty text has no key."""
    if not text:
        return None
    parts = _NUMBER.split(_OPENING_SIGNS.sub("", folded(text[:MAX_SORTED]), 1))
    parts[1::2] = [number.replace(",", "").zfill(20) for number in parts[1::2]]
    return "".join(parts)


def collation_prefix(start: str) -> str:
    """What the key of every text that starts so begins with."""
    return _OPEN_END.sub("", collation_key(start) or "", 1)


def add_text_functions(db: sqlite3.Connection) -> None:
    for function in (searched_text, collation_key):
        db.create_function(function.__name__, 1, function, deterministic=True)


def _decoded_label(label: re.Match[str]) -> str:
    with suppress(UnicodeError):
        return label[1].encode().decode("punycode").encode(errors="replace").decode()
    return label[0]
