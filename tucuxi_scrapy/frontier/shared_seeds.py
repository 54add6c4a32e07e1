"""The seeds that workers share: those of each one's arguments, and those pushed to Redis."""

import json
import logging
from collections.abc import Iterator

from tucuxi_scrapy.frontier.base import LogReader
from tucuxi_scrapy.frontier.redis import RedisFrontier
from tucuxi_scrapy.utils.compact import HashSet
from tucuxi_scrapy.web.auth.credentials import without_logins
from tucuxi_scrapy.web.seeds.model import Seeds, seed_url
from tucuxi_scrapy.web.seeds.scope import Scope
from tucuxi_scrapy.web.urls.normalising import host_of
from tucuxi_scrapy.web.urls.prefixes import Prefix

logger = logging.getLogger(__name__)

FOREIGN_HOSTS = "foreign hosts"


class SharedSeeds:
    """Adds to a scope what the log of seeds holds: URLs, or + or - and a prefix as JSON."""

    def __init__(self, frontier: RedisFrontier, scope: Scope) -> None:
        self.seeds = scope.seeds
        self.log = LogReader(frontier, "seeds")
        self._frontier, self._scope = frontier, scope
        self._shared = HashSet()
        self._foreign_log, self._foreign_hosts = LogReader(frontier, FOREIGN_HOSTS), HashSet()
        self.read()
        frontier.on_seeds = self._catch_up

    def share(self, seeds: Seeds) -> Iterator[int]:
        """Yields, for each batch, how many of its seeds were new. Passwords stay with this worker."""
        self.seeds.credentials.update(seeds.credentials)
        signed = (("+", seeds.accept), ("-", seeds.reject))
        self._frontier.add_seeds([], [sign + json.dumps(rule) for sign, rules in signed for rule in rules])
        for batch in seeds.urls.batches():
            self.read()  # other workers may be sharing the same file
            urls = [url for url in batch if url not in self._shared]
            hosts = [
                host
                for host in map(host_of, urls if seeds.is_foreign else ())
                if host not in seeds.trusted_hosts
            ]
            if hosts:
                self._frontier.append_log(FOREIGN_HOSTS, " ".join(hosts))
            yield self._frontier.add_seeds(urls) if urls else 0
        self.read()

    def take_pushed(self, key: str) -> bool:
        """Whether there were any."""
        if not (entries := self._frontier.pushed(key)):
            return False
        urls = []
        for entry in entries:
            if url := seed_url(typed := _typed_in(entry)):
                urls.append(url)
                self.seeds.credentials.add_login(typed, url)
            else:
                shown = without_logins(entry)[:200]
                logger.warning("Left out of %s, as it is no http(s) URL to GET: %a", key, shown)
        self._frontier.add_seeds(urls, key=key, taken=entries)
        return True

    def read(self) -> None:
        for entries in self.log.new_batches():
            urls = [entry for entry in entries if entry[0] not in "+-"]
            self._shared.update(urls)
            self._add_urls([url for url in urls if url not in self.seeds])
            if len(urls) < len(entries):
                self._add_rules(entries)

    def _add_urls(self, urls: list[str]) -> None:
        if not urls:
            return
        for entries in self._foreign_log.new_batches():
            for entry in entries:
                self._foreign_hosts.update(entry.split())
        self.seeds.add(urls, trusted=False)
        self.seeds.trusted_hosts.update(
            host for host in map(host_of, urls) if host not in self._foreign_hosts
        )

    def _add_rules(self, entries: list[str]) -> None:
        for sign, rules in (("+", self.seeds.accept), ("-", self.seeds.reject)):
            shared = [Prefix(*json.loads(entry[1:])) for entry in entries if entry[0] == sign]
            rules[:] = dict.fromkeys(rules + shared)
        self._scope.set_seeds(self.seeds)

    def _catch_up(self, entries: int) -> None:
        """A seed's page must not be judged by a scope that lacks it."""
        if entries > self.log.position:
            self.read()


def _typed_in(entry: str) -> str:
    """An entry is a URL, or scrapy-redis's JSON form of one. Empty if it is neither."""
    try:
        text = entry.encode().decode("utf-8-sig").strip()
        fields = json.loads(text) if text.startswith("{") else {"url": text}
        is_plain = isinstance(fields.get("url"), str) and str(fields.get("method", "GET")).upper() == "GET"
        return str(fields["url"]).strip() if is_plain else ""
    except (ValueError, RecursionError):
        return ""
