"""Tells the boxes that stand round a page's content, by their tags, roles and names."""

import re
from functools import lru_cache
from typing import Literal

from tucuxi_scrapy.texts.tree import HEADINGS, Element
from tucuxi_scrapy.web.menus import signs_of_menu, words_of_names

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
