"""What a browser saw of a page, as the `resource` records that Browsertrix writes."""

import json
from collections.abc import Iterator
from datetime import datetime
from typing import NamedTuple
from uuid import uuid4

PAGE_INFO, TEXT, VIEW = "urn:pageinfo:", "urn:text:", "urn:view:"  # before the page's URL


class BrowserRequest(NamedTuple):
    url: str
    method: str = "GET"
    request_digest: str | None = ""  # of its body: empty if it had none, and None if that is private
    kind: str = ""  # the browser's word for it, such as "image" or "fetch"
    status: int = 0  # if there was a response
    refusal: str | None = None  # why there was none

    @property
    def is_answered(self) -> bool:
        return 0 < self.status < 400


class Sight(NamedTuple):
    """A page once it has settled, and before it is scrolled."""

    text: str  # the body's `innerText`
    screenshot: bytes  # a JPEG of the viewport, or empty if none could be taken


class PageLoad(NamedTuple):
    url: str
    requests: list[BrowserRequest]
    sight: Sight | None  # None if the browser failed

    def resources(self, date: datetime) -> Iterator[tuple[str, str, bytes]]:
        """The URI, content type and block of each record."""
        urls = dict(map(_entry, self.requests))
        about = {"pageid": str(uuid4()), "url": self.url, "ts": date.isoformat(), "urls": urls}
        yield PAGE_INFO + self.url, "application/json", json.dumps(about).encode()
        if self.sight:
            yield TEXT + self.url, "text/plain; charset=utf-8", self.sight.text.encode(errors="replace")
            if self.sight.screenshot:
                yield VIEW + self.url, "image/jpeg", self.sight.screenshot


def requests_in(page_info: bytes) -> list[BrowserRequest]:
    return [
        BrowserRequest(
            key.partition("#")[0],
            entry["method"],
            entry["requestDigest"],
            entry["type"],
            entry["status"],
            entry.get("error"),
        )
        for key, entry in json.loads(page_info)["urls"].items()
    ]


def _entry(request: BrowserRequest) -> tuple[str, dict[str, object]]:
    """A fragment tells apart the requests for one URL."""
    url, method, body, kind, status, refusal = request
    entry: dict[str, object] = {"status": status, "type": kind, "method": method, "requestDigest": body}
    key = url if method == "GET" else f"{url}#{method}-{body or ''}"
    return key, entry | {"error": refusal} if refusal else entry
