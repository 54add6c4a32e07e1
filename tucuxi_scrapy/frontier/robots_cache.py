"""Each origin's robots rules, kept in the frontier's notes so that later runs and other workers have them."""

import json
from collections import OrderedDict
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from tucuxi_scrapy.frontier.base import INTERNAL_PRIORITY, KIND, Frontier, Link, LinkKind
from tucuxi_scrapy.web import AGENT
from tucuxi_scrapy.web.http.robots import RobotsRules

LIFETIME = 24 * 3600  # RFC 9309, section 2.4
RETRY_LIFETIME = 600
CACHED_ORIGINS = 2000

Notes = dict[str, str]


class RobotsEntry(NamedTuple):
    since: float
    rules: RobotsRules | None = None  # the last that were read
    pending: bool = False
    problem: str | None = None  # why the last try failed


class RobotsCache:
    """Changes are returned as notes, to be stored with the visit that made them."""

    def __init__(
        self, frontier: Frontier, agents: Sequence[str] = (AGENT,), *, is_stale: bool = False
    ) -> None:
        """`is_stale` is for a run that must not rely on what earlier runs have read."""
        self._frontier, self._agents, self._is_stale = frontier, list(agents), is_stale
        self._opened = frontier.now()
        self._cache: OrderedDict[str, RobotsEntry] = OrderedDict()

    def look_up(self, origin: str) -> RobotsEntry | None:
        """None if robots.txt has to be fetched."""
        entry = self._cache.get(origin)
        if entry and self._is_current(entry):
            self._cache.move_to_end(origin)
            return entry
        entry = self._read(origin)
        if not entry or not self._is_current(entry):
            return None
        if not entry.pending:
            self._cache[origin] = entry
            if len(self._cache) > CACHED_ORIGINS:
                self._cache.popitem(last=False)
        return entry

    def ask(self, origin: str) -> tuple[Link, Notes]:
        link = Link(
            f"{origin}/robots.txt",
            INTERNAL_PRIORITY,
            meta={KIND: LinkKind.ROBOTS, "origin": origin},
            key=_name(origin),
        )
        return link, self._note(origin, self._last_rules(origin), pending=True)

    def learn(self, origin: str, rules: RobotsRules) -> Notes:
        return self._note(origin, rules)

    def unreachable(self, origin: str, problem: str) -> Notes:
        """Earlier rules go on holding. Without any, nothing is allowed."""
        return self._note(origin, self._last_rules(origin), problem=problem)

    def _is_current(self, entry: RobotsEntry) -> bool:
        if (entry.problem or self._is_stale) and entry.since < self._opened:  # a new run tries again at once
            return False
        lifetime = RETRY_LIFETIME if entry.pending or entry.problem else LIFETIME
        return (
            abs(self._frontier.now() - entry.since) < lifetime
        )  # an earlier run's clock may have been ahead

    def _last_rules(self, origin: str) -> RobotsRules | None:
        entry = self._read(origin)
        return entry.rules if entry else None

    def _read(self, origin: str) -> RobotsEntry | None:
        if (note := self._frontier.note(_name(origin))) is None:
            return None
        since, text, pending, problem, *agents = json.loads(note)
        if (agents or [AGENT]) != self._agents:  # only the group of those names was kept
            return None
        return RobotsEntry(since, None if text is None else _rules_of(text), pending, problem)

    def _note(
        self, origin: str, rules: RobotsRules | None, pending: bool = False, problem: str | None = None
    ) -> Notes:
        text = None if rules is None else rules.text
        return {_name(origin): json.dumps([self._frontier.now(), text, pending, problem, *self._agents])}


@lru_cache(CACHED_ORIGINS)
def _rules_of(text: str) -> RobotsRules:
    """A broad crawl has more hosts than the cache has room for, but many of them have the same rules."""
    return RobotsRules(text.encode())


def _name(origin: str) -> str:
    return f"robots {origin}"
