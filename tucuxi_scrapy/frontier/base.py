"""The frontier's contract, which every store keeps."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from typing import Any, NamedTuple

Evidence = list[Any]
"""What a strategy has noted about a waiting URL. It is stored as JSON."""

SEED_PRIORITY = 1e9
INTERNAL_PRIORITY = 1e12


class State(IntEnum):
    WAITING = 0
    LEASED = 1
    FETCHED = 2  # with success: these count towards max_pages
    PASSED = 3  # answered with no page, as a redirect is
    FAILED = 4
    DEFERRED = 5  # failed for a reason that may pass, so the next run tries again
    FORGOTTEN = 6  # leaves no trace, so that its key can be queued again


class Link(NamedTuple):
    """A URL on its way into the frontier."""

    url: str
    priority: float = 0.0
    depth: int = 0
    parent: str | None = None
    evidence: Evidence | None = None
    meta: dict[str, Any] | None = None  # JSON that comes back with the lease
    key: str | None = None  # what makes two links the same, where that is not the URL


class Lease(NamedTuple):
    """The sole right to visit a link's host, until it is finished."""

    link: Link
    key: str
    host: str
    attempts: int
    silences: int = 0  # the host's tries in a row that brought no reply
    address: str | None = None  # that the host is known to have
    token: str = ""  # tells it from a later lease on the same link, in a shared store

    def silences_after(self, outcome: "Outcome") -> int:
        return self.silences if outcome.silent is None else (self.silences + 1) * outcome.silent


@dataclass(slots=True)
class Outcome:
    """All that a lease changes in the frontier."""

    state: State
    wait: float = 0.0  # seconds until the host may be visited again
    why: str = ""  # the reason for a wait beyond the usual gap
    attempted: bool = False  # a try failed, and counts against the retries
    silent: bool | None = None  # whether a try brought no reply; None if there was no try
    address: str | None = None  # from now on, the host takes turns with the others that have it
    address_wait: float = 0.0  # seconds until the next of them may be visited
    links: list[Link] = field(default_factory=list)
    notes: dict[str, str] = field(default_factory=dict)


class LinkCounts(NamedTuple):
    waiting: int
    leased: int
    fetched: int
    failed: int


class HostCounts(NamedTuple):
    """Hosts that have work."""

    ready: int
    sleeping: int
    leased: int


class HostWait(NamedTuple):
    host: str
    seconds: float
    why: str


class Frontier(ABC):
    """Decides what is fetched next, and when.

    1. A key enters once, and is leased again only if its lease was given back or lost.
    2. A host has at most one lease, and none before the wait after its last one is over. The same
       holds for an address, whose hosts take turns.
    3. Among the hosts that may be visited, the highest priority plus host's favour goes first. Within
       a host, equals go in order of arrival; among hosts, the one that has been ready longest goes first.
    4. Fetched pages and open leases together never exceed `max_pages`.
    5. An outcome is applied whole or not at all, and the leases of a dead process return to the queue.
    """

    max_pages: int | None = None
    is_shared = False  # with other workers, and so no part of the job's transaction

    @abstractmethod
    def add(self, links: Sequence[Link]) -> int:
        """Queues the links that are new, and returns how many were.

        A link that carries evidence also replaces the priority and evidence of its waiting twin.
        """

    @abstractmethod
    def evidence(self, urls: Iterable[str]) -> dict[str, Evidence | None]:
        """The evidence on each of the URLs that is known; None where its priority is settled."""

    @abstractmethod
    def review(self, host: str, count: int) -> list[Link]:
        """Waiting links with evidence, to be ranked anew and given to `add`.

        They are the host's best `count`, and at most as many from a sweep that reaches every link in turn.
        """

    @abstractmethod
    def set_host_priority(self, host: str, amount: float) -> None:
        """Sets what is added to the priorities of a known host, when it is compared with others."""

    @abstractmethod
    def lease(self) -> Lease | None:
        """The best link among the hosts that may be visited now."""

    @abstractmethod
    def finish(self, lease: Lease, outcome: Outcome) -> None:
        """Ends a lease. `State.WAITING` puts its link back in its place."""

    @abstractmethod
    def next_wake(self) -> float | None:
        """Seconds until the first sleeping host with work may be visited."""

    @abstractmethod
    def link_counts(self) -> LinkCounts: ...

    @abstractmethod
    def hosts(self) -> HostCounts: ...

    @abstractmethod
    def longest_waits(self, count: int) -> list[HostWait]:
        """Of the hosts that have work."""

    @abstractmethod
    def note(self, name: str) -> str | None:
        """What an outcome last noted under this name, such as a host's robots rules."""

    @abstractmethod
    def append_log(self, journal: str, entry: str) -> None:
        """Appends to a journal that later runs and other workers read."""

    @abstractmethod
    def read_log(self, journal: str, start: int = 0) -> list[str]:
        """A journal's entries, but for the first `start`."""

    @abstractmethod
    def increment_counters(self, ledger: str, amounts: Mapping[str, float]) -> None:
        """Adds to sums that start at 0. As order does not matter, workers can share them."""

    @abstractmethod
    def counters(self, ledger: str, keys: Iterable[str] | None = None) -> dict[str, float]:
        """A ledger's sums under those keys that it has, or all of them."""

    @abstractmethod
    def now(self) -> float:
        """The store's clock, in seconds since the epoch."""

    def has_work(self) -> bool:
        tally = self.link_counts()
        if self.max_pages is not None and tally.fetched >= self.max_pages:
            return False
        return tally.waiting + tally.leased > 0


def queue_of(url: str) -> str:
    """The host and port of a normalised URL: http and https share a host's politeness."""
    return url.split("/", 3)[2]
