"""Which URLs may enter the frontier."""

from collections.abc import Iterable

from tucuxi_scrapy.frontier.base import Frontier, Link
from tucuxi_scrapy.web.addresses import is_internal_host
from tucuxi_scrapy.web.scope import Scope
from tucuxi_scrapy.web.traps import MAX_URL_LENGTH, trap_in
from tucuxi_scrapy.web.urls import host_of

INTERNAL = "a private address that is not among the seeds"
NAMED_HOSTS = "named hosts"
FOREIGN_HOSTS = "foreign hosts"
MOVED_SEEDS = "moved seeds"


class Admission:
    def __init__(
        self,
        frontier: Frontier,
        scope: Scope,
        seeds: Iterable[str],
        depth_limit: int = 0,
        url_limit: int = MAX_URL_LENGTH,
    ) -> None:
        self._frontier = frontier
        self._depth_limit, self._url_limit = depth_limit, url_limit
        self._seeded_hosts = set(map(host_of, seeds))
        self._named_read = 0
        self._read_named()
        self._foreign_hosts: set[str] = set()
        self._foreign_read = 0
        self.reseed(scope, ())

    def reseed(self, scope: Scope, seeds: Iterable[str]) -> None:
        self._scope = scope
        self._open_hosts(seeds)
        self._moves_read = 0
        self._read_moves()

    def add_seeds(self, urls: list[str]) -> None:
        for url in urls:
            self._scope.add_seed(url)
        self._open_hosts(urls)

    def mark_foreign(self, urls: list[str]) -> None:
        """Tells every worker that these seeds came from a public host, and not from the user."""
        if hosts := set(map(host_of, urls)) - self._read_foreign():
            self._frontier.append_log(FOREIGN_HOSTS, " ".join(sorted(hosts)))

    def is_seeded(self, host: str) -> bool:
        """Whether the user named this host, which is what opens a private address."""
        return host in self._seeded_hosts

    def was_named(self, host: str) -> bool:
        """As `is_seeded`, once what other workers have named is known too."""
        if host not in self._seeded_hosts:
            self._read_named()
        return host in self._seeded_hosts

    def _read_named(self) -> None:
        named = self._frontier.read_log(NAMED_HOSTS, self._named_read)
        self._named_read += len(named)
        self._seeded_hosts.update(named)

    def name_host(self, host: str) -> None:
        """Counts the host of a spider's start request as seeded, in later runs too."""
        if host not in self._seeded_hosts:
            self._seeded_hosts.add(host)
            self._frontier.append_log(NAMED_HOSTS, host)

    def seed_moved(self, target: str) -> None:
        """Where a seed redirects to is a seed too, for the scope. It opens no private address."""
        if not self._scope.allows(target):
            self._frontier.append_log(MOVED_SEEDS, target)
            self._read_moves()

    def covers(self, link: Link) -> bool:
        """Whether a leased link is still in scope. Seeds are, and so is their move within a site."""
        moved_from = (link.meta or {}).get("redirects")
        if link.depth == 0 and (not moved_from or _site(moved_from[0]) == _site(link.url)):
            return True
        if not self._scope.allows(link.url):
            self._read_moves()
        return self._scope.allows(link.url)

    def refusal(self, url: str) -> str | None:
        """Why a URL is never fetched, whatever the scope says."""
        host = host_of(url)
        if is_internal_host(host) and not self.is_seeded(host):
            return INTERNAL
        return trap_in(url, self._url_limit)

    def filter_links(self, urls: Iterable[str], depth: int) -> tuple[list[str], dict[str, str]]:
        """The links to follow, and why those in scope were refused."""
        admitted, refused = [], {}
        for url in filter(self._scope.allows, urls):
            if reason := self.refusal(url):
                refused[url] = reason
            elif not 0 < self._depth_limit < depth:
                admitted.append(url)
        return admitted, refused

    def _open_hosts(self, seeds: Iterable[str]) -> None:
        if hosts := set(map(host_of, seeds)):
            self._seeded_hosts |= hosts - self._read_foreign()

    def _read_foreign(self) -> set[str]:
        for entry in self._frontier.read_log(FOREIGN_HOSTS, self._foreign_read):
            self._foreign_hosts.update(entry.split())
            self._foreign_read += 1
        return self._foreign_hosts

    def _read_moves(self) -> None:
        for url in self._frontier.read_log(MOVED_SEEDS, self._moves_read):
            self._scope.add_seed(url)
            self._moves_read += 1


def _site(url: str) -> str:
    return host_of(url).removeprefix("www.")
