"""Answers a page's requests from the archive alone."""

import re
from collections.abc import Iterable

from scrapy.http import Headers, Response

from tucuxi_scrapy.crawling.archive.holdings import Holdings, Need
from tucuxi_scrapy.crawling.archive.page_loads import BrowserRequest
from tucuxi_scrapy.crawling.archive.reading import UnreadableRecordError
from tucuxi_scrapy.crawling.audit.collection import Collection, Held
from tucuxi_scrapy.crawling.audit.reasons import NEVER_REQUESTED, UNREADABLE
from tucuxi_scrapy.crawling.render.page_resources import MAX_BYTES, as_resource
from tucuxi_scrapy.crawling.render.resources import Failure, Resource, ResourceRequest
from tucuxi_scrapy.web.urls.normalising import respell

# The time, a random fraction or a UUID, which scripts put in a query anew at each load.
_without_nonces = re.compile(r"\b(?:[12]\d{9}(?:\d{3})?|0\.\d{8,}|[\da-f]{8}(?:-[\da-f]{4,12}){4})\b").sub


class ReplayResources:
    """As in a viewer, a request that differs from one of the page's own only by a nonce gets its answer."""

    is_held_up = False

    def __init__(self, collection: Collection, own: Holdings, needs: Iterable[Need]) -> None:
        self._collection, self._own = collection, own
        self._known = {_identity(need.url, need.method): need for need in needs if need.request}
        self._stand_ins: dict[tuple[str, str], BrowserRequest] = {}
        self.unreadable: list[str] = []

    async def download(self, wanted: ResourceRequest) -> Resource:
        url = respell(wanted.url) or wanted.url
        held = self._collection.find(self._own, url, wanted.method, wanted.body)
        if not held and (known := self._known.get(_identity(url, wanted.method))) and known.request:
            self._stand_ins[url, wanted.method] = known.request
            if known.capture:
                is_get = wanted.method == "GET"
                held = (
                    self._collection.find(self._own, known.url) if is_get else Held(self._own, known.capture)
                )
        if not held:
            return Resource.missing(Failure(NEVER_REQUESTED, may_pass=False))
        try:
            status, headers, body = held.holdings.response(held.capture, MAX_BYTES)
        except UnreadableRecordError:
            self.unreadable.append(url)
            return Resource.missing(Failure(UNREADABLE, may_pass=False))
        return as_resource(Response(url, status=status, headers=Headers(headers), body=body))

    def as_known(self, asked: BrowserRequest) -> BrowserRequest:
        """Under the address of the earlier request that it stands for, if any."""
        known = self._stand_ins.get((asked.url, asked.method), asked)
        return asked._replace(url=known.url, request_digest=known.request_digest)


def _identity(url: str, method: str) -> tuple[str, str, str]:
    path, _, query = url.partition("?")
    return method, path, _without_nonces("", query)
