"""Spots the traps that show only in what a host has served, and keeps its budget.

A page is a *repeat* if its site has lately served another with the same gist. Links found on repeats are
cut once their like has brought nothing but repeats for a long time. All state is in the frontier's notes.
"""

import json
import time
from dataclasses import dataclass, field
from typing import NamedTuple

from tucuxi_scrapy.frontier.base import Frontier, Link, queue_of
from tucuxi_scrapy.web.calendars import year_in
from tucuxi_scrapy.web.fingerprints import text_fingerprint, url_pattern
from tucuxi_scrapy.web.html import HtmlPage
from tucuxi_scrapy.web.urls import host_of

PATIENCE = 300  # repeats in a row
REMEMBERED = 128  # gists, and shapes, of one site
RARE = 3  # repeats up to which a shape is too rare to stand for its pages
ALERT_PAGES = 16  # after a repeat this many are all read, and at other times at least one in as many
BYTES_PER_STEP = 1500  # a page of n times this size is read once in n + 1 times
EMPTY_YEARS = 2  # how far ahead a calendar is followed through empty pages
# And through any pages. A calendar must cross these years, while most ids that look like dates lie beyond.
FAR_YEARS = range(11, 26)

CALENDAR = "calendar: a date far in the future"
ENDLESS = f"endless near-identical pages: {PATIENCE} in a row like it brought nothing new"
SUBDOMAINS = f"endless subdomains: {PATIENCE} in a row like it brought nothing new"


class HostRecord(NamedTuple):
    pages: int = 0
    last_repeat: int = 0  # the number of that page, or 0


@dataclass
class Streaks:
    """A site's repeats in a row: by their URL's shape, and by gist where the shapes are all different."""

    shapes: dict[str, int] = field(default_factory=dict)
    gists: dict[str, int] = field(default_factory=dict)

    def add_repeat(self, shape: str, gist: str) -> None:
        _count(self.shapes, shape, 1)
        _count(self.gists, gist, self.shapes[shape] <= RARE)

    def add_novelty(self, shape: str, gist: str | None) -> None:
        self.shapes.pop(shape, None)
        if gist:
            _count(self.gists, gist, 0)

    def forgive(self, shape: str, gist: str) -> None:
        """A repeat that leads to something new is an index, however dull its text."""
        self.shapes.pop(shape, None)
        if gist in self.gists:
            self.gists[gist] = 0

    def are_endless(self, shape: str, parent_gist: str) -> bool:
        return max(self.shapes.get(shape, 0), self.gists.get(parent_gist, 0)) >= PATIENCE


class TrapDetector:
    def __init__(self, frontier: Frontier, budget: int | None = None, *, content_traps: bool = True) -> None:
        self._frontier = frontier
        self._budget = budget
        self._content_traps = content_traps
        self._year = time.gmtime(frontier.now()).tm_year

    def record_of(self, link: Link) -> HostRecord:
        note = self._frontier.note(f"pages {queue_of(link.url)}")
        return HostRecord(*map(int, note.split())) if note else HostRecord()

    def refusal(self, link: Link, record: HostRecord) -> str | None:
        """Why a leased link is not to be fetched. A seed always is."""
        if link.depth == 0 or not link.parent:
            return None
        if self._budget and record.pages >= self._budget:
            return f"over the host's budget: max_host_pages is {self._budget}"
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
        if not (domain or record.last_repeat) or not (parent_gist := self._repeat(link.parent)):
            return None
        if ahead > EMPTY_YEARS and year_in(link.parent):
            return CALENDAR
        if self._streaks(domain or queue_of(link.url)).are_endless(url_pattern(link.url), parent_gist):
            return SUBDOMAINS if domain else ENDLESS
        return None

    def learn(self, link: Link, record: HostRecord, page: HtmlPage | None, size: int) -> dict[str, str]:
        """The notes to store with a fetched page. `page` is None for what is not HTML."""
        host, pages, last_repeat = queue_of(link.url), record.pages + 1, record.last_repeat
        domain, notes = _new_subdomain_of(link, record), dict[str, str]()
        if self._content_traps:
            parent_gist = self._repeat(link.parent) if link.parent and (domain or last_repeat) else None
            is_alert = last_repeat and pages - last_repeat <= ALERT_PAGES
            if domain or parent_gist or is_alert or pages % min(1 + size // BYTES_PER_STEP, ALERT_PAGES) == 0:
                site = domain.removeprefix(".") if domain else host_of(link.url)
                gist = text_fingerprint(page, site) if page else None
                notes = self._compare(link, domain or host, gist, parent_gist)
                last_repeat = pages if f"repeat {link.url}" in notes else last_repeat
        return notes | {f"pages {host}": f"{pages} {last_repeat}"}

    def _compare(self, link: Link, site: str, gist: str | None, parent_gist: str | None) -> dict[str, str]:
        streaks, notes = self._streaks(site), {}
        if gist and gist in streaks.gists:
            streaks.add_repeat(url_pattern(link.url), gist)
            notes[f"repeat {link.url}"] = gist
        else:
            streaks.add_novelty(url_pattern(link.url), gist)
            if link.parent and parent_gist:
                streaks.forgive(url_pattern(link.parent), parent_gist)
        return notes | {f"streaks {site}": json.dumps(vars(streaks), separators=(",", ":"))}

    def _repeat(self, url: str) -> str | None:
        return self._frontier.note(f"repeat {url}")

    def _streaks(self, site: str) -> Streaks:
        return Streaks(**json.loads(self._frontier.note(f"streaks {site}") or "{}"))


def _new_subdomain_of(link: Link, record: HostRecord) -> str | None:
    """The ".example.org" that a host's first page shares with the page that led to it.

    It may be a public suffix or a host of blogs, as only subdomains that repeat one another are cut.
    """
    if record.pages or not link.parent:
        return None
    host, other = host_of(link.url), host_of(link.parent)
    domain = "." + ".".join(host.split(".")[-2:])
    return domain if host != other and f".{other}".endswith(domain) else None


def _count(counts: dict[str, int], key: str, amount: int) -> None:
    """Keeps the latest keys, and long streaks before short ones."""
    counts[key] = counts.pop(key, 0) + amount
    if len(counts) > REMEMBERED:
        short = (other for other, count in counts.items() if count <= RARE and other != key)
        del counts[next(short, next(iter(counts)))]
