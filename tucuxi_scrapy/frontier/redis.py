"""The frontier that workers share. Each method is one run of a Lua script, where false stands for None."""

import json
import secrets
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import chain
from typing import Any

from tucuxi_scrapy.errors import InputError
from tucuxi_scrapy.frontier.base import (
    PINNED_TO_WORKER,
    SEED_PRIORITY,
    TALLIES,
    Evidence,
    Frontier,
    HostCounts,
    HostWait,
    Lease,
    Link,
    LinkCounts,
    Outcome,
    State,
    queue_of,
)
from tucuxi_scrapy.frontier.redis_client import RedisClient
from tucuxi_scrapy.utils.compact import batched

FORMAT = 3
BATCH = 1000  # links in one call, so that a long list of seeds holds up no other worker


class RedisFrontier(Frontier):
    is_shared = True

    def __init__(self, client: RedisClient) -> None:
        self.client = client
        self.on_seeds: Callable[[int], None] = lambda count: None  # is told their number with each lease
        self._swept = ""  # the key at which the last review ended
        self._counts = LinkCounts(0, 0, 0, 0)

    def open_crawl(self, facts: Mapping[str, object], seed_batches: Iterable[list[str]]) -> str:
        """Begins a crawl, or checks that the one in Redis is the same. Returns its id."""
        ours = json.dumps({"version of Tucuxi": FORMAT, **facts})
        batches = iter(seed_batches)
        for batch in chain([next(batches, [])], batches):
            self.client.crawl, theirs, shares_seeds = self.client.ask(
                "open_crawl", secrets.token_hex(8), ours, batch
            )
            if shares_seeds:
                break
        stored = json.loads(theirs)
        others = [name for name, value in json.loads(ours).items() if stored.get(name) != value]
        if others or not shares_seeds:
            raise InputError(
                f"Redis holds a crawl with a different {others[0] if others else 'list of seeds'} under "
                f"{self.client.prefix}*; repeat its arguments, or add -s TUCUXI_REDIS_PREFIX=NAME."
            )
        return str(self.client.crawl)

    def pushed(self, key: str) -> list[str]:
        """The first entries of a list, a set or a sorted set, which stay in it."""
        return [*(self.client.ask("pushed", key, BATCH) or ())]

    def add_seeds(
        self, urls: Sequence[str], rules: Sequence[str] = (), key: str = "", taken: Sequence[str] = ()
    ) -> int:
        """Adds what is new to the log "seeds", queues `urls`, and removes `taken` from `key`."""
        links = self._packed([Link(url, SEED_PRIORITY) for url in urls])
        return self.client.write("add_seeds", [*rules, *urls], links, key or False, taken) or 0

    def add(self, links: Sequence[Link]) -> int:
        packed = self._packed(links)
        return sum(self.client.write("add", packed[n : n + BATCH]) or 0 for n in range(0, len(packed), BATCH))

    def requeue(self, links: Sequence[Link], ended_as: State) -> None:
        for batch in batched(self._packed(links), BATCH):
            self.client.write("requeue", batch, TALLIES.get(ended_as, False))

    def arrivals(self) -> int:
        return int(self.client.ask("arrivals") or 0)

    def evidence(self, urls: Iterable[str]) -> dict[str, Evidence | None]:
        found = self.client.ask("evidence", [*urls]) or {}
        return {key: json.loads(text or "null") for key, text in found.items()}

    def review(self, host: str, count: int) -> list[Link]:
        found, self._swept = self.client.ask("review", host, count, self._swept) or ([], "")
        return [*{fields[0]: _unpacked(*fields) for fields in found}.values()]

    def set_host_priority(self, host: str, amount: float) -> None:
        self.client.write("set_host_priority", host, amount)

    def lease(self) -> Lease | None:
        limits = self.max_pages or False, self.wants_pages, self.has_exempt_links, self.address_concurrency
        if not (leased := self.client.write("lease", secrets.token_hex(8), *limits)):
            return None
        token, fields, host, attempts, failures, address, others, seeds, arrival = leased
        self.on_seeds(seeds)
        link = _unpacked(*fields)
        return Lease(link, fields[0], host, attempts, failures, address or None, token, others, arrival)

    def finish(self, lease: Lease, outcome: Outcome) -> None:
        changes = {
            "state": outcome.state,
            "attempts": lease.attempts + outcome.attempted,
            "host_failures": lease.host_failures_after(outcome),
            "wait": outcome.wait,
            "gap": outcome.gap is not None and outcome.gap,
            "concurrency": outcome.concurrency or False,
            "priority": outcome.priority is not None and outcome.priority,
            "why": outcome.why,
            "address": outcome.address or False,
            "address_wait": outcome.address_wait,
            "links": self._packed(outcome.links),
            "notes": outcome.notes,
        }
        self.client.write("finish", lease.token, changes)

    def is_exempt_link_waiting(self) -> bool:
        return bool(self.client.ask("is_exempt_link_waiting"))

    def next_wake(self) -> float | None:
        wake = self.client.ask("next_wake")
        return float(wake[0]) if wake else None

    def link_counts(self) -> LinkCounts:
        self._counts = LinkCounts(*self.client.ask("link_counts") or self._counts)
        return self._counts

    def hosts(self) -> HostCounts:
        return HostCounts(*self.client.ask("hosts") or (0, 0, 0))

    def longest_waits(self, count: int) -> list[HostWait]:
        return [HostWait(*wait) for wait in self.client.ask("longest_waits", count) or ()]

    def note(self, name: str) -> str | None:
        [text] = self.client.ask("note", name) or [False]
        return None if text is False else str(text)

    def append_log(self, log: str, entry: str) -> None:
        self.client.write("append_log", log, entry)

    def read_log(self, log: str, start: int = 0, count: int | None = None) -> list[str]:
        return [*(self.client.ask("read_log", log, start, start + count - 1 if count else -1) or ())]

    def increment_counters(self, group: str, amounts: Mapping[str, float]) -> None:
        if amounts:
            self.client.write(
                "increment_counters", group, {key: float(amount) for key, amount in amounts.items()}
            )

    def counters(self, group: str, keys: Iterable[str] | None = None) -> dict[str, float]:
        found = self.client.ask("counters", group, keys is not None and [*keys]) or {}
        return {key: float(value) for key, value in found.items()}

    def now(self) -> float:
        return self.client.now()

    def _packed(self, links: Iterable[Link]) -> list[list[Any]]:
        """Two workers' own links are never the same."""
        packed = {}
        for link in links:
            owner = PINNED_TO_WORKER in (link.meta or ()) and self.client.worker
            key = f"{link.key or link.url} {owner}" if owner else link.key or link.url
            packed[key] = [
                key,
                queue_of(link.url),
                float(link.priority),
                link.evidence is not None and _dump(link.evidence),
                _dump([None if key == link.url else link.url, link.depth, link.parent, link.meta]),
                owner,
            ]
        return [*packed.values()]


def _unpacked(key: str, priority: str, evidence: str, rest: str) -> Link:
    url, depth, parent, meta = json.loads(rest)
    return Link(url or key, float(priority), depth, parent, json.loads(evidence or "null"), meta, url and key)


def _dump(value: object) -> str:
    return json.dumps(value, separators=(",", ":"))
