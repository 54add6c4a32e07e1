"""Where a response's head and body end, when its server gets HTTP wrong in ways that browsers forgive."""

import re
import zlib
from collections.abc import Sequence
from gzip import GzipFile
from io import BytesIO

GZIP = b"\x1f\x8b"

_status = re.compile(rb"\s*+(?:HTTP|ICY)/?(\d?)\.?(\d?)\s++(\d{3})(?!\d)\s*+(.*)", re.IGNORECASE).match
_has_last_tag = re.compile(rb"(?:</(?:html|urlset|sitemapindex|rss|feed)>|%%EOF)\s{0,8}\Z", re.I).search


def status_line(line: bytes) -> bytes:
    """Spelt as the RFC asks, if it can be made out."""
    found = _status(line)
    return b"HTTP/%b.%b %b %b" % (found[1] or b"1", found[2] or b"0", found[3], found[4]) if found else line


def is_passing_failure(status: int) -> bool:
    """Whether the same request may succeed later."""
    return status >= 500 or status in (408, 429)


def content_length(values: Sequence[bytes]) -> bytes | None:
    """None unless all agree on a number. The body then ends with the connection."""
    length, *others = {part.strip(b' \t"').removeprefix(b"+") for part in b",".join(values).split(b",")}
    return length if length.isdigit() and len(length) < 19 and not others else None


def is_chunked(transfer_encodings: Sequence[bytes]) -> bool:
    return b"chunked" in (part.strip() for part in b",".join(transfer_encodings).lower().split(b","))


def is_whole(body: bytes, most_bytes: int) -> bool:
    """Whether a body that is shorter than announced shows that nothing of it is missing."""
    if not body.startswith(GZIP):
        return bool(_has_last_tag(body[-32:]))
    try:
        GzipFile(fileobj=BytesIO(body)).seek(most_bytes)
    except (EOFError, OSError, zlib.error):
        return False
    return True
