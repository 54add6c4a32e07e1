"""What the model of `selection.py` sees of each block: its text, the boxes round it, and its neighbours."""

import re
from collections import Counter
from collections.abc import Hashable, Iterable
from functools import lru_cache
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from tucuxi_scrapy.texts.blocks import PageBlock, common_box, words_of
from tucuxi_scrapy.texts.element import HEADINGS, Element
from tucuxi_scrapy.web.html.declared import linked_data, types_within
from tucuxi_scrapy.web.html.menus import signs_of_menu, words_of_names
from tucuxi_scrapy.web.html.page import HtmlPage

Column = NDArray[np.float64]

PARAGRAPH = 100  # letters, from which a text is prose
ABSENT = 2.0  # in the place of a share

# Classes and ids are English on pages in most languages.
_NAMES = {
    "comments": r"comments?|disqus|reply|replies|respond|reviews?",
    "related": r"related|recommend\w*|popular|trending|recent(?:ly)?|more|outbrain|taboola"
    r"|upsell|teaser|latest",
    "sharing": r"share|sharedaddy|sharing|social|follow|tags|feedback|print",
    "offer": r"ads?|advert\w*|sponsor\w*|promo|cta|newsletter|subscri\w+|signup|banner|announcement",
    "overlay": r"cookies?|modal|popup|drawer|dropdown|tooltip|cart|minicart|login|skip|overlay|search",
    "byline": r"author|bio|byline|date|dateline|meta|timestamp|signature|info|user",
    "picture": r"caption|credit|gallery|slideshow|carousel|slider|video|image|photo",
    "unseen": r"hidden|hide|none|invisible|snippet|schema|mobile|rollover",
    "widget": r"widget|facets?|filters?",
    "content": r"content|article|body|entry|post|story|text|markdown|prose|main|doc\w*|description|message",
    "entry": r"product|item|card|price|list|listing|grid",
    "note": r"note|footnotes?|admonition|callout|alert|warning|tip|abstract|summary|toc",
}
_PATTERNS = {name: re.compile(rf"(?<![a-z])(?:{words})(?![a-z])") for name, words in _NAMES.items()}
_BOXES = ("article", "header", "footer", "aside", "nav", "form", "figure", "blockquote", "table", "li", "dl")
MARKS = (*_NAMES, *_BOXES, "main", "body of article", "declared menu", "named menu", "headed table")
_AGAINST = (
    *("comments", "related", "sharing", "offer", "overlay", "byline", "picture", "unseen"),
    *("header", "footer", "aside", "nav", "form", "declared menu", "named menu"),
)
_WRAPPER = 0.7  # of a page's prose, from which a box holds the content whatever its name
_SMALL_BOX = 0.1
_TAGS = (("p",), ("h1",), HEADINGS, ("li",), ("td", "th"), ("pre",), ("dt", "dd"), ("text",), ("div",))

_KINDS = (
    ("article", "blogposting"),
    ("news",),
    ("product",),
    ("collection", "itemlist"),
    ("discussion", "question"),
)

_has_price = re.compile(r"[$€£¥₹] ?\d|\d ?[€円]").search
_has_date = re.compile(r"\b(?:19|20)\d\d\b|\d:\d\d").search
_says_notice = re.compile(
    r"©|copyright|rights reserved|cookie|subscri|newsletter|sign up|log ?in|follow us|click here|read more"
    r"|advertisement|related|share|@\w|getty|photo|contributed",
    re.IGNORECASE,
).search
_punctuation = re.compile(r"[.,;:!?。，、]").findall  # noqa: RUF001


class BlockFeatures:
    """Blocks without words are left to their neighbours, and must not be given."""

    def __init__(self, page: HtmlPage, blocks: list[PageBlock]) -> None:
        self.blocks, self._title, self._kinds = blocks, page.title, _declared_kinds(page)
        self.size = np.array([block.size for block in blocks], float)
        self._prose = self.size - [block.linked for block in blocks]
        self._spans: dict[Element, range] = {}  # the blocks in each element
        for number, block in enumerate(blocks):
            for element in block.path:
                start = self._spans[element].start if element in self._spans else number
                self._spans[element] = range(start, number + 1)
        nested = list(map(self._boxes_round, blocks))
        self._boxes = [self._bounds(own[min(level, len(own) - 1)] for own in nested) for level in range(1, 5)]
        self._styles = [_numbered(_style_of(block, depth) for block in blocks) for depth in (2, 5)]
        self._marks = dict(zip(MARKS, self._shares_of_marks(), strict=True))

        self.is_declared_article = bool(self._kinds[0] or self._kinds[1])
        self.is_mostly_links = 2 * self._prose < self.size
        against = np.min([self._marks[mark] for mark in _AGAINST], axis=0)
        self.is_unmarked = (against > _WRAPPER) | (self._marks["note"] <= against)  # a note may be an <aside>
        is_button = np.minimum(self._marks["sharing"], self._marks["offer"]) < _SMALL_BOX
        self.is_control = is_button | (self.is_mostly_links & list(map(_has_control, blocks)))
        self.is_in_headed_table = self._marks["headed table"] != ABSENT
        self._has_main = bool((self._marks["main"] != ABSENT).any())
        self.is_in_main = (self._marks["main"] != ABSENT) | (not self._has_main)  # or the page marks none

    def rows(self, votes: Column) -> Column:
        """A row for each block. `votes` is 1 where an extractor of articles took the block."""
        title_words, repeats = (
            set(words_of(self._title.lower())),
            Counter(block.text for block in self.blocks),
        )
        own = np.array([_own_features(block, title_words, repeats) for block in self.blocks], float)
        size, prose, everywhere = self.size, self._prose, np.ones_like(self.size)
        columns = [*own.T, *self._marks.values(), *self._around(prose / size), *self._around(votes)]
        columns += [_shifted(column, step) for column in own.T[:6] for step in (-1, 1)]
        columns += [self._sums(everywhere, boxes) for boxes in self._boxes]
        columns += [self._sums(size, boxes) / size.sum() for boxes in self._boxes]
        columns += [np.bincount(style)[style] for style in self._styles]
        place = np.cumsum(size) / size.sum()
        headings = (number for number, block in enumerate(self.blocks) if block.element.tag == "h1")
        heading = max(headings, key=lambda number: own[number, 5], default=None)
        columns += [place, everywhere * ABSENT if heading is None else place - place[heading]]
        of_page: tuple[float, ...] = (
            size.sum(),
            prose.sum() / size.sum(),
            prose[prose > PARAGRAPH].sum() / size.sum(),
        )
        of_page += (
            size @ votes / (prose.sum() + 1),
            (size * votes)[prose > PARAGRAPH].sum() / (size @ votes + 1),
        )
        of_page += (own[:, 4].mean(), size @ votes, votes.sum(), len(size), self._has_main, *self._kinds)
        columns += [*self._around(np.minimum(prose / (2 * PARAGRAPH), 1))[5:], *self._entries(place, heading)]
        return np.column_stack([*columns, *(everywhere * value for value in of_page)])

    def _entries(self, place: Column, heading: int | None) -> list[Column]:
        """Whether a block is in one of a series of like boxes, such as posts or products, and in which."""
        depths = {box: depth for block in self.blocks for depth, box in enumerate(block.path)}
        keys = {box: (depth, _look(box)) for box, depth in depths.items()}
        alike = Counter(keys.values())
        count, rank, share = (np.zeros(len(place)) for _ in range(3))
        seen = Counter[tuple[int, str]]()
        for box, key in keys.items():
            span = self._spans[box]
            seen[key] += 1
            if alike[key] > 1 and len(span) > 1 and not count[span.start]:
                part = slice(span.start, span.stop)
                count[part], rank[part] = alike[key], seen[key]
                share[part] = self.size[part].sum() / self.size.sum()
        if heading is None:
            return [count, rank, share, np.full(len(place), ABSENT)]
        shared = self._bounds(common_box(block, self.blocks[heading]) for block in self.blocks)
        return [count, rank, share, self._sums(self.size, shared) / self.size.sum()]

    def _around(self, values: Column) -> list[Column]:
        """A block's value, those near it, its boxes' and its likes', and where it stands among them all."""
        size, weighted = self.size, values * self.size
        total, running = weighted.sum() + 1, np.cumsum(weighted)
        numbers = np.arange(len(size))
        columns = [values, *(_shifted(values, step) for step in (-2, -1, 1, 2))]
        for start, stop in ((-5, 0), (1, 6)):
            near = np.clip(numbers + start, 0, len(size)), np.clip(numbers + stop, 0, len(size))
            columns.append(self._sums(weighted, near) / (self._sums(size, near) + 1))
        for boxes in self._boxes:
            columns += [
                self._sums(weighted, boxes) / self._sums(size, boxes),
                self._sums(weighted, boxes) / total,
            ]
        for style in self._styles:
            sums = np.bincount(style, weighted)[style]
            columns += [sums / np.bincount(style, size)[style], sums / total]
        # How much of the page it takes to hold both this block and most of the content.
        middle = self.blocks[min(int(np.searchsorted(running, total / 2)), len(size) - 1)]
        shared = self._bounds(common_box(block, middle) for block in self.blocks)
        columns += [
            self._sums(weighted, shared) / total,
            self._sums(weighted, shared) / self._sums(size, shared),
        ]
        return [*columns, (running - weighted) / total, 1 - running / total]

    def _shares_of_marks(self) -> Column:
        """The share of the page's prose in the smallest box with each mark. Wrappers are often misnamed."""
        shares = np.full((len(MARKS), len(self.size)), ABSENT)
        running = np.concatenate([[0], np.cumsum(self._prose + 1)])
        for element, span in self._spans.items():  # outer ones first
            for mark in _marks_of(element):
                share = (running[span.stop] - running[span.start]) / running[-1]
                shares[MARKS.index(mark), span.start : span.stop] = share
        return shares

    def _boxes_round(self, block: PageBlock) -> list[Element]:
        """From the inside out. Wrappers that add no block are passed over."""
        return [*{len(self._spans[element]): element for element in reversed(block.path)}.values()]

    def _bounds(self, boxes: Iterable[Element]) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
        starts, stops = np.array([(self._spans[box].start, self._spans[box].stop) for box in boxes]).T
        return starts, stops

    @staticmethod
    def _sums(values: Column, bounds: tuple[NDArray[np.intp], NDArray[np.intp]]) -> Column:
        running = np.concatenate([[0], np.cumsum(values)])
        sums: Column = running[bounds[1]] - running[bounds[0]]
        return sums


def _own_features(block: PageBlock, title_words: set[str], repeats: Counter[str]) -> list[float]:
    """The first six are also given to its neighbours."""
    text, element, words = block.text, block.element, {word.lower() for word in block.words[:50]}
    inner = list(element.descendants())
    emphasised = sum(len(each.text()) for each in inner if each.tag in ("em", "i"))
    return [
        block.size,
        element.tag in HEADINGS,
        text[-1] in '.!?。”"',
        text[-1] == ":",
        bool(_has_price(text)),
        len(words & title_words) / len(words),
        *(element.tag in tags for tags in _TAGS),
        len(_punctuation(text)) / len(block.words),
        sum(word[0].isupper() for word in block.words) / len(block.words),
        sum(word[0].isdigit() for word in block.words) / len(block.words),
        emphasised / len(text),
        sum(len(each.text()) for each in inner if each.tag in ("strong", "b")) / len(text),
        sum(each.tag == "a" for each in inner),
        any(each.tag == "a" and each.get("href").startswith("#") for each in inner),
        _turns_pages(block),
        any(each.tag in ("code", "tt") for each in inner),
        any(each.tag == "img" for each in inner),
        bool(element.get("class")),
        bool(_has_date(text)),
        len(text) < 3 * PARAGRAPH and bool(_says_notice(text)),
        repeats[text],
    ]


def _is_headed(table: Element) -> bool:
    cells = (inner for inner in table.descendants() if inner.tag in ("th", "td"))
    return any(cell.tag == "th" for cell in islice(cells, 2))


def _turns_pages(block: PageBlock) -> bool:
    return any(each.get("rel") in ("next", "prev") for each in block.element.descendants())


def _has_control(block: PageBlock) -> bool:
    """A button that leads nowhere may be the question of a folded answer."""
    links = (each for each in block.element.descendants() if each.get("href").partition("#")[0])
    return _turns_pages(block) or any(link.get("role") == "button" for link in links)


def _declared_kinds(page: HtmlPage) -> list[float]:
    """What the page says that it is, in OpenGraph, JSON-LD or microdata."""
    nodes = page.tree.css("meta[property='og:type'], [itemtype]")
    kinds = [node.attrs.sget("itemtype") or node.attrs.sget("content") for node in nodes[:100]]
    kinds += (kind for thing in linked_data(page.tree) for kind in types_within(thing))
    declared = " ".join(kinds).lower()
    is_dated = page.tree.css_first("meta[property='article:published_time'], meta[name=author]") is not None
    return [*(any(word in declared for word in kind) for kind in _KINDS), is_dated]


def _look(element: Element) -> str:
    return f"{element.tag} {element.get('class').partition(' ')[0]}"


def _marks_of(element: Element) -> tuple[str, ...]:
    classes, role = element.get("class"), element.get("role")
    # The id of a manual's section on "Comments" is made from its text.
    has_own_id = classes.startswith(("sect", "subsect", "chapter", "refsect", "appendix")) or (
        element.tag in ("p", "dl", "dt", "li", "table", *HEADINGS)
        or (element.tag == "section" and not classes)
    )
    names = "" if element.tag == "body" else classes if has_own_id else f"{classes} {element.get('id')}"
    marks = _named_marks(element.tag, names, role)
    if element.tag == "table" and _is_headed(element):
        return (*marks, "headed table")
    return (*marks, "body of article") if "articleBody" in element.get("itemprop") else marks


@lru_cache(maxsize=4096)
def _named_marks(tag: str, names: str, role: str) -> tuple[str, ...]:
    words = " ".join(words_of_names(names))
    declared, named = signs_of_menu(tag, {"class": names, "role": role}, in_article=True) or (False, False)
    marks = {name: bool(pattern.search(words)) for name, pattern in _PATTERNS.items()}
    marks |= {
        tag: tag in _BOXES,
        "main": "main" in (tag, role),
        "declared menu": declared,
        "named menu": named,
    }
    return tuple(mark for mark, applies in marks.items() if applies)


def _style_of(block: PageBlock, depth: int) -> tuple[int, *tuple[str, ...]]:
    return len(block.path), *(f"{each.tag} {each.get('class')[:20]}" for each in block.path[-depth:])


def _numbered(keys: Iterable[Hashable]) -> NDArray[np.intp]:
    numbers: dict[Hashable, int] = {}
    return np.array([numbers.setdefault(key, len(numbers)) for key in keys])


def _shifted(values: Column, step: int) -> Column:
    """Each block gets the value of the one so many places on, or -1."""
    padded = np.pad(values, abs(step), constant_values=-1)
    return padded[abs(step) + step :][: len(values)]
