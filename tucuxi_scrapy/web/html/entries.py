"""Divides the text of a page into its own and that of its entries.

An *entry* is a link to another page of the site that stands as a title, with the teaser that goes with it.
Entries come in series, whose links are marked up alike. Only a linked heading can be an entry by itself.
"""

from collections import defaultdict
from collections.abc import Iterator
from heapq import nlargest
from itertools import accumulate, islice
from typing import NamedTuple

from selectolax.lexbor import LexborNode

from tucuxi_scrapy.web.html.blocks import Region
from tucuxi_scrapy.web.html.main_area import main_element
from tucuxi_scrapy.web.html.page import HtmlPage
from tucuxi_scrapy.web.urls.normalising import host_of, normalise

# Lengths are in bytes of UTF-8, in which a sentence is about as long in Japanese as in English.
NAME = 14  # the most for a user's name, and the least for a headline
SENTENCE = 60
DESCRIPTION = 20  # the least that says what a page is about
LEAD_IN = 25  # a date or a number before a title
CAPTION = 200  # the most that goes with a link that is no heading, or stands before any title
TEASER = 1200  # the most that goes with a heading, unless a series shows that whole posts are listed
FLAT_PARAGRAPHS = 4  # after a title that has no element round its entry
CARD_PARAGRAPHS = 8  # under a link that has no text
MAX_SERIES = 50
MAX_NESTING = 12  # from a title up to its entry
MARKUP_DEPTH = 4  # the elements round a link by which its series is known


class ListedEntry(NamedTuple):
    paragraphs: range
    has_heading: bool


class _Title(NamedTuple):
    node: LexborNode
    paragraphs: range
    is_heading: bool
    may_be_byline: bool = False  # the heading of a comment links to its author, or to its place in a page


class ContentParagraphs:
    """The paragraphs of a page from its heading on, without navigation. The others have no size."""

    def __init__(self, page: HtmlPage) -> None:
        self._page, self._layout = page, page.layout
        self._paragraphs, self._spans = page.layout.paragraphs, page.layout.spans
        main = main_element(page.tree)
        area = (main and self._spans.get(main.mem_id)) or range(len(self._paragraphs))
        self.sizes = [
            _size(paragraph.text) if number in area and not is_navigation else 0
            for number, (paragraph, is_navigation) in enumerate(
                zip(self._paragraphs, page.layout.in_navigation(), strict=False)
            )
        ]
        self.linked = [0] * len(self.sizes)  # of each size, what is in links to other pages
        series = self._find_titles()
        self._heading = self._find_heading()
        for number in range(self._heading + 1):  # sentences stay, as the heading may have been mistaken
            if self.sizes[number] - self.linked[number] < SENTENCE:
                self.sizes[number] = self.linked[number] = 0
        self._offsets = [0, *accumulate(self.sizes)]
        self._unlinked_offsets = [0, *accumulate(map(int.__sub__, self.sizes, self.linked))]
        self.series = [entries for titles in series if (entries := list(self._entries(titles)))]

    def is_heading(self, paragraph: int) -> bool:
        return self._paragraphs[paragraph].region is Region.TITLE

    def size_of(self, paragraphs: range) -> int:
        return self._offsets[paragraphs.stop] - self._offsets[paragraphs.start]

    def _find_titles(self) -> list[list[_Title]]:
        series = defaultdict[tuple[str | None, ...], dict[str, _Title]](dict)
        own = normalise(self._page.url)  # a file has none
        site, last = f".{host_of(own).removeprefix('www.')}" if own else "", -1
        for node, url in self._page.targets:
            if not (span := self._spans.get(node.mem_id)):
                continue
            text = self._layout.link_text(node)
            title = self._title_in(node, span, text) if text else self._title_under(node)
            if title and title.paragraphs.start > last and self._leads_on(url, site, title, text):
                markup = tuple(each.tag for each in islice(_upwards(node), MARKUP_DEPTH))
                series[markup].setdefault(node.attrs.sget("href"), title)
                last = title.paragraphs.start
        return [list(titles.values()) for titles in nlargest(MAX_SERIES, series.values(), key=len)]

    def _title_in(self, node: LexborNode, span: range, text: str) -> _Title | None:
        """Also counts the link's text."""
        first, size = span.start, _size(text)
        if first >= len(self.sizes) or not self.sizes[first]:
            return None
        if len(span) > 1:  # a link round a whole entry
            self.linked[first : span.stop] = self.sizes[first : span.stop]
            return _Title(node, span, any(map(self.is_heading, span)))
        self.linked[first] = min(self.linked[first] + size, self.sizes[first])
        if 3 * size >= 2 * self.sizes[first]:
            may_be_byline = (size <= NAME and text.count(" ") < 2) or "#" in node.attrs.sget("href")
            return _Title(node, span, self.is_heading(first), may_be_byline)
        lead_in = LEAD_IN if size > 2 * NAME else 0
        is_leading = text in self._paragraphs[first].text[: lead_in + len(text)]
        return _Title(node, span, False) if is_leading else None

    def _title_under(self, link: LexborNode) -> _Title | None:
        """An empty link may be laid over an entry, whose heading then stands for it."""
        span = self._spans.get(link.parent.mem_id) if link.parent and not link.first_child else None
        if not (span and self.sizes[span.start] and self.is_heading(span.start)):
            return None
        if not 1 < len(span) <= CARD_PARAGRAPHS or any(map(self.is_heading, span[1:])):
            return None
        if self._page.title.startswith(self._paragraphs[span.start].text):
            return None
        self.linked[span.start] = self.sizes[span.start]
        return _Title(link, span, True)

    def _leads_on(self, url: str, site: str, title: _Title, text: str) -> bool:
        """A heading may instead link to the site's front, to the page's section or to the page itself."""
        if title.is_heading and (self._page.url.startswith(url) or (text and text in self._page.title)):
            return False
        return f".{host_of(url)}".endswith(site)

    def _find_heading(self) -> int:
        """The paragraph that has the page's title, or else its first <h1>. -1 if there is none."""
        title, first = self._page.title.casefold(), -1
        for node in self._page.tree.css("h1, h2"):
            span = self._spans.get(node.mem_id)
            if span and 2 * self.linked[span.start] < self.sizes[span.start]:
                if self._paragraphs[span.start].text[:30].strip("¶# ").casefold() in title:
                    return span.start
                first = span.start if first < 0 and node.tag == "h1" else first
        return first

    def _entries(self, titles: list[_Title]) -> Iterator[ListedEntry]:
        titles = [title for title in titles if title.paragraphs.start > self._heading]
        has_heading = 2 * sum(title.is_heading for title in titles) > len(titles)
        are_bylines = has_heading and 2 * sum(title.may_be_byline for title in titles) > len(titles)
        if are_bylines or not (has_heading or len(titles) > 1):
            return
        starts = [self._heading + 1, *(title.paragraphs.stop for title in titles)]
        stops = [*(title.paragraphs.start for title in titles[1:]), len(self.sizes)]
        for title, start, stop in zip(titles, starts, stops, strict=False):
            span = self._extent(title, range(start, stop), has_heading)
            unlinked = self._unlinked_offsets[span.stop] - self._unlinked_offsets[span.start]
            if len(titles) > 1:
                is_entry = has_heading or (unlinked <= CAPTION and not self._has_facts(title, span, unlinked))
            else:
                is_entry = unlinked <= TEASER and sum(map(self.is_heading, span)) == 1
            if is_entry:
                yield ListedEntry(span, has_heading)

    def _has_facts(self, title: _Title, span: range, unlinked: int) -> bool:
        """In a table or list of facts, a linked name goes with figures or names, and not a description."""
        if 2 * unlinked <= self.size_of(span) - unlinked:
            return False
        texts = [self._paragraphs[number].text for number in range(title.paragraphs.start, span.stop)]
        if len(texts) > 2 and any(node.tag == "tr" for node in islice(_upwards(title.node), MARKUP_DEPTH)):
            return True
        return unlinked < DESCRIPTION or 4 * sum(map(str.isdigit, "".join(texts))) > unlinked

    def _extent(self, title: _Title, room: range, has_heading: bool) -> range:
        """The largest element round a title that holds no other of its series, and little before it."""
        span, stop, is_defined = title.paragraphs, room.stop, False
        for node in islice(_upwards(title.node), MAX_NESTING):
            outer = self._spans.get(node.mem_id)
            if not outer or outer.start > span.start or outer.stop < span.stop:  # as of an empty link
                continue
            before = self.size_of(range(outer.start, title.paragraphs.start))
            if outer.start < room.start or outer.stop > room.stop or before > CAPTION:
                stop = min(stop, outer.stop)
                break
            span, is_defined = outer, is_defined or node.tag == "dt"
        if len(span) > 1 or not (has_heading or is_defined):
            return span
        following = range(span.stop, min(stop, span.stop + (FLAT_PARAGRAPHS if stop == room.stop else 1)))
        return range(span.start, next(filter(self.is_heading, following), max(following.stop, span.stop)))


def _size(text: str) -> int:
    return len(text) if text.isascii() else len(text.encode(errors="replace"))


def _upwards(node: LexborNode | None) -> Iterator[LexborNode]:
    while node is not None:
        yield node
        node = node.parent
