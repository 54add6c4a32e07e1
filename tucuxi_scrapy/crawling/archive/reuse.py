"""Which requests the job's own archive answers, so that no file is fetched twice."""

import asyncio
import re
import time
from typing import NamedTuple
from weakref import WeakValueDictionary

from scrapy import Request
from scrapy.http import Headers, Response
from scrapy.responsetypes import responsetypes

from tucuxi_scrapy.crawling.archive.holdings import Holdings
from tucuxi_scrapy.crawling.archive.reading import UnreadableRecordError
from tucuxi_scrapy.crawling.archive.warc_index import HeldCapture, request_digest
from tucuxi_scrapy.web.formats.document import MAX_TEXT_BYTES
from tucuxi_scrapy.web.html.resources import names_files
from tucuxi_scrapy.web.urls.normalising import origin_of

REUSE = "tucuxi_reuse"  # in the `meta` of a request that a capture may answer
AFRESH = "afresh"  # in that of a link to a file whose capture is of no use
RECENT_SECONDS = 3600

_names_file = re.compile(r"[^?]*\.(?:json|m?js|css|txt|md|xml|csv|svg|wasm|bin)(?:\?|\Z)").match


class Reuse(NamedTuple):
    needs_body: bool = True  # or only that of a stylesheet or a script, for what it names
    only_static: bool = False  # it asks for data for a stored page, and a server may compute that anew
    only_shared: bool = False  # it is no part of a page, so only what was just fetched as one will do


class HeldResponses:
    def __init__(self, holdings: Holdings, since: float) -> None:
        """Captures from before `since` answer nothing."""
        self._holdings, self._since = holdings, since
        self._locks: WeakValueDictionary[tuple[str, bytes], asyncio.Lock] = WeakValueDictionary()

    def lock_for(self, request: Request) -> asyncio.Lock:
        """Equal requests take turns, so that the first one's capture answers the others."""
        return self._locks.setdefault((request.url, request.body), asyncio.Lock())

    def response_to(self, request: Request, reuse: Reuse | None = None) -> Response | None:
        reuse = reuse or request.meta.get(REUSE)
        if not reuse or not (capture := self._capture_for(request, reuse)):
            return None
        if not (reuse.needs_body or capture.location or names_files(capture.media_type)):
            return Response(request.url, status=capture.status, flags=["cached"])
        try:
            held = self._holdings.response(capture, request.meta.get("download_maxsize") or MAX_TEXT_BYTES)
        except UnreadableRecordError:
            return None
        headers = Headers(held.headers)
        if (
            reuse.only_static and not (request.method == "GET" and _is_static(request.url, headers))
        ) or not _may_be_read(request, headers):
            return None
        kind = responsetypes.from_args(headers=headers, url=request.url, body=held.body)
        return kind(request.url, status=held.status, headers=headers, body=held.body, flags=["cached"])

    def _capture_for(self, request: Request, reuse: Reuse) -> HeldCapture | None:
        since = max(self._since, time.time() - RECENT_SECONDS) if reuse.only_shared else self._since
        capture = self._holdings.capture_of(request.url, request.method, request.body, since=since)
        if not capture or not capture.is_final or capture.request_digest != request_digest(request.body):
            return None
        # A cookie or a new session may get further than the captured request did.
        may_differ = capture.status in (401, 403) or (capture.location and b"Cookie" in request.headers)
        is_unfit = b"Range" in request.headers or (reuse.only_shared and not capture.is_shared)
        return None if may_differ or is_unfit else capture


def _is_static(url: str, headers: Headers) -> bool:
    """Whether the response is a file's, which is the same for every page."""
    control = b",".join(headers.getlist(b"Cache-Control")).lower()
    varies = set(b" ".join(headers.getlist(b"Vary")).lower().replace(b",", b" ").split())
    return (
        (b"Last-Modified" in headers or bool(_names_file(url)))
        and b"Set-Cookie" not in headers
        and not any(word in control for word in (b"no-store", b"private"))
        and varies <= {b"accept-encoding", b"origin"}
    )


def _may_be_read(request: Request, headers: Headers) -> bool:
    """Many servers allow another origin only in answer to a request that names it."""
    origin = request.headers.get(b"Origin")
    if not origin or origin.decode("latin-1") == origin_of(request.url):
        return True
    return headers.get(b"Access-Control-Allow-Origin") in (b"*", origin)
