"""Decides which parts of a page's tree are its content.

An extractor of articles votes for where the content is. Within that place all is kept, unless there is
a sign against it: such an extractor leaves out much of what is not prose.
"""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import takewhile
from typing import Literal

from tucuxi_scrapy.texts.tree import HEADINGS, Element
from tucuxi_scrapy.texts.votes import Tally, tally
from tucuxi_scrapy.web.html.menus import signs_of_menu, words_of_names

Sign = Literal["declared", "named"]

_NAMES = (
    r"ads?|advert\w*|announcement|cart|comments?|cookies?|cta|disqus|drawer|dropdown|facets?|feedback|filters?"
    r"|login|minicart|modal|newsletter|outbrain|popular|popup|promo|recently|recommend\w*|related|share"
    r"|sharedaddy|sharing|signature|signup|skip|social|sponsor\w*|subscri\w+|taboola|tags|tooltip|trending"
    r"|upsell|widget"
)
# On other pages these are what the page is for.
_NAMES_IN_ARTICLES = "author|bio|byline|carousel|credit|date|dateline|gallery|meta|slideshow|timestamp|video"
_IN_ANY_PAGE = re.compile(rf"(?<![a-z])(?:{_NAMES})(?![a-z])")
_IN_ARTICLES = re.compile(rf"(?<![a-z])(?:{_NAMES}|{_NAMES_IN_ARTICLES})(?![a-z])")
_SECTION_CLASSES = ("sect", "subsect", "chapter", "refsect", "appendix")
_NEVER = frozenset({"pre", "dt", "dd", "tr", "th", *HEADINGS})
_NOTES = ("note", "footnote", "admonition", "callout", "topic", "alert", "starlight-aside", "warning", "tip")

_PARAGRAPH = 100  # letters, from which a text is prose
_HOLDS_CONTENT = 0.9  # of the votes
_MOST_VOTES_OF_BOILERPLATE = 0.3
_MOST_PROSE_OF_BOILERPLATE = 0.8
_WIDENING = 5  # times the voted part, up to which a page that is no article is kept
_LINKS_ONLY = 0.8
_TEASER = re.compile(r"\s*(?:related|read (?:more|also|next)|also read|more)\b[^:]{0,12}:", re.IGNORECASE)
_words = re.compile(r"\w+").findall
_KEPT_WHOLE = frozenset({"ul", "ol", "dl", "blockquote", "tbody", "thead", "tr"})


def sign_of_boilerplate(element: Element, in_section: bool, is_article: bool) -> Sign | None:
    classes = element.get("class")
    if element.tag in _NEVER or (element.tag == "aside" and classes.startswith(_NOTES)):
        return None
    names = classes if _has_own_id(element) else f"{classes} {element.get('id')}"
    signs = signs_of_menu(element.tag, {"class": names, "role": element.get("role")}, in_section)
    if signs and signs[0]:
        return "declared"
    is_named = (signs and signs[1]) or _is_named(names, is_article)
    return "named" if is_named else None


def _has_own_id(element: Element) -> bool:
    """Whether its id may be made from its text, as that of a manual's section on "Comments" is."""
    classes = element.get("class")
    return (
        classes.startswith(_SECTION_CLASSES)
        or (element.tag == "section" and not classes)
        or element.tag in ("p", "dl", "li", "table")
    )


@lru_cache(maxsize=4096)
def _is_named(names: str, is_article: bool) -> bool:
    return any(map((_IN_ARTICLES if is_article else _IN_ANY_PAGE).search, words_of_names(names)))


def content_of(body: Element, extract: list[str], title: str) -> Element:
    """Prunes the tree, and gives the element that holds what is left. `extract` has the voted paragraphs."""
    return _Selection(body, tally(body, extract)).content(title)


class _Selection:
    def __init__(self, body: Element, tallies: dict[Element, Tally]) -> None:
        self._body, self._tallies = body, tallies
        whole = tallies[body]
        self._all_votes, self._all_prose = whole.voted, whole.prose
        in_prose = sum(each.voted for each in tallies.values() if each.is_leaf and each.prose > _PARAGRAPH)
        self._is_article = 2 * in_prose > whole.voted

    def content(self, title: str) -> Element:
        opening = self._opening_section()
        self._remove_boilerplate(self._body, in_section=False)
        whole = self._tallies[self._body]
        self._is_article &= 2 * whole.voted >= whole.prose
        root = self._root()
        self._remove(root, set(self._extras(list(self._parts(root)))))
        has_heading = any(inner.tag == "h1" for inner in root.descendants())
        before = [] if has_heading else opening or self._heading_before(root, title)
        return Element("div", [*before, root], is_block=True)

    def _opening_section(self) -> list[Element]:
        """The main heading with a first section that shares its box, as NAME does in a manual page."""
        for box, own in self._tallies.items():
            if not own.is_leaf and not own.linked and own.size < 3 * _PARAGRAPH:
                parts = [part for part in box.elements() if self._tallies[part].size]
                if [part.tag for part in parts[:2]] == ["h1", "h2"] and parts[2:]:
                    return parts
        return []

    def _heading_before(self, root: Element, title: str) -> list[Element]:
        """The main heading, if it stands apart from the text and says something that the title does not."""
        if root is self._body:
            return []
        before = takewhile(lambda element: element is not root, self._body.descendants())
        headings = [element for element in before if element.tag == "h1"][-1:]
        return [
            each for each in headings if not set(_words(each.text().lower())) <= set(_words(title.lower()))
        ]

    def _remove_boilerplate(self, element: Element, in_section: bool) -> None:
        if not self._tallies[element].is_leaf:
            in_section = in_section or element.tag in ("article", "main", "section")
            children = element.elements()
            is_text = any(self._tallies[child].voted and self._tallies[child].is_leaf for child in children)
            kept = [
                child
                for child in children
                if (is_text and self._is_note(child)) or not self._is_boilerplate(child, in_section)
            ]
            for child in kept:
                self._remove_boilerplate(child, in_section)
            element.children = [*kept]
            self._tallies[element].count(self._tallies[child] for child in kept)

    def _is_note(self, box: Element) -> bool:
        """A book's sidebar, unlike a site's, stands among the paragraphs and is prose."""
        own = self._tallies[box]
        return (
            box.tag == "aside" or box.get("class") == "sidebar"
        ) and own.prose > _PARAGRAPH + 4 * own.linked

    def _is_boilerplate(self, element: Element, in_section: bool) -> bool:
        """Misnamed wrappers and tags left open hold the content itself."""
        own = self._tallies[element]
        sign = sign_of_boilerplate(element, in_section, self._is_article)
        return not (
            sign is None
            or own.voted > _MOST_VOTES_OF_BOILERPLATE * self._all_votes
            or own.prose > _MOST_PROSE_OF_BOILERPLATE * self._all_prose
            or (sign == "named" and 2 * own.voted > own.size and own.prose > _PARAGRAPH)
            or any(map(_is_main, (element, *element.descendants())))
            or (own.prose > 3 * _PARAGRAPH and any(inner.tag == "h1" for inner in element.descendants()))
        )

    def _root(self) -> Element:
        tallies, path = self._tallies, [self._body]
        while (votes := tallies[self._body].voted) and not tallies[path[-1]].is_leaf:
            best = max(path[-1].elements(), key=lambda child: tallies[child].voted)
            if tallies[best].voted < _HOLDS_CONTENT * votes or not self._may_be_divided(best):
                break
            path.append(best)
        if self._is_article:
            return path[-1]
        wide = next(each for each in path if tallies[each].size <= _WIDENING * tallies[path[-1]].size)
        return next(filter(_is_main, reversed(path)), wide)

    def _may_be_divided(self, element: Element) -> bool:
        return not self._tallies[element].is_leaf and element.tag not in _KEPT_WHOLE

    def _parts(self, element: Element) -> Iterator[Element]:
        if self._may_be_divided(element):
            for child in element.elements():
                yield from self._parts(child)
        else:
            yield element

    def _extras(self, parts: list[Element]) -> Iterator[Element]:
        voted = [place for place, part in enumerate(parts) if self._tallies[part].voted]
        seen: set[str] = set()
        before = Element("p")
        for place, part in enumerate(parts if voted else ()):
            own, text = self._tallies[part], part.text().strip()
            if own.size and part.tag not in ("pre", "dt", *HEADINGS):
                is_outside = not voted[0] <= place <= voted[-1]
                is_announced = place > voted[-1] and (
                    before.tag in HEADINGS or before.text().strip().endswith(":")
                )
                is_menu = is_outside and own.linked > _LINKS_ONLY * own.size and not is_announced
                if (
                    is_menu
                    or self._turns_pages(part)
                    or (self._is_article and own.is_leaf and self._is_label(part, is_outside, text in seen))
                ):
                    yield part
                seen.add(text)
            before = part if own.size else before

    def _turns_pages(self, part: Element) -> bool:
        own = self._tallies[part]
        links = (inner for inner in part.descendants() if inner.tag == "a")
        return own.linked > own.prose and any(link.get("rel") in ("next", "prev") for link in links)

    def _is_label(self, leaf: Element, is_outside: bool, is_repeated: bool) -> bool:
        """Such as the date above an article, a button under each picture, or "Read more: …"."""
        own = self._tallies[leaf]
        if own.voted:
            return 2 * own.linked > own.size and bool(_TEASER.match(leaf.text()))
        is_short = own.size < _PARAGRAPH / 2
        return (is_outside and (leaf.tag != "p" or is_short)) or (
            is_repeated and leaf.tag not in ("p", "td", "dd")
        )

    def _remove(self, element: Element, unwanted: set[Element]) -> None:
        if self._may_be_divided(element):
            element.children = [child for child in element.elements() if child not in unwanted]
            for child in element.elements():
                self._remove(child, unwanted)


def _is_main(element: Element) -> bool:
    return element.tag == "main" or element.get("role") == "main"
