"""Which URLs belong to a crawl."""

import hashlib
from collections.abc import Iterable
from functools import lru_cache

from tucuxi_scrapy.errors import InputError
from tucuxi_scrapy.utils.compact import HashSet
from tucuxi_scrapy.web.auth.credentials import without_logins
from tucuxi_scrapy.web.seeds.model import Seeds
from tucuxi_scrapy.web.urls.moves import Reach
from tucuxi_scrapy.web.urls.prefixes import FolderSet, Prefix, PrefixSet, parse_prefix, site_and_path

CACHED_SITES = 4096


class Scope:
    """The URLs under an accepted prefix and under no rejected one.

    The seed file's + lines are always accepted. So are `domains`, the `scope` argument, or, without any, the
    seeds' own prefixes and what they led to. `whole_web` accepts everything if there are neither domains nor
    + lines.
    """

    def __init__(self, seeds: Seeds, domains: str = "", *, whole_web: bool = False) -> None:
        self._named = [_domain(word) for word in domains.replace(",", " ").replace(";", " ").split()]
        self._whole_web = whole_web
        self._reached_folders, self._reached_pages = FolderSet(), HashSet()
        self.set_seeds(seeds)

    def set_seeds(self, seeds: Seeds) -> None:
        """URLs that are added to them later count too, but directives do not."""
        self.seeds = seeds
        self._prefixes = self._named + seeds.accept or [Prefix("")] * self._whole_web
        self._accepted = PrefixSet(self._prefixes)
        self._rejected = PrefixSet(seeds.reject)
        self._covers_site = lru_cache(CACHED_SITES)(self._accepts_every_path)

    def digest(self) -> str:
        """It differs once the domains, the directives, or the seeds whose folders count have changed."""
        rules = [sorted(set(map(str, prefixes))) for prefixes in (self._prefixes, self.seeds.reject)]
        digest = hashlib.sha256(repr(rules).encode())
        if not self._named and Prefix("") not in self._prefixes:
            for batch in self.seeds.urls.batches():
                digest.update("\n".join(batch).encode())
        return digest.hexdigest()[:16]

    def widen(self, reaches: Iterable[Reach]) -> None:
        """Takes in what seeds redirect to or list. As the seeds do, it counts unless domains were named."""
        for url, is_page in reaches:
            site, path = site_and_path(url)
            if not is_page:
                self._reached_folders.update([url])
                continue
            self._reached_pages.update([site + path])
            if path != "/" and "?" not in path:
                self._reached_folders.update([url.removesuffix("/") + "/"])

    def allows(self, url: str) -> bool:
        if self._covers_site(url.split("/", 3)[2]):
            return True
        site, path = site_and_path(url)
        return self._accepting(site, path) is not None and self._rejected.find(site, path) is None

    def rejects(self, url: str) -> bool:
        return self._rejected.find(*site_and_path(url)) is not None

    def why(self, url: str) -> str:
        """The rule that decides about a URL."""
        for verdict, find in (("rejected", self._rejected.find), ("accepted", self._accepting)):
            if found := find(*site_and_path(url)):
                return f"{verdict} by the rule for {Prefix(*found)}"
        return "under no accepted prefix"

    def _accepts_every_path(self, authority: str) -> bool:
        """As for most links of a broad crawl, which then need no closer look."""
        site, root = site_and_path(f"//{authority}/")
        is_partly_rejected = self._rejected.has_paths_on(site) or self._rejected.find(site, root)
        return not is_partly_rejected and self._accepted.find(site, root) is not None

    def _accepting(self, site: str, path: str) -> tuple[str, str | None] | None:
        if (found := self._accepted.find(site, path)) or self._named:
            return found
        if found := self.seeds.folders.find(site, path) or self._reached_folders.find(site, path):
            return found
        for page in (path, path.partition("?")[0]):
            if site + page in self._reached_pages:
                return site, page
        return None


def _domain(word: str) -> Prefix:
    prefix = None if word[0] in "+-(" else parse_prefix(word.rstrip("/"))
    if not prefix or "/" in word.rstrip("/").rpartition("://")[2]:
        raise InputError(
            f"The scope {without_logins(word)[:200]!r} is not a domain; give domains such as it or "
            "example.org, and put paths and exclusions in the seed file as + and - lines."
        )
    return prefix
