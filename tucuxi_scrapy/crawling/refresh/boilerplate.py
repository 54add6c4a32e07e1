"""Tells the parts that a page marks as its template. A part that may hold a fact of the page is kept."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from enum import Enum, auto
from functools import lru_cache
from typing import NamedTuple

from tucuxi_scrapy.crawling.refresh.volatile import SHORT_LINE
from tucuxi_scrapy.web.html.layout import is_hidden
from tucuxi_scrapy.web.html.menus import signs_of_menu, words_of_names


class Mark(Enum):
    NAVIGATION = auto()
    FRAME = auto()  # the site's header or footer
    SIDEBAR = auto()
    MENU = auto()  # if it is mostly links; a restaurant's is not
    LIST = auto()  # outside <main>
    AD = auto()
    RELATED = auto()
    STAMP = auto()  # a clock, a counter or the date of the last edit
    READING = auto()  # a stamp, if it holds a time or a number
    HIDDEN = auto()


class Amounts(NamedTuple):
    """What a part of a page holds."""

    prose: int  # characters outside links
    linked: int
    links: int
    downloads: int
    prices: int
    readings: int
    labels: int  # <th> and <dt>
    headings: int  # <h1>
    mains: int

    @property
    def size(self) -> int:
        return self.prose + self.linked


class MarkedPart(NamedTuple):
    mark: Mark
    style: str  # its tag and classes, which the entries of a listing share
    pieces: range
    holds: Amounts
    in_content: bool  # within <main>, <article>, <section> or the like


_SENTENCE = 40  # characters
_PARAGRAPH = 200
_LEAST_ENTRIES = 3

_ROLES = {
    **dict.fromkeys(("nav", "navigation", "menu", "menubar", "search"), Mark.NAVIGATION),
    **dict.fromkeys(("header", "footer", "banner", "contentinfo"), Mark.FRAME),
    **dict.fromkeys(("aside", "complementary"), Mark.SIDEBAR),
}
# Classes and ids are English on pages in most languages.
_NAMES = {
    Mark.STAMP: r"(?:.*-)?(?:last-?(?:updated?|modified|mod|edited)|(?:git-)?revision-date.*|date-?modified"
    r"|(?:page|post|entry)-?views|(?:views?|hits?|visits?|visitors?)-?count(?:er)?|server-?time|request-?id"
    r"|edit-(?:this-)?page|edit-?(?:link|section|meta)|reading-?time|linenos?|linenodiv)",
    Mark.READING: r"(?:.*-)?clock|views|hits|updated",
    Mark.AD: r"(?:\w+-)?(?:ads?|advert(?:isement|ising)?s?|ad-?(?:slot|banner|unit|container|wrapper|box))"
    r"|adsbygoogle|sponsored|(?:.*-)?(?:cookies?|consent)-?(?:banner|bar|notice|consent)",
    Mark.RELATED: r"(?:.*-)?(?:related\w*|up-?sells|cross-?sells|read-next|outbrain|taboola"
    r"|(?:recommended|similar|random)-(?:posts|articles|stories|products))(?:-.*)?",
    Mark.FRAME: r"(?:site-|global-|page-)?footer|(?:site-|global-)header|masthead|colophon",
    Mark.SIDEBAR: r"(?:site-|left-|right-|sphinx)?side-?bar(?:-left|-right|-\d)?|widget-area",
    Mark.MENU: r"(?:main-|top-)?header|(?:.*-)?(?:share|sharing|tag-?cloud|skip)(?:-.*)?",
}
_PATTERNS = {mark: re.compile(names) for mark, names in _NAMES.items()}
_is_name = re.compile(r"(?!hide-|show-)[\w-]+").fullmatch  # unlike "top-[var(--nav-height)]"
_names_tab = re.compile(r"(?<![a-z])(?:tabs?|tabcontent|accordion)(?![a-z])").search
_NAMED_AFTER_TEXT = frozenset({"section", "a", "dl", "dt", "table"})
_HEADINGS = frozenset({"h1", "h2", "h3", "h4", "h5", "h6"})


def mark_of(tag: str, attributes: Mapping[str, str | None], *, is_outside_main: bool) -> Mark | None:
    role, classes = attributes.get("role") or "", attributes.get("class") or ""
    if declared := _ROLES.get(role) or _ROLES.get(tag if tag != "menu" else ""):
        return _named(classes) if _named(classes) in (Mark.AD, Mark.RELATED) else declared
    can_be_opened = (
        role in ("tabpanel", "region") or _names_tab(classes) or attributes.get("hidden") == "until-found"
    )
    if tag in ("noscript", "dialog") or (is_hidden(attributes) and not can_be_opened):
        return Mark.HIDDEN
    if attributes.get("itemprop") == "dateModified":
        return Mark.STAMP
    if tag in _HEADINGS:
        return None
    # A manual's section on "Related work" has that for its id.
    has_own_id = tag in _NAMED_AFTER_TEXT or classes.startswith("sect")
    named = _named(classes if has_own_id else f"{classes} {attributes.get('id') or ''}")
    return named or (Mark.LIST if is_outside_main and tag in ("ul", "ol", "menu") else None)


@lru_cache(maxsize=4096)
def _named(names: str) -> Mark | None:
    words = [re.sub("[-_]+", "-", word) for word in words_of_names(names) if _is_name(word)]
    for mark, pattern in _PATTERNS.items():
        if any(map(pattern.fullmatch, words)):
            return mark
    return Mark.MENU if signs_of_menu("div", {"class": " ".join(words)}, in_article=False) else None


def boilerplate_among(parts: list[MarkedPart], page: Amounts) -> Iterator[MarkedPart]:
    """`parts` are in the order in which they end."""
    repeats = Counter(part.style for part in parts)
    sizes: Counter[str] = Counter()
    for part in parts:
        sizes[part.style] += part.holds.prose
    for part in parts:
        holds = part.holds
        # Misnamed wrappers and tags left open hold the content itself.
        if holds.mains or holds.prose > max(0.8 * page.prose, _PARAGRAPH):
            continue
        if holds.headings and (holds.prose > _PARAGRAPH or holds.prose > holds.linked):
            continue
        if (
            part.in_content
            and holds.downloads
            and part.mark in (Mark.MENU, Mark.SIDEBAR, Mark.FRAME, Mark.HIDDEN)
        ):
            continue
        is_entry = repeats[part.style] >= _LEAST_ENTRIES
        if _is_boilerplate(part, is_entry, is_most=2 * sizes[part.style] > page.prose):
            yield part


def _is_boilerplate(part: MarkedPart, is_entry: bool, is_most: bool) -> bool:
    holds = part.holds
    is_links = holds.linked > holds.prose and not holds.prices
    is_the_sites = not (part.in_content or is_entry)
    is_offer = holds.prices and holds.links < _LEAST_ENTRIES
    match part.mark:
        case Mark.NAVIGATION:
            return True
        case Mark.FRAME:
            return not is_offer if is_the_sites else is_links and holds.links > 1 and not is_entry
        case Mark.SIDEBAR:
            return not is_offer if is_the_sites else is_links and holds.links > 1 and not holds.labels
        case Mark.MENU:
            is_listing = (
                is_entry or holds.labels or (part.in_content and holds.linked > _SENTENCE * holds.links)
            )
            return is_links and not is_listing and (holds.links > 1 or is_the_sites)
        case Mark.LIST:
            return is_links
        case Mark.AD:
            return not (is_most and holds.size > _SENTENCE) and not (is_entry and holds.prices)  # classifieds
        case Mark.RELATED:
            return holds.links > 0 and 10 * holds.linked > holds.prose and not is_most
        case Mark.STAMP:
            return holds.prose <= SHORT_LINE and not holds.prices
        case Mark.READING:
            return holds.readings > 0 and holds.size < _SENTENCE and not holds.links
        case Mark.HIDDEN:  # a closed answer is one click away
            return is_links or (holds.prose < _SENTENCE and not holds.prices)
