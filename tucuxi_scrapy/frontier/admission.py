"""Which URLs may enter the frontier."""

from collections.abc import Iterable

from tucuxi_scrapy.frontier.base import Frontier, Link, LogReader
from tucuxi_scrapy.utils.compact import PackedLines
from tucuxi_scrapy.web.seeds.scope import Scope
from tucuxi_scrapy.web.urls.hosts import is_internal_host
from tucuxi_scrapy.web.urls.moves import Reach, reach_of_redirects, site_of
from tucuxi_scrapy.web.urls.normalising import host_of
from tucuxi_scrapy.web.urls.traps import MAX_URL_LENGTH, trap_in

INTERNAL = "a private address that is not among the seeds"
OUT_OF_SCOPE = "out of scope"
NAMED_HOSTS = "named hosts"
MOVED_SEEDS = "moved seeds"  # an entry has a `Reach` on each line
LISTED = "listed"  # in the `meta` of a link from a sitemap or feed that is a seed


class Admission:
    def __init__(self, frontier: Frontier, scope: Scope, url_limit: int = MAX_URL_LENGTH) -> None:
        self.scope = scope
        self.moves = PackedLines()  # what the log of moved seeds holds
        self.is_seeding = False  # some seeds are not in the frontier yet
        self.is_offline = False  # responses come from an archive, so no URL can do harm
        self._frontier = frontier
        self._url_limit = url_limit
        self._named_hosts: set[str] = set()
        self._named_log, self._moves_log = LogReader(frontier, NAMED_HOSTS), LogReader(frontier, MOVED_SEEDS)
        self._read_named()
        self.read_moves()

    def is_seeded(self, host: str) -> bool:
        """Whether the user named this host, which is what opens a private address."""
        return host in self._named_hosts or host in self.scope.seeds.trusted_hosts

    def was_named(self, host: str) -> bool:
        """As `is_seeded`, once what other workers have named is known too."""
        if not self.is_seeded(host):
            self._read_named()
        return self.is_seeded(host)

    def name_host(self, host: str) -> None:
        """Counts the host of a spider's start request as seeded, in later runs too."""
        if not self.is_seeded(host):
            self._named_hosts.add(host)
            self._frontier.append_log(NAMED_HOSTS, host)

    def follow_redirect(self, link: Link, target: str) -> None:
        """Where a seed redirects to comes into the scope. So does a listed page's move within its site."""
        chain = [*(link.meta or {}).get("redirects", ()), link.url, target]
        if link.depth == 0:
            self.widen([reach_of_redirects(chain)])
        elif LISTED in (link.meta or {}) and site_of(chain[0]) == site_of(target):
            self.widen([Reach(target, is_page=True)])

    def widen(self, reaches: list[Reach]) -> None:
        """For every worker, and for later runs. It opens no private address."""
        if new := [str(reach) for reach in reaches if not self.scope.allows(reach.url)]:
            self._frontier.append_log(MOVED_SEEDS, "\n".join(new))
            self.read_moves()

    def read_moves(self) -> None:
        for entries in self._moves_log.new_batches():
            for lines in map(str.splitlines, entries):
                self.moves.extend(lines)
                self.scope.widen(map(Reach.parse, lines))

    def covers(self, link: Link) -> bool:
        """Whether a leased link is still in scope. Seeds are, and so is their move within a site."""
        moved_from = (link.meta or {}).get("redirects")
        if (link.depth == 0 and not moved_from) or self.scope.allows(link.url):
            return True
        self.read_moves()  # another worker may have met the redirect
        if link.depth == 0 and moved_from and site_of(moved_from[0]) == site_of(link.url):
            return True
        return self.scope.allows(link.url)

    def refusal(self, url: str) -> str | None:
        """Why a URL is never fetched, whatever the scope says."""
        if self.is_offline:
            return None
        host = host_of(url)
        if is_internal_host(host) and not self.is_seeded(host):
            return INTERNAL
        return trap_in(url, self._url_limit)

    def filter_links(self, urls: Iterable[str]) -> tuple[list[str], dict[str, str]]:
        """The links to follow, and why those in scope were refused."""
        if self.is_seeding:  # a seed that came in as a link would not be treated as a seed
            urls = [url for url in urls if url not in self.scope.seeds]
        admitted, refused = [], {}
        for url in filter(self.scope.allows, urls):
            if reason := self.refusal(url):
                refused[url] = reason
            else:
                admitted.append(url)
        return admitted, refused

    def _read_named(self) -> None:
        for hosts in self._named_log.new_batches():
            self._named_hosts.update(hosts)
