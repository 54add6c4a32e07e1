"""The seeds that workers share: those of each one's arguments, and those pushed to Redis."""

import json
import logging
from collections.abc import Callable

from tucuxi_scrapy.frontier.admission import Admission
from tucuxi_scrapy.frontier.redis import BATCH, RedisFrontier
from tucuxi_scrapy.web.prefixes import Prefix
from tucuxi_scrapy.web.scope import Scope
from tucuxi_scrapy.web.seeds import Seeds, seed_url

logger = logging.getLogger(__name__)


class SharedSeeds:
    """Follows the log of seeds, whose entries are URLs, or + or - and a prefix as JSON."""

    def __init__(
        self, frontier: RedisFrontier, admission: Admission, make_scope: Callable[[Seeds], Scope]
    ) -> None:
        self.seeds = Seeds()
        self.entries_read = 0
        self._frontier = frontier
        self._admission = admission
        self._make_scope = make_scope
        frontier.on_seeds = self._catch_up

    def share(self, seeds: Seeds) -> int:
        """Returns how many seeds are new."""
        if seeds.is_foreign:
            self._admission.mark_foreign(seeds.urls)
        signed = (("+", seeds.accept), ("-", seeds.reject))
        self._frontier.add_seeds([], [sign + json.dumps(rule) for sign, rules in signed for rule in rules])
        added = sum(
            self._frontier.add_seeds(seeds.urls[n : n + BATCH]) for n in range(0, len(seeds.urls), BATCH)
        )
        self.read()
        return added

    def take_pushed(self, key: str) -> bool:
        """Whether there were any."""
        if not (entries := self._frontier.pushed(key)):
            return False
        urls = []
        for entry in entries:
            if url := _url_in(entry):
                urls.append(url)
            else:
                logger.warning("Left out of %s, as it is no http(s) URL to GET: %a", key, entry[:200])
        self._frontier.add_seeds(urls, key=key, taken=entries)
        return True

    def read(self) -> None:
        entries = self._frontier.read_log("seeds", self.entries_read)
        self.entries_read += len(entries)
        rules, urls = {"+": self.seeds.accept, "-": self.seeds.reject}, []
        for entry in entries:
            if entry[0] in rules:
                rules[entry[0]].append(Prefix(*json.loads(entry[1:])))
            else:
                urls.append(entry)
        self.seeds.urls += urls
        if len(urls) < len(entries):
            self._admission.reseed(self._make_scope(self.seeds), urls)
        else:
            self._admission.add_seeds(urls)

    def _catch_up(self, entries: int) -> None:
        """A seed's page must not be judged by a scope that lacks it."""
        if entries > self.entries_read:
            self.read()


def _url_in(entry: str) -> str | None:
    """An entry is a URL, or scrapy-redis's JSON form of one."""
    try:
        text = entry.encode().decode("utf-8-sig").strip()
        fields = json.loads(text) if text.startswith("{") else {"url": text}
        is_plain = isinstance(fields.get("url"), str) and str(fields.get("method", "GET")).upper() == "GET"
        return seed_url(fields["url"].strip()) if is_plain else None
    except (ValueError, RecursionError):
        return None
