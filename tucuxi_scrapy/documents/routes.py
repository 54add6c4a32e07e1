"""The route to each run of pages: the page from which its author expects readers to come."""

import re
from collections import Counter
from typing import NamedTuple

from tucuxi_scrapy.documents.navigation_words import words_of
from tucuxi_scrapy.documents.sequences import SMALLEST_BOOK, says_page
from tucuxi_scrapy.documents.site import Sets, Site, without_index

# What each signal adds to the cosine of a part and its parent. They merge if the sum reaches 1.
COVER = 1.0  # the parent lists the run, and little else
ANNEX = 1.0  # footnotes or a figure: a page that only one run leads to, and that leads nowhere else
UP = 0.8  # an "up", "contents" or "previous" link leads to the parent
NUMBERED = 0.7
NAMED_AFTER = 0.5  # guide.html and guide-2.html
SHARED_TITLE = 0.25
BREADCRUMB = 0.15
LINKED_BACK = 0.2


class Route(NamedTuple):
    parent: int  # a page
    support: float


def routes(site: Site, runs: list[list[int]], run_of: dict[int, int]) -> dict[int, Route]:
    """A forest over the runs, of the best supported links."""
    sources: list[Counter[int]] = [Counter() for _ in runs]
    for source, links in enumerate(site.links):
        for target in links:
            if run_of[source] != run_of[target]:
                sources[run_of[target]][source] += 1
    offers = []
    for number, run in enumerate(runs):
        links = site.links[run[0]]
        neighbours = {run_of[page] for page in (*sources[number], *links)}
        book = runs[min(neighbours)] if len(neighbours) == 1 else []
        is_annex = len(run) == 1 and len(book) >= max(SMALLEST_BOOK, 2 * len(links))
        for parent, listed in sources[number].items():
            if _may_hold(site, parent, run[0]):
                support = _support(site, run, parent, listed, len(runs[run_of[parent]]) > 1)
                support += ANNEX * (is_annex and _is_fragment(site, run[0], parent))
                offers.append((-support, -len(run), -len(site.folders[parent]), parent, number))
    found: dict[int, Route] = {}
    trees = Sets(len(runs))
    for against, _, _, parent, number in sorted(offers):
        if number not in found and trees.join(number, run_of[parent]):
            found[number] = Route(parent, -against)
    return found


def _may_hold(site: Site, parent: int, page: int) -> bool:
    """Routes lead down the folders, though contents may have a folder beside those of the chapters."""
    folder = re.sub(r"(?<=/)(?:toc|contents)/$", "", site.folders[parent])
    is_apart = site.stands_alone[page] or site.is_translation(page, parent)
    return site.folders[page].startswith(folder) and not is_apart


def _is_fragment(site: Site, page: int, parent: int) -> bool:
    """What a paged list leads to are its entries, not its parts."""
    is_paged = any(says_page(site.pages[n].url) for n in (parent, *site.next[parent]))
    return site.folders[page] == site.folders[parent] and not is_paged


def _support(site: Site, run: list[int], parent: int, listed: int, is_in_run: bool) -> float:
    first = run[0]
    leads_up = parent in site.up[first] or parent in site.previous[first]
    is_beside = site.folders[first] == site.folders[parent]
    if len(run) > 1:
        lists_run = 2 * listed > len(run)
        if lists_run and not is_in_run and 3 * listed >= 2 * len(site.links[parent]):
            return COVER * (is_beside or not _is_home(site, parent)) + (COVER + UP) * leads_up
        if leads_up and (is_in_run or (lists_run and is_beside)):
            return COVER
        if not (leads_up or site.numbered[first]) or not (lists_run or is_beside):
            return 0.0  # a work of its own, such as a book on a shelf
    elif leads_up and is_in_run:
        return COVER
    signalled = (
        UP * leads_up
        + NUMBERED * (site.numbered[first] and site.lists_numbered[parent])
        + NAMED_AFTER * _is_named_after(site.pages[first].url, site.pages[parent].url)
        + SHARED_TITLE * (_shares_title(site, first, parent) and not _is_home(site, parent))
        + BREADCRUMB * (site.crumb[first] == parent)
    )
    if not signalled and without_index(site.pages[parent].url) != site.folders[parent]:
        return 0.0  # siblings are often alike, as products are, without being one work
    return signalled + LINKED_BACK * ((parent in site.links[first]) - (not (leads_up or is_beside)))


def _is_home(site: Site, page: int) -> bool:
    url = without_index(site.pages[page].url)
    return url.endswith("/") and url.count("/") == 3


def _shares_title(site: Site, page: int, parent: int) -> bool:
    words = set(words_of(site.pages[parent].title or ""))
    return len(words) > 1 and words <= set(words_of(site.pages[page].title or ""))


def _is_named_after(url: str, parent: str) -> bool:
    return re.sub(r"[-_]?\d{1,3}(?=\.[a-z]+$)", "", url) == re.sub(r"[-_]toc(?=\.[a-z]+$)", "", parent)
