"""Spots the traps that show only in what a host has served, and keeps its budget.

A page is a *repeat* if its site has lately served another with the same fingerprint. Links found on
repeats are cut once URLs of their pattern have long brought nothing else. All state is in the frontier.
"""

import json
import math
import time
from dataclasses import dataclass, field
from typing import NamedTuple

from tucuxi_scrapy.frontier.base import Frontier, Link, queue_of
from tucuxi_scrapy.web.html.fingerprints import url_pattern, year_in
from tucuxi_scrapy.web.urls.hosts import registered_domain
from tucuxi_scrapy.web.urls.normalising import host_of

OVER_BUDGET = "over the host's budget"
MAX_REPEATS = 300  # repeats in a row
REMEMBERED = 128  # fingerprints, and patterns, of one site
RARE = 3  # repeats up to which a pattern is too rare to stand for its pages
ALERT_PAGES = 16  # after a repeat this many are all read, and at other times at least one in as many
BYTES_PER_STEP = 1500  # a page of n times this size is read once in n + 1 times
FREE_HOPS = 1
DOMAIN_BUDGETS = 10  # times a host's, shared by the hosts of one domain that lie further away than that
LEAST_DOMAIN_BUDGET = 1000
EMPTY_YEARS = 2  # how far ahead a calendar is followed through empty pages
# And through any pages. A calendar must cross these years, while most ids that look like dates lie beyond.
FAR_YEARS = range(11, 26)

CALENDAR = "calendar: a date far in the future"
ENDLESS = f"endless near-identical pages: {MAX_REPEATS} in a row like it brought nothing new"
SUBDOMAINS = f"endless subdomains: {MAX_REPEATS} in a row like it brought nothing new"


class HostRecord(NamedTuple):
    pages: int = 0
    last_repeat: int = 0  # the number of that page, or 0
    hops: int = 0  # from one subdomain to another, on the way to this host


@dataclass
class Streaks:
    """A site's repeats in a row: by URL pattern, and by fingerprint where the patterns all differ."""

    patterns: dict[str, int] = field(default_factory=dict)
    fingerprints: dict[str, int] = field(default_factory=dict)

    def to_json(self) -> str:
        return json.dumps(vars(self), separators=(",", ":"))

    def add_repeat(self, pattern: str, fingerprint: str) -> None:
        _count(self.patterns, pattern, 1)
        _count(self.fingerprints, fingerprint, self.patterns[pattern] <= RARE)

    def add_new_page(self, pattern: str, fingerprint: str | None) -> None:
        self.patterns.pop(pattern, None)
        if fingerprint:
            _count(self.fingerprints, fingerprint, 0)

    def reset(self, pattern: str, fingerprint: str) -> None:
        """A repeat that leads to something new is an index, however dull its text."""
        self.patterns.pop(pattern, None)
        if fingerprint in self.fingerprints:
            self.fingerprints[fingerprint] = 0

    def are_endless(self, pattern: str, parent_fingerprint: str) -> bool:
        return max(self.patterns.get(pattern, 0), self.fingerprints.get(parent_fingerprint, 0)) >= MAX_REPEATS


class TrapDetector:
    def __init__(self, frontier: Frontier, budget: int | None = None, *, content_traps: bool = True) -> None:
        self._frontier = frontier
        self._budget = budget
        self._content_traps = content_traps
        self._year = time.gmtime(frontier.now()).tm_year

    def pages_left(self, link: Link) -> float:
        """Of its host's budget."""
        return self._budget - self._record_of(link).pages if self._budget else math.inf

    def refusal(self, link: Link) -> str | None:
        """Why a leased link is not to be fetched. A seed always is."""
        if link.depth == 0 or not link.parent:
            return None
        record = self._record_of(link)
        if self._budget and record.pages >= self._budget:
            return f"{OVER_BUDGET}: max_host_pages is {self._budget}"
        if self._budget and (pages := self._domain_pages(link, record)) is not None:
            most = max(DOMAIN_BUDGETS * self._budget, LEAST_DOMAIN_BUDGET)
            if pages >= most:
                return f"over the domain's budget: subdomains found only on one another gave {most:,} pages"
        if not self._content_traps:
            return None
        ahead = year_in(link.url) - self._year
        if (
            ahead in FAR_YEARS
            and year_in(link.parent) > self._year
            and url_pattern(link.url) == url_pattern(link.parent)
        ):
            return CALENDAR
        domain = _new_subdomain_of(link, record)
        if not (domain or record.last_repeat) or not (parent_fingerprint := self._repeat(link.parent)):
            return None
        if ahead > EMPTY_YEARS and year_in(link.parent):
            return CALENDAR
        if self._streaks(domain or queue_of(link.url)).are_endless(url_pattern(link.url), parent_fingerprint):
            return SUBDOMAINS if domain else ENDLESS
        return None

    def site_to_compare(self, link: Link, size: int) -> str | None:
        """The site with whose pages a fetched one of this size is compared, if it is among the sample."""
        record = self._record_of(link)
        pages, last_repeat, domain = record.pages + 1, record.last_repeat, _new_subdomain_of(link, record)
        is_sampled = (
            domain
            or pages % min(1 + size // BYTES_PER_STEP, ALERT_PAGES) == 0
            or (last_repeat and (pages - last_repeat <= ALERT_PAGES or self._repeat(link.parent)))
        )
        if not (is_sampled and self._content_traps):
            return None
        return domain.removeprefix(".") if domain else host_of(link.url)

    def learn(self, link: Link, fingerprint: str | None, *, is_compared: bool) -> dict[str, str]:
        """The notes to store with a fetched page. What is not HTML has no fingerprint."""
        record, host, notes = self._record_of(link), queue_of(link.url), dict[str, str]()
        pages, last_repeat = record.pages + 1, record.last_repeat
        if is_compared:
            site = _new_subdomain_of(link, record) or host
            notes = self._compare(link, site, fingerprint, self._repeat(link.parent))
            last_repeat = pages if f"repeat {link.url}" in notes else last_repeat
        if (domain_pages := self._domain_pages(link, record)) is not None:
            notes[_domain_note(link)] = str(domain_pages + 1)
        return notes | {f"pages {host}": f"{pages} {last_repeat} {self._hops(link, record)}"}

    def _hops(self, link: Link, record: HostRecord) -> int:
        if not (link.parent and _new_subdomain_of(link, record)):
            return record.hops
        return self._record_of(Link(link.parent)).hops + 1

    def _domain_pages(self, link: Link, record: HostRecord) -> int | None:
        """None for a host that has a budget of its own alone, as a blog does that its service lists."""
        if self._hops(link, record) <= FREE_HOPS:
            return None
        return int(self._frontier.note(_domain_note(link)) or 0)

    def _record_of(self, link: Link) -> HostRecord:
        note = self._frontier.note(f"pages {queue_of(link.url)}")
        return HostRecord(*map(int, note.split())) if note else HostRecord()

    def _compare(
        self, link: Link, site: str, fingerprint: str | None, parent_fingerprint: str | None
    ) -> dict[str, str]:
        streaks, notes = self._streaks(site), {}
        if fingerprint and fingerprint in streaks.fingerprints:
            streaks.add_repeat(url_pattern(link.url), fingerprint)
            notes[f"repeat {link.url}"] = fingerprint
        else:
            streaks.add_new_page(url_pattern(link.url), fingerprint)
            if link.parent and parent_fingerprint:
                streaks.reset(url_pattern(link.parent), parent_fingerprint)
        return notes | {f"streaks {site}": streaks.to_json()}

    def _repeat(self, url: str | None) -> str | None:
        return url and self._frontier.note(f"repeat {url}")

    def _streaks(self, site: str) -> Streaks:
        return Streaks(*json.loads(self._frontier.note(f"streaks {site}") or "{}").values())


def _new_subdomain_of(link: Link, record: HostRecord) -> str | None:
    """The ".example.org" that a host's first page shares with the page that led to it.

    It may be a host of blogs, as only subdomains that repeat one another are cut.
    """
    if record.pages or not link.parent:
        return None
    host, other = host_of(link.url), host_of(link.parent)
    domain = f".{registered_domain(host)}"
    return domain if host != other and f".{other}".endswith(domain) else None


def _domain_note(link: Link) -> str:
    return f"pages .{registered_domain(host_of(link.url))}"


def _count(counts: dict[str, int], key: str, amount: int) -> None:
    """Keeps the latest keys, and long streaks before short ones."""
    counts[key] = counts.pop(key, 0) + amount
    if len(counts) > REMEMBERED:
        short = (other for other, count in counts.items() if count <= RARE and other != key)
        del counts[next(short, next(iter(counts)))]
