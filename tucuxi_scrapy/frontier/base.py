"""The frontier's contract, which every store keeps."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from enum import IntEnum, StrEnum
from typing import Any, NamedTuple

from tucuxi_scrapy.utils.compact import BATCH

Evidence = list[Any]
"""What a strategy has noted about a waiting URL. It is stored as JSON."""

SEED_PRIORITY = 1e9
EXEMPT_PRIORITY = 1.5e9  # from which a link is for no new page; also in queues.lua
REFRESH_PRIORITY = 2e9
REQUISITE_PRIORITY = 3e9
INTERNAL_PRIORITY = 1e12
# The reasons for a wait that a host has asked for. A new run ends any other wait beyond the usual gap.
RETRY_AFTER, VISIT_TIME = "Retry-After", "Visit-time"
HOSTS_WISHES = (RETRY_AFTER, VISIT_TIME, "HTTP 429 Too Many Requests")  # also in operations.lua


class State(IntEnum):
    WAITING = 0
    LEASED = 1
    FETCHED = 2  # with success: these count towards max_pages
    NO_PAGE = 3  # answered with no page, as a redirect is
    FAILED = 4
    DEFERRED = 5  # failed for a reason that may pass, so the next run tries again
    FORGOTTEN = 6  # leaves no trace, so that its key can be queued again


TALLIES = {State.FETCHED: "fetched", State.FAILED: "failed"}  # which count the links that ended so


class LinkKind(StrEnum):
    LINK = "link"  # or a seed
    REFRESH = "refresh"  # to a page that the job has
    SPIDER = "spider"  # a spider's own request
    REQUISITE = "requisite"  # what a page needs in order to look right
    ROBOTS = "robots"
    SEARCH = "search"
    PROBE = "probe"  # asks whether a host still answers


KIND = "errand"  # under which a link's `meta` has its kind, unless it is a plain link or a spider's request
PINNED_TO_WORKER = "own"  # in the `meta` of a link that only the worker that added it may visit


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
    """The right to visit a link, until it is finished."""

    link: Link
    key: str
    host: str
    attempts: int
    host_failures: int = 0  # the host's failed tries in a row
    address: str | None = None  # that the host is known to have
    token: str = ""  # tells it from a later lease on the same link, in a shared store
    others: int = 0  # leases on the host that were open when this one began
    arrival: int = 0  # the links that were queued before this one

    def host_failures_after(self, outcome: "Outcome") -> int:
        failed = outcome.host_failed
        return self.host_failures if failed is None else (self.host_failures + 1) * failed


@dataclass(slots=True)
class Outcome:
    """All that a lease changes in the frontier."""

    state: State
    wait: float = 0.0  # seconds until the host may be visited again
    why: str = ""  # the reason for a wait beyond the usual gap
    attempted: bool = False  # a try failed, and counts against the retries
    host_failed: bool | None = None  # whether a try failed; None if the visit says nothing about the host
    address: str | None = None  # from now on, the host takes turns with the others that have it
    address_wait: float = 0.0  # seconds until the next of them may be visited
    links: list[Link] = field(default_factory=list)
    notes: dict[str, str] = field(default_factory=dict)
    concurrency: int | None = None  # leases that the host may have at once from now on; None is as before
    gap: float | None = None  # the least seconds between the starts of two of them; None is as before
    priority: float | None = None  # of a link that is put back, in place of its old one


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

    1. A key enters once, and is leased again only if its lease was given back or lost, or by `requeue`.
    2. A host has one lease at a time unless an outcome allowed more, and none before every wait is over.
       An address has at most `address_concurrency`, and its hosts take turns.
    3. Among the hosts that may be visited, the highest sum of link's and host's priority goes first. Within
       a host, equals go in order of arrival; among hosts, the one that has been ready longest goes first.
    4. Fetched pages and open leases together never exceed `max_pages`, but for exempt links.
    5. An outcome is applied whole or not at all, and the leases of a dead process return to the queue.
    6. A worker's own link is leased to no other, and holds up no other while that worker is away.
    """

    max_pages: int | None = None
    has_exempt_links = False  # those from EXEMPT_PRIORITY up are leased even at `max_pages`
    wants_pages = True  # if not, it acts as at `max_pages`
    address_concurrency = 1
    is_shared = False  # with other workers, and so no part of the job's transaction

    @abstractmethod
    def add(self, links: Sequence[Link]) -> int:
        """Queues the links that are new, and returns how many were.

        A link that carries evidence also replaces the priority and evidence of the waiting link with its key.
        """

    @abstractmethod
    def requeue(self, links: Sequence[Link], ended_as: State) -> None:
        """Queues, as new arrivals, links that the caller knows to have ended as FETCHED, NO_PAGE or FAILED.

        One that is unknown or unfinished is left alone.
        """

    @abstractmethod
    def arrivals(self) -> int:
        """How many links have ever been queued."""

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
    def append_log(self, log: str, entry: str) -> None:
        """Appends to a log that later runs and other workers read."""

    @abstractmethod
    def read_log(self, log: str, start: int = 0, count: int | None = None) -> list[str]:
        """A log's entries, but for the first `start`; at most `count` of them."""

    @abstractmethod
    def increment_counters(self, group: str, amounts: Mapping[str, float]) -> None:
        """Adds to counters that start at 0. As order does not matter, workers can share them."""

    @abstractmethod
    def counters(self, group: str, keys: Iterable[str] | None = None) -> dict[str, float]:
        """A group's counters under those keys that it has, or all of them."""

    @abstractmethod
    def now(self) -> float:
        """The store's clock, in seconds. It never goes back, so it may differ from the time of day."""

    @abstractmethod
    def is_exempt_link_waiting(self) -> bool: ...

    def has_work(self) -> bool:
        tally = self.link_counts()
        if not self.wants_pages or (self.max_pages is not None and tally.fetched >= self.max_pages):
            return self.has_exempt_links and self.is_exempt_link_waiting()
        return tally.waiting + tally.leased > 0


def kind_of(link: Link) -> LinkKind:
    if not link.meta:
        return LinkKind.LINK
    return LinkKind.SPIDER if "request" in link.meta else LinkKind(link.meta.get(KIND, "link"))


def queue_of(url: str) -> str:
    """The host and port of a normalised URL: http and https share a host's politeness."""
    return url.split("/", 3)[2]


class LogReader:
    def __init__(self, frontier: Frontier, log: str) -> None:
        self.position = 0
        self._frontier, self._log = frontier, log

    def new_batches(self, size: int = BATCH) -> Iterator[list[str]]:
        """The entries that have not been read yet."""
        while entries := self._frontier.read_log(self._log, self.position, size):
            self.position += len(entries)
            yield entries
            if len(entries) < size:
                return
