"""A record's outline: the elements round its values, which each marked page had once.

An index shows its entries much as their own pages do, so that phrases and labels cannot tell the two apart.
"""

from collections.abc import Iterable, Iterator, Sequence

from tucuxi_scrapy.wrappers.elements import ancestors, element_paths, openers_with_paths, path_of, whole_of
from tucuxi_scrapy.wrappers.page import ADDRESS, PageMarkup, Span

_MAX_PATHS = 60
_MAX_MISSING = 0.25  # of an outline, on a page of its kind that lacks a field

Outline = list[str]


def outline_of(pages: Sequence[tuple[PageMarkup, list[Span]]]) -> Outline:
    page, spans = pages[0]
    paths = dict.fromkeys(path for span in spans for path in _paths_round(page, span))
    counts = [element_paths(other) for other, _ in pages]
    return [path for path in paths if all(count[path] == 1 for count in counts)][:_MAX_PATHS]


def lacks_outline(page: PageMarkup, outlines: Iterable[Outline]) -> bool:
    counts = element_paths(page)
    return all(sum(not counts[path] for path in each) > _MAX_MISSING * len(each) for each in outlines)


def repeats_values(page: PageMarkup, spans: Iterable[Span]) -> bool:
    """Whether the page has several elements like that of each value, as an index has."""
    counts, body = element_paths(page), page.markup.find("<body")
    repeated = [counts[path_of(page, span)] > 1 for span in spans if span.start > body]
    return len(repeated) > 1 and all(repeated)


def values_at(page: PageMarkup, paths: Sequence[str], is_address: bool) -> Iterator[Span]:
    """What stands at those of the paths that a class sets apart, and that the page has once."""
    named = [path for path in paths if "." in "".join(path.split()[-2:]) and element_paths(page)[path] == 1]
    for opener, path in openers_with_paths(page) if named else ():
        if path in named:
            whole = whole_of(page, opener)
            links = ADDRESS.finditer(page.markup, opener.end(), whole.end)
            yield from (
                (Span(*link.span(2)) for link in links) if is_address else [Span(opener.end(), whole.end)]
            )


def _paths_round(page: PageMarkup, span: Span) -> Iterator[str]:
    start = page.markup.rfind("<", 0, span.start) if page.is_in_tag(span) else span.start
    return (path_of(page, Span(opener.end(), opener.end())) for opener in ancestors(page, start))
