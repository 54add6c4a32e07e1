"""The frontier that workers share. Each method is one run of a Lua script, where false stands for None."""

import json
import secrets
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from tucuxi_scrapy.errors import InputError
from tucuxi_scrapy.frontier.base import (
    SEED_PRIORITY,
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

FORMAT = 1
BATCH = 1000  # links in one call, so that a long list of seeds holds up no other worker


class RedisFrontier(Frontier):
    is_shared = True

    def __init__(self, line: RedisClient) -> None:
        self.line = line
        self.on_seeds: Callable[[int], None] = lambda count: None  # hears their number before each lease
        self._swept = ""  # the key at which the last review ended
        self._tally = LinkCounts(0, 0, 0, 0)

    def meet(self, facts: Mapping[str, object], seeds: list[str]) -> str:
        """Begins a crawl, or checks that the one in Redis is the same. Returns its id."""
        ours = json.dumps({"version of Tucuxi": FORMAT, **facts})
        self.line.crawl, theirs, shares_seeds = self.line.ask("meet", secrets.token_hex(8), ours, seeds)
        stored = json.loads(theirs)
        others = [name for name, value in json.loads(ours).items() if stored.get(name) != value]
        if others or not shares_seeds:
            raise InputError(
                f"Redis holds a crawl with a different {others[0] if others else 'list of seeds'} under "
                f"{self.line.prefix}*; repeat its arguments, or add -s TUCUXI_REDIS_PREFIX=NAME."
            )
        return str(self.line.crawl)

    def pushed(self, key: str) -> list[str]:
        """The first entries of a list, a set or a sorted set, which stay in it."""
        return [*(self.line.ask("pushed", key, BATCH) or ())]

    def sow(
        self, urls: Sequence[str], rules: Sequence[str] = (), key: str = "", taken: Sequence[str] = ()
    ) -> int:
        """Adds what is new to the journal "seeds", queues `urls`, and removes `taken` from `key`."""
        links = _packed([Link(url, SEED_PRIORITY) for url in urls])
        return self.line.write("sow", [*rules, *urls], links, key or False, taken) or 0

    def add(self, links: Sequence[Link]) -> int:
        packed = _packed(links)
        return sum(self.line.write("add", packed[n : n + BATCH]) or 0 for n in range(0, len(packed), BATCH))

    def evidence(self, urls: Iterable[str]) -> dict[str, Evidence | None]:
        found = self.line.ask("evidence", [*urls]) or {}
        return {key: json.loads(text or "null") for key, text in found.items()}

    def review(self, host: str, count: int) -> list[Link]:
        found, self._swept = self.line.ask("review", host, count, self._swept) or ([], "")
        return [*{fields[0]: _unpacked(*fields) for fields in found}.values()]

    def set_host_priority(self, host: str, amount: float) -> None:
        self.line.write("favour", host, amount)

    def lease(self) -> Lease | None:
        token = secrets.token_hex(8)
        if not (leased := self.line.write("lease", token, self.max_pages or False)):
            return None
        fields, host, attempts, silences, address, seeds = leased
        self.on_seeds(seeds)
        return Lease(_unpacked(*fields), fields[0], host, attempts, silences, address or None, token)

    def finish(self, lease: Lease, outcome: Outcome) -> None:
        changes = {
            "state": outcome.state,
            "attempts": lease.attempts + outcome.attempted,
            "silences": lease.silences_after(outcome),
            "wait": outcome.wait,
            "gap": outcome.state not in (State.WAITING, State.DEFERRED) and outcome.wait,
            "why": outcome.why,
            "address": outcome.address or False,
            "address_wait": outcome.address_wait,
            "links": _packed(outcome.links),
            "notes": outcome.notes,
        }
        self.line.write("finish", lease.host, lease.token, changes)

    def next_wake(self) -> float | None:
        wake = self.line.ask("next_wake")
        return float(wake[0]) if wake else None

    def link_counts(self) -> LinkCounts:
        self._tally = LinkCounts(*self.line.ask("tally") or self._tally)
        return self._tally

    def hosts(self) -> HostCounts:
        return HostCounts(*self.line.ask("hosts") or (0, 0, 0))

    def longest_waits(self, count: int) -> list[HostWait]:
        return [HostWait(*wait) for wait in self.line.ask("longest_waits", count) or ()]

    def note(self, name: str) -> str | None:
        [text] = self.line.ask("note", name) or [False]
        return None if text is False else str(text)

    def append_log(self, journal: str, entry: str) -> None:
        self.line.write("announce", journal, entry)

    def read_log(self, journal: str, start: int = 0) -> list[str]:
        return [*(self.line.ask("announced", journal, start) or ())]

    def increment_counters(self, ledger: str, amounts: Mapping[str, float]) -> None:
        if amounts:
            self.line.write("accumulate", ledger, {key: float(amount) for key, amount in amounts.items()})

    def counters(self, ledger: str, keys: Iterable[str] | None = None) -> dict[str, float]:
        found = self.line.ask("sums", ledger, keys is not None and [*keys]) or {}
        return {key: float(value) for key, value in found.items()}

    def now(self) -> float:
        return self.line.now()


def _packed(links: Iterable[Link]) -> list[list[Any]]:
    return [
        [
            key,
            queue_of(link.url),
            float(link.priority),
            link.evidence is not None and _dump(link.evidence),
            _dump([link.key and link.url, link.depth, link.parent, link.meta]),
        ]
        for key, link in {link.key or link.url: link for link in links}.items()
    ]


def _unpacked(key: str, priority: str, evidence: str, rest: str) -> Link:
    url, depth, parent, meta = json.loads(rest)
    return Link(url or key, float(priority), depth, parent, json.loads(evidence or "null"), meta, url and key)


def _dump(value: object) -> str:
    return json.dumps(value, separators=(",", ":"))
