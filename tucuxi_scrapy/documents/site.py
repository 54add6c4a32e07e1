"""The pages of one host, numbered, with the links between them."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain, pairwise

from tucuxi_scrapy.documents.navigation_words import is_numbered
from tucuxi_scrapy.documents.signs import Signs

_INDEX = re.compile(r"(?<=/)(?:index|default)\.[a-z]{3,5}$", re.IGNORECASE)
_LANGUAGE_SUFFIX = re.compile(r"(.+)\.([a-z]{2})(?:[-_][A-Za-z]{2,4})?\.x?html?").fullmatch


class Site:
    def __init__(self, pages: Sequence[Signs], redirects: Mapping[str, str]) -> None:
        self.pages = pages
        self._redirects = redirects
        self.numbers = {without_index(page.url): number for number, page in enumerate(pages)}
        self.numbers |= {page.url: number for number, page in enumerate(pages)}
        self.folders = [page.url.partition("?")[0].rpartition("/")[0] + "/" for page in pages]
        self._languages = _languages(pages)
        self.links = [self._find(page.links, n) for n, page in enumerate(pages)]
        for n, links in enumerate(self.links):  # a choice of languages says nothing of a book's structure
            for other in [other for other in links if self.is_translation(n, other)]:
                del links[other]
        self.next = [list(self._find(page.next, n)) for n, page in enumerate(pages)]
        self.previous = [list(self._find(page.previous, n)) for n, page in enumerate(pages)]
        self.up = [list(self._find(page.up, n)) for n, page in enumerate(pages)]
        self.numbered = [bool(is_numbered(page.title or "")) for page in pages]
        self.lists_numbered = [
            sum(self.numbered[page] for page in links) >= max(2, len(links) / 3) for links in self.links
        ]
        self.is_index = self._indexes()
        self.stands_alone = [
            not page.is_html or (page.is_post and not self.up[n]) for n, page in enumerate(pages)
        ]

    def __len__(self) -> int:
        return len(self.pages)

    def is_translation(self, one: int, other: int) -> bool:
        first, second = self._languages[one], self._languages[other]
        return bool(first and second and first != second)

    def is_missing(self, url: str) -> bool:
        return self._number(url) is None

    def _indexes(self) -> list[bool]:
        """Generated indexes: alphabetical lists that are in no reading sequence."""
        # An index that is split by letter has one title, and some letters have too few entries to tell.
        titles = Counter(page.title for page in self.pages)
        alphabetical = Counter(page.title for page in self.pages if page.is_alphabetical)
        in_sequence = {n for n, others in enumerate(self.next) for m in others if n in self.previous[m]}
        in_sequence.update(others[0] for others in self.next if others)
        in_sequence.update(filter(self._lists_in_reading_order, set(chain.from_iterable(self.up))))
        return [
            n not in in_sequence
            and (page.is_alphabetical or 2 * alphabetical[page.title] >= titles[page.title])
            for n, page in enumerate(self.pages)
        ]

    def _lists_in_reading_order(self, page: int) -> bool:
        """As a table of contents does, even that of an alphabetical reference."""
        links = self.links[page]
        return 2 * sum(other in self.next[one] for one, other in pairwise(links)) >= len(links)

    def _number(self, url: str) -> int | None:
        number = self.numbers.get(url)
        return self.numbers.get(without_index(self._redirects.get(url, url))) if number is None else number

    def _find(self, urls: Iterable[str], source: int) -> dict[int, int]:
        """The pages at these URLs, each with its place among them."""
        found: dict[int, int] = {}
        for url in urls:
            number = self._number(url)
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


def _languages(pages: Sequence[Signs]) -> list[str | None]:
    """Names such as a.de.html and a.fr.html tell the edition, even of a page that is not yet translated."""
    names = [_LANGUAGE_SUFFIX(page.url) for page in pages]
    editions = Counter(name[1] for name in names if name)
    return [
        name[2] if name and editions[name[1]] > 1 else page.language
        for page, name in zip(pages, names, strict=True)
    ]


def without_index(url: str) -> str:
    return _INDEX.sub("", url)
