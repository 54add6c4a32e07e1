"""Holds links to `include`, `exclude` and `max_depth`, and keeps those left out for a run that allows them.

A link that is left out stays outside the frontier, so that a shorter way to its URL can still queue it. It
goes into the frontier's log for its depth, which every run reads, the shallowest first.
"""

import json
import math
from collections import defaultdict, deque
from collections.abc import Iterator

from tucuxi_scrapy.crawling.startup.arguments import Arguments
from tucuxi_scrapy.crawling.visit import POLICIES
from tucuxi_scrapy.frontier.admission import LISTED
from tucuxi_scrapy.frontier.base import Frontier, Link, LogReader, kind_of
from tucuxi_scrapy.job.status import LEFT_OUT
from tucuxi_scrapy.job.writer import JobWriter
from tucuxi_scrapy.utils.compact import batched
from tucuxi_scrapy.web.seeds.scope import Scope

LOGGED_COUNTERS = "left out links"  # by depth and URL
DEPTHS_LOG = "left out depths"  # that have a log
DEPTH_COUNTERS = "least depths"  # by URL
LINKS_PER_ENTRY = 100
ENTRIES_PER_READ = 10


class LinkLimits:
    def __init__(
        self, arguments: Arguments, depth_limit: int, scope: Scope, frontier: Frontier, job: JobWriter
    ) -> None:
        """`depth_limit` is Scrapy's setting, in which 0 means none."""
        self.patterns = arguments.url_patterns
        depths = (arguments.max_depth, depth_limit or None)
        self._max_depth = min((depth for depth in depths if depth is not None), default=None)
        self._is_on = bool(self.patterns) or self._max_depth is not None
        self._scope, self._frontier, self._job = scope, frontier, job

    def refusal(self, link: Link) -> str | None:
        """Why a link is not to be requested in this run."""
        reason = self._is_on and self._reason(link)
        return f"{LEFT_OUT}: {reason}" if reason else None

    def can_keep(self, link: Link) -> bool:
        """The log is never cleared, so it takes no spider's request and no redirect's cookies."""
        return link.key is None and (link.meta or {}).keys() <= {"sitemap", LISTED}

    def sift(self, links: list[Link], source: Link | None = None) -> list[Link]:
        """Returns the links to queue. The others are kept, and listed among the job's failures."""
        if not self._is_on:
            return links
        if self._max_depth is not None:
            # A strategy ranks no link to a page that has been fetched.
            links = self._by_shortest_ways([*(self._links_followed_from(source) if source else ()), *links])
        allowed, refused = list[Link](), list[Link]()
        for link in links:
            (refused if self.can_keep(link) and self.refusal(link) else allowed).append(link)
        if refused:
            known = self._frontier.evidence(link.url for link in refused)
            new = self.keep([link for link in refused if link.url not in known])
            self._job.add_failures((link.url, self.refusal(link) or "") for link in new)
        if self._max_depth is not None:
            self._job.clear_failures([link.url for link in allowed], LEFT_OUT)
        return allowed

    def keep(self, links: list[Link]) -> list[Link]:
        """Logs the links for later runs. Returns those that were not logged before."""
        by_key = {f"{link.depth} {link.url}": link for link in links}
        for key in self._frontier.counters(LOGGED_COUNTERS, by_key):
            del by_key[key]
        by_depth = defaultdict[int, list[Link]](list)
        for link in by_key.values():
            by_depth[link.depth].append(link)
        for depth, new in by_depth.items():
            if not self._frontier.read_log(f"{LEFT_OUT} {depth}", count=1):
                self._frontier.append_log(DEPTHS_LOG, str(depth))
            for batch in batched(new, LINKS_PER_ENTRY):
                self._frontier.append_log(f"{LEFT_OUT} {depth}", json.dumps(batch))
        self._frontier.increment_counters(LOGGED_COUNTERS, dict.fromkeys(by_key, 1))
        return list(by_key.values())

    def queue_kept(self) -> Iterator[None]:
        """Queues what earlier runs left out and this one allows. It yields after each batch."""
        for depth in sorted(set(map(int, self._frontier.read_log(DEPTHS_LOG)))):
            for batches in LogReader(self._frontier, f"{LEFT_OUT} {depth}").new_batches(ENTRIES_PER_READ):
                links = [Link(*fields) for batch in batches for fields in json.loads(batch)]
                allowed = [link for link in links if not self.refusal(link)]
                known = self._frontier.evidence(link.url for link in allowed)
                self._frontier.add([link for link in allowed if link.url not in known])
                self._job.clear_failures([link.url for link in allowed], LEFT_OUT)
                yield

    def least_depth(self, url: str) -> int:
        """Of a link. It is recorded only under a limit on the depth, and is otherwise taken as 1."""
        return int(self._frontier.counters(DEPTH_COUNTERS, [url]).get(url, 1))

    def _by_shortest_ways(self, links: list[Link]) -> list[Link]:
        """A crawl that is not breadth-first may find a shorter way to a page after it has followed its links.

        Those links are then added again, nearer to the seeds.
        """
        result, pending = [link for link in links if link.key], deque(link for link in links if not link.key)
        while pending:
            link = pending.popleft()
            known = self._frontier.counters(DEPTH_COUNTERS, [link.url, link.parent or ""])
            if link.parent in known:
                steps = "redirects" not in (link.meta or {})
                link = link._replace(depth=min(link.depth, int(known[link.parent]) + steps))
            result.append(link)
            if link.depth < known.get(link.url, math.inf):
                self._frontier.increment_counters(
                    DEPTH_COUNTERS, {link.url: link.depth - known.get(link.url, 0)}
                )
                pending += self._links_followed_from(link) if link.url in known else ()
        return sorted(result, key=lambda link: -link.depth)  # of two for one URL, the frontier takes the last

    def _links_followed_from(self, link: Link) -> list[Link]:
        if target := self._job.redirect_target(link.url):
            return [Link(target, link.priority, link.depth, link.url)]
        followed = self._frontier.counters(DEPTH_COUNTERS, self._job.links_of(link.url))
        return [Link(url, link.priority, link.depth + 1, link.url) for url in followed]

    def _reason(self, link: Link) -> str | None:
        policy, meta = POLICIES[kind_of(link)], link.meta or {}
        if policy.is_internal:
            return None
        # Neither is a page: one is part of a page that was allowed, and the other part of a seed.
        if policy.is_embedded or (LISTED in meta and "sitemap" in meta):
            return self.patterns.exclusion(link.url)
        if seed := self._seed_behind(link):  # its redirects stand for it, but lead into nothing excluded
            return None if self.patterns.exclusion(seed) else self.patterns.exclusion(link.url)
        if reason := self.patterns.refusal(link.url):
            return reason
        if self._max_depth is not None and link.depth > self._max_depth:
            return f"its depth is {link.depth}, and the limit is {self._max_depth}"
        return None

    def _seed_behind(self, link: Link) -> str | None:
        """The seed that a link is, or that redirected to it. Search results have the depth of seeds too."""
        if link.depth:
            return None
        if POLICIES[kind_of(link)].is_spiders:
            return None if link.parent else link.url
        redirects = (link.meta or {}).get("redirects")
        if (first := redirects[0] if redirects else link.url) in self._scope.seeds:
            return first
        # The link of a refresh knows only its parent.
        return link.parent if not redirects and self._job.redirect_target(link.parent or "") else None
