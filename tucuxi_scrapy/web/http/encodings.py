"""A text's encoding, by the WHATWG's Encoding and HTML standards, and by Firefox's detector."""

import re

from frostwork.encoding import autodetect_encoding, bom_encoding, codec_name, declared_encoding, decode

from tucuxi_scrapy.web.http.mime import HTML, HTML_TYPES

WESTERN = "windows-1252"
SAMPLE_BYTES = 64 * 1024  # the detector takes 50 ms a megabyte
LEAST_EVIDENCE = 3  # letters in distinct words, for a Latin encoding other than the Western one

_OTHER_LATIN = {"windows-1250", "windows-1254", "windows-1257", "ISO-8859-2", "ISO-8859-4", "ISO-8859-13"}
_beyond_ascii = re.compile(rb"[\x80-\xff]").search
_between_characters = re.compile(rb"[\x00-\x2f]").search  # no multi-byte character has these bytes
_words = re.compile(rb"[a-zA-Z\x80-\xff]{2,}").findall
_has_country_domain = re.compile(r"https?://[^/]*\.[a-z]{2}\.?[:/]").match


def encoding_of(body: bytes, kind: str, charset: str | None, url: str) -> str:
    """Python's name for it. `kind` is the media type, and `charset` the label that came with that."""
    if bom := bom_encoding(body):
        return str(codec_name(bom[0]))
    declared = charset and charset.isascii() and codec_name(charset)
    return declared or str(codec_name(_declared_in(body, kind) or _detect(body, kind, url)))


def _declared_in(body: bytes, kind: str) -> str | None:
    if kind.endswith("xml") and (declared := declared_encoding(body[: body.find(b">") + 1])):
        return declared
    return declared_encoding(body) if kind in HTML_TYPES else None


def _detect(body: bytes, kind: str, url: str) -> str:
    if body.isascii():
        # A page's character references may still stand for more, in the queries of its links.
        return "ISO-2022-JP" if b"\x1b$B" in body else WESTERN if kind == HTML else "UTF-8"
    first = _beyond_ascii(body)
    start = max(first.start() - 100, 0) if first else 0
    end = _between_characters(body, start + SAMPLE_BYTES)  # half a character would rule its encoding out
    sample = body[start : end.start() if end else None]
    guess = autodetect_encoding(sample, url=url)
    # The detector takes a lone "£" for a Polish "Ł".
    if guess in _OTHER_LATIN and not _has_country_domain(url) and _evidence(sample, guess) < LEAST_EVIDENCE:
        return WESTERN
    return guess


def _evidence(sample: bytes, guess: str) -> int:
    words = b" ".join(set(_words(sample)))
    return sum(map(str.__ne__, decode(words, guess), decode(words, WESTERN)))
