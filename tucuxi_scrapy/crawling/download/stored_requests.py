"""Requests on their way into the frontier and out of it."""

import hashlib
import logging
from typing import Any
from uuid import uuid4
from weakref import WeakKeyDictionary

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.dupefilters import BaseDupeFilter, RFPDupeFilter
from scrapy.spidermiddlewares.referer import RefererMiddleware
from scrapy.utils.misc import build_from_crawler, load_object
from twisted.python.failure import Failure

from tucuxi_scrapy.crawling.startup.scrapy_settings import is_set
from tucuxi_scrapy.crawling.visit import TOKEN
from tucuxi_scrapy.frontier.base import Frontier, Lease, Link
from tucuxi_scrapy.job.values import decode, encode, loaded_class, name_of
from tucuxi_scrapy.web.urls.normalising import normalise

logger = logging.getLogger(__name__)

REMEMBERED = 50_000

origins: WeakKeyDictionary[Request, tuple[str | None, str]] = WeakKeyDictionary()
"""The page on which a request was made, and a name for its place there that a second run would repeat."""


def ignore_failure(failure: Failure) -> None:
    """A link's errback. The `failures` table has it, so it needs no traceback in the log."""


class StoredRequests:
    """Stores requests as JSON. While it runs, it also remembers them, as callbacks may share objects."""

    def __init__(self, crawler: Crawler, frontier: Frontier) -> None:
        self._crawler, self._frontier, settings = crawler, frontier, crawler.settings
        self._remembered: dict[str, Request] = {}
        self._has_warned = False
        kind = load_object(settings["DUPEFILTER_CLASS"])
        self.filter: BaseDupeFilter = build_from_crawler(
            BaseDupeFilter if kind is RFPDupeFilter else kind, crawler
        )
        self._filters_itself = kind is RFPDupeFilter
        asked_for = is_set(settings, "REFERER_ENABLED") or is_set(settings, "REFERRER_POLICY")
        sends_referer = asked_for and settings.getbool("REFERER_ENABLED")
        self._referrer_policy = RefererMiddleware(settings).default_policy() if sends_referer else None

    def add(self, request: Request) -> bool:
        """Queues a spider's own request. False for one that was seen before, or cannot be fetched."""
        if (url := normalise(request.url)) is None:
            logger.warning("Dropped %s: only http and https are fetched.", request)
            return False
        if not request.dont_filter and self.filter.request_seen(request):
            return False
        parent, place = origins.get(request, (None, uuid4().hex))
        key, stored = self._key(request, place), self.dump(request)
        link = Link(
            url, request.priority, request.meta.get("depth", 0), parent, None, {"request": stored}, key
        )
        if not self._frontier.add([link]):
            self._crawler.stats.inc_value("dupefilter/filtered")
            if self._crawler.settings.getbool("DUPEFILTER_DEBUG"):
                logger.debug("Filtered duplicate request: %s", request)
            return False
        if stored is None or len(self._remembered) < REMEMBERED:
            self._remembered[key] = request
        return True

    def request_for(self, lease: Lease) -> Request:
        """Raises TypeError, ValueError or AttributeError for a request that cannot be made again."""
        meta = lease.link.meta or {}
        if original := self._remembered.get(lease.key):
            request = original.copy()
        elif "request" in meta:
            request = self._load(meta["request"])
        elif meta.get("replacement"):
            request = self._load(meta["replacement"])
        else:
            request = self._request_for_link(lease.link)
        request.meta.pop("download_latency", None)  # which tells that this try got a response
        if lease.attempts:
            request.meta["retry_times"] = lease.attempts
        return request

    def remember(self, lease: Lease, request: Request) -> None:
        """For the link's next turn."""
        self._remembered[lease.key] = request

    def forget(self, lease: Lease) -> None:
        self._remembered.pop(lease.key, None)

    def dump(self, request: Request) -> dict[str, Any] | None:
        try:
            fields = {name: getattr(request, name) for name in request.attributes}
            fields["headers"] = dict(request.headers)
            fields["meta"] = {name: value for name, value in request.meta.items() if name != TOKEN}
            for name in ("callback", "errback"):
                fields[name] = self._method_name(fields[name])
            return {"class": name_of(type(request)), "fields": encode(fields)}
        except (TypeError, RecursionError) as error:
            self._crawler.stats.inc_value("scheduler/unserializable")
            if not self._has_warned:
                self._has_warned = True
                logger.warning("%s and its like will not survive a crash: %s.", request, error)
            return None

    def _request_for_link(self, link: Link) -> Request:
        meta: dict[str, Any] = {"verbatim_url": True, "depth": link.depth}
        if redirects := (link.meta or {}).get("redirects"):
            meta["redirect_urls"] = redirects
        request = Request(link.url, meta=meta, errback=ignore_failure, dont_filter=True)
        parent = (link.meta or {}).get("found_on", link.parent)
        if (
            self._referrer_policy
            and parent
            and (referrer := self._referrer_policy.referrer(parent, link.url))
        ):
            request.headers["Referer"] = referrer
        return request

    def _key(self, request: Request, place: str) -> str:
        fingerprint = self._crawler.request_fingerprinter.fingerprint(request)
        if request.dont_filter or not self._filters_itself:
            fingerprint = hashlib.sha256(fingerprint + place.encode()).digest()[:20]
        return f"request {fingerprint.hex()}"

    def _method_name(self, method: Any) -> str | None:
        if method is None or method is ignore_failure:
            return None
        name = getattr(method, "__name__", "")
        if getattr(self._crawler.spider, name, None) != method:
            raise TypeError(f"{method!r} is not a method of the spider")
        return name

    def _load(self, stored: dict[str, Any] | None) -> Request:
        if stored is None:
            raise ValueError("it held something that JSON cannot, and its process has ended")
        kind, fields = loaded_class(stored["class"]), decode(stored["fields"])
        if not kind or not issubclass(kind, Request):
            raise TypeError(f"{stored['class']} is not a class of requests")
        for name in ("callback", "errback"):
            fields[name] = fields[name] and getattr(self._crawler.spider, fields[name])
        return kind(**fields)
