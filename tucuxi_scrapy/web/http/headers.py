"""What a response's headers ask of a crawler or offer it: robots tags, Retry-After and validators."""

import re
from collections.abc import Iterable, Sequence
from datetime import UTC
from email.utils import parsedate_to_datetime
from typing import NamedTuple, Self

from tucuxi_scrapy.web import AGENT

MAX_RETRY_AFTER = 86_400.0

_TAKING_A_VALUE = frozenset({"max-snippet", "max-image-preview", "max-video-preview", "unavailable_after"})
_words = re.compile(r"([\w*-]++)(?:/[\w.]*+)?\s*+(:\s*+[\w-]*+(?<=\d)|:)?").findall
_is_seconds = re.compile(r"[0-9]+(?:\.[0-9]+)?").fullmatch


class Directives(NamedTuple):
    noindex: bool
    nofollow: bool

    def __str__(self) -> str:
        return " and ".join(name for name, is_said in self._asdict().items() if is_said)


def read_directives(values: Iterable[str], agents: Sequence[str] = (AGENT,)) -> Directives:
    """Reads robots meta contents and X-Robots-Tag values, one for each tag or header line."""
    found = set()
    for value in values:
        is_ours = True
        is_argument = False
        for word, colon in _words(value.lower()):
            if colon == ":" and word not in _TAKING_A_VALUE:
                is_ours = word in (*agents, "*", "robots")
            elif is_ours and not is_argument:
                found.add(word)
            is_argument = colon == ":" and word in _TAKING_A_VALUE  # as in "max-image-preview: none"
    return Directives(bool(found & {"noindex", "none"}), bool(found & {"nofollow", "none"}))


def retry_after(value: str, now: float, date_header: str | None) -> float | None:
    """The seconds that a Retry-After header asks for, or None if it cannot be read.

    A date is counted from the response's Date header, as the server's clock may differ from ours.
    """
    if _is_seconds(value.strip()):
        return min(float(value), MAX_RETRY_AFTER)
    if (then := http_timestamp(value)) is None:
        return None
    return min(max(then - (http_timestamp(date_header or "") or now), 0.0), MAX_RETRY_AFTER)


def http_timestamp(date: str) -> float | None:
    try:
        moment = parsedate_to_datetime(date)
    except (ValueError, OverflowError):
        return None
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()


class Validators(NamedTuple):
    etag: str | None = None
    last_modified: str | None = None

    @classmethod
    def in_headers(cls, headers: bytes) -> Self:
        text = headers.decode("latin-1")
        etag, date = (re.search(rf"(?im)^{name}: ([^\r\n]+)", text) for name in ("ETag", "Last-Modified"))
        return cls(etag and etag[1], date and date[1])

    def request_headers(self) -> dict[str, str]:
        named = zip(("If-None-Match", "If-Modified-Since"), self, strict=True)
        return {name: value for name, value in named if value}


def merged_cookies(*headers: bytes) -> bytes:
    """One Cookie header, in which a name's values are those of the last header that has it."""
    pairs: list[bytes] = []
    for header in filter(None, headers):
        new = [pair.strip() for pair in header.split(b";")]
        names = {pair.partition(b"=")[0] for pair in new}
        pairs = [pair for pair in pairs if pair.partition(b"=")[0] not in names] + new
    return b"; ".join(pairs)
