"""Reads jobs into a graph of pages or of hosts."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, compress

import numpy as np

from tucuxi_scrapy.graph.links import Links, Mask, Pairs, sorted_links
from tucuxi_scrapy.graph.numbering import BATCH, UNKNOWN, Numbering, batches
from tucuxi_scrapy.graph.scratch import Names, scratch_folder
from tucuxi_scrapy.job.reader import Jobs
from tucuxi_scrapy.lexicon.model import Ints
from tucuxi_scrapy.web.http.mime import is_document
from tucuxi_scrapy.web.seeds.model import Seeds
from tucuxi_scrapy.web.seeds.scope import Scope

EVERYWHERE = "all"


@dataclass
class Graph:
    """Nodes numbered from 0. No link is repeated, and none leads from a node to itself."""

    of_hosts: bool
    names: Names  # URLs or hosts
    fetched: Ints  # how many fetched pages each node stands for
    links: Links  # between hosts, each weighs as many as its page links
    within: str
    counts: dict[str, int]


class LinkMatrix:
    """All that the jobs know of links, with redirects resolved.

    Fetched pages have the first numbers. Then come pages that said noindex, the two ends of redirects
    and, with `unfetched`, every other target.
    With `discoveries`, a step from where a URL was found to that URL counts as a link too.
    """

    def __init__(self, jobs: Jobs, *, unfetched: bool = False, discoveries: bool = False) -> None:
        self._folder = scratch_folder(job.folder for job in jobs.jobs)
        self._numbering = Numbering(self._folder)
        self.urls = self._numbering.urls
        self._unfetched = unfetched
        self.pages = self._number(jobs.page_urls())
        self._answered = self._number(jobs.link_sources())
        self._ends = self._follow_redirects(jobs)
        self.links_read = 0
        self._files = self._find_files(jobs)
        pairs = chain(self._read_links(jobs), self._read_discoveries(jobs) if discoveries else ())
        self.links = sorted_links(self._folder, pairs, len(self._numbering))

    def find(self, urls: list[str]) -> Ints:
        """The number of the URL that each leads to, or UNKNOWN."""
        return self._resolved(self._numbering.find(urls))

    @cached_property
    def hosts(self) -> tuple[list[str], Ints]:
        """The hosts' names, and each URL's place among them."""
        places: dict[str, int] = {}
        hosts = (url.split("/", 3)[2] for url in self.urls)
        found = np.fromiter((places.setdefault(host, len(places)) for host in hosts), np.int32)
        return list(places), found

    def inside(self, within: str) -> Mask:
        """Which URLs are in these domains."""
        if _is_everywhere(within):
            return np.ones(len(self.urls), bool)
        scope = _scope(within)
        names, places = self.hosts
        return np.fromiter((scope.allows(f"http://{name}/") for name in names), bool)[places]

    def graph(self, within: str, *, hosts: bool = False) -> Graph:
        keep = self.inside(within)
        if self._unfetched:
            keep[self._answered :] &= self.links.linked_from(keep)[self._answered :]
        else:
            keep[self.pages :] = False
        unlinked = self.unlinked_files(keep)
        counts = {
            "pages_processed": self.pages,
            "urls_dropped": self.pages - int(keep[: self.pages].sum()),
            "files_dropped": len(unlinked),
        }
        keep[unlinked] = False
        links = self.links.among(keep)
        fetched: Ints = (np.flatnonzero(keep) < self.pages).astype(np.int32)
        counts["links_dropped"] = self.links_read - links.nnz
        if hosts:
            used, places = np.unique(self.hosts[1][keep], return_inverse=True)
            names = Names(self._folder, batches(self.hosts[0][host] for host in used))
            fetched = np.bincount(places[fetched > 0], minlength=len(used))
            page_links, links = links.nnz, links.between(places, counted=True)
            between = sum(int(block.data.sum()) for _, block in links.blocks())
            counts |= {"links_between_hosts": between, "links_within_hosts": page_links - between}
        else:
            names = Names(
                self._folder, (list(compress(urls, keep[nodes].data)) for nodes, urls in self.urls.batches())
            )
        return Graph(hosts, names, fetched, links, within, counts | {"links_written": links.nnz})

    def unlinked_files(self, keep: Mask) -> Ints:
        """The kept files that have no link of their own, and none from a kept page."""
        files: Ints = self._files[keep[self._files] & (np.diff(self.links.starts)[self._files] == 0)]
        return files[~self.links.linked_from(keep)[files]] if len(files) else files

    def _number(self, urls: Iterable[str]) -> int:
        for batch in batches(urls):
            self._numbering.add(batch)
        return len(self._numbering)

    def _find_files(self, jobs: Jobs) -> Ints:
        """The fetched pages that are no documents, such as stylesheets, scripts and feeds."""
        urls = (url for url, kind in jobs.content_types() if not is_document(kind))
        return np.concatenate([np.empty(0, np.int32), *map(self._numbering.find, batches(urls))])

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

    def _read_links(self, jobs: Jobs) -> Iterator[Pairs]:
        number = self._numbering.add if self._unfetched else self._numbering.find
        for sources, degrees, targets in jobs.link_batches(BATCH):
            starts, ends = self._numbering.find(sources).repeat(degrees), self._resolved(number(targets))
            self.links_read += len(targets)
            is_link = (ends != UNKNOWN) & (ends != starts)
            yield starts[is_link], ends[is_link]

    def _read_discoveries(self, jobs: Jobs) -> Iterator[Pairs]:
        def steps() -> Iterator[tuple[str, str]]:
            for url, parent in jobs.parents():
                if parent:
                    yield parent, url
                # Any URL leads to its host's robots.txt, where sitemaps are found.
                yield url, "/".join([*url.split("/", 3)[:3], "robots.txt"])

        for batch in batches(steps()):
            numbers = self._resolved(self._numbering.add([url for step in batch for url in step]))
            starts, ends = numbers.reshape(-1, 2).T
            yield starts[starts != ends], ends[starts != ends]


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


def _is_everywhere(within: str) -> bool:
    return within.strip().lower() == EVERYWHERE


def _scope(within: str) -> Scope:
    return Scope(Seeds(), "" if _is_everywhere(within) else within, whole_web=True)
