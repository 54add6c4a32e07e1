"""The pages of one host, numbered, with the links between them."""

import re
from collections.abc import Iterable, Mapping, Sequence

from tucuxi_scrapy.documents.navigation_words import is_numbered
from tucuxi_scrapy.documents.signs import Signs

_INDEX = re.compile(r"(?<=/)(?:index|default)\.[a-z]{3,5}$", re.IGNORECASE)


class Site:
    def __init__(self, pages: Sequence[Signs], redirects: Mapping[str, str]) -> None:
        self.pages = pages
        self._redirects = redirects
        self.numbers = {without_index(page.url): number for number, page in enumerate(pages)}
        self.numbers |= {page.url: number for number, page in enumerate(pages)}
        self.folders = [page.url.partition("?")[0].rpartition("/")[0] + "/" for page in pages]
        self.links = [self._find(page.links, n) for n, page in enumerate(pages)]
        self.next = [list(self._find(page.next, n)) for n, page in enumerate(pages)]
        self.previous = [list(self._find(page.previous, n)) for n, page in enumerate(pages)]
        self.up = [list(self._find(page.up, n)) for n, page in enumerate(pages)]
        self.crumb = [next(iter(self._find(page.crumbs, n)), None) for n, page in enumerate(pages)]
        self.numbered = [bool(is_numbered(page.title or "")) for page in pages]
        self.lists_numbered = [
            sum(self.numbered[page] for page in links) >= max(2, len(links) / 3) for links in self.links
        ]
        self.stands_alone = [
            not page.is_html or (page.is_post and not self.up[n]) for n, page in enumerate(pages)
        ]

    def __len__(self) -> int:
        return len(self.pages)

    def is_translation(self, one: int, other: int) -> bool:
        languages = {self.pages[one].language, self.pages[other].language}
        return len(languages - {None}) == 2

    def _find(self, urls: Iterable[str], source: int) -> dict[int, int]:
        """The pages at these URLs, each with its place among them."""
        found: dict[int, int] = {}
        for url in urls:
            number = self.numbers.get(url)
            if number is None:
                number = self.numbers.get(without_index(self._redirects.get(url, url)))
            if number is not None and number != source:
                found.setdefault(number, len(found))
        return found


class DisjointSets:
    """Disjoint sets of the numbers below a size."""

    def __init__(self, size: int) -> None:
        self._parents = list(range(size))

    def join(self, one: int, other: int) -> bool:
        """False if they were together already."""
        one, other = self._root(one), self._root(other)
        self._parents[one] = other
        return one != other

    def _root(self, number: int) -> int:
        parents = self._parents
        while parents[number] != number:
            parents[number] = parents[parents[number]]
            number = parents[number]
        return number


def without_index(url: str) -> str:
    return _INDEX.sub("", url)
