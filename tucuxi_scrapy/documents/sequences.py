"""Runs of pages that are read one after another."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import chain, groupby, pairwise, takewhile

from tucuxi_scrapy.documents.navigation_words import words_of
from tucuxi_scrapy.documents.site import DisjointSets, Site, without_index

Step = tuple[int, int]
SMALLEST_BOOK = 3  # pages
MIN_LINKED_ENTRIES = 0.6  # the share of a list's entries that must link to their neighbours

_PAGE = r"(?:page|paged|pg|p|pagina|seite|strana|strona|part)"
_PAGE_NUMBER = re.compile(
    rf"(?<=[?&]){_PAGE}=(\d{{1,4}})(?:&|$)|[-_/,]{_PAGE}?[-_/]?(\d{{1,3}})(?=/?$|\.[a-z]{{3,5}}$)",
    re.IGNORECASE,
)


def sequences(site: Site) -> list[list[int]]:
    """Every page is in one, most often alone."""
    following = _next_pages(site)
    followers = set(following.values())
    runs = []
    for first in range(len(site)):
        if first not in followers:
            run = [first]
            while run[-1] in following:
                run.append(following[run[-1]])
            runs += _books(site, run)
    return runs


def _next_pages(site: Site) -> dict[int, int]:
    """The surest steps come first. A page gets one step in and one out, and no step closes a cycle."""
    signalled = (
        step for step in chain(_labelled(site), _across_gaps(site), _listed(site)) if _may_follow(site, *step)
    )
    following: dict[int, int] = {}
    followers: set[int] = set()
    joined = DisjointSets(len(site))
    for one, other in chain(_paginated(site), signalled):
        if one not in following and other not in followers and joined.join(one, other):
            following[one] = other
            followers.add(other)
    return following


def _may_follow(site: Site, one: int, other: int) -> bool:
    if any(site.stands_alone[page] or site.is_index[page] for page in (one, other)):
        return False
    # A book may be translated in part.
    return not site.is_translation(one, other) or (other in site.next[one] and one in site.previous[other])


def _paginated(site: Site) -> Iterator[Step]:
    """Pages whose URLs differ by a page number, and which have one title."""
    series: defaultdict[str, list[tuple[int, int]]] = defaultdict(list)
    for number, page in enumerate(site.pages):
        if not page.is_html:
            continue
        url = without_index(page.url)
        match = _PAGE_NUMBER.search(url)
        stem = url[: match.start()] + url[match.end() :] if match else url
        series[stem.rstrip("/?&")].append((int(match[1] or match[2]) if match else 0, number))
    for members in series.values():
        for (_, one), (_, other) in pairwise(sorted(members)):
            is_linked = other in site.links[one] or one in site.links[other]
            if is_linked and _continues(site, one, other):
                yield one, other


def _continues(site: Site, one: int, other: int) -> bool:
    first, second = site.pages[one], site.pages[other]
    if set(words_of(first.title or "")) - set(words_of(second.title or "")):
        return False
    # A bare number may be that of a product or an issue; a first page has none, or the same title.
    is_first = not _PAGE_NUMBER.search(without_index(first.url))
    is_second = is_first and other in site.next[one]
    return (
        has_page_number(second.url)
        or first.title == second.title
        or is_second
        or _title_has_page_number(second.title)
    )


def has_page_number(url: str) -> bool:
    """Whether the URL has a number after a word such as "page"."""
    match = _PAGE_NUMBER.search(without_index(url))
    return bool(match and words_of(match[0]))


def _title_has_page_number(title: str | None) -> bool:
    """Whether it says "page 2" or "2/5"."""
    return bool(re.search(rf"\b{_PAGE} \d|\b\d+ ?(?:/|of) ?\d", title or "", re.IGNORECASE))


def _labelled(site: Site) -> Iterator[Step]:
    """Steps that both pages agree on come first."""
    onward = [(one, other) for one, others in enumerate(site.next) for other in others]
    back = [(one, other) for other, ones in enumerate(site.previous) for one in ones]
    agreed = set(back)
    yield from (step for step in onward if step in agreed)
    # A lone label may be a title, such as "Next steps", so the other page must have no conflicting one.
    yield from ((one, other) for one, other in onward if not site.previous[other])
    yield from ((one, other) for one, other in back if not site.next[one])


def _across_gaps(site: Site) -> Iterator[Step]:
    """The two neighbours of a page that is missing."""
    pages = list(enumerate(site.pages))
    before = {page.next[0]: n for n, page in pages if page.next and site.is_missing(page.next[0])}
    for other, page in pages:
        if page.previous and page.previous[0] in before:
            yield before[page.previous[0]], other


def _listed(site: Site) -> Iterator[Step]:
    """Navigation in any language: entries of a list that link to their neighbours, but not beyond."""
    for contents, links in enumerate(site.links):
        if site.is_index[contents]:
            continue
        entries = [page for page in links if contents in site.links[page]]
        steps = [
            (one, other)
            for place, (one, other) in enumerate(pairwise(entries))
            if other in site.links[one]
            and one in site.links[other]
            and not any(far in site.links[one] for far in entries[place + 2 : place + 3])
            and not any(far in site.links[other] for far in entries[max(place - 1, 0) : place])
        ]
        if len(steps) >= max(SMALLEST_BOOK - 1, MIN_LINKED_ENTRIES * len(entries)):
            yield from (step for step in steps if not (site.next[step[0]] or site.previous[step[1]]))


def _books(site: Site, run: list[int]) -> list[list[int]]:
    """Splits a run that passes through several books, each of which has a folder with an index page."""
    if len(run) < 2 * SMALLEST_BOOK:
        return [run]
    levels = zip(*(site.folders[page].split("/")[:-1] for page in run), strict=False)
    top = "".join(f"{names[0]}/" for names in takewhile(lambda names: len(set(names)) == 1, levels))
    if site.folders[run[0]] == top and site.numbers.get(top, run[0]) in run:
        return [run]  # it has a cover, and no other page presents the folder
    folders = {page: top + site.folders[page][len(top) :].partition("/")[0] + "/" for page in run}
    sizes = Counter(folders.values())
    books = {name for name, size in sizes.items() if size >= SMALLEST_BOOK and name in site.numbers}
    if len(books) < 2:
        return [run]
    return [list(pages) for _, pages in groupby(run, lambda page: folders[page] in books and folders[page])]
