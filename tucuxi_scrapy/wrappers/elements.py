"""The elements round a place in a page's markup."""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice
from typing import NamedTuple
from weakref import WeakKeyDictionary

from tucuxi_scrapy.wrappers.page import INLINE, PIECE, TAG, VOID, PageMarkup, Span

_PATH_DEPTH = 4
_NO_ELEMENT = -1
_FIRST_CLASS = re.compile(r' class="([^" ]*)')
_INLINE = frozenset(INLINE.split())
_WORDS = frozenset({"code", "em", "kbd", "samp", "tt", "var"})  # elements that are always part of the text
_IN_SENTENCES = _WORDS | {
    "a",
    "abbr",
    "acronym",
    "b",
    "cite",
    "i",
    "mark",
    "q",
    "span",
    "strong",
    "sub",
    "sup",
}
_LINK = re.compile(r" ?<a [^<>]*>.*?</a>")
_ELEMENT = re.compile(r"<(\w+)[^<>]*>.*?</\1>|<[^<>]*>")


class Child(NamedTuple):
    tag: str  # empty for a text
    span: Span


class _Nesting:
    """Which element holds each place of a page. An element is known by where its opening tag begins."""

    def __init__(self, markup: str) -> None:
        self.parents: dict[int, int] = {}
        self.ends: dict[int, int] = {}  # where each one's closing tag begins
        self._starts: list[int] = []  # of the tags
        self._open = [_NO_ELEMENT]  # before the first tag, and after each
        for tag in TAG.finditer(markup):
            element = self._open[-1]
            if is_void(tag) or (tag[1] and element == _NO_ELEMENT):
                continue
            if tag[1]:
                self.ends[element] = tag.start()
            else:
                self.parents[tag.start()] = element
            self._starts.append(tag.start())
            self._open.append(self.parents[element] if tag[1] else tag.start())

    def element_at(self, position: int) -> int:
        return self._open[bisect_left(self._starts, position)]


_nestings = WeakKeyDictionary[PageMarkup, _Nesting]()


def _nesting_of(page: PageMarkup) -> _Nesting:
    if page not in _nestings:
        _nestings[page] = _Nesting(page.markup)
    return _nestings[page]


def ancestors(page: PageMarkup, position: int) -> Iterator[re.Match[str]]:
    """The opening tags of the elements that hold the position, innermost first."""
    nesting = _nesting_of(page)
    element = nesting.element_at(position)
    while element != _NO_ELEMENT and (tag := TAG.match(page.markup, element)):
        yield tag
        element = nesting.parents[element]


def content_end(page: PageMarkup, position: int) -> int:
    """Where the closing tag of the element that holds the position begins."""
    nesting = _nesting_of(page)
    return nesting.ends.get(nesting.element_at(position), len(page.markup))


def content_of(page: PageMarkup, opener: re.Match[str]) -> Span:
    start = opener.end() + page.markup.startswith(" ", opener.end())
    return Span(start, max(start, content_end(page, opener.end())))


def whole_of(page: PageMarkup, opener: re.Match[str]) -> Span:
    return Span(opener.start(), page.markup.find(">", content_end(page, opener.end())) + 1)


def children(page: PageMarkup, content: Span) -> Iterator[Child]:
    position = content.start
    while piece := PIECE.search(page.markup, position, content.end):
        tag = TAG.match(page.markup, piece.start())
        span = whole_of(page, tag) if tag and not tag[1] and not is_void(tag) else Span(*piece.span())
        yield Child(tag[2] if tag else "", span)
        position = max(span.end, piece.end())


def outside_tag(page: PageMarkup, span: Span) -> int:
    """Where a text begins, or the tag that an attribute is in."""
    return page.markup.rfind("<", 0, span.start) if page.is_in_tag(span) else span.start


def has_blocks(page: PageMarkup, span: Span) -> bool:
    """Whether the span runs over paragraphs or the like."""
    return any(not (tag[2] in _INLINE or is_void(tag)) for tag in TAG.finditer(page.markup, *span))


def sentence_round(page: PageMarkup, span: Span) -> Span:
    """All of the span's element, if that is a sentence which runs on through a link, code or the like."""
    opener = next(ancestors(page, span.start), None)
    if not opener or (whole := content_of(page, opener)) == span:
        return span
    names = {tag[2] for tag in TAG.finditer(page.markup, *whole)}
    rest = page.markup[whole.start : span.start] + page.markup[span.end : whole.end]
    outermost = {element[1] for element in _ELEMENT.finditer(page.markup, *whole)}
    runs_on = outermost <= _WORDS or any(map(str.isalnum, _ELEMENT.sub("", rest)))
    return whole if names and names <= _IN_SENTENCES and runs_on else span


def link_after(page: PageMarkup, span: Span) -> str | None:
    """The text of a link that may end the sentence in which the span stops."""
    link, words = _LINK.match(page.markup, span.end), page.text(span).split()
    if not (link and len(words) > 1 and words[-1].isalpha() and words[-1].islower()):
        return None
    text = page.text(Span(*link.span()))
    return text if text[:1].isalnum() else None


def path_of(page: PageMarkup, span: Span) -> str:
    """The nearest elements round a text or a tag, each with its first class, less digits: "div.card h3 a"."""
    start = outside_tag(page, span)
    return " ".join(name_of(tag[0]) for tag in reversed(list(islice(ancestors(page, start), _PATH_DEPTH))))


def are_near(path: str, other: str) -> bool:
    """Whether two paths end alike, and differ only in the class of one element or by one element more."""
    (*above, last), (*other_above, other_last) = path.split() or [""], other.split() or [""]
    if last != other_last or len(above) != len(other_above):
        return False
    renamed = [
        {name.partition(".")[0] for name in pair}
        for pair in zip(above, other_above, strict=True)
        if len(set(pair)) > 1
    ]
    if len(renamed) <= 1 and all(len(tags) == 1 for tags in renamed):
        return True
    return any(above[:at] + above[at + 1 :] == other_above[1:] for at in range(len(above)))


@lru_cache(maxsize=4)
def element_paths(page: PageMarkup) -> Counter[str]:
    """How many of the page's elements have each path."""
    return Counter(path for _, path in openers_with_paths(page))


def openers_with_paths(page: PageMarkup) -> Iterator[tuple[re.Match[str], str]]:
    names = list[str]()
    for tag in TAG.finditer(page.markup):
        if tag[1]:
            del names[-1:]
        elif not is_void(tag):
            names.append(name_of(tag[0]))
            yield tag, " ".join(names[-_PATH_DEPTH:])


def name_of(opener: str) -> str:
    name, found = opener[1:-1].partition(" ")[0], _FIRST_CLASS.search(opener)
    return f"{name}.{re.sub('[0-9]+', '', found[1])}" if found else name


def is_void(tag: re.Match[str]) -> bool:
    return bool(VOID.fullmatch(tag[2])) or tag[2].startswith("!")
