"""The route to each run of pages: the page from which its author expects readers to come."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from tucuxi_scrapy.documents.sequences import SMALLEST_BOOK, has_page_number
from tucuxi_scrapy.documents.site import DisjointSets, Site, without_index

# What each signal adds to the cosine of a part and its parent. They merge if the sum reaches 1.
CONTENTS = 1.0  # the parent lists the run, and little else
ANNEX = 1.0  # footnotes, a figure or an index: a page beside a book, most of whose links lead into it
UP = 0.8  # an "up", "contents" or "previous" link leads to the parent
NUMBERED = 0.7
LINKED_BACK = 0.2


class Route(NamedTuple):
    parent: int  # a page
    support: float


class _Candidate(NamedTuple):
    run: int
    route: Route


def routes(site: Site, runs: list[list[int]], run_of: dict[int, int]) -> dict[int, Route]:
    """A forest over the runs, of the best supported links."""

    def rank(candidate: _Candidate) -> tuple[float, ...]:
        run, (parent, support) = candidate
        return -support, -len(runs[run]), -len(site.folders[parent]), parent, run

    found: dict[int, Route] = {}
    trees = DisjointSets(len(runs))
    for run, route in sorted(_candidates(site, runs, run_of), key=rank):
        if run not in found and trees.join(run, run_of[route.parent]):
            found[run] = route
    return found


def _candidates(site: Site, runs: list[list[int]], run_of: dict[int, int]) -> Iterator[_Candidate]:
    for number, (run, sources) in enumerate(zip(runs, _links_into_runs(site, runs, run_of), strict=True)):
        for parent, listed in sources.items():
            if _may_hold(site, parent, run[0]):
                support = _support(site, run, parent, listed, len(runs[run_of[parent]]) > 1)
                yield _Candidate(number, Route(parent, support))
        if len(run) == 1 and (parent_page := _annexed_to(site, run[0], sources, runs, run_of)) is not None:
            yield _Candidate(number, Route(parent_page, ANNEX))


def _annexed_to(
    site: Site, page: int, sources: Counter[int], runs: list[list[int]], run_of: dict[int, int]
) -> int | None:
    """The page of a book after which this one is read: the only one that leads to it, or else the last."""
    links = site.links[page]
    neighbours = Counter(run_of[other] for other in links or sources)
    if not neighbours or site.stands_alone[page] or _is_home(site, page):
        return None
    [(number, count)] = neighbours.most_common(1)
    book = runs[number]
    if len(book) < SMALLEST_BOOK or 2 * count <= neighbours.total() or not _is_beside(site, page, book[0]):
        return None
    if any(has_page_number(site.pages[n].url) for n in book[:2]):
        return None  # an entry of a paginated list is not a part of that list
    referrers = [source for source in sources if run_of[source] == number]
    if len(referrers) == 1:
        return referrers[0]
    return book[-1] if referrers or 2 * count > len(book) else None


def _links_into_runs(site: Site, runs: list[list[int]], run_of: dict[int, int]) -> list[Counter[int]]:
    """For each run, the pages outside it that link to it, with the number of its pages that each lists."""
    sources: list[Counter[int]] = [Counter() for _ in runs]
    for source, links in enumerate(site.links):
        for target in links:
            if run_of[source] != run_of[target]:
                sources[run_of[target]][source] += 1
    return sources


def _may_hold(site: Site, parent: int, page: int) -> bool:
    """A page lies in or below its parent's folder. A table of contents may have a subfolder of its own."""
    folder = re.sub(r"(?<=/)(?:toc|contents)/$", "", site.folders[parent])
    is_apart = site.stands_alone[page] or site.is_index[parent]
    return site.folders[page].startswith(folder) and not is_apart


def _support(site: Site, run: list[int], parent: int, listed: int, is_parent_in_run: bool) -> float:
    """`listed` is the number of the run's pages that the parent links to."""
    if len(run) > 1:
        if (support := _support_of_run(site, run, parent, listed, is_parent_in_run)) is not None:
            return support
    elif is_parent_in_run and _leads_up(site, run[0], parent) and _is_beside(site, run[0], parent):
        return CONTENTS
    return _support_of_page(site, run[0], parent)


def _support_of_run(
    site: Site, run: list[int], parent: int, listed: int, is_parent_in_run: bool
) -> float | None:
    """None if it depends on the run's first page alone."""
    leads_up, is_beside = _leads_up(site, run[0], parent), _is_beside(site, run[0], parent)
    lists_run = 2 * listed > len(run)
    lists_little_else = 3 * listed >= 2 * len(site.links[parent])
    # A menu that lists a book on every page does not make each of them its cover.
    has_cover = lists_run and 2 * sum(page in site.links[run[0]] for page in run) > len(run)
    is_cover = leads_up or not has_cover or without_index(site.pages[parent].url) == site.folders[parent]
    if lists_run and lists_little_else and is_cover and not is_parent_in_run:
        return CONTENTS * (is_beside or not _is_home(site, parent)) + (CONTENTS + UP) * leads_up
    if leads_up and is_beside and (is_parent_in_run or lists_run):
        return CONTENTS
    may_be_part = (leads_up or site.numbered[run[0]]) and (is_beside or (lists_run and lists_little_else))
    return None if may_be_part else 0.0  # a separate work, such as one of a list of books


def _support_of_page(site: Site, page: int, parent: int) -> float:
    leads_up = _leads_up(site, page, parent)
    signals = UP * leads_up + NUMBERED * (site.numbered[page] and site.lists_numbered[parent])
    if not signals and without_index(site.pages[parent].url) != site.folders[parent]:
        return 0.0  # siblings are often alike, as products are, without being one work
    is_distant = not (leads_up or _is_beside(site, page, parent))
    return signals + LINKED_BACK * ((parent in site.links[page]) - is_distant)


def _leads_up(site: Site, page: int, parent: int) -> bool:
    return parent in site.up[page] or parent in site.previous[page]


def _is_beside(site: Site, page: int, other: int) -> bool:
    return site.folders[page] == site.folders[other]


def _is_home(site: Site, page: int) -> bool:
    url = without_index(site.pages[page].url)
    return url.endswith("/") and url.count("/") == 3
