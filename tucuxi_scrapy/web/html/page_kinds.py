"""Tells a listing, which mainly leads to other pages, from content.

A logistic model weighs a page's entries against its own text. `benchmarks/fit_page_kinds.py` fits it.
"""

import math
from operator import mul
from typing import Literal, NamedTuple, Self

from tucuxi_scrapy.web.html.entries import CAPTION, SENTENCE, ContentParagraphs
from tucuxi_scrapy.web.html.page import HtmlPage
from tucuxi_scrapy.web.urls.normalising import normalise

PageKind = Literal["content", "listing"]

WEIGHTS = (-1.81, -5.25, 2.88, 1.07, 0.37, 1.02)  # of `TextDivision.features`
LEAST_LOG_ODDS = 0.85  # a false "listing" loses a wanted page, and a false "content" only adds a dull one
LEAST_ENTRY_SHARE = 0.4  # below which a page does not mainly lead to others, whatever else it lacks
LONGEST_INTRODUCTION = 1000  # that still tells pages apart
LEAST_OPENING = 2 * LONGEST_INTRODUCTION

_HEADINGS = ":is(h1, h2, h3, h4, h5, h6)"
_PROSE_AND_TITLES = f"p, {_HEADINGS} a[href], a[href] {_HEADINGS}, a[href]:empty"


class TextDivision(NamedTuple):
    """The sizes of the parts of a page's text. Its own is what is in no entry, link or heading."""

    total: int
    in_entries: int
    under_headings: int  # of the entries
    longest_own: int  # paragraph
    introduction: int  # its own sentences before its main series of entries
    series_length: int

    @classmethod
    def of(cls, page: HtmlPage) -> Self | None:
        """None for a page without entries."""
        content = ContentParagraphs(page)
        if not content.series:
            return None
        entries = [entry for series in content.series for entry in series]
        in_entries = {number for entry in entries for number in entry.paragraphs}
        under_headings = {number for entry in entries if entry.has_heading for number in entry.paragraphs}
        own = [
            0 if number in in_entries or content.is_heading(number) else size - linked
            for number, (size, linked) in enumerate(zip(content.sizes, content.linked, strict=True))
        ]
        main = max(
            content.series, key=lambda series: sum(content.size_of(entry.paragraphs) for entry in series)
        )
        return cls(
            sum(content.sizes),
            sum(content.sizes[number] for number in in_entries),
            sum(content.sizes[number] for number in under_headings),
            max(own),
            sum(size for size in own[: main[0].paragraphs.start] if size >= SENTENCE),
            len(main),
        )

    @property
    def may_be_listing(self) -> bool:
        return self.in_entries > LEAST_ENTRY_SHARE * self.total

    def features(self) -> tuple[float, ...]:
        return (
            math.log1p(self.longest_own / SENTENCE),
            min(self.introduction / LONGEST_INTRODUCTION, 1),
            self.in_entries / self.total,
            self.under_headings / self.total,
            math.log(self.series_length),
            1.0,
        )


def kind_of_page(page: HtmlPage) -> PageKind:
    division = None if _opens_with_prose(page) else TextDivision.of(page)
    if not (division and division.may_be_listing):
        return "content"
    return "listing" if sum(map(mul, WEIGHTS, division.features())) >= LEAST_LOG_ODDS else "content"


def _opens_with_prose(page: HtmlPage) -> bool:
    """Whether long paragraphs of the page's own come before any linked heading.

    The fitted weights hardly ever make a listing of such a page, and this costs far less than its layout.
    """
    length, main = 0, page.main_area
    for node in page.tree.css(_PROSE_AND_TITLES):
        if node.tag == "p":
            if (size := len(text := node.text())) > CAPTION:
                links = (each for each in node.traverse() if each.tag == "a")
                size = len(" ".join(text.split())) - sum(len(link.text()) for link in links)
            if size > CAPTION and node in main and (length := length + size) > LEAST_OPENING:
                return True
        elif node.tag != "a" or not page.url.startswith(normalise(node.attrs.sget("href"), page.base) or ""):
            return False
    return False
