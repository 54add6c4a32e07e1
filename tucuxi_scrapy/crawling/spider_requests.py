"""A spider's own requests, on their way into the frontier and out of it."""

import hashlib
import logging
from typing import Any
from uuid import uuid4
from weakref import WeakKeyDictionary

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.dupefilters import BaseDupeFilter, RFPDupeFilter
from scrapy.utils.misc import build_from_crawler, load_object

from tucuxi_scrapy.frontier.base import Frontier, Lease, Link
from tucuxi_scrapy.job.values import decode, encode, loaded_class, name_of
from tucuxi_scrapy.web.urls import normalise

logger = logging.getLogger(__name__)

REMEMBERED = 50_000

origins: WeakKeyDictionary[Request, tuple[str | None, str]] = WeakKeyDictionary()
"""The page on which a request was made, and a name for its place there that a second run would repeat."""


class SpiderRequests:
    """Stores requests as JSON. While it runs, it also remembers them, as callbacks may share objects."""

    def __init__(self, crawler: Crawler, frontier: Frontier) -> None:
        self._crawler, self._frontier = crawler, frontier
        self._remembered: dict[str, Request] = {}
        self._has_warned = False
        kind = load_object(crawler.settings["DUPEFILTER_CLASS"])
        self.filter: BaseDupeFilter = build_from_crawler(
            BaseDupeFilter if kind is RFPDupeFilter else kind, crawler
        )
        self._filters_itself = kind is RFPDupeFilter

    def add(self, request: Request) -> bool:
        """False for a request that was seen before, or cannot be fetched."""
        if (url := normalise(request.url)) is None:
            logger.warning("Dropped %s: only http and https are fetched.", request)
            return False
        if not request.dont_filter and self.filter.request_seen(request):
            return False
        parent, place = origins.get(request, (None, uuid4().hex))
        key = self._key(request, place)
        stored = self._dump(request)
        link = Link(
            url, request.priority, request.meta.get("depth", 0), parent, None, {"request": stored}, key
        )
        if not self._frontier.add([link]):
            self._crawler.stats.inc_value("dupefilter/filtered")
            return False
        if stored is None or len(self._remembered) < REMEMBERED:
            self._remembered[key] = request
        return True

    def request_for(self, lease: Lease) -> Request | None:
        """None for a mere link. Raises TypeError, ValueError or AttributeError if it cannot be made again."""
        if original := self._remembered.get(lease.key):
            request = original.copy()
        elif "request" in (meta := lease.link.meta or {}):
            request = self._load(meta["request"])
        else:
            return None
        request.meta.pop("download_latency", None)  # which tells that this try got a reply
        request.meta.setdefault("download_slot", lease.host)
        if lease.attempts:
            request.meta["retry_times"] = lease.attempts
        return request

    def update(self, lease: Lease, request: Request) -> None:
        """Keeps what a middleware changed in a request that it handed back."""
        self._remembered[lease.key] = request

    def forget(self, lease: Lease) -> None:
        self._remembered.pop(lease.key, None)

    def _key(self, request: Request, place: str) -> str:
        fingerprint = self._crawler.request_fingerprinter.fingerprint(request)
        if request.dont_filter or not self._filters_itself:
            fingerprint = hashlib.sha256(fingerprint + place.encode()).digest()[:20]
        return f"request {fingerprint.hex()}"

    def _dump(self, request: Request) -> dict[str, Any] | None:
        try:
            fields = {name: getattr(request, name) for name in request.attributes}
            fields["headers"] = dict(request.headers)
            for name in ("callback", "errback"):
                fields[name] = self._method_name(fields[name])
            return {"class": name_of(type(request)), "fields": encode(fields)}
        except (TypeError, RecursionError) as error:
            self._crawler.stats.inc_value("scheduler/unserializable")
            if not self._has_warned:
                self._has_warned = True
                logger.warning("%s and its like will not survive a crash: %s.", request, error)
            return None

    def _method_name(self, method: Any) -> str | None:
        name = getattr(method, "__name__", "")
        if method is not None and getattr(self._crawler.spider, name, None) != method:
            raise TypeError(f"{method!r} is not a method of the spider")
        return name or None

    def _load(self, stored: dict[str, Any] | None) -> Request:
        if stored is None:
            raise ValueError("it held something that JSON cannot, and its process has ended")
        kind, fields = loaded_class(stored["class"]), decode(stored["fields"])
        if not kind or not issubclass(kind, Request):
            raise TypeError(f"{stored['class']} is not a class of requests")
        for name in ("callback", "errback"):
            fields[name] = fields[name] and getattr(self._crawler.spider, fields[name])
        return kind(**fields)
