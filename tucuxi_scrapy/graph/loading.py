"""Reads jobs into a graph of pages or of hosts."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.dtypes import StringDType
from numpy.typing import NDArray
from scipy.sparse import csr_array

from tucuxi_scrapy.graph.numbering import BATCH, UNKNOWN, Numbering, Strings, batches
from tucuxi_scrapy.job.reader import Jobs
from tucuxi_scrapy.lexicon.model import Ints
from tucuxi_scrapy.web.seeds.model import Seeds
from tucuxi_scrapy.web.seeds.scope import Scope

EVERYWHERE = "all"

Mask = NDArray[np.bool_]


@dataclass
class Graph:
    """Nodes numbered from 0. No link is repeated, and none leads from a node to itself."""

    of_hosts: bool
    names: Strings  # URLs or hosts
    fetched: Ints  # how many fetched pages each node stands for
    links: csr_array  # from row to column; between hosts, the number of page links
    within: str
    counts: dict[str, int]


class LinkMatrix:
    """All that the jobs know of links, with redirects resolved.

    Fetched pages have the first numbers. Then come pages that said noindex, the two ends of redirects
    and, with `unfetched`, every other target.
    """

    def __init__(self, jobs: Jobs, *, unfetched: bool = False) -> None:
        self._numbering = Numbering()
        self._unfetched = unfetched
        self.pages = self._number(jobs.page_urls())
        self._answered = self._number(jobs.link_sources())
        self._ends = self._follow_redirects(jobs)
        self.links_read = 0
        self.links = self._read_links(jobs)

    def find(self, urls: list[str]) -> Ints:
        """The number of the URL that each leads to, or UNKNOWN."""
        return self._resolved(self._numbering.find(urls))

    @cached_property
    def hosts(self) -> tuple[Strings, Ints]:
        """The hosts' names, and each URL's place among them."""
        places: dict[str, int] = {}
        hosts = (url.split("/", 3)[2] for url in self._numbering.urls)
        found = np.fromiter((places.setdefault(host, len(places)) for host in hosts), np.int32)
        return np.array(list(places), StringDType()), found

    def inside(self, within: str) -> Mask:
        """Which URLs are in these domains."""
        scope = _scope(within)
        names, places = self.hosts
        return np.fromiter((scope.allows(f"http://{name}/") for name in names), bool)[places]

    def graph(self, within: str, *, hosts: bool = False) -> Graph:
        keep = self.inside(within)
        if self._unfetched:
            linked = np.zeros_like(keep)
            linked[self.links[np.flatnonzero(keep)].indices] = True
            keep[self._answered :] &= linked[self._answered :]
        else:
            keep[self.pages :] = False
        nodes = np.flatnonzero(keep)
        links = self.links[nodes][:, nodes]
        fetched: Ints = (nodes < self.pages).astype(np.int32)
        counts = {
            "pages_processed": self.pages,
            "urls_dropped": self.pages - int(fetched.sum()),
            "links_dropped": self.links_read - links.nnz,
        }
        if hosts:
            used, places = np.unique(self.hosts[1][nodes], return_inverse=True)
            names = self.hosts[0][used]
            fetched = np.bincount(places[nodes < self.pages], minlength=len(used))
            links = _between(places.astype(np.int32), links, len(used))
        else:
            names = self._numbering.urls[keep]
        return Graph(hosts, names, fetched, links, within, counts | {"links_written": links.nnz})

    def _number(self, urls: Iterable[str]) -> int:
        for batch in batches(urls):
            self._numbering.add(batch)
        return len(self._numbering)

    def _follow_redirects(self, jobs: Jobs) -> Ints:
        steps = [
            self._numbering.add([url for row in rows for url in row]).reshape(-1, 2).T
            for rows in batches(jobs.redirect_steps())
        ]
        ends = np.arange(len(self._numbering), dtype=np.int32)
        for sources, targets in steps:
            # A URL that redirected once, to set a cookie say, and later answered is its own end.
            ends[sources] = np.where(sources < self._answered, sources, targets)
        for _ in range((len(ends) - self._answered).bit_length()):
            ends = ends[ends]
        return ends

    def _resolved(self, numbers: Ints) -> Ints:
        may_redirect = (numbers >= self._answered) & (numbers < len(self._ends))
        numbers[may_redirect] = self._ends[numbers[may_redirect]]
        return numbers

    def _read_links(self, jobs: Jobs) -> csr_array:
        number = self._numbering.add if self._unfetched else self._numbering.find
        pairs = [np.empty((2, 0), np.int32)]
        for sources, degrees, targets in _link_batches(jobs):
            starts, ends = self._numbering.find(sources).repeat(degrees), self._resolved(number(targets))
            pairs.append(np.stack([starts, ends])[:, (ends != UNKNOWN) & (ends != starts)])
            self.links_read += len(targets)
        starts, ends = np.concatenate(pairs, axis=1)
        pairs.clear()
        return csr_array((np.ones(len(starts), bool), (starts, ends)), shape=(len(self._numbering),) * 2)


def load(jobs: Jobs, within: str | None = None, *, hosts: bool = False, unfetched: bool = False) -> Graph:
    within = within or crawled_domains(jobs)
    _scope(within)  # refuses a mistake before the long read
    return LinkMatrix(jobs, unfetched=unfetched).graph(within, hosts=hosts)


def crawled_domains(jobs: Jobs) -> str:
    """The domains that the jobs set out to crawl: their `scope`, or else their top-level + directives."""
    domains = []
    for job in jobs.jobs:
        accepted = job.fact("seeds", {}).get("accept", [])
        countries = [host.rstrip("*") for host, path in accepted if host and "." not in host and path is None]
        domains.append(job.fact("arguments", {}).get("scope") or " ".join(countries))
    return " ".join(dict.fromkeys(domains)) if all(domains) else EVERYWHERE


def _scope(within: str) -> Scope:
    return Scope(Seeds(), "" if within.strip().lower() == EVERYWHERE else within, whole_web=True)


def _link_batches(jobs: Jobs) -> Iterator[tuple[list[str], list[int], list[str]]]:
    """Sources, the number of links of each, and all their targets in a row."""
    sources: list[str] = []
    degrees: list[int] = []
    targets: list[str] = []
    for source, found in jobs.links():
        sources.append(source)
        degrees.append(len(found))
        targets += found
        if len(targets) >= BATCH:
            yield sources, degrees, targets
            sources, degrees, targets = [], [], []
    if sources:
        yield sources, degrees, targets


def _between(groups: Ints, links: csr_array, size: int) -> csr_array:
    starts, ends = groups.repeat(np.diff(links.indptr)), groups[links.indices]
    apart = starts != ends
    return csr_array((np.ones(apart.sum(), np.int32), (starts[apart], ends[apart])), shape=(size, size))
