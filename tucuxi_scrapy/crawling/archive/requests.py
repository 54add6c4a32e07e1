"""What an archive tells of the requests behind its responses, and of what they were made for."""

import json
import re
from collections.abc import Iterator
from typing import NamedTuple

from tucuxi_scrapy.crawling.archive.page_loads import PAGE_INFO
from tucuxi_scrapy.crawling.archive.records import digest
from tucuxi_scrapy.crawling.archive.responses import split_message
from tucuxi_scrapy.web.urls.normalising import normalise

# The time in milliseconds or a random fraction, which scripts add to get past caches.
_cache_busters = re.compile(
    r"(?<=[?&])(?:(?:_+\w{0,2}|[rtv]|ts|cb|rnd|rand|random|timestamp|nocache|cache_?bust(?:er)?)=)?"
    r"(?:[12]\d{12}|0\.\d{8,})=?(?=&|\Z)",
    re.IGNORECASE,
)
_boundary = re.compile(rb"--[ -~]{1,70}(?=\r\ncontent-)", re.IGNORECASE).match


class Purpose(NamedTuple):
    """The signs of whether a URL was wanted as a page, or as part of one."""

    url: str
    as_page: bool
    as_part: bool
    is_referred: bool  # so it was no seed
    # The client, if it did not ask for HTML. That counts only if it does at other times; wget never does.
    vague_agent: bytes | None = None
    is_listed: bool = False  # among the requests of a page


class ArchivedRequest(NamedTuple):
    method: str
    headers: dict[bytes, list[bytes]]
    body: bytes

    @classmethod
    def parse(cls, block: bytes) -> "ArchivedRequest":
        line, headers, body = split_message(block)
        return cls(line.partition(b" ")[0].decode("latin-1"), headers, body)

    @property
    def agent(self) -> bytes:
        return self._header(b"user-agent")

    def purpose(self, url: str) -> Purpose:
        accepted, destination = self._header(b"accept"), self._header(b"sec-fetch-dest")
        is_referred = b"referer" in self.headers or b"origin" in self.headers
        is_scripted = self._header(b"x-requested-with").lower() == b"xmlhttprequest"
        as_part = is_scripted or destination not in (b"", b"document")
        as_page = not as_part and (destination == b"document" or b"html" in accepted)
        is_vague = not as_page and (accepted == b"*/*" or bool(accepted and is_referred))
        return Purpose(url, as_page, as_part, is_referred, self.agent if is_vague else None)

    def _header(self, name: bytes) -> bytes:
        return b",".join(self.headers.get(name, []))


def request_key(method: str, body: bytes) -> str | None:
    """What tells the requests for one URL apart. None for a GET."""
    if boundary := _boundary(body):  # of a multipart form, which is new each time
        body = body.replace(boundary[0], b"--")
    return None if method == "GET" else f"{method} {digest(body)}"


def without_cache_busters(url: str) -> str | None:
    """None if it has none."""
    steady, count = _cache_busters.subn("", url) if "?" in url else (url, 0)
    return steady if count else None


def purposes_in_page_info(target: str, block: bytes) -> Iterator[Purpose]:
    if page := normalise(target.removeprefix(PAGE_INFO)):
        yield Purpose(page, as_page=True, as_part=False, is_referred=False)
    try:
        listed = json.loads(block)["urls"].items()
        urls = [normalise(url) for url, about in listed if about.get("method", "GET") == "GET"]
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return
    for url in filter(None, urls):
        yield Purpose(url, as_page=False, as_part=False, is_referred=True, is_listed=True)
