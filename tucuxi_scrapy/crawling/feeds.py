"""Keeps feeds whole across a crash."""

import json
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, Self

from itemadapter import ItemAdapter
from scrapy import Spider, signals
from scrapy.crawler import Crawler
from scrapy.extensions.feedexport import FeedExporter
from scrapy.http import Response
from twisted.python.failure import Failure

from tucuxi_scrapy.crawling.crawl import Crawl
from tucuxi_scrapy.items import PageItem
from tucuxi_scrapy.job.reader import Jobs
from tucuxi_scrapy.job.values import decode, encode
from tucuxi_scrapy.spider import ProfileSpider
from tucuxi_scrapy.wrappers.records import Record


class FeedResumer:
    """Stores a spider's own items with their page. `-O` starts its file afresh, so it is given them first."""

    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler
        crawler.signals.connect(self._open, signals.engine_started)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    def _open(self) -> None:
        self._crawl, spider = Crawl.of(self._crawler), self._crawler.spider
        self._exporter = exporter = self._crawler.get_extension(FeedExporter)
        self._crawler.signals.connect(self._keep, signals.item_scraped)
        if exporter and spider and all(feed.get("overwrite") for feed in exporter.feeds.values()):
            for item in self._earlier_items(spider):
                exporter.item_scraped(item, spider)

    def _earlier_items(self, spider: Spider) -> Iterator[Any]:
        if isinstance(spider, ProfileSpider) and spider.is_plain(None):
            with Jobs([self._crawl.job.folder]) as jobs:
                yield from (self._crawl.profile.item(**row) for row in jobs.pages())
        yield from map(Record, self._crawl.job.released_records())
        for item in self._crawl.job.items():
            yield decode(json.loads(item))

    def _keep(self, item: Any, response: Response | Failure | None) -> None:
        request = getattr(response, "request", None)
        if not isinstance(item, PageItem | Record) and request and (visit := self._crawl.visits.get(request)):
            visit.items.append(_as_json(item))
        # Once its page is committed, nothing brings an item to an appending feed again.
        for slot in self._exporter.slots if self._exporter else ():
            with suppress(AttributeError):  # not open yet, or post-processed
                slot.file.flush()  # type: ignore[union-attr]


def _as_json(item: Any) -> str:
    try:
        return json.dumps(encode(item))
    except TypeError:
        return json.dumps(encode(json.loads(json.dumps(ItemAdapter(item).asdict(), default=str))))
