"""What one page shows of the document that it belongs to."""

import json
import re
import sys
from bisect import bisect_left
from collections import Counter
from typing import NamedTuple

from isal import isal_zlib
from selectolax.lexbor import LexborNode

from tucuxi_scrapy.documents.navigation_words import Direction, direction_of, names_post, words_of
from tucuxi_scrapy.web.html.page import MAX_LINKS, HtmlPage, parse_html
from tucuxi_scrapy.web.urls.normalising import host_of, normalise

SIGNS_VERSION = 2  # stored signs of another version are read again from their pages
TERMS = 60
MAX_TEXT = 3_000  # characters that terms are taken from
MAX_LABEL = 100
MIN_INDEX_ENTRIES = 10
MIN_ALPHABETICAL = 0.5  # of an index's entries; the others are subentries

_RELATIONS: dict[str, Direction] = {
    "next": "next",
    "prev": "previous",
    "previous": "previous",
    "up": "up",
    "contents": "up",
    "toc": "up",
}
_ACCESS_KEYS: dict[str, Direction] = {"n": "next", "p": "previous", "u": "up"}
_POSTS = """meta[property="article:published_time"], [itemprop="datePublished"], [itemtype*="BlogPosting"],
    .h-entry, .hentry, .post-date, .post-meta, article time[datetime]:not([itemprop="dateModified"])"""
_is_dated = re.compile(r"/(?:19|20)\d\d[-/][01]?\d[-/]").search
_long_words = re.compile(r"[^\W\d_]{4,}+").findall
_named_side = re.compile(r"(?<![a-z])(next|prev|previous)(?![a-z])").search

Attributes = dict[str, str | None]


class Signs(NamedTuple):
    """Its links are those within the host, in the page's order; navigation has the surest first."""

    url: str
    title: str | None
    language: str | None
    links: list[str]
    next: list[str]
    previous: list[str]
    up: list[str]
    is_post: bool  # one of a stream, whose neighbours are other works
    terms: dict[str, int]
    is_html: bool = True
    is_alphabetical: bool = False  # it lists places in other pages as an index does


def no_signs(url: str, title: str | None) -> Signs:
    return Signs(url, title, None, [], [], [], [], False, {}, is_html=False)


def pack_signs(signs: Signs) -> bytes:
    return isal_zlib.compress(json.dumps(signs).encode())


def unpack_signs(packed: bytes) -> Signs:
    """A host's pages repeat one another's links and terms, which are held once."""
    signs = Signs(*json.loads(isal_zlib.decompress(packed)))
    terms = {sys.intern(term): count for term, count in signs.terms.items()}
    return signs._replace(links=list(map(sys.intern, signs.links)), terms=terms)


def read_signs(url: str, html: str) -> Signs:
    return signs_of(parse_html(url, html))


def packed_signs_of(page: HtmlPage) -> bytes:
    return pack_signs(signs_of(page))


def signs_of(page: HtmlPage) -> Signs:
    url, host = page.url, host_of(page.url)
    links = [link for link in page.links if host_of(link) == host]
    has_sides = page.tree.css_first("[class*=next i], [class*=prev i]") is not None
    declared: list[tuple[Direction, str]] = []
    labelled: list[tuple[Direction, str]] = []
    is_post = bool(_is_dated(url) or page.tree.css_first(_POSTS))
    entries = []
    for node in page.tree.css("a[href], area[href], link[href]")[:MAX_LINKS]:
        attributes = node.attributes
        if (attributes["href"] or "").find("#") > 0:
            entries.append(node.text()[:MAX_LABEL])
        direction = _declared_direction(attributes) if len(attributes) > 1 else None
        said = _labelled_direction(node, attributes, has_sides)
        if (way := direction or (said and said[0])) and (target := _target(node, page)):
            (declared if direction else labelled).append((way, target))
            if way != "up" and names_post(f"{said[1].partition(':')[0] if said else ''} {_classes(node)}"):
                is_post = True
    ways = list(dict.fromkeys(declared + labelled))
    onward, back, up = ([link for way, link in ways if way == one] for one in ("next", "previous", "up"))
    language = page.language and page.language[:2].lower()
    signs = Signs(url, page.title or None, language, links, onward, back, up, is_post, _terms(page))
    return signs._replace(is_alphabetical=_is_alphabetical(entries))


def _is_alphabetical(labels: list[str]) -> bool:
    """Whether these labels, of links to places within other pages, are mostly in alphabetical order."""
    if len(labels) < MIN_INDEX_ENTRIES:
        return False
    # Numbered headings are in order too, so digits are left out. A bracket begins a subentry.
    entries = dict.fromkeys(" ".join(words_of(label.partition("(")[0])) for label in labels)
    ascending: list[str] = []  # as long as the longest increasing subsequence
    for entry in entries:
        place = bisect_left(ascending, entry)
        ascending[place : place + 1] = [entry]
    return len(ascending) >= max(MIN_INDEX_ENTRIES, MIN_ALPHABETICAL * len(entries))


def _target(node: LexborNode, page: HtmlPage) -> str | None:
    link = normalise(node.attrs.sget("href"), page.base, page.encoding)
    return link if link != page.url else None


def _declared_direction(attributes: Attributes) -> Direction | None:
    for relation in (attributes.get("rel") or "").lower().split():
        if relation in _RELATIONS:
            return _RELATIONS[relation]
    return _ACCESS_KEYS.get((attributes.get("accesskey") or "").lower())


def _labelled_direction(
    node: LexborNode, attributes: Attributes, has_sides: bool
) -> tuple[Direction, str] | None:
    """With the label that gives it. `has_sides` is false if no class of the page names one."""
    if node.tag != "link" and not (attributes["href"] or "").startswith("#"):
        for label in _labels(node, attributes):
            if direction := direction_of(label):
                return direction, label
        if has_sides and (side := _named_side(_classes(node))) and (direction := direction_of(side[1])):
            return direction, side[1]
    return None


def _labels(node: LexborNode, attributes: Attributes) -> list[str]:
    labels = [node.text(separator=" ")[:MAX_LABEL]]
    if (before := node.prev) and before.is_text_node:
        text = (before.text_content or "")[-MAX_LABEL:].rstrip()
        if text.endswith(":"):  # as in "Next: <a>"
            labels.append(text.rpartition(",")[2])
    for name in ("title", "aria-label"):
        if label := attributes.get(name):
            labels.append(label[:MAX_LABEL])
    image = node.first_child
    while image is not None and not image.is_element_node:
        image = image.next
    if image is not None and image.tag == "img":
        labels.append(image.attrs.sget("alt")[:MAX_LABEL])
        labels.append(image.attrs.sget("src")[-MAX_LABEL:].rpartition("/")[2].partition(".")[0])
    return labels


def _classes(node: LexborNode) -> str:
    outer = parent.attrs.sget("class") if (parent := node.parent) else ""
    return f"{node.attrs.sget('class')[:MAX_LABEL]} {outer[:MAX_LABEL]}".lower()


def _terms(page: HtmlPage) -> dict[str, int]:
    """A page with enough prose is spared the layout, which tells its other text from menus."""
    text, main = page.title, page.main_area
    for paragraph in page.tree.tags("p"):
        if paragraph in main and len(text := f"{text} {paragraph.text()}") >= MAX_TEXT:
            break
    else:
        text = " ".join(block.text for block in page.blocks())
    words = Counter(_long_words(text[:MAX_TEXT].casefold()))
    return dict(words.most_common()[:TERMS])  # a full sort is quicker than a heap for so few
