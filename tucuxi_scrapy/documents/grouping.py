"""Divides a host into documents: routes make a tree of its runs, which merge from the leaves."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from graphlib import TopologicalSorter

from tucuxi_scrapy.documents.routes import routes
from tucuxi_scrapy.documents.sequences import sequences
from tucuxi_scrapy.documents.signs import Signs
from tucuxi_scrapy.documents.site import Site


def group(pages: Sequence[Signs], redirects: Mapping[str, str]) -> list[list[Signs]]:
    """Each document in reading order, which starts at its entry page."""
    site = Site(pages, redirects)
    runs = sequences(site)
    run_of = {page: number for number, run in enumerate(runs) for page in run}
    tree = routes(site, runs, run_of)
    leaves_first: TopologicalSorter[int] = TopologicalSorter()
    for number, route in tree.items():
        leaves_first.add(run_of[route.parent], number)

    weights = _TermWeights(pages)
    vectors: dict[int, Counter[str]] = {}  # of the parts that have merged into a run so far
    parts: defaultdict[int, list[list[int]]] = defaultdict(list)  # under each page
    merged = set()
    for number in leaves_first.static_order():
        vector = vectors.pop(number, Counter())
        if number not in tree or tree[number].support <= 0:
            continue
        parent, support = tree[number]
        for page in runs[number]:
            vector.update(weights.of(page))
        if support + _cosine(vector, weights.of(parent)) >= 1:
            merged.add(number)
            parts[parent].append(runs[number])
            vectors.setdefault(run_of[parent], Counter()).update(
                dict(vector.most_common(_TermWeights.MAX_TERMS))
            )
    return [
        [pages[page] for page in _reading_order(site, run, parts)]
        for number, run in enumerate(runs)
        if number not in merged
    ]


class _TermWeights:
    """TF-IDF, in thousandths."""

    MAX_TERMS = 200  # that a part passes to its parent, so that a deep tree costs no more than a flat one

    def __init__(self, pages: Sequence[Signs]) -> None:
        self._pages = pages
        page_counts = Counter(term for page in pages for term in page.terms)
        self._idf = {term: 1000 * math.log((len(pages) + 1) / count) for term, count in page_counts.items()}

    def of(self, page: int) -> dict[str, int]:
        terms = self._pages[page].terms
        return {term: int((1 + math.log(count)) * self._idf[term]) for term, count in terms.items()}


def _cosine(one: Mapping[str, int], other: Mapping[str, int]) -> float:
    product = sum(weight * one.get(term, 0) for term, weight in other.items())
    return product and product / (math.hypot(*one.values()) * math.hypot(*other.values()))


def _reading_order(site: Site, run: list[int], parts: Mapping[int, list[list[int]]]) -> Iterator[int]:
    """After each page come its parts, as it lists them."""
    waiting = run[::-1]
    while waiting:
        yield (page := waiting.pop())
        places = site.links[page]
        listed = [(min(places.get(one, len(places)) for one in part), part) for part in parts.get(page, [])]
        for _, part in sorted(listed, reverse=True):
            waiting += part[::-1]
