"""What a crawl does besides, when the settings for Redis make it a worker."""

import hashlib
import json
import socket
import time
from contextlib import suppress
from typing import Any
from urllib.parse import urlsplit

from redis import Redis, RedisError
from scrapy import signals
from scrapy.crawler import Crawler
from scrapy.exceptions import DontCloseSpider
from scrapy.settings import Settings
from scrapy_redis import connection, defaults
from scrapy_redis.stats import RedisStatsCollector

from tucuxi_scrapy.crawling import internals
from tucuxi_scrapy.crawling.startup.arguments import Arguments
from tucuxi_scrapy.crawling.startup.defaults import SETTINGS
from tucuxi_scrapy.crawling.state import CrawlState
from tucuxi_scrapy.errors import InputError
from tucuxi_scrapy.frontier.redis import RedisFrontier
from tucuxi_scrapy.frontier.redis_client import RedisClient
from tucuxi_scrapy.frontier.shared_seeds import SharedSeeds
from tucuxi_scrapy.utils.clock import Repeater

POLL_SECONDS = 0.1  # between looks for work that others have added
SHARE_SECONDS = 1.0
TIMEOUTS = {"socket_timeout": 3, "socket_connect_timeout": 3, "retry_on_timeout": False}


class Worker:
    def __init__(self, crawler: Crawler, arguments: Arguments, fixed: dict[str, object]) -> None:
        """Refuses a crawl that is not the one in Redis, before any job is made."""
        assert crawler.spider is not None
        settings, name = crawler.settings, crawler.spider.name
        server = _connect(settings)
        self._crawler = crawler
        self._seeds_key = settings.get("REDIS_START_URLS_KEY", defaults.START_URLS_KEY) % {"name": name}
        self._most_idle = settings.getfloat("MAX_IDLE_TIME_BEFORE_CLOSE")
        self._stats = SharedStats(crawler, server)
        self._client = RedisClient(server, _prefix(settings, name), settings.getfloat("DOWNLOAD_DELAY"))
        self._client.is_stopping = internals.is_interrupted
        self.frontier = RedisFrontier(self._client)
        scope = sorted((arguments.scope or "").lower().replace(",", " ").split())
        self.crawl_id = self.frontier.open_crawl(fixed | {"scope": scope}, arguments.seed_list.urls.batches())

    def join(self, crawl: CrawlState) -> None:
        """A worker is named after its job, so that a restart takes its own leases back at once."""
        self._crawl = crawl
        place = (socket.gethostname(), crawl.job.folder.resolve(), crawl.job.fact("worker"))
        name = hashlib.sha256(repr(place).encode()).hexdigest()[:16]
        self._client.join(name, crawl.arguments.max_pages, _link_limits(crawl.arguments))
        self._read_limit()
        self.shared_seeds = SharedSeeds(self.frontier, crawl.admission.scope)
        self._entries_kept = 0
        self._polls = Repeater(lambda: internals.wake(self._crawler), POLL_SECONDS)
        self._shares = Repeater(self._share, SHARE_SECONDS)
        self._crawler.signals.connect(self._open, signals.spider_opened)
        self._crawler.signals.connect(self._idle, signals.spider_idle)
        self._crawler.signals.connect(self._close, signals.spider_closed)

    def leave(self) -> None:
        self._client.leave()

    def _open(self) -> None:
        self._client.on_lost = self._crawl.stop_for
        self._client.is_stopping = self._is_stopping
        self._busy_at = time.monotonic()
        self._polls.start()
        self._shares.start(now=True)

    def _is_stopping(self) -> bool:
        return internals.is_interrupted() or time.monotonic() >= self._crawl.deadline

    def _share(self) -> None:
        self._read_limit()
        self.shared_seeds.take_pushed(self._seeds_key)
        self.shared_seeds.read()
        self._crawl.admission.read_moves()
        if self._count_entries() > 1.1 * self._entries_kept:  # each copy is of them all
            self._keep_seeds()
        if self.frontier.has_work():
            self._busy_at = time.monotonic()
        if not self._client.is_lost:
            self._stats.flush()

    def _read_limit(self) -> None:
        self.frontier.max_pages = self._client.ask("max_pages") or self._crawl.arguments.page_limit

    def _keep_seeds(self) -> None:
        """`tucuxi why` reads them from the job."""
        self._entries_kept = self._count_entries()
        with self._crawl.writing():
            self._crawl.job.set_seeds(self.shared_seeds.seeds)
            self._crawl.job.set_seed_batches("moved", self._crawl.admission.moves.batches())

    def _count_entries(self) -> int:
        seeds = self.shared_seeds.seeds
        return len(seeds.urls) + len(seeds.accept) + len(seeds.reject) + len(self._crawl.admission.moves)

    def _idle(self) -> None:
        self._read_limit()
        if self.shared_seeds.take_pushed(self._seeds_key) or self.frontier.has_work():
            raise DontCloseSpider
        counts = self.frontier.link_counts()
        if self._most_idle:
            waits = not counts.waiting and time.monotonic() - self._busy_at < self._most_idle
        else:
            waits = not self.shared_seeds.log.position and not any(counts)
        if waits or self._client.is_lost:
            raise DontCloseSpider

    def _close(self) -> None:
        self._polls.stop()
        self._shares.stop()
        self._keep_seeds()
        self._crawl.commit()
        if not self._client.is_lost:
            self._stats.flush()


def shared_facts(settings: Settings, spider: str) -> dict[str, Any]:
    """Those of the crawl in Redis, with its id. Empty if there is none; a `Worker` reports any failure."""
    with suppress(RedisError), _connect(settings) as server:
        crawl_id, facts = server.hmget(f"{_prefix(settings, spider)}crawl", ["id", "facts"])
        if crawl_id and facts:
            return {**json.loads(facts), "id": crawl_id.decode()}
    return {}


def _link_limits(arguments: Arguments) -> str:
    patterns = [sorted((each or "").split()) for each in (arguments.include, arguments.exclude)]
    return json.dumps([*patterns, arguments.max_depth])


def _prefix(settings: Settings, spider: str) -> str:
    prefix = settings.get("TUCUXI_REDIS_PREFIX", SETTINGS["TUCUXI_REDIS_PREFIX"])  # before the add-on sets it
    return f"{prefix}:{spider}:"


class SharedStats:
    """Adds this worker's counters to scrapy-redis's stats, in one round trip."""

    def __init__(self, crawler: Crawler, server: Redis) -> None:
        self._own = crawler.stats
        self._shared = RedisStatsCollector(crawler, crawler.spider)
        self._shared.server = self._batch = server.pipeline()
        self._flushed: dict[str, int] = {}

    def flush(self) -> None:
        counts = {name: value for name, value in self._own.get_stats().items() if _adds_up(name, value)}
        for name, count in counts.items():
            if step := count - self._flushed.get(name, 0):
                self._shared.inc_value(name, step)
        with suppress(RedisError):  # they go with the next flush
            self._batch.execute()
            self._flushed = counts


def _adds_up(name: str, value: object) -> bool:
    return type(value) is int and not name.startswith("memusage/") and not name.endswith("max")


def _connect(settings: Settings) -> Redis:
    ours = Settings({name: settings[name] for name in connection.SETTINGS_PARAMS_MAP})
    ours["REDIS_PARAMS"] = TIMEOUTS | settings.getdict("REDIS_PARAMS") | {"decode_responses": False}
    ours["REDIS_DECODE_RESPONSES"] = False
    # The library's own message may quote the password, and one that is cut short would pass for a host.
    with suppress(ValueError):
        url = settings["REDIS_URL"] or ""
        ours["REDIS_PORT"] = settings.getint("REDIS_PORT") if settings["REDIS_PORT"] else None
        if url.count("@") == urlsplit(url).netloc.count("@"):
            server: Redis = connection.from_settings(ours)
            return server
    raise InputError(
        "REDIS_URL or REDIS_PORT cannot be read; "
        "write the URL as redis://:PASSWORD@HOST:PORT/0, with the password URL-encoded."
    )
